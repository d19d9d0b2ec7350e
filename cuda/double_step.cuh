/* Two Wuppertal steps in one pass over memory, in axial gauge.
 *
 * A block takes a run of the x-y plane, for a bunch of vectors, and marches along z. On plane z, with a
 * thread's four links in registers and H their hops,
 *     once(z)  = a in(z)   + b [in(z - 1) + in(z + 1) + H in(z)]
 *     twice(z) = a once(z) + b [once(z - 1) + H once(z)]  +  b once(z + 1), which the next plane adds.
 * Later planes are copied into the block's window meanwhile, and the margins of `once` come from the adjacent
 * blocks of its cluster. A cluster that does not close around the plane has no such margins at its ends, so
 * it overlaps its neighbours. A site's arithmetic is the same in any tiling.
 *
 * Two Jacobi steps give (b H)^2 in + a (1 + b H) origin. That last term is the same for every pair, and comes
 * ready made, as the `inhomogeneous` vectors. */
#pragma once

#include "step_task.cuh"
#include "window.cuh"

/* The planes of all tiles of all slices, z fastest, are cut into equal shares, one per cluster and bunch.
 * The grid is (blocks of a cluster, bunches, shares), so blocks that read the same links run side by side. */
struct double_step {
    struct hopping hopping;
    axial_gauge gauge;
    char *to, *from, *inhomogeneous; /* the first vector of the launch */
    struct tiling tiling;
    int share, planes;
};

/* A thread on a march. Turn 0 and the last turn take only the first step, on the planes next to its own. */
template <int VECTORS, pair_kind KIND>
struct march {
    const double_step &step;
    plane_window<VECTORS> &window;
    int first_bundle; /* of the run, in the plane */
    unsigned plane;   /* the index of the first site of turn 0's plane */
    int last_turn;
    int warp, side;   /* side: -1 or 1 if the warp is in the margin of that neighbour, else 0 */
    int site;         /* in the plane; -1 if the warp's bundle is not the tile's */
    int beside[2][2]; /* the cells behind and ahead, along x and y */
    int phase;        /* of the barriers: the block's turns so far, over all its marches */

    matrix links[2][2];
    vector twice[VECTORS];

    __device__ size_t plane_at(int turn) const {
        return plane + turn * step.gauge.plane_bundles * BUNDLE;
    }

    __device__ char *vector_plane(char *first, int v, int turn) const {
        return first + (blockIdx.y * VECTORS + v) * step.gauge.vector_bytes + plane_at(turn) * sizeof(vector);
    }

    __device__ int neighbour(void) const {
        int rank = blockIdx.x + side;
        return rank < 0 ? step.tiling.cluster - 1 : rank == step.tiling.cluster ? 0 : rank;
    }

    /* The warps share out the copies, so that none of them falls far behind. */
    __device__ void copy_vectors(counting_barrier &counter, int slot, int turn) {
        const struct tiling &tiling = step.tiling;
        ROLLED
        for (int v = tiling.run - 1 - warp; v < VECTORS && threadIdx.x % BUNDLE == 0; v += tiling.run)
            window.planes[slot][v].fill(counter, vector_plane(step.from, v, turn), step.gauge.plane_bundles,
                                        first_bundle, -tiling.margin, tiling.run + tiling.margin);
    }

    __device__ void copy_links(int turn) {
        const struct tiling &tiling = step.tiling;
        int mu = warp - (tiling.run / 2 - 1);
        if ((mu != 0 && mu != 1) || threadIdx.x % BUNDLE != 0)
            return;
        const char *links = step.gauge.links[mu] + plane_at(turn) * sizeof(group);
        if (mu == 0)
            window.x_links.fill(window.links_in, links, step.gauge.plane_bundles, first_bundle,
                                -min(1, tiling.x_margin), tiling.run + tiling.x_margin);
        else
            window.y_links.fill(window.links_in, links, step.gauge.plane_bundles, first_bundle,
                                -tiling.margin, tiling.run);
    }

    __device__ void load_links_and_hop(vector *hops, int slot) {
        EACH(v, VECTORS)
            hops[v] = vector_zero();
        EACH(mu, 2)
            EACH(ahead, 2) {
                int cell = ahead ? threadIdx.x : beside[mu][0];
                matrix link = completed(mu ? window.y_links.get(cell) : window.x_links.get(cell));
                if (KIND == PAIR_BOOSTED)
                    link = boosted(&step.hopping.boost, mu, link);
                links[mu][ahead] = ahead ? link : adjoint(link);
                EACH(v, VECTORS)
                    hops[v] =
                        add_applied(hops[v], links[mu][ahead], window.planes[slot][v].get(beside[mu][ahead]));
            }
    }

    /* `once` comes with the hops in the plane. Also completes, and stores, the plane before. For Jacobi
     * steps, it leaves `once` of that plane in its place, so that nothing waits for the load into `twice`. */
    __device__ void finish_first_step(vector *once, int turn, int lower_slot, int slot, int upper_slot) {
        const int own = threadIdx.x;
        const real b = step.hopping.b;
        EACH(v, VECTORS) {
            vector along_z =
                vector_plus(window.planes[lower_slot][v].get(own), window.planes[upper_slot][v].get(own));
            vector hops = vector_plus(once[v], along_z);
            once[v] = KIND == PAIR_JACOBI ? vector_scaled(b, hops)
                                          : blended(&step.hopping, window.planes[slot][v].get(own), hops);
        }
        fence_before_copies(); /* before the stores, for which it would wait */
        if (side != 0) {
            window.room_in_neighbours.wait(phase);
            EACH(v, VECTORS)
                window.planes[ONCE][v].set_in_block(neighbour(), window.margins_in,
                                                    own - side * step.tiling.run * BUNDLE, once[v]);
        }
        if (site >= 0 && turn > 1)
            EACH(v, VECTORS)
                item_store(vector_plane(step.to, v, turn - 1), site, vector_add_scaled(twice[v], b, once[v]));
        EACH(v, VECTORS) {
            vector below = window.planes[ONCE][v].get(own);
            window.planes[ONCE][v].set(own, once[v]);
            if (KIND == PAIR_JACOBI) {
                once[v] = below;
                twice[v] = item_at<vector>(vector_plane(step.inhomogeneous, v, turn), max(site, 0));
            } else {
                twice[v] = blended(&step.hopping, once[v], below);
            }
        }
    }

