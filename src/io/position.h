/* Walking the lattice in site order. */
#pragma once

#include "base/lattice.h"

static inline void site_position(const struct lattice *lattice, uint64_t site, int position[DIRECTIONS]) {
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        position[mu] = (int)(site % (uint64_t)lattice->extent[mu]);
        site /= (uint64_t)lattice->extent[mu];
    }
}

/* After the last site comes the first. */
static inline void next_position(const struct lattice *lattice, int position[DIRECTIONS]) {
    for (int mu = 0; mu < DIRECTIONS && ++position[mu] == lattice->extent[mu]; mu++)
        position[mu] = 0;
}
