/* The eigenpairs of all slices of a slab. Several searches take turns on the device, so that it has work
 * while the host solves their small problems, and while the finished ones are written. No bit depends on how
 * many there are. */
#pragma once

#include "field/eigen/search.h"

size_t eigensolver_scratch_bytes(const struct eigenproblem *problem, const struct slab_shape *shape);

struct eigensolver_client {
    /* Is given each search that is over, in any order of time. It takes the vectors from `*taken` on, as many
     * as it likes, and is called again on a later turn until it has all. */
    bool (*take)(void *context, const struct search *search, int *taken, struct ritz_scratch scratch);
    void *context;
};

/* After dense_load (cpu/dense.h). */
bool eigensolver_run(const struct eigenproblem *problem, struct slab *slab, struct eigensolver_client client);
