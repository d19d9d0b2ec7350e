/* The search for one slice's eigenpairs: subspace iteration with a Chebyshev filter.
 *
 * A single column first finds the top of the spectrum. Then a random basis is filtered and rotated in turn,
 * until the wanted columns meet the tolerance. Since the basis is random and wider than that, it misses no
 * mode, however degenerate. */
#pragma once

#include "field/eigen/ritz.h"

enum search_state { SEARCH_PROBES, SEARCH_ITERATES, SEARCH_IS_DONE, SEARCH_HAS_FAILED };

struct search {
    struct laplacian laplacian;
    struct columns basis;
    struct ritz ritz;

    enum search_state state;
    int time, turns;            /* those of its present state */
    double *values, *residuals; /* under B, of each column */
    int *degrees;               /* of its next filter */
    double cut;
    double worst;   /* the largest residual of a wanted vector, under A */
    int slow_turns; /* those that gained little */
    double best;    /* `worst`, when it had last been halved */
    int idle_turns; /* since then */
};

/* Given the `laplacian` and the `basis`. */
void search_create(struct search *search);
void search_destroy(struct search *search);

/* A turn is work for the device, and ends with a small problem for the host, unless the search is over. It
 * may exchange the basis for the spare columns. */
bool search_begin(struct search *search, int time, struct ritz_scratch *scratch);
bool search_take_turn(struct search *search, struct ritz_scratch *scratch);
