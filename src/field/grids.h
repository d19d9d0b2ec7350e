/* A lattice's grids: in either precision, for whole slices and for their sublattices. */
#pragma once

#include "backend.h"

struct grids {
    struct grid *of[PARTITIONS][2];
};

static inline struct grid *grid_of(const struct grids *grids, enum partition partition,
                                   enum precision precision) {
    return grids->of[partition][precision == PRECISION_DOUBLE];
}

static inline bool can_be_partitioned(const struct lattice *lattice) {
    return lattice->extent[0] % 2 == 0 && lattice->extent[1] % 2 == 0 && lattice->extent[2] % 2 == 0;
}

/* Makes sure of the grids of whole slices, and of the set of `partitions`. Those of another lattice go. False
 * if the device has no memory for them. */
bool grids_provide(struct grids *grids, const struct device *device, const struct lattice *lattice,
                   int reconstruct, unsigned partitions);
void grids_release(struct grids *grids);
