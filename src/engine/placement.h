/* Which device a task takes, and how much of its memory. */
#pragma once

#include "engine/engine.h"

struct placement {
    const struct device *device; /* NULL if it is unusable */
    size_t budget;               /* for fields; under --split the same on every rank */
    struct failure failure;
};

/* Under --split it is collective; otherwise any thread may call it. */
void placement_choose(struct placement *placement, const struct engine_settings *settings);
