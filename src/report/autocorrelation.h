/* The mean of a Monte Carlo history and its error, by the Gamma method with automatic windowing
 * (U. Wolff, hep-lat/0306017). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct average {
    size_t count;
    double mean;
    double error;       /* never below that of independent values; NaN for fewer than two */
    double tau_int;     /* in configurations, 0.5 for independent ones; NaN likewise */
    bool short_history; /* under 50 tau_int, so that the error is itself uncertain */
};

/* Values that are NaN are absent, and the others close ranks. */
struct average average_of(const double *history, size_t length);

/* The same for independent chains of one ensemble, which follow one another in `history`; chain i ends
 * before `ends[i]`. Deviations are from the common mean, and none is paired with one of another chain. */
struct average average_of_chains(const double *history, const size_t *ends, size_t chains);
