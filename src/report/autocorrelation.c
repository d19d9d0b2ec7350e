#include "report/autocorrelation.h"

#include "base/memory.h"
#include "base/sum.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Wolff's S: the assumed ratio of the slowest decay time to the one that tau_int implies. */
static const double slow_mode_ratio = 1.5;
static const double long_history_in_tau = 50;

struct samples {
    double *values;
    size_t *ends; /* of each chain */
    size_t chains, count, longest;
};

/* `lag` is below the length of the longest chain. */
static double autocovariance(const struct samples *deviations, size_t lag) {
    double sum = 0;
    size_t pairs = 0;
    for (size_t chain = 0, first = 0; chain < deviations->chains; first = deviations->ends[chain++])
        for (size_t i = first; i + lag < deviations->ends[chain]; i++, pairs++)
            sum += deviations->values[i] * deviations->values[i + lag];
    return sum / (double)pairs;
}

/* Whether a wider window would add more noise than it removes bias. */
static bool window_suffices(double tau_int, double window, double count) {
    if (tau_int <= 0.5)
        return true;
    double decay_time = slow_mode_ratio / log((2 * tau_int + 1) / (2 * tau_int - 1));
    return exp(-window / decay_time) < decay_time / sqrt(window * count);
}

static double integrated_time(const struct samples *deviations, double variance) {
    double tau_int = 0.5, n = (double)deviations->count;
    size_t window = 0;
    do
        tau_int += autocovariance(deviations, ++window) / variance;
    while (window < deviations->longest / 2 && !window_suffices(tau_int, (double)window, n));
    /* Deviations from the sample's own mean bias every autocovariance low, by the variance of the mean. */
    double unbiased_sum = tau_int * (1 + (2 * (double)window + 1) / n);
    return fmax(0.5, unbiased_sum * (n - 1) / n);
}

/* Leaves deviations of at most 1, whose squares neither overflow nor vanish. Returns their unit. */
static double subtract_mean(double *values, size_t count, double *mean) {
    struct sum sum = {0, 0};
    for (size_t i = 0; i < count; i++)
        sum = sum_add(sum, values[i] - values[0]);
    *mean = values[0] + sum_value(sum) / (double)count;
    double unit = 0;
    for (size_t i = 0; i < count; i++)
        unit = fmax(unit, fabs(values[i] - *mean));
    for (size_t i = 0; unit > 0 && i < count; i++)
        values[i] = (values[i] - *mean) / unit;
    return unit;
}

static struct samples present_values(const double *history, const size_t *ends, size_t chains) {
    struct samples samples = {allocate(chains ? ends[chains - 1] : 0, sizeof(double)),
                              allocate(chains, sizeof(size_t)), chains, 0, 0};
    for (size_t chain = 0, i = 0; chain < chains; chain++) {
        size_t first = samples.count;
        for (; i < ends[chain]; i++)
            if (!isnan(history[i]))
                samples.values[samples.count++] = history[i];
        samples.ends[chain] = samples.count;
        samples.longest = MAX(samples.longest, samples.count - first);
    }
    return samples;
}

struct average average_of_chains(const double *history, const size_t *ends, size_t chains) {
    struct samples samples = present_values(history, ends, chains);
    struct average average = {.count = samples.count, .mean = nan(""), .error = nan(""), .tau_int = nan("")};
    double unit = samples.count > 0 ? subtract_mean(samples.values, samples.count, &average.mean) : 0;
    if (samples.count > 1) {
        double n = (double)samples.count, variance = autocovariance(&samples, 0);
        average.tau_int = unit > 0 && samples.longest > 1 ? integrated_time(&samples, variance) : 0.5;
        average.error = unit * sqrt(2 * average.tau_int * variance / (n - 1));
        average.short_history = n < long_history_in_tau * average.tau_int;
    }
    free(samples.values);
    free(samples.ends);
    return average;
}

struct average average_of(const double *history, size_t length) {
    return average_of_chains(history, &length, 1);
}
