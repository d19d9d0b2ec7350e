/* Wuppertal steps, one at a time. A step on whole fields is a sweep, and is bound by memory. A source on one
 * slice lives in the cache and is bound by the gaps between kernels, so one kernel takes all its steps. */
#pragma once

#include "bricks.cuh"
#include "step_task.cuh"
#include "sweep.cuh"

#include <cooperative_groups.h>

enum { STEP_RUN = 4 * BUNDLE, STEP_THREADS = STEP_RUN * BRICK_PLANES };

template <int STORAGE>
SITE_FN void step_between(const step_task &step, void *to, void *from, const struct place *at) {
    struct smeared_vectors vectors = {step.from, step.from, step.from};
    vectors.to.data = to;
    vectors.from.data = from;
    vectors.self.data = step.origin ? step.origin : from;
    wuppertal_step(&step.hopping, step.links, STORAGE, vectors, at);
}

template <int STORAGE>
SITE_FN void step_site(const void *task, const struct place *at, struct partial_sums *) {
    const step_task &step = *(const step_task *)task;
    step_between<STORAGE>(step, step.to.data, step.from.data, at);
}

template <int STORAGE>
static void sweep_step(struct grid *grid, const step_task &step) {
    sweep_sites<step_site<STORAGE>, 0>(grid, {0, step.from.slices, step.from.slices}, step, NULL);
}

/* Goes back and forth between `from` and `to`. */
template <int STORAGE>
__global__ static void __launch_bounds__(STEP_THREADS, BY_PRECISION(2, 1))
    all_steps_kernel(const __grid_constant__ step_task step, const __grid_constant__ struct layout layout,
                     struct bricks bricks, int count) {
    for (int n = 0; n < count; n++) {
        if (n > 0)
            cooperative_groups::this_grid().sync();
        for (int brick = blockIdx.x; brick < bricks.count * step.from.slices; brick += gridDim.x) {
            struct place at;
            if (place_in_brick(layout, bricks, brick % bricks.count, brick / bricks.count, &at))
                step_between<STORAGE>(step, n % 2 ? step.from.data : step.to.data,
                                      n % 2 ? step.to.data : step.from.data, &at);
        }
    }
}

/* Returns where the result is. */
template <int STORAGE>
static void *step_in_one_kernel(struct grid *grid, step_task step, int count, void *spare) {
    struct layout layout = layout_for(grid, step.from.slices);
    struct bricks bricks = bricks_of(layout, STEP_RUN);
    int resident = 1;
    note(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, all_steps_kernel<STORAGE>, STEP_THREADS, 0));
    step.to.data = spare;
    void *arguments[] = {&step, &layout, &bricks, &count};
    note(cudaLaunchCooperativeKernel((const void *)all_steps_kernel<STORAGE>,
                                     min(resident * gpu().multiprocessors, bricks.count * step.from.slices),
                                     dim3(STEP_RUN, BRICK_PLANES), arguments, 0, gpu().stream));
    return count % 2 ? spare : step.from.data;
}

struct packing_task {
    struct link_operand to[SPACE_DIRECTIONS], from[SPACE_DIRECTIONS];
};

template <int STORAGE>
SITE_FN void pack_site(const void *task, const struct place *at, struct partial_sums *) {
    const packing_task &packing = *(const packing_task *)task;
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        operand_store(packing.to[mu], STORAGE, at, link_at(packing.from[mu].field, at, hop_here()));
}

/* `room` holds three link fields. */
template <int STORAGE>
static void pack_links(struct grid *grid, step_task *step, char *room) {
    int slices = step->from.slices;
    packing_task packing;
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        packing.from[mu] = step->links[mu];
        packing.to[mu] = step->links[mu] = {room + mu * slices * grid->link_slice_bytes, true};
    }
    sweep_sites<pack_site<STORAGE>, 0>(grid, {0, slices, slices}, packing, NULL);
}
