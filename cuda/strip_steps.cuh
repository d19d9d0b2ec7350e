/* Two Wuppertal steps in one pass over memory, on any card and with no change of gauge.
 *
 * A block takes a strip of rows, for a bunch of vectors, and marches along z with a thread per site. On each
 * plane it takes the first step from memory, and leaves b times the result in shared memory. The second step
 * takes its neighbours from there, but for the one ahead along z, which the next plane adds. The first and
 * last row of a strip, and the first and last plane of a march, take only the first step. */
#pragma once

#include "step_task.cuh"

/* With fewer than LEAST_STRIP_ROWS, the margins cost more than a pass saves. */
enum { STRIP_THREADS = BY_PRECISION(640, 384), LEAST_STRIP_ROWS = 6, STRIP_BUNCH = 2 };

struct strips {
    int count, rows, margin; /* the rows include a margin at either end, unless they close around the plane */
    int cuts;                /* marches along z */
    int first_vector, bunches;
};

template <int VECTORS>
struct strip_planes {
    typedef chunked<vector> chunks;
    chunks::chunk of[2][VECTORS][chunks::COUNT][STRIP_THREADS]; /* of even and of odd turns */

    __device__ vector get(int turn, int v, int cell) {
        return chunks::read<STRIP_THREADS>(&of[turn % 2][v][0][cell]);
    }

    __device__ void set(int turn, int v, int cell, vector value) {
        chunks::write<STRIP_THREADS>(&of[turn % 2][v][0][cell], value);
    }
};

/* Blocks count bunches fastest, then strips, cuts and slices, so those that read the same links run side by
 * side. */
template <int VECTORS, pair_kind KIND>
__global__ static void __launch_bounds__(STRIP_THREADS)
    strip_kernel(const __grid_constant__ step_task step, const __grid_constant__ struct layout layout,
                 const __grid_constant__ struct strips strips) {
    enum { BEHIND_IN_Z = 5, SIDES_IN_PLANE = 4 };
    extern __shared__ float4 shared_memory[];
    strip_planes<VECTORS> &planes = *(strip_planes<VECTORS> *)shared_memory;
    const int width = layout.extent[0], height = layout.extent[1], depth = layout.extent[2];
    const int cell = threadIdx.y * width + threadIdx.x, row = threadIdx.y;
    const int march = blockIdx.x / strips.bunches, cut = march / strips.count % strips.cuts;
    const int y = march % strips.count * (strips.rows - 2 * strips.margin) + row - strips.margin;
    const int z = depth * cut / strips.cuts, last_turn = depth * (cut + 1) / strips.cuts - z + 1;
    const int first = strips.first_vector + blockIdx.x % strips.bunches * VECTORS;
    const bool is_inner = row >= strips.margin && row < strips.rows - strips.margin && y < height;
    const int beside[SIDES_IN_PLANE] = {
        cell + wrapped_step(threadIdx.x, 1, width), cell + wrapped_step(threadIdx.x, -1, width),
        cell + wrapped_step(row, 1, strips.rows) * width, cell + wrapped_step(row, -1, strips.rows) * width};
    const struct stencil stencil = {step.links, step.links, UNPACKED, ALL_PARITIES,
                                    KIND == PAIR_BOOSTED ? &step.hopping.boost : NULL};
    const struct vectors self = {KIND == PAIR_JACOBI ? step.origin : step.from.data, step.from.count,
                                 step.from.slices};
    const real a = step.hopping.a, b = step.hopping.b;
    struct place at = place_of_site(
        &layout, threadIdx.x + width * ((y + height) % height + height * ((z + depth - 1) % depth)), 0,
        march / strips.count / strips.cuts);
    vector twice[VECTORS] = {};
    await_earlier_kernels();

    ROLLED
    for (int turn = 0; turn <= last_turn; turn++) {
        vector once[VECTORS];
        if (y <= height) {
            sum_hops(once, stencil, step.from, first, VECTORS, &at);
            EACH(v, VECTORS) {
                once[v] = blended(&step.hopping,
                                  vector_at(vector_field(self, &at, first + v), &at, hop_here()), once[v]);
                planes.set(turn, v, cell, vector_scaled(b, once[v]));
            }
        }
        if (is_inner && turn > 0) {
            matrix link = link_from_side(stencil, BEHIND_IN_Z, &at);
            EACH(v, VECTORS) {
                if (turn > 1)
                    item_store(vector_field(step.to, &at, first + v),
                               vector_index(&at, hop_along(&at, 2, -1)),
                               add_applied(twice[v], adjoint(link), vector_scaled(b, once[v])));
                if (KIND == PAIR_JACOBI)
                    once[v] = vector_at(vector_field(self, &at, first + v), &at, hop_here());
                twice[v] = add_applied(vector_scaled(a, once[v]), link, planes.get(turn - 1, v, cell));
            }
        }
        __syncthreads();
        if (is_inner && turn > 0 && turn < last_turn)
            EACH(side, SIDES_IN_PLANE) {
                matrix link = link_from_side(stencil, side, &at);
                EACH(v, VECTORS)
                    twice[v] = add_applied(twice[v], link, planes.get(turn, v, beside[side]));
            }
        at.site += hop_along(&at, 2, 1).sites;
        at.z += wrapped_step(at.z, 1, depth);
    }
}

