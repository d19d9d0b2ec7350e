/* A block's window on a plane, in shared memory: its own run of bundles, one per warp, and at either end a
 * margin of enough bundles to hold a row. A plane is a ring of bundles, so the window may wrap around it. */
#pragma once

#include "axial_gauge.cuh"
#include "hopper.cuh"

/* A tile is the bundles of a plane that one cluster of blocks finishes. All lengths are in bundles. */
struct tiling {
    int cluster, run, margin;
    int x_margin; /* of the links along x: 0 if runs are whole rows */
    int overlap;  /* at either end of a cluster, outside its tile: 0 if it closes around the plane, else a
                     margin */
    int tile, tiles;
};

/* A thread's four links leave registers for MOST_BUNCHED vectors, in a block of LONGEST_RUN warps. */
enum { LONGEST_RUN = 8, WIDEST_MARGIN = LONGEST_RUN / 2, MOST_BUNCHED = BY_PRECISION(4, 2) };

/* Three planes of the vectors, as they come; then one after the first step. */
enum { ONCE = 3, PLANE_SLOTS };

/* A cell is a site's number, counted from the start of the run. There is room from bundle -MARGIN to END. */
template <typename Item, int MARGIN, int END>
struct cells {
    typedef chunked<Item> chunks;
    typename chunks::chunk bundles[MARGIN + END][chunks::COUNT][BUNDLE];

    __device__ typename chunks::chunk *at(int cell) {
        return bundles[MARGIN][0] + (cell + (cell & -BUNDLE) * (chunks::COUNT - 1));
    }

    __device__ Item get(int cell) {
        return chunks::template read<BUNDLE>(at(cell));
    }

    __device__ void set(int cell, Item item) {
        chunks::template write<BUNDLE>(at(cell), item);
    }

    __device__ void set_in_block(int rank, counting_barrier &counter, int cell, vector value) {
        const int PER_CHUNK = sizeof(typename chunks::chunk) / sizeof(cplx);
        EACH(j, NC)
            counter.store_in_block(rank, (cplx *)(at(cell) + j / PER_CHUNK * BUNDLE) + j % PER_CHUNK,
                                   value.c[j]);
    }

    /* Starts to copy the bundles from `begin` to `end`, counted from bundle `first` of a plane of `ring`. */
    __device__ void fill(counting_barrier &counter, const char *plane, int ring, int first, int begin,
                         int end) {
        const int BYTES = sizeof bundles[0];
        counter.arrive_expecting((end - begin) * BYTES);
        int from = first + begin;
        ROLLED
        while (from < 0)
            from += ring;
        ROLLED
        for (int count; begin < end; begin += count, from = 0) {
            count = min(end - begin, ring - from);
            counter.copy(bundles[MARGIN + begin], plane + from * BYTES, count * BYTES);
        }
    }
};

/* The largest bunch of vectors leaves less room: its widest margin needs a shorter run. */
template <int VECTORS>
struct plane_window {
    enum {
        MARGIN = WIDEST_MARGIN - (VECTORS == MOST_BUNCHED),
        END = LONGEST_RUN + (VECTORS == MOST_BUNCHED ? MARGIN - 1 : MARGIN)
    };
    cells<group, 1, END> x_links; /* the link behind is in the cell before, or at the far end of the row */
    cells<group, MARGIN, LONGEST_RUN> y_links;
    cells<vector, MARGIN, END> planes[PLANE_SLOTS][VECTORS];
    counting_barrier start_in; /* the two planes that a march begins with */
    counting_barrier links_in, vectors_in, margins_in, room_in_neighbours;

    __device__ void start_barriers(const struct tiling &tiling) {
        start_in.start(2 * VECTORS);
        links_in.start(2);
        vectors_in.start(VECTORS);
        margins_in.start(1);
        /* The warps that read a margin report when they have; at first there is room anyway. */
        room_in_neighbours.start(2 * tiling.margin);
        ROLLED
        for (int warp = 0; warp < 2 * tiling.margin; warp++)
            room_in_neighbours.arrive_expecting(0);
        fence_before_copies();
    }
};

/* The cell of a site that is one hop from the site of cell `own`. `direction` is that of a hop along y, which
 * may wrap around the plane, and otherwise 0. */
SITE_FN int cell_beside(int own, int own_site, int site, int direction, int plane_bundles) {
    int bundles = site / BUNDLE - own_site / BUNDLE;
    if ((site - own_site) * direction < 0)
        bundles += direction * plane_bundles;
    return (own / BUNDLE + bundles) * BUNDLE + site % BUNDLE;
}