    __device__ void second_step(const vector *below) {
        EACH(v, VECTORS) {
            vector hops = KIND == PAIR_JACOBI ? below[v] : vector_zero();
            EACH(mu, 2)
                EACH(ahead, 2)
                    hops = add_applied(hops, links[mu][ahead], window.planes[ONCE][v].get(beside[mu][ahead]));
            twice[v] = vector_add_scaled(twice[v], step.hopping.b, hops);
        }
    }

    __device__ void request_first_planes(void) {
        __syncthreads();
        copy_links(0);
        copy_vectors(window.start_in, 1, 0);
        copy_vectors(window.start_in, 0, -1);
        copy_vectors(window.vectors_in, 2, 1);
    }

    __device__ void go(int marches_before) {
        window.start_in.wait(marches_before);
        EACH(v, VECTORS)
            twice[v] = vector_zero();

        for (int turn = 0, slot = 1; turn <= last_turn; turn++, phase++) {
            const int lower_slot = slot == 0 ? 2 : slot - 1, upper_slot = slot == 2 ? 0 : slot + 1;
            vector once[VECTORS];
            window.links_in.wait(phase);
            load_links_and_hop(once, slot);
            fence_before_copies();
            __syncthreads();
            if (turn < last_turn)
                copy_links(turn + 1);
            if (threadIdx.x == 0 && side != 0)
                window.margins_in.arrive_expecting(2 * step.tiling.margin * BUNDLE * VECTORS *
                                                   sizeof(vector));

            window.vectors_in.wait(phase);
            finish_first_step(once, turn, lower_slot, slot, upper_slot);
            __syncthreads();
            if (turn < last_turn)
                copy_vectors(window.vectors_in, lower_slot, turn + 2);

            if (side != 0)
                window.margins_in.wait(phase);
            if (turn > 0 && turn < last_turn)
                second_step(once);
            __syncwarp();
            if (side != 0 && threadIdx.x % BUNDLE == 0)
                window.room_in_neighbours.arrive_in_block(neighbour());
            slot = upper_slot;
        }
    }

    __device__ void stand_on_tile(const struct layout &layout, int tile) {
        const struct tiling &tiling = step.tiling;
        int ring = step.gauge.plane_bundles, tile_start = tile * tiling.tile,
            run_start = blockIdx.x * tiling.run - tiling.overlap;
        first_bundle = (tile_start + run_start + tiling.overlap * ring) % ring;
        int padded_site = (first_bundle * BUNDLE + threadIdx.x) % (ring * BUNDLE), in_tile = run_start + warp;
        site = in_tile >= 0 && in_tile < min(tiling.tile, ring - tile_start) ? padded_site : -1;
        const struct place at = place_of_site(&layout, min(padded_site, layout.stride[2] - 1), 0, 0);
        EACH(mu, 2)
            EACH(ahead, 2) {
                int direction = 2 * ahead - 1;
                beside[mu][ahead] =
                    cell_beside(threadIdx.x, at.site, at.site + hop_along(&at, mu, direction).sites,
                                mu * direction, ring);
            }
    }
};

template <int VECTORS, pair_kind KIND>
__global__ static void __launch_bounds__(LONGEST_RUN *BUNDLE)
    double_step_kernel(const __grid_constant__ double_step step,
                       const __grid_constant__ struct layout layout) {
    extern __shared__ float4 shared_memory[];
    const struct tiling &tiling = step.tiling;
    struct march<VECTORS, KIND> march = {
        step, *(plane_window<VECTORS> *)shared_memory
    };
    march.warp = __shfl_sync(~0u, threadIdx.x / BUNDLE, 0);
    march.side = tiling.cluster == 1          ? 0
                 : march.warp < tiling.margin ? -1
                                              : march.warp >= tiling.run - tiling.margin;
    if (threadIdx.x == 0)
        march.window.start_barriers(tiling);
    sync_cluster();

    /* The ghosts of a march's planes are renewed while the next waits for its first. */
    int depth = layout.extent[2], end = min(step.planes, (int)(blockIdx.z + 1) * step.share);
    int plane = blockIdx.z * step.share, last_start = plane;
    march.site = -1;
    for (int marches = 0;; marches++) {
        int last_site = march.site, line = plane / depth, z = plane % depth;
        if (plane < end) {
            march.plane = plane_index(step.gauge, layout, line / tiling.tiles, z - 1);
            march.last_turn = min(end - plane, depth - z) + 1;
            march.stand_on_tile(layout, line % tiling.tiles);
            march.request_first_planes();
        }
        if (last_site >= 0)
            renew_ghosts<VECTORS>(step.gauge, layout,
                                  step.to + blockIdx.y * VECTORS * step.gauge.vector_bytes,
                                  last_start / depth / tiling.tiles, last_site, last_start % depth,
                                  last_start % depth + plane - last_start);
        if (plane >= end)
            break;
        march.go(marches);
        last_start = plane;
        plane += march.last_turn - 1;
    }
    sync_cluster();
}
