/* Configurations in the order of their Markov chain, and the ones that their numbering lacks. */
#pragma once

#include "report/ledger.h"

/* Sorts by folder, job and number. A folder in which a number comes twice holds several chains
 * (a.10, b.10); these follow one another, in the natural order of their names. */
void sequence_sort(struct configuration *configurations, size_t count);

/* How many, from the first, share its job and folder. */
size_t sequence_length(const struct configuration *configurations, size_t count);

/* Appends to the array `missing` the paths in the gaps of one sorted sequence, at its commonest spacing.
 * A long gap is one entry, "FIRST to LAST". */
void sequence_gaps(const struct configuration *configurations, size_t count, json_t *missing);
