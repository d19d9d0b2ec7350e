/* What the GPU's kernels for Wuppertal smearing are given. */
#pragma once

#include "grid.cuh"

#include "site/wuppertal.h"

struct step_task {
    struct hopping hopping;
    struct link_operand links[SPACE_DIRECTIONS];
    struct vectors to, from;
    void *origin; /* as in struct wuppertal */
};

/* Kernels that take two steps have no registers to spare for these differences, and are compiled for each. */
enum pair_kind { PAIR_PLAIN, PAIR_BOOSTED, PAIR_JACOBI };

static inline pair_kind pair_kind_of(const step_task &step) {
    return step.origin ? PAIR_JACOBI : step.hopping.boost.is_on ? PAIR_BOOSTED : PAIR_PLAIN;
}
