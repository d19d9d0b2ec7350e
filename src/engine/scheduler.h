/* Runs a configuration's passes by its schedule (plan/schedule.h). */
#pragma once

#include "engine/config_run.h"

/* What outlasts a configuration. */
struct resources {
    const struct device *device;
    struct grids grids;
    struct grid *grid; /* the one of whole slices in the job's precision */
    char *memory;      /* as much as the run's plan needs */
    struct worker *reader, *writer;
};

/* Collective. On success the inputs are verified and the totals are complete; the write queue may still be
 * writing in either case. */
bool scheduler_run(struct config_run *run, const struct resources *resources);
