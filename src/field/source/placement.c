#include "field/source/placement.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"
#include "io/position.h"

#include <Random123/philox.h>
#include <inttypes.h>
#include <stdio.h>

/* Results depend on these draws: like the noise, they never change. */
static uint64_t draw_site(const struct source_set *set, const char *name, uint64_t draw, uint64_t sites) {
    philox2x64_ctr_t counter = {{draw, hash_text(HASH_START, name)}};
    return philox2x64(counter, (philox2x64_key_t){{(uint64_t)set->seed}}).v[0] % sites;
}

static struct positions positions_create(size_t count) {
    return (struct positions){count, allocate(count, sizeof(int[DIRECTIONS]))};
}

static bool place_at_random(const struct source_set *set, const char *name, const struct lattice *lattice,
                            struct positions *positions, struct failure *failure) {
    uint64_t sites = lattice_sites(lattice);
    if ((uint64_t)set->drawn_points > sites)
        return fail(failure, FAILURE_DATA, "has count=\"%ld\", but the lattice has only %" PRIu64 " sites",
                    set->drawn_points, sites);
    *positions = positions_create((size_t)set->drawn_points);
    struct map *taken = map_create();
    for (uint64_t draw = 0; map_count(taken) < positions->count; draw++) {
        uint64_t site = draw_site(set, name, draw, sites);
        char key[32];
        snprintf(key, sizeof key, "%" PRIx64, site);
        /* A site that is taken already gives way to the next. */
        site_position(lattice, site, positions->at[map_count(taken)]);
        map_intern(taken, key);
    }
    map_destroy(taken);
    return true;
}

static bool place_on_grid(const struct source_set *set, const char *name, const struct lattice *lattice,
                          struct positions *positions, struct failure *failure) {
    struct lattice points = {0}, cell = {0};
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (lattice->extent[mu] % set->grid[mu] != 0)
            return fail(failure, FAILURE_DATA,
                        "has a grid of %d points along %c, which does not divide the lattice's %d sites",
                        set->grid[mu], "xyzt"[mu], lattice -> extent[mu]);
        points.extent[mu] = set->grid[mu];
        cell.extent[mu] = lattice->extent[mu] / set->grid[mu];
    }
    int offset[DIRECTIONS];
    site_position(&cell, draw_site(set, name, 0, lattice_sites(&cell)), offset);
    *positions = positions_create(lattice_sites(&points));
    for (size_t i = 0; i < positions->count; i++) {
        site_position(&points, i, positions->at[i]);
        for (int mu = 0; mu < DIRECTIONS; mu++)
            positions->at[i][mu] = positions->at[i][mu] * cell.extent[mu] + offset[mu];
    }
    return true;
}

bool place_sources(const struct source_set *set, const char *name, const struct lattice *lattice,
                   struct positions *positions, struct failure *failure) {
    if (set->kind == SOURCE_POINT)
        return (set->drawn_points ? place_at_random : place_on_grid)(set, name, lattice, positions, failure);
    *positions = positions_create((size_t)lattice->extent[TIME]);
    for (size_t i = 0; i < positions->count; i++)
        positions->at[i][TIME] = (int)i;
    return true;
}
