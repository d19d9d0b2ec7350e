/* The solver's own copies of the fields, in one precision, in the slab's scratch. Each system that is under
 * way has a slot, and slots have no gaps between them, so that one launch serves all. */
#pragma once

#include "field/gauge/descent.h"
#include "field/gauge/fixing.h"
#include "field/gauge/preconditioner.h"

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

struct system {
    int first; /* among the slab's times */
    bool has_ended;
    struct descent descent;
    double sums[GRADIENT_SUMS], worst_square;
    int worst;
};

struct solver {
    struct solver_task task;
    int span, halo, ring, capacity;
    char *memory, *raw;
    size_t field_bytes;
    struct links links;
    struct gauge_fields fields;
    struct preconditioner preconditioner;
    struct sum *sums;
    int active, next; /* slots in use; the first slice that has not had one */
    struct system systems[MOST_SLICE_VALUES];
};

/* Lays the fields out for `solver->task`, with no slot in use. */
void solver_open(struct solver *solver);
void solver_close(struct solver *solver);

/* Hands back the transformations of the systems that have ended. Their slots go to others that wait, or else
 * to the last that is under way. */
void solver_refill(struct solver *solver);
