/* Which rows of a report are shown, and which of them come first. */
#pragma once

#include "report/ensemble.h"

/* Keeps the rows that match one of the patterns, and marks those in `has_matched`. A pattern is shell
 * patterns separated by commas, each of which must match the row's event, key, "event.key", label, or an
 * "axis=value". */
void select_rows(struct averages *averages, size_t count, const char *const *patterns, bool *has_matched);

/* A new array of the indices of all rows. The `headlines` come first: t0, r0 and the like, once for each
 * label. */
size_t *order_rows(const struct averages *averages, size_t *headlines);
