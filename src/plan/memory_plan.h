/* The choice of a schedule, and the device memory that it takes (docs/memory.md). */
#pragma once

#include "plan/schedule.h"

/* In the order in which they lie. The messages are allocated apart, since other ranks write into them. */
enum memory_part {
    MEMORY_SLOTS,
    MEMORY_FIELDS,
    MEMORY_RAW,
    MEMORY_WRAP,
    MEMORY_SCRATCH,
    MEMORY_STATES,
    MEMORY_MESSAGES,
    MEMORY_PARTS
};

/* Two for each neighbour. */
enum { MESSAGE_BUFFERS = 4 };

struct memory_plan {
    struct schedule schedule;
    struct slab_shape shape;
    size_t field_bytes;
    size_t parts[MEMORY_PARTS];
    size_t bytes, least_bytes; /* of all parts; and of the smallest plan that would do */
};

struct memory_request {
    const struct action_list *list;
    const struct requirements *needs;
    const struct field_file *input;
    const struct grid *grid;
    const struct grids *grids;
    enum precision precision;
    const struct device *device;
    int ranks;
    size_t budget;
};

/* If nothing fits the budget, it fails, and gives the smallest plan. */
bool memory_plan_choose(struct memory_plan *plan, const struct memory_request *request,
                        struct failure *failure);

/* Where a part begins. */
size_t memory_offset(const struct memory_plan *plan, enum memory_part part);

/* Aligned. */
struct workspace action_workspace(const struct action *action, const struct slab_shape *shape);
