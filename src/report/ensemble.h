/* The averages over one ensemble: the measured configurations of one job and lattice, in one chain or more.
 */
#pragma once

#include "report/configurations.h"

/* A new array, with an object for each observable: its name from the catalogue, `count`, `mean`, `error`,
 * `tau_int`, `short` and, `with_history`, each configuration's value. What is undefined is null.
 * `members` are in the order of their chains. t0 and w0 are those of the mean curve of t^2 E. */
json_t *ensemble_averages(const struct catalogue *catalogue, const struct configuration *const *members,
                          size_t count, bool with_history);
