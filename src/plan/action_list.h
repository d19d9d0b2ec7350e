/* A plan applied to one configuration: its actions, with every source listed and every path filled in. */
#pragma once

#include "plan/plan.h"

struct agenda {
    size_t count, capacity;
    struct action *actions; /* the children of a source follow it */
    size_t output_count, input_count;
    const struct action **writing; /* those with an output */
    char **inputs;
    char fingerprint[17]; /* as in struct plan_files */
};

/* Reads the position files, but not the configuration, whose `colors` decide the range of {field}. To be
 * destroyed even if it fails. */
bool agenda_create(struct agenda *agenda, const struct plan *plan, const char *name, long shard, int colors,
                   struct failure *failure);
void agenda_destroy(struct agenda *agenda);

/* Finds the faults that every configuration's agenda would have. */
bool agenda_rehearse(const struct plan *plan, struct failure *failure);
