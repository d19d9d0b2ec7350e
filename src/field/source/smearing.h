/* Steps of psi <- a psi + b H psi on a source's batch, with H as in backend.h. */
#pragma once

#include "field/source/source.h"

struct source_smearing {
    double a, b, momentum[SPACE_DIRECTIONS];
    int stride;     /* the links in a hop: 1 or 2 */
    bool is_jacobi; /* `a` multiplies the field before the first step, in place of psi */
};

/* For a child of <source> whose parameters are a `struct source_smearing`. */
struct workspace source_smearing_workspace(const struct action *action, const struct slab_shape *shape);
bool apply_source_smearing(struct action *action, struct slab *slab);
