#include "field/slab.h"

#include "base/clock.h"

#include <assert.h>
#include <sys/param.h>

struct slices slab_slices(const struct slab *slab, int ahead) {
    return (struct slices){0, slab->count ? MIN(slab->count + ahead, slab->ring) : 0, slab->ring};
}

int slab_time(const struct slab *slab, int slice) {
    return (slab->first_time + slice) % slab->grid->lattice.extent[TIME];
}

bool slab_share(struct slab *slab, struct links links, unsigned directions, int behind, int ahead) {
    if (slab->streams || !slab->peers)
        return true;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (directions >> mu & 1 && !slab->peers->share(slab, links.along[mu], behind, ahead))
            return false;
    return true;
}

void slab_add_sums(struct slab *slab, size_t first_total, size_t width) {
    totals_add(slab->totals, first_total, width, slab->sums, slab->count);
}

void slab_charge(struct slab *slab, double *seconds) {
    double now = clock_seconds();
    *seconds += now - slab->clock;
    slab->clock = now;
}

void *slab_take_field(struct slab *slab) {
    int index = 0;
    while (index < slab->field_count && slab->field_users[index])
        index++;
    assert(index < slab->field_count);
    slab->field_users[index] = 1;
    return slab->fields + (size_t)index * slab->field_bytes;
}

struct links slab_take_links(struct slab *slab, unsigned directions) {
    struct links links = {0};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (directions >> mu & 1)
            links.along[mu] = slab_take_field(slab);
    return links;
}

static void count_user(struct slab *slab, const char *field, int change) {
    if (field)
        slab->field_users[(size_t)(field - slab->fields) / slab->field_bytes] += change;
}

void slab_drop_field(struct slab *slab, const void *field) {
    count_user(slab, field, -1);
}

void slab_drop_links(struct slab *slab, struct links links) {
    for (int mu = 0; mu < DIRECTIONS; mu++)
        count_user(slab, links.along[mu], -1);
}

void slab_hold_links(struct slab *slab, struct links links) {
    for (int mu = 0; mu < DIRECTIONS; mu++)
        count_user(slab, links.along[mu], 1);
}
