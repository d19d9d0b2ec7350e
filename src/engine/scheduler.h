/* Runs a configuration's passes by its schedule (plan/schedule.h). */
#pragma once

#include "engine/config_run.h"

/* What outlasts a configuration. */
struct resources {
    const struct device *device;
    struct grid *grid, *single_grid, *double_grid; /* as in struct slab */
    char *memory;                                  /* as much as the run's plan needs */
    struct worker *reader, *writer;
};

/* Collective. On success the inputs are verified and the totals are complete; the write queue may still be
 * writing in either case. */
bool scheduler_run(struct config_run *run, const struct resources *resources);