static bool strips_possible(const struct lattice *lattice) {
    return STRIP_THREADS / lattice->extent[0] >= min(LEAST_STRIP_ROWS, lattice->extent[1]);
}

static struct strips strips_of(const int *extent) {
    int most_rows = STRIP_THREADS / extent[0];
    if (extent[1] <= most_rows)
        return {1, extent[1], 0};
    int count = rounded_up_quotient(extent[1], most_rows - 2);
    return {count, rounded_up_quotient(extent[1], count) + 2, 1};
}

/* Shorter marches fill the card's last wave of blocks better, but each has two more turns than planes. */
static int best_cuts(long blocks, int resident, int depth) {
    const int MOST_CUTS = 16;
    auto turns = [&](int cuts) {
        return (long)rounded_up_quotient(blocks * cuts, resident) * (rounded_up_quotient(depth, cuts) + 2);
    };
    int best = 1;
    for (int cuts = 2; cuts <= min(depth, MOST_CUTS); cuts++)
        best = turns(cuts) < turns(best) ? cuts : best;
    return best;
}

/* Of the vectors from `first` on. */
template <int VECTORS = STRIP_BUNCH>
static void take_two_steps(struct grid *grid, const step_task &step, int first = 0) {
    const int *extent = grid->lattice.extent;
    const size_t shared_bytes = sizeof(strip_planes<VECTORS>);
    int bunches = (step.from.count - first) / VECTORS, resident = 1;
    struct strips strips = strips_of(extent);
    if (bunches > 0) {
        pair_kind kind = pair_kind_of(step);
        auto kernel = kind == PAIR_JACOBI    ? strip_kernel<VECTORS, PAIR_JACOBI>
                      : kind == PAIR_BOOSTED ? strip_kernel<VECTORS, PAIR_BOOSTED>
                                             : strip_kernel<VECTORS, PAIR_PLAIN>;
        note(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
        note(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, extent[0] * strips.rows,
                                                           shared_bytes));
        long blocks = (long)bunches * strips.count * step.from.slices;
        strips.first_vector = first;
        strips.bunches = bunches;
        strips.cuts = best_cuts(blocks, max(resident, 1) * gpu().multiprocessors, extent[2]);
        launch_early(kernel, blocks * strips.cuts, dim3(extent[0], strips.rows), shared_bytes, step,
                     layout_for(grid, step.from.slices), strips);
    }
    if constexpr (VECTORS > 1)
        take_two_steps<1>(grid, step, first + bunches * VECTORS);
}
