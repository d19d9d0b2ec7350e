#include "report/ensemble.h"

#include "base/json_real.h"
#include "base/memory.h"
#include "field/links/flow_scale.h"
#include "log/log_reader.h"
#include "report/autocorrelation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Small enough for the mean curve to stay on one segment of the interpolation, and large against rounding. */
static const double derivative_step = 1e-6;

struct histories {
    const struct catalogue *catalogue;
    size_t length;
    double **of;   /* by id: each member's value or NaN; NULL if no member has the observable */
    size_t *order; /* the ids that occur, as the logs have them */
    size_t count;
};

static struct histories gather(const struct catalogue *catalogue, const struct configuration *const *members,
                               size_t length) {
    size_t ids = json_array_size(catalogue->names);
    struct histories histories = {catalogue, length, allocate(ids, sizeof(double *)),
                                  allocate(ids, sizeof(size_t)), 0};
    for (size_t member = 0; member < length; member++)
        for (size_t i = 0; i < members[member]->sample_count; i++) {
            struct sample sample = members[member]->samples[i];
            if (!histories.of[sample.id]) {
                histories.order[histories.count++] = sample.id;
                histories.of[sample.id] = allocate(length, sizeof(double));
                for (size_t k = 0; k < length; k++)
                    histories.of[sample.id][k] = nan("");
            }
            histories.of[sample.id][member] = sample.value;
        }
    return histories;
}

/* t^2 E along one flow. */
struct curve {
    size_t points;
    double *times, *means;
    const double **histories;
};

static struct curve curve_create(const struct histories *histories, const json_t *ids) {
    size_t most = json_array_size(ids);
    struct curve curve = {0, allocate(most, sizeof(double)), allocate(most, sizeof(double)),
                          allocate(most, sizeof(double *))};
    for (size_t i = 0; i < most; i++) {
        size_t id = (size_t)json_integer_value(json_array_get(ids, i));
        if (!histories->of[id])
            continue;
        const json_t *name = json_array_get(histories->catalogue->names, id);
        curve.times[curve.points] = json_number_value(json_object_get(name, "time"));
        curve.means[curve.points] = average_of(histories->of[id], histories->length).mean;
        curve.histories[curve.points++] = histories->of[id];
    }
    return curve;
}

static double scale_of(const json_t *name, const struct curve *curve, const double *t2e) {
    const json_t *reference = json_object_get(name, "reference");
    struct flow_scales scales = flow_scales(curve->times, t2e, curve->points,
                                            reference ? json_number_value(reference) : FLOW_REFERENCE);
    return strcmp(record_text(name, "key"), "w0") == 0 ? scales.w0 : scales.t0;
}

/* The error of a function of means is that of its linear response to each member's deviation from them. */
static struct average scale_average(const struct histories *histories, const json_t *name,
                                    const json_t *ids) {
    struct curve curve = curve_create(histories, ids);
    double scale = scale_of(name, &curve, curve.means);
    double *responses = allocate(histories->length, sizeof(double)),
           *nudged = allocate(curve.points, sizeof(double));
    for (size_t member = 0; member < histories->length; member++) {
        for (size_t i = 0; i < curve.points; i++) {
            double deviation = curve.histories[i][member] - curve.means[i];
            nudged[i] = curve.means[i] + (isnan(deviation) ? 0 : derivative_step * deviation);
        }
        responses[member] = (scale_of(name, &curve, nudged) - scale) / derivative_step;
    }
    struct average average = average_of(responses, histories->length);
    average.mean = scale;
    free(nudged);
    free(responses);
    free(curve.times);
    free(curve.means);
    free((void *)curve.histories);
    return average;
}

static json_t *describe(const struct histories *histories, size_t id, bool with_history) {
    json_t *observable = json_copy(json_array_get(histories->catalogue->names, id));
    const json_t *curve = json_array_get(histories->catalogue->curves, id);
    struct average average = json_is_array(curve) ? scale_average(histories, observable, curve)
                                                  : average_of(histories->of[id], histories->length);
    json_object_update_new(observable, json_pack("{so so so sI sb}", "mean", json_real_or_null(average.mean),
                                                 "error", json_real_or_null(average.error), "tau_int",
                                                 json_real_or_null(average.tau_int), "count",
                                                 (json_int_t)average.count, "short", average.short_history));
    if (with_history) {
        json_t *history = json_array();
        for (size_t member = 0; member < histories->length; member++)
            json_array_append_new(history, json_real_or_null(histories->of[id][member]));
        json_object_set_new(observable, "history", history);
    }
    return observable;
}

json_t *ensemble_averages(const struct catalogue *catalogue, const struct configuration *const *members,
                          size_t count, bool with_history) {
    struct histories histories = gather(catalogue, members, count);
    json_t *averages = json_array();
    for (size_t i = 0; i < histories.count; i++)
        json_array_append_new(averages, describe(&histories, histories.order[i], with_history));
    for (size_t i = 0; i < histories.count; i++)
        free(histories.of[histories.order[i]]);
    free((void *)histories.of);
    free(histories.order);
    return averages;
}
