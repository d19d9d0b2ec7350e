#include "field/slab.h"

#include "base/clock.h"

#include <sys/param.h>

struct slices slab_places(const struct slab *slab, struct time_range times) {
    return (struct slices){modulo(times.first - slab->origin, slab->ring),
                           MIN(range_length(times), slab->ring), slab->ring};
}

struct slices slab_slices(const struct slab *slab, int ahead) {
    return slab_places(slab, (struct time_range){slab->times.first, slab->times.end + ahead});
}

int slab_time(const struct slab *slab, int place) {
    int oldest = slab->frontier - slab->ring;
    return modulo(oldest + modulo(slab->origin + place - oldest, slab->ring),
                  slab->grid->lattice.extent[TIME]);
}

char *raw_ring_run(const struct raw_ring *raw, struct time_range *times) {
    int place = modulo(times->first - raw->origin, raw->slices);
    times->end = MIN(times->end, times->first + raw->slices - place);
    return raw->memory + (size_t)place * raw->slice_bytes;
}

void slab_add_sums(struct slab *slab, const struct series *series, size_t row) {
    series_add(slab->totals, series, row, slab->sums, range_length(slab->times));
}

bool slab_charge(struct slab *slab, double *seconds) {
    bool ok = slab->device->wait(slab->failure);
    double now = clock_seconds();
    *seconds += now - slab->clock;
    slab->clock = now;
    return ok;
}
