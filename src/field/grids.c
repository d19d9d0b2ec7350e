#include "field/grids.h"

#include <string.h>

static struct lattice sublattice(struct lattice lattice, enum partition partition) {
    int halved = partition == PARTITION_CORNERS ? SPACE_DIRECTIONS : partition == PARTITION_PARITY;
    for (int mu = 0; mu < halved; mu++)
        lattice.extent[mu] /= 2;
    return lattice;
}

bool grids_provide(struct grids *grids, const struct device *device, const struct lattice *lattice,
                   int reconstruct, unsigned partitions) {
    const struct grid *first = grids->of[PARTITION_NONE][0];
    if (first && memcmp(&first->lattice, lattice, sizeof *lattice) != 0)
        grids_release(grids);
    for (enum partition partition = PARTITION_NONE; partition < PARTITIONS; partition++) {
        if (partition != PARTITION_NONE && !(partitions >> partition & 1))
            continue;
        struct lattice own = sublattice(*lattice, partition);
        for (int is_double = 0; is_double < 2; is_double++) {
            struct grid **grid = &grids->of[partition][is_double];
            if (!*grid)
                *grid = device->kernels(is_double ? PRECISION_DOUBLE : PRECISION_SINGLE, own.colors)
                            ->grid_create(&own, reconstruct);
            if (!*grid)
                return false;
        }
    }
    return true;
}

void grids_release(struct grids *grids) {
    for (int partition = 0; partition < PARTITIONS; partition++)
        for (struct grid **grid = grids->of[partition]; grid < grids->of[partition] + 2; grid++)
            if (*grid)
                (*grid)->kernels->grid_destroy(*grid);
    *grids = (struct grids){0};
}
