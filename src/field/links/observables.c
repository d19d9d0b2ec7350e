#include "field/links/observables.h"

#include "field/links/ends.h"

const struct pass plaquette_pass = {
    .reads = ALL_LINKS, .reach.ahead = 1, .ahead.next = SPATIAL_LINKS, .has_results = true};

void measure_plaquette_with_ends(struct slab *slab, const struct series *series) {
    slab->kernels->plaquette(slab->grid, slab->in[CURRENT_LINKS], slab_slices(slab, 0), slab->sums);
    slab_add_sums(slab, series, ALL_SLICES);
    if (slab->times.first == 0)
        series_add(slab->totals, series, FIRST_SLICE, slab->sums, 1);
    if (slab->times.end == slab->grid->lattice.extent[TIME])
        series_add(slab->totals, series, LAST_SLICE,
                   slab->sums + (range_length(slab->times) - 1) * PLAQUETTE_SUMS, 1);
}

static struct sum without(struct sum total, struct sum share) {
    return sum_join(total, (struct sum){-share.high, -share.low});
}

struct plaquette mean_plaquette(const struct sum *row, const struct lattice *lattice,
                                enum boundary boundary) {
    struct sum spatial = row[PLAQUETTE_SPATIAL], temporal = row[PLAQUETTE_TEMPORAL];
    int spatial_slices = lattice->extent[TIME], temporal_slices = spatial_slices;
    if (has_ends(boundary)) {
        temporal_slices--;
        if (boundary != BOUNDARY_OPEN) /* there they are zero */
            temporal = without(temporal, row[LAST_SLICE * PLAQUETTE_SUMS + PLAQUETTE_TEMPORAL]);
    }
    if (boundary == BOUNDARY_PADDED_SF) {
        spatial_slices--;
        temporal_slices--;
        spatial = without(spatial, row[FIRST_SLICE * PLAQUETTE_SUMS + PLAQUETTE_SPATIAL]);
        temporal = without(temporal, row[FIRST_SLICE * PLAQUETTE_SUMS + PLAQUETTE_TEMPORAL]);
    }
    double per_slice = (double)slice_sites(lattice) * SPACE_DIRECTIONS * lattice->colors;
    return (struct plaquette){sum_value(sum_join(spatial, temporal)) /
                                  (per_slice * (spatial_slices + temporal_slices)),
                              sum_value(spatial) / (per_slice * spatial_slices),
                              sum_value(temporal) / (per_slice * temporal_slices)};
}

double mean_link_trace(struct sum total, const struct lattice *lattice) {
    return sum_value(total) / ((double)lattice_sites(lattice) * DIRECTIONS * lattice->colors);
}
