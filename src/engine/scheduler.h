/* The pass over a lattice: every action on every slab of this rank. */
#pragma once

#include "engine/config_run.h"

/* What outlasts a configuration. */
struct resources {
    const struct device *device;
    struct grid *grid, *double_grid; /* the same if the job is in double precision */
    char *memory;                    /* as much as the run's layout needs */
    struct worker *reader, *writer;
};

/* Collective. On success the input is verified and the totals are complete; the write queue may still be
 * writing in either case. */
bool sweep(struct config_run *run, const struct resources *resources);
