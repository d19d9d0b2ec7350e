#include "report/estimate.h"

#include "base/memory.h"

#include <math.h>

struct estimate no_estimate(void) {
    return (struct estimate){average_of(NULL, 0), NULL};
}

struct estimate estimate_mean(struct chain_ends chains, double *history) {
    return (struct estimate){average_of_chains(history, chains.ends, chains.count), history};
}

struct estimate estimate_function(struct chain_ends chains, double value, size_t count,
                                  const struct partial_derivative *derivatives) {
    double *history = allocate(history_length(chains), sizeof *history);
    for (size_t i = 0; i < history_length(chains); i++) {
        for (const struct partial_derivative *term = derivatives; term < derivatives + count; term++)
            history[i] += term->slope * (term->argument->history[i] - term->argument->average.mean);
        history[i] += value;
    }
    struct estimate estimate = estimate_mean(chains, history);
    estimate.average.mean = value;
    return estimate;
}

struct estimate estimate_copy(struct chain_ends chains, const struct estimate *estimate) {
    return estimate_function(chains, estimate->average.mean, 1, &(struct partial_derivative){1, estimate});
}

struct estimate estimate_difference(struct chain_ends chains, const struct estimate *a,
                                    const struct estimate *b) {
    return estimate_function(chains, a->average.mean - b->average.mean, 2,
                             (struct partial_derivative[]){{1, a}, {-1, b}});
}
