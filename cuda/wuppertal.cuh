/* Wuppertal smearing on the GPU. Whole fields are bound by memory, and take their steps in pairs
 * (double_step.cuh). A source on one slice lives in the cache and is bound by the gaps between kernels,
 * so one kernel takes all its steps. That kernel also serves for a few steps, for links
 * of 18 or 8 reals, for rows too long for a window, and on cards without clusters. */
#pragma once

#include "tiling.cuh"

#include <cooperative_groups.h>

enum { STEP_THREADS = 256 };

/* Changing the gauge costs about as much as four steps save. */
enum { LEAST_PAIRED_STEPS = 6 };

struct single_steps {
    struct hopping hopping;
    struct link_operand links[SPACE_DIRECTIONS];
    struct vectors home, away, origin;
    int count;
};

template <int STORAGE>
__global__ static void __launch_bounds__(STEP_THREADS)
    single_steps_kernel(const __grid_constant__ single_steps steps,
                        const __grid_constant__ struct layout layout) {
    unsigned sites = (unsigned)layout.padded_volume * steps.home.slices;
    for (int n = 0; n < steps.count; n++) {
        if (n > 0)
            cooperative_groups::this_grid().sync();
        for (unsigned index = blockIdx.x * STEP_THREADS + threadIdx.x; index < sites;
             index += gridDim.x * STEP_THREADS) {
            struct place at =
                place_of_site(&layout, index % layout.padded_volume, 0, index / layout.padded_volume);
            struct vectors from = n % 2 ? steps.away : steps.home;
            if (at.site < layout.volume)
                wuppertal_step(
                    &steps.hopping, steps.links, STORAGE,
                    {n % 2 ? steps.home : steps.away, from, steps.origin.data ? steps.origin : from}, &at);
        }
    }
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

/* `room` holds three link fields. The result is in `away` after an odd count. */
template <int STORAGE>
static void take_single_steps(struct grid *grid, single_steps steps, char *room) {
    int slices = steps.home.slices;
    if constexpr (STORAGE != UNPACKED) {
        packing_task packing;
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
            packing.from[mu] = steps.links[mu];
            packing.to[mu] = steps.links[mu] = {room + mu * slices * grid->link_slice_bytes, true};
        }
        sweep_sites<pack_site<STORAGE>, 0>(grid, {0, slices, slices}, packing, NULL);
    }
    struct layout layout = layout_for(grid, slices);
    int resident = 1;
    note(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, single_steps_kernel<STORAGE>, STEP_THREADS,
                                                       0));
    int blocks = min(resident * gpu().multiprocessors,
                     rounded_up_quotient((long)layout.padded_volume * slices, STEP_THREADS));
    void *arguments[] = {&steps, &layout};
    note(cudaLaunchCooperativeKernel((const void *)single_steps_kernel<STORAGE>, blocks, STEP_THREADS,
                                     arguments, 0, gpu().stream));
}

/* All but an odd last step. */
static void take_double_steps(struct grid *grid, const single_steps &steps, const axial_gauge &gauge) {
    struct layout layout = layout_for(grid, steps.home.slices);
    pair_plan plan = {};
    plan_pairs(&plan, grid->lattice.extent, steps.home,
               steps.origin.data           ? PAIR_JACOBI
               : steps.hopping.boost.is_on ? PAIR_BOOSTED
                                           : PAIR_PLAIN);
    if (!is_complete(plan))
        return;
    enter_axial_gauge(grid, gauge, steps.home, steps.links);
    if (steps.origin.data) {
        single_steps first = steps;
        first.hopping.b *= first.hopping.a;
        first.home = steps.origin;
        first.away.data = gauge.vectors[1];
        first.count = 1;
        take_single_steps<UNPACKED>(grid, first, NULL);
        rotate_vectors<ENTER>(grid, gauge, gauge.inhomogeneous, first.away);
    }
    int set = 0;
    for (int pair = 0; pair < steps.count / 2; pair++, set = 1 - set)
        take_double_step(plan, layout, steps.hopping, gauge, gauge.vectors[1 - set], gauge.vectors[set]);
    rotate_vectors<LEAVE>(grid, gauge, gauge.vectors[set], steps.home);
}

static bool takes_pairs(const struct grid *grid) {
    return ((const gpu_grid *)grid)->storage == UNPACKED && pairs_possible(&grid->lattice);
}

static size_t vectors_bytes(const struct grid *grid, int count, int slices) {
    return (size_t)count * slices * grid->vector_slice_bytes;
}

static size_t wuppertal_scratch_bytes(const struct grid *grid, int vector_count, int slice_count,
                                      bool has_origin) {
    if (takes_pairs(grid))
        return axial_gauge_in(NULL, grid, vector_count, slice_count, has_origin, 0).bytes;
    int packed_fields = ((const gpu_grid *)grid)->storage == UNPACKED ? 0 : SPACE_DIRECTIONS;
    return vectors_bytes(grid, vector_count, slice_count) +
           packed_fields * slice_count * grid->link_slice_bytes;
}

static void wuppertal(struct grid *grid, struct vectors vectors, struct links links,
                      const struct wuppertal *smearing, void *scratch) {
    size_t bytes = vectors_bytes(grid, vectors.count, vectors.slices);
    if (bytes == 0)
        return;
    char *room = (char *)scratch + bytes;
    single_steps steps = {hopping_of(smearing),
                          {},
                          vectors,
                          {scratch, vectors.count, vectors.slices},
                          {(void *)smearing->origin, vectors.count, vectors.slices},
                          smearing->steps};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        steps.links[mu] = links_from_slice(grid, links.along[mu], smearing->first_slice);

    if (!smearing->one_slice && steps.count >= LEAST_PAIRED_STEPS && takes_pairs(grid)) {
        take_double_steps(grid, steps,
                          axial_gauge_in(scratch, grid, vectors.count, vectors.slices, smearing->origin,
                                         smearing->phase[2]));
        steps.count %= 2;
    }
    if (steps.count > 0)
        with_storage(own(grid).storage,
                     [&](auto storage) { take_single_steps<storage.value>(grid, steps, room); });
    if (steps.count % 2)
        note(cudaMemcpyAsync(vectors.data, scratch, bytes, cudaMemcpyDeviceToDevice, gpu().stream));
}
