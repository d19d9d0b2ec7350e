/* A `struct hopping_step` on the GPU. A block takes several bunches of vectors on one brick, which share its
 * links. */
#pragma once

#include "bricks.cuh"

#include "site/hopping_step.h"

enum { HOP_BUNCH = 2, HOP_BUNCHES = 4, HOP_BLOCKS = BY_PRECISION(4, 2) };

__global__ static void __launch_bounds__(BUNDLE *BRICK_PLANES *HOP_BUNCHES, HOP_BLOCKS)
    hopping_kernel(const __grid_constant__ hopping_task task, const __grid_constant__ struct layout layout,
                   struct bricks bricks) {
    struct place at;
    bool has_site = place_in_brick(layout, bricks, blockIdx.x, 0, &at);
    await_earlier_kernels();
    if (has_site)
        step_bunch(&task, blockIdx.z * blockDim.z + threadIdx.z, HOP_BUNCH, &at);
}

static void take_hopping_step(struct grid *grid, const struct hopping_step *step) {
    struct layout layout = layout_for(grid, 1);
    struct bricks bricks = bricks_of(layout, BUNDLE);
    int bunches = rounded_up_quotient(step->count, HOP_BUNCH), together = max(1, min(bunches, HOP_BUNCHES));
    launch_early(hopping_kernel, dim3(bricks.count, 1, rounded_up_quotient(bunches, together)),
                 dim3(BUNDLE, BRICK_PLANES, together), 0, hopping_task_of(grid, step), layout, bricks);
}
