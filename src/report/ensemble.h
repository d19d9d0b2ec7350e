/* The averages over one ensemble: measured configurations of one job, folder and lattice, in order. */
#pragma once

#include "report/ledger.h"

/* A new array, with an object for each observable: its name from the catalogue, `count`, `mean`, `error`,
 * `tau_int`, `short` and, `with_history`, each configuration's value. What is undefined is null.
 * t0 and w0 are those of the mean curve of t^2 E. */
json_t *ensemble_averages(const struct catalogue *catalogue, const struct configuration *const *members,
                          size_t count, bool with_history);
