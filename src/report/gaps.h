/* The configurations that the numbering of a chain lacks. `members` are in the order of their numbers. */
#pragma once

#include "report/configurations.h"

/* Returns the commonest step between numbers, or 0 if there is none, and sets `gapless_after`. */
long gaps_survey(struct configuration *members, size_t count);

/* Appends to the array `missing` the paths in the gaps. A long gap is one entry, "FIRST to LAST". */
void gaps_list(const struct configuration *members, size_t count, long spacing, json_t *missing);
