/* A plan applied to one configuration: its actions, with every source listed and every path filled in. */
#pragma once

#include "plan/plan.h"

struct action_list {
    size_t count, capacity;
    struct action *actions; /* the children of a source follow it */
    size_t output_count, input_count;
    const struct action **writing; /* those with an output */
    char **inputs;
    char fingerprint[17]; /* as in struct plan_files */
};

/* Reads the position files, but not the configuration, whose `colors` decide the range of {field}. To be
 * destroyed even if it fails. */
bool action_list_create(struct action_list *list, const struct plan *plan, const char *name, long shard,
                        int colors, struct failure *failure);
void action_list_destroy(struct action_list *list);

/* Finds the faults that every configuration's list would have. */
bool action_list_try(const struct plan *plan, struct failure *failure);
