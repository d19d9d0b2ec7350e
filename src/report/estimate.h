/* Functions of ensemble means, with their errors.
 *
 * An estimate has a history whose deviations are its linear response to each configuration. The Gamma method
 * on that history gives the error of the function, with all correlations among its arguments (U. Wolff,
 * hep-lat/0306017). */
#pragma once

#include "report/autocorrelation.h"

/* As average_of_chains takes them. */
struct chain_ends {
    size_t count, *ends;
};

static inline size_t history_length(struct chain_ends chains) {
    return chains.count ? chains.ends[chains.count - 1] : 0;
}

struct estimate {
    struct average average;
    double *history; /* to be freed; NULL if there is no estimate, whose mean is then NaN */
};

struct estimate no_estimate(void);

/* The mean of `history`, which it takes. */
struct estimate estimate_mean(struct chain_ends chains, double *history);

struct partial_derivative {
    double slope;
    const struct estimate *argument;
};

/* A function that has this value, and these derivatives, at the means of its arguments. */
struct estimate estimate_function(struct chain_ends chains, double value, size_t count,
                                  const struct partial_derivative *derivatives);

struct estimate estimate_copy(struct chain_ends chains, const struct estimate *estimate);
struct estimate estimate_difference(struct chain_ends chains, const struct estimate *a,
                                    const struct estimate *b);

/* Whether its mean is above 0 by more than this many errors. */
static inline bool is_positive(const struct estimate *estimate, double errors) {
    return estimate->average.mean > errors * estimate->average.error;
}
