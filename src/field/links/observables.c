#include "field/links/observables.h"

bool measure_plaquette(struct slab *slab, size_t first_total) {
    if (!slab_share(slab, slab->links, SPATIAL_LINKS, 0, PLAQUETTE_REACH))
        return false;
    slab->kernels->plaquette(slab->grid, slab->links, slab_slices(slab, 0), slab->sums);
    slab_add_sums(slab, first_total, PLAQUETTE_SUMS);
    return true;
}

void sum_edge_plaquettes(struct slab *slab, size_t first_total) {
    if (slab->count == 0)
        return;
    if (slab->first_time == 0)
        totals_add(slab->totals, first_total + FIRST_SLICE_PLAQUETTE, PLAQUETTE_SUMS, slab->sums, 1);
    if (slab->first_time + slab->count == slab->grid->lattice.extent[TIME])
        totals_add(slab->totals, first_total + LAST_SLICE_PLAQUETTE, PLAQUETTE_SUMS,
                   slab->sums + (slab->count - 1) * PLAQUETTE_SUMS, 1);
}

static struct sum without(struct sum total, struct sum share) {
    return sum_join(total, (struct sum){-share.high, -share.low});
}

struct plaquette mean_plaquette(const struct sum *totals, const struct lattice *lattice,
                                enum boundary boundary) {
    const struct sum *edges = totals + PLAQUETTE_SUMS;
    struct sum spatial = totals[PLAQUETTE_SPATIAL], temporal = totals[PLAQUETTE_TEMPORAL];
    int spatial_slices = lattice->extent[TIME], temporal_slices = spatial_slices;
    if (boundary != BOUNDARY_PERIODIC && boundary != BOUNDARY_ANTIPERIODIC) {
        temporal_slices--;
        if (boundary != BOUNDARY_OPEN) /* there they are zero */
            temporal = without(temporal, edges[LAST_SLICE_PLAQUETTE + PLAQUETTE_TEMPORAL]);
    }
    if (boundary == BOUNDARY_PADDED_SF) {
        spatial_slices--;
        temporal_slices--;
        spatial = without(spatial, edges[FIRST_SLICE_PLAQUETTE + PLAQUETTE_SPATIAL]);
        temporal = without(temporal, edges[FIRST_SLICE_PLAQUETTE + PLAQUETTE_TEMPORAL]);
    }
    double per_slice = (double)slice_sites(lattice) * SPACE_DIRECTIONS * lattice->colors;
    return (struct plaquette){sum_value(sum_join(spatial, temporal)) /
                                  (per_slice * (spatial_slices + temporal_slices)),
                              sum_value(spatial) / (per_slice * spatial_slices),
                              sum_value(temporal) / (per_slice * temporal_slices)};
}

bool measure_clover(struct slab *slab, size_t first_total) {
    if (!slab_share(slab, slab->links, ALL_LINKS, 0, CLOVER_REACH))
        return false;
    /* Each slab measures one slice further on, so that it needs no halo behind it. */
    struct slices slices = {1, slab->count, slab->ring};
    slab->kernels->clover(slab->grid, slab->links, slices, slab->sums);
    slab_add_sums(slab, first_total, CLOVER_SUMS);
    return true;
}

double mean_link_trace(struct sum total, const struct lattice *lattice) {
    return sum_value(total) / ((double)lattice_sites(lattice) * DIRECTIONS * lattice->colors);
}
