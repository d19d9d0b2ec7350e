#include "report/autocorrelation.h"

#include "base/memory.h"
#include "base/sum.h"

#include <math.h>
#include <stdlib.h>

/* Wolff's S: the assumed ratio of the slowest decay time to the one that tau_int implies. */
static const double slow_mode_ratio = 1.5;
static const double long_history_in_tau = 50;

static double autocovariance(const double *deviations, size_t count, size_t lag) {
    double sum = 0;
    for (size_t i = 0; i + lag < count; i++)
        sum += deviations[i] * deviations[i + lag];
    return sum / (double)(count - lag);
}

/* Whether a wider window would add more noise than it removes bias. */
static bool window_suffices(double tau_int, double window, double count) {
    if (tau_int <= 0.5)
        return true;
    double decay_time = slow_mode_ratio / log((2 * tau_int + 1) / (2 * tau_int - 1));
    return exp(-window / decay_time) < decay_time / sqrt(window * count);
}

static double integrated_time(const double *deviations, size_t count, double variance) {
    double tau_int = 0.5, n = (double)count;
    size_t window = 0;
    do
        tau_int += autocovariance(deviations, count, ++window) / variance;
    while (window < count / 2 && !window_suffices(tau_int, (double)window, n));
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

struct average average_of(const double *history, size_t length) {
    struct average average = {.mean = nan(""), .error = nan(""), .tau_int = nan("")};
    double *values = allocate(length, sizeof *values);
    for (size_t i = 0; i < length; i++)
        if (!isnan(history[i]))
            values[average.count++] = history[i];
    double unit = average.count > 0 ? subtract_mean(values, average.count, &average.mean) : 0;
    if (average.count > 1) {
        double n = (double)average.count, variance = autocovariance(values, average.count, 0);
        average.tau_int = unit > 0 ? integrated_time(values, average.count, variance) : 0.5;
        average.error = unit * sqrt(2 * average.tau_int * variance / (n - 1));
        average.short_history = n < long_history_in_tau * average.tau_int;
    }
    free(values);
    return average;
}
