/* The averages over one ensemble: the measured configurations of one job and lattice, in one chain or more.
 * t0 and w0 are those of the mean curve of t^2 E. Derived rows follow those that they come from. */
#pragma once

#include "report/configurations.h"

/* `members` are in the order of their chains. The result refers to the ledger and to `dims`, and not to them.
 */
struct averages *averages_create(const struct catalogue *catalogue,
                                 const struct configuration *const *members, size_t count,
                                 const json_t *dims);
void averages_destroy(struct averages *averages);

/* Of the observables that occur. They are in the order of the logs. */
size_t averages_count(const struct averages *averages);

/* A new object, as observable_name gives it. */
json_t *averages_name(const struct averages *averages, size_t index);

/* Drops the other rows. */
void averages_select(struct averages *averages, const bool *is_kept);

/* A new object: an observable's name, `mean`, `error`, `tau_int`, `count`, `short` and, `with_history`, each
 * configuration's value. What is undefined is null. */
json_t *averages_describe(struct averages *averages, size_t index, bool with_history);
