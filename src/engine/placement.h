/* Which device a task takes, and how much of its memory. */
#pragma once

#include "engine/engine.h"

struct allotment {
    const struct device *device; /* NULL if it is unusable */
    size_t budget;               /* for fields; under --split the same on every rank */
    struct failure failure;
};

/* Under --split it is collective; otherwise any thread may call it. */
void allotment_choose(struct allotment *allotment, const struct engine_settings *settings);
