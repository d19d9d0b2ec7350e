/* The elements of a job. */
#pragma once

#include "field/action.h"

enum { MAX_STAGE_TYPES = 64 };

/* Ends in NULL. */
extern const struct stage_type *const stage_types[MAX_STAGE_TYPES];

/* NULL if there is none. */
const struct stage_type *stage_type_named(const char *name);
size_t stage_type_row(const struct stage_type *type);

extern const struct stage branch_end_stage;
