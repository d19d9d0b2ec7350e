/* A plan applied to one configuration: its actions, with every source listed and every path filled in. */
#pragma once

#include "plan/plan.h"

struct action_list {
    size_t count, capacity;
    /* The first is the reading of the input, which gets its passes from the engine. The children of a source
     * follow it. */
    struct action *actions;
    size_t output_count, input_count;
    const struct action **writing; /* those with a path */
    char **inputs;
    char fingerprint[17]; /* as in struct plan_files */
};

/* The configuration that a list is for. It is not opened. */
struct list_subject {
    const char *name;
    long shard;
    struct lattice lattice; /* these two as in struct source_listing */
    bool opens_no_file;
};

/* To be destroyed even if it fails. */
bool action_list_create(struct action_list *list, const struct plan *plan, struct list_subject subject,
                        struct failure *failure);
void action_list_destroy(struct action_list *list);
