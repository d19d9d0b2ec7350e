/* Blocks for kernels whose fields stay in the second-level cache, and which are bound by its bandwidth. A
 * brick is a run of sites in each of two adjacent planes, so that more neighbours are in the block's own
 * cache. Threads count its sites along x, and its planes along y. */
#pragma once

#include "grid.cuh"

enum { BRICK_PLANES = 2 };

struct bricks {
    int plane_sites;    /* rounded up to whole bundles */
    int columns, count; /* side by side in a plane, and in all of a slice */
};

static struct bricks bricks_of(const struct layout &layout, int run) {
    int plane_sites = rounded_up_quotient(layout.stride[2], BUNDLE) * BUNDLE;
    int columns = rounded_up_quotient(plane_sites, run);
    return {plane_sites, columns,
            columns * rounded_up_quotient(layout.volume, (long)BRICK_PLANES * plane_sites)};
}

/* False for a thread that has no site. */
SITE_FN bool place_in_brick(const struct layout &layout, struct bricks bricks, int brick, int slice,
                            struct place *at) {
    int row = brick / bricks.columns, in_plane = brick % bricks.columns * blockDim.x + threadIdx.x;
    *at =
        place_of_site(&layout, (row * BRICK_PLANES + threadIdx.y) * bricks.plane_sites + in_plane, 0, slice);
    return in_plane < bricks.plane_sites && at->site < layout.volume;
}
