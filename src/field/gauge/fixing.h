/* Finding the g(x) that brings links to Coulomb or Landau gauge, by Fourier-accelerated conjugate gradient.
 *
 * theta is the mean of Tr D^2 / Nc over a slice, with the gradient D of backend.h. In Coulomb gauge each
 * slice is a system of its own, and leaves the device as soon as its theta is below the tolerance. In Landau
 * gauge the lattice is one system, which goes on until every slice's theta is. Whatever the job's precision,
 * the way down to SINGLE_TOLERANCE is made in single. */
#pragma once

#include "field/slab.h"

/* The rounding of single precision alone gives a theta of about a thirtieth of this. */
#define SINGLE_TOLERANCE 1e-11

struct fixing {
    bool is_landau;
    double tolerance;
    long max_iterations; /* from each start */
};

static inline int fixing_directions(const struct fixing *fixing) {
    return fixing->is_landau ? DIRECTIONS : SPACE_DIRECTIONS;
}

/* Of a system, in the place of its first slice. */
struct convergence {
    bool is_done;
    int worst_time;
    double functional;
    double theta;                        /* of that slice */
    long iterations, earlier_iterations; /* from this start, and from the one before */
};

size_t fixing_scratch_bytes(const struct fixing *fixing, const struct slab_shape *shape);

/* Makes `transform` on the slab's times, and has an element of `outcomes` for each. It starts near 1, and a
 * system that does not converge starts once more, from random matrices that depend on their place alone.
 * False only on a failure of the device or a stop. Landau gauge is collective, and needs a halo of one slice
 * on each side. */
bool fix_gauge(const struct fixing *fixing, struct slab *slab, void *transform, struct convergence *outcomes);
