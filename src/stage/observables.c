#include "stage/observables.h"

bool measure_plaquette(struct slab *slab, size_t first_total) {
    if (!slab_share(slab, slab->links, SPATIAL_LINKS, 0, PLAQUETTE_REACH))
        return false;
    slab->kernels->plaquette(slab->grid, slab->links, slab_slices(slab, 0), slab->sums);
    slab_tally(slab, first_total, PLAQUETTE_SUMS);
    return true;
}

struct plaquette mean_plaquette(const struct sum *totals, const struct lattice *lattice,
                                enum boundary boundary) {
    double per_slice = (double)slice_sites(lattice) * SPACE_DIRECTIONS * lattice->colors;
    double spatial = per_slice * lattice->extent[TIME];
    double temporal = boundary == BOUNDARY_OPEN ? spatial - per_slice : spatial;
    return (struct plaquette){
        sum_value(sum_join(totals[PLAQUETTE_SPATIAL], totals[PLAQUETTE_TEMPORAL])) / (spatial + temporal),
        sum_value(totals[PLAQUETTE_SPATIAL]) / spatial, sum_value(totals[PLAQUETTE_TEMPORAL]) / temporal};
}

bool measure_clover(struct slab *slab, size_t first_total) {
    if (!slab_share(slab, slab->links, ALL_LINKS, 0, CLOVER_REACH))
        return false;
    /* Each slab measures one slice further on, so that it needs no halo behind it. */
    struct slices slices = {1, slab->count, slab->ring};
    slab->kernels->clover(slab->grid, slab->links, slices, slab->sums);
    slab_tally(slab, first_total, CLOVER_SUMS);
    return true;
}

double mean_link_trace(struct sum total, const struct lattice *lattice) {
    return sum_value(total) / ((double)lattice_sites(lattice) * DIRECTIONS * lattice->colors);
}
