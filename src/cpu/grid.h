/* The CPU's grid: cuts a slice into one box per lane, as site/place_cpu.h describes. */
#pragma once

#include "base/memory.h"
#include "site/place.h"

#include <string.h>

struct cpu_grid {
    struct grid grid;
    struct layout layout;
    uint64_t fault;
};

static const struct layout *layout_of(const struct grid *grid) {
    return &((const struct cpu_grid *)grid)->layout;
}

static int piece_length(int extent, int pieces) {
    return (extent + pieces - 1) / pieces;
}

/* The cut that wastes the fewest lanes and, among those, has the least surface. */
static int best_y_pieces(const int *extent) {
    int best = 1;
    double least = HUGE_VAL;
    for (int pieces = 1; pieces <= LANES; pieces *= 2) {
        double y = piece_length(extent[1], pieces), z = piece_length(extent[2], LANES / pieces);
        double cost = y * z + (y + z) / (extent[1] + extent[2] + 1);
        if (cost < least) {
            least = cost;
            best = pieces;
        }
    }
    return best;
}

/* A step along the axis is `block_stride` blocks, and a step to the next piece `lane_stride` lanes. */
static bool split_axis(struct split_axis *axis, int extent, int pieces, int lane_stride, int block_stride) {
    axis->piece = piece_length(extent, pieces);
    EACH_LANE(l)
        axis->start[l] = l / lane_stride % pieces * axis->piece;
    axis->sources = aligned_alloc(_Alignof(struct lane_sources), (size_t)extent * sizeof *axis->sources);
    for (int j = 0; axis->sources && j < extent; j++) {
        struct lane_sources sources = {.one_block = true};
        EACH_LANE(l) {
            int wanted = (axis->start[l] + j) % extent;
            sources.block[l] = wanted % axis->piece * block_stride;
            sources.lane[l] = wanted / axis->piece * lane_stride;
            sources.one_block = sources.one_block && sources.block[l] == sources.block[0];
        }
        axis->sources[j] = sources;
    }
    return axis->sources != NULL;
}

static void grid_destroy(struct grid *grid) {
    if (!grid)
        return;
    free(layout_of(grid)->y.sources);
    free(layout_of(grid)->z.sources);
    free(grid);
}

extern const struct kernels KERNELS;

static struct grid *grid_create(const struct lattice *lattice, int reconstruct) {
    (void)reconstruct;
    struct cpu_grid *made = allocate(1, sizeof *made);
    struct layout *layout = &made->layout;
    const int *extent = lattice->extent;
    int y_pieces = best_y_pieces(extent);
    if (!split_axis(&layout->y, extent[1], y_pieces, 1, extent[0]) ||
        !split_axis(&layout->z, extent[2], LANES / y_pieces, y_pieces, extent[0] * layout->y.piece)) {
        grid_destroy(&made->grid);
        return NULL;
    }
    EACH_LANE(l)
        layout->odd_lanes |= (uint16_t)((layout->y.start[l] + layout->z.start[l]) % 2 << l);
    memcpy(layout->extent, extent, sizeof layout->extent);
    layout->volume = (int)slice_sites(lattice);
    /* Any slice may begin a field, so slices keep the device's alignment. */
    ptrdiff_t blocks = (ptrdiff_t)extent[0] * layout->y.piece * layout->z.piece;
    while (blocks * (ptrdiff_t)sizeof(vector) % DEVICE_ALIGNMENT)
        blocks++;
    layout->slice_blocks = blocks;
    layout->vector_slice_bytes = (size_t)blocks * sizeof(vector);
    layout->fault = &made->fault;
    made->fault = NO_FAULT;
    made->grid =
        (struct grid){&KERNELS, *lattice, (size_t)blocks * sizeof(group), layout->vector_slice_bytes};
    return &made->grid;
}

static bool take_fault(struct grid *grid, struct link_fault *fault) {
    uint64_t key = *layout_of(grid)->fault;
    *layout_of(grid)->fault = NO_FAULT;
    return fault_from_key(key, &grid->lattice, fault);
}
