/* Runs a site function over slices, with a thread per site. Sums are joined in a tree over each block,
 * and then over a slice's blocks, so that their order is fixed by the slice's volume. */
#pragma once

#include "grid.cuh"

#include "site/clover.h"

#include <string.h>

/* On a multiprocessor; the clover needs the most registers. */
template <typename Task>
constexpr int SWEEP_BLOCKS = std::is_same_v<Task, clover_task> ? BY_PRECISION(4, 2) : BY_PRECISION(5, 3);

SITE_FN struct sum warp_sum(struct sum own) {
    for (int distance = 16; distance > 0; distance /= 2)
        own = sum_join(own,
                       {__shfl_down_sync(~0u, own.high, distance), __shfl_down_sync(~0u, own.low, distance)});
    return own;
}

/* In the first thread of the warp. */
SITE_FN struct sum strided_sum(const struct sum *terms, int count) {
    struct sum own = {};
#pragma unroll 4
    for (int i = threadIdx.x % 32; i < count; i += 32)
        own = sum_join(own, terms[i]);
    return warp_sum(own);
}

template <site_function function, int SUMS, typename Task>
__global__ static void __launch_bounds__(SWEEP_THREADS, SWEEP_BLOCKS<Task>)
    sweep_kernel(const __grid_constant__ Task task, const __grid_constant__ struct layout layout, int first,
                 int first_nth, struct sum *partial_sums) {
    await_earlier_kernels();
    struct partial_sums partial = {};
    int run = run_of_block(), runs = (layout.volume + SWEEP_THREADS - 1) / SWEEP_THREADS;
    if (run >= runs)
        return;
    int site = run * SWEEP_THREADS + threadIdx.x;
    if (site < layout.volume) {
        struct place at = place_of_site(&layout, site, first, first_nth + blockIdx.y);
        function(&task, &at, &partial);
    }
    if constexpr (SUMS > 0) {
        __shared__ struct sum terms[SUMS][SWEEP_THREADS];
        EACH(i, SUMS)
            terms[i][threadIdx.x] = {partial.high[i][0], partial.low[i][0]};
        __syncthreads();
        for (int which = threadIdx.x / 32; which < SUMS; which += SWEEP_THREADS / 32) {
            struct sum total = strided_sum(terms[which], SWEEP_THREADS);
            if (threadIdx.x % 32 == 0)
                partial_sums[(blockIdx.y * SUMS + which) * runs + run] = total;
        }
    }
}

__global__ static void finish_sums(struct sum *slice_sums, const struct sum *partial_sums, int runs) {
    await_earlier_kernels();
    struct sum total = strided_sum(partial_sums + (size_t)blockIdx.x * runs, runs);
    if (threadIdx.x == 0)
        slice_sums[blockIdx.x] = total;
}

template <site_function function, int SUMS, typename Task>
static void sweep_sites(struct grid *grid, struct slices slices, const Task &task, struct sum *sums) {
    gpu_grid &on = own(grid);
    /* The plaquette, whose task is just the links, and the clover are the sweeps that read other slices. */
    int cached_fields =
        std::is_same_v<Task, struct links> || std::is_same_v<Task, clover_task> ? DIRECTIONS : 0;
    int most = SUMS > 0 ? on.slices_per_sweep : MOST_SLICES_PER_LAUNCH;
    for (int done = 0; done < slices.count; done += most) {
        int count = min(most, slices.count - done);
        launch_early(sweep_kernel<function, SUMS, Task>, traversal(grid, on.runs, count, cached_fields),
                     SWEEP_THREADS, 0, task, layout_for(grid, slices.ring), slices.first % slices.ring, done,
                     on.partial_sums);
        if constexpr (SUMS > 0) {
            launch_early(finish_sums, count * SUMS, 32, 0, on.slice_sums, (const struct sum *)on.partial_sums,
                         on.runs);
            note(cudaStreamSynchronize(gpu().stream));
            memcpy(sums + done * SUMS, on.slice_sums, count * SUMS * sizeof *sums);
        }
    }
}

#define OVER_SITES(function, sum_count, grid, slices, task, sums)                                            \
    sweep_sites<function, sum_count>(grid, slices, task, sums)
