/* The Rayleigh-Ritz step: the best approximations to eigenvectors of B within the span of a basis. The device
 * projects B onto the basis, a thread of the host solves that small problem, and the device rotates the
 * basis. */
#pragma once

#include "base/worker.h"
#include "field/eigen/laplacian.h"

/* Device memory that several searches share, since none keeps anything in it between its turns. */
struct ritz_scratch {
    struct columns spare; /* shaped like a basis */
    void *matrices;
};

size_t ritz_matrices_bytes(const struct eigenproblem *problem);

struct ritz {
    struct worker *worker;
    int order;
    double complex *matrices; /* pinned: the projections of B and of 1; then a copy of both to work on */
    double *values;           /* descending */
    bool is_solved;
    bool is_regular; /* the basis was independent within rounding */
};

/* For bases of up to `width` columns. A lack of pinned memory shows in ritz_begin. */
struct ritz ritz_create(const struct device *device, int width);
void ritz_destroy(struct ritz *ritz, const struct device *device);

/* Leaves the small problem to the thread. */
bool ritz_begin(struct ritz *ritz, const struct laplacian *laplacian, struct columns basis,
                struct ritz_scratch scratch);

/* Waits for the thread. If it `is_solved`, writes the Ritz vectors to the spare columns. */
bool ritz_finish(struct ritz *ritz, struct slab *slab, struct columns basis, struct ritz_scratch scratch);

/* Whether the first `count` of them are orthonormal to rounding. */
bool ritz_is_orthonormal(const struct ritz *ritz, int count);
