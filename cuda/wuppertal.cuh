/* Wuppertal smearing on the GPU. Whole fields are bound by memory, and take their steps in pairs:
 *   - many steps, on cards with clusters and rows of up to 128 sites, in axial gauge (double_step.cuh);
 *   - otherwise in strips (strip_steps.cuh), if the rows are short enough for those.
 * Single steps serve for what is left, for a source on one slice, and for links of 18 or 8 reals. */
#pragma once

#include "single_steps.cuh"
#include "strip_steps.cuh"
#include "tiling.cuh"

/* Changing the gauge costs about as much as so many steps save. */
enum { LEAST_AXIAL_STEPS = 8 };

/* Takes all steps but an odd last one, which then finds its vectors in `step->from`. */
static void take_double_steps(struct grid *grid, step_task *step, int count, const axial_gauge &gauge) {
    struct layout layout = layout_for(grid, step->from.slices);
    pair_plan plan = {};
    plan_pairs(&plan, grid->lattice.extent, step->from, pair_kind_of(*step));
    if (!is_complete(plan))
        return;
    enter_axial_gauge(grid, gauge, step->from, step->links);
    /* a (1 + b H) origin is one single step. The second set of vectors is free to hold it until it is
     * rotated. */
    if (step->origin) {
        step_task first = *step;
        first.hopping.b *= first.hopping.a;
        first.from.data = step->origin;
        first.to.data = gauge.vectors[1];
        sweep_step<UNPACKED>(grid, first);
        rotate_vectors<ENTER>(grid, gauge, gauge.inhomogeneous, first.to);
    }
    int set = 0;
    for (int pair = 0; pair < count / 2; pair++, set = 1 - set)
        take_double_step(plan, layout, step->hopping, gauge, gauge.vectors[1 - set], gauge.vectors[set]);
    if (count % 2)
        step->from.data = gauge.vectors[1 - set];
    rotate_vectors<LEAVE>(grid, gauge, gauge.vectors[set], step->from);
}

/* Returns where the result is. With two spare sets, any number of passes but one can end where it began. */
template <int STORAGE>
static void *step_in_passes(struct grid *grid, step_task step, int count, void *const spares[2]) {
    void *home = step.to.data;
    int pairs = STORAGE == UNPACKED && strips_possible(&grid->lattice) ? count / 2 : 0,
        passes = count - pairs;
    for (int n = 0; n < passes; n++, step.from = step.to) {
        step.to.data = n == passes - 1 && step.from.data != home ? home : spares[n % 2];
        if (n < pairs)
            take_two_steps(grid, step);
        else
            sweep_step<STORAGE>(grid, step);
    }
    return step.from.data;
}

static bool takes_axial_gauge(const struct grid *grid) {
    return ((const gpu_grid *)grid)->storage == UNPACKED && pairs_possible(&grid->lattice);
}

static size_t vectors_bytes(const struct grid *grid, int count, int slices) {
    return (size_t)count * slices * grid->vector_slice_bytes;
}

static size_t wuppertal_scratch_bytes(const struct grid *grid, int vector_count, int slice_count,
                                      bool has_origin) {
    if (takes_axial_gauge(grid))
        return axial_gauge_in(NULL, grid, vector_count, slice_count, has_origin, 0).bytes;
    int packed_fields = ((const gpu_grid *)grid)->storage == UNPACKED ? 0 : SPACE_DIRECTIONS;
    return 2 * vectors_bytes(grid, vector_count, slice_count) +
           packed_fields * slice_count * grid->link_slice_bytes;
}

static void wuppertal(struct grid *grid, struct vectors vectors, struct links links,
                      const struct wuppertal *smearing, void *scratch) {
    size_t bytes = vectors_bytes(grid, vectors.count, vectors.slices);
    if (bytes == 0)
        return;
    step_task step = {hopping_of(smearing), {}, vectors, vectors, (void *)smearing->origin};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        step.links[mu] = links_from_slice(grid, links.along[mu], smearing->first_slice);

    int count = smearing->steps;
    if (!smearing->one_slice && count >= LEAST_AXIAL_STEPS && takes_axial_gauge(grid)) {
        take_double_steps(grid, &step, count,
                          axial_gauge_in(scratch, grid, vectors.count, vectors.slices, smearing->origin,
                                         smearing->phase[2]));
        count %= 2;
    }
    with_storage(own(grid).storage, [&](auto storage) {
        void *const spares[] = {scratch, (char *)scratch + bytes};
        if constexpr (storage.value != UNPACKED)
            pack_links<storage.value>(grid, &step, (char *)scratch + 2 * bytes);
        void *result = smearing->one_slice ? step_in_one_kernel<storage.value>(grid, step, count, scratch)
                                           : step_in_passes<storage.value>(grid, step, count, spares);
        if (result != vectors.data)
            note(cudaMemcpyAsync(vectors.data, result, bytes, cudaMemcpyDeviceToDevice, gpu().stream));
    });
}
