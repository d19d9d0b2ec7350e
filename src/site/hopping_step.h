/* A `struct hopping_step` at one site. */
#pragma once

#include "site/hopping.h"

struct hopping_task {
    struct link_operand own_links[SPACE_DIRECTIONS], neighbour_links[SPACE_DIRECTIONS];
    struct vectors to, from, self;
    int parity;
    real hop[MOST_SLICE_VALUES], own[MOST_SLICE_VALUES][2];
};

static inline struct hopping_task hopping_task_of(const struct grid *grid, const struct hopping_step *step) {
    struct hopping_task task = {{{NULL, false}},
                                {{NULL, false}},
                                {step->to, step->count, 1},
                                {(void *)step->from, step->count, 1},
                                {(void *)step->self, step->count, 1},
                                step->parity,
                                {0},
                                {{0}}};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        task.own_links[mu] = links_from_slice(grid, step->links.along[mu], step->parity == 1);
        task.neighbour_links[mu] = links_from_slice(grid, step->links.along[mu], step->parity == 0);
    }
    for (int k = 0; k < step->count; k++) {
        task.hop[k] = (real)slice_value(&step->hop, k);
        task.own[k][0] = step->self ? (real)slice_value(&step->own.re, k) : 0;
        task.own[k][1] = step->self ? (real)slice_value(&step->own.im, k) : 0;
    }
    return task;
}

SITE_FN void step_vectors(const struct hopping_task *step, int first, int count, const struct place *at) {
    struct stencil stencil = {step->own_links, step->neighbour_links, UNPACKED, step->parity, NULL};
    vector sums[VECTORS_PER_LINK];
    sum_hops(sums, stencil, step->from, first, count, at);
    EACH(v, count) {
        const real *own = step->own[first + v];
        sums[v] = vector_scaled(lane_of(step->hop[first + v]), sums[v]);
        if (step->self.data)
            sums[v] = vector_add_times(sums[v], cplx_of(lane_of(own[0]), lane_of(own[1])),
                                       vector_at(vector_field(step->self, at, first + v), at, hop_here()));
    }
    EACH(v, count)
        vector_store(vector_field(step->to, at, first + v), at, sums[v]);
}

/* The vectors are taken in bunches of a constant `size`; the last may be short, or empty. */
SITE_FN void step_bunch(const struct hopping_task *step, int bunch, int size, const struct place *at) {
    int first = bunch * size;
    if (step->to.count - first >= size)
        step_vectors(step, first, size, at);
    else
        for (; first < step->to.count; first++)
            step_vectors(step, first, 1, at);
}
