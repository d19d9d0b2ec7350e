/* One stretch of the iteration of fixing.h, in one precision. The solver has its own copies of the fields, in
 * the slab's scratch: a slot for each system that is under way, with no gaps between them. */
#pragma once

#include "field/gauge/fixing.h"

struct solver_task {
    const struct fixing *fixing;
    struct slab *slab;
    struct grid *grid;
    double tolerance;
    void *transform;
    struct convergence *outcomes;
};

/* The slices of one system, and those around them that other ranks own. */
static inline int system_slices(const struct fixing *fixing, const struct slab *slab) {
    return fixing->is_landau ? range_length(slab->times) : 1;
}

static inline int system_halo(const struct fixing *fixing, const struct slab *slab) {
    return fixing->is_landau && slab->services.ranks > 1;
}

/* Goes on from `transform` with the systems that are not done, until they reach the tolerance or their last
 * iteration. */
bool solver_run(const struct solver_task *task);
