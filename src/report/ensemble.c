#include "report/ensemble.h"

#include "base/json_real.h"
#include "base/memory.h"
#include "field/links/flow_scale.h"
#include "log/log_reader.h"
#include "report/autocorrelation.h"
#include "report/scales.h"

#include <math.h>
#include <string.h>

/* The points before a flow's own that its interpolation reads. */
enum { POINTS_BEHIND = 4 };

struct history {
    size_t id;
    double *values; /* each member's, or NaN */
    bool is_averaged;
    struct average average;
    size_t points_read; /* of a scale: back from the end of its flow */
};

struct histories {
    const struct catalogue *catalogue;
    size_t length;
    size_t chains, *chain_ends;
    size_t count;
    struct history *all; /* of the observables that occur, as the logs have them */
    json_t *places;      /* in `all`, by id */
};

/* NULL if no member has the observable, and if `id` is NULL. */
static struct history *history_of(const struct histories *histories, const json_t *id) {
    size_t place =
        id ? lookup_find(histories->places, text_format("%lld", json_integer_value(id))) : NO_INDEX;
    return place == NO_INDEX ? NULL : &histories->all[place];
}

static struct history *history_for(struct histories *histories, size_t id) {
    size_t place = lookup_number(histories->places, text_format("%zu", id));
    if (place >= histories->count) {
        if ((place & (place + 1)) == 0)
            histories->all = reallocate(histories->all, 2 * place + 1, sizeof *histories->all);
        double *values = allocate(histories->length, sizeof *values);
        for (size_t k = 0; k < histories->length; k++)
            values[k] = nan("");
        histories->all[histories->count++] = (struct history){.id = id, .values = values};
    }
    return &histories->all[place];
}

static struct histories gather(const struct catalogue *catalogue, const struct configuration *const *members,
                               size_t length) {
    struct histories histories = {.catalogue = catalogue,
                                  .length = length,
                                  .chain_ends = allocate(length, sizeof(size_t)),
                                  .all = allocate(1, sizeof(struct history)),
                                  .places = json_object()};
    for (size_t member = 0; member < length; member++) {
        const struct entry *entry = members[member]->result;
        for (size_t i = 0; i < entry->sample_count; i++) {
            struct sample sample = entry->samples[i];
            /* Members nearly always have the same observables, in the same order. */
            struct history *history = i < histories.count && histories.all[i].id == sample.id
                                          ? &histories.all[i]
                                          : history_for(&histories, sample.id);
            history->values[member] = sample.value;
        }
        if (member + 1 == length || members[member + 1]->chain != members[member]->chain)
            histories.chain_ends[histories.chains++] = member + 1;
    }
    return histories;
}

static const json_t *name_of(const struct histories *histories, const struct history *history) {
    return json_array_get(histories->catalogue->names, history->id);
}

/* The last `most` points of `flow` and of those that it continues. A time that two flows share counts once.
 */
static struct flow_curves curves_create(const struct histories *histories, const json_t *flow, size_t most) {
    json_t *backwards = json_array();
    for (double later = HUGE_VAL; flow && json_array_size(backwards) < most;
         flow = json_object_get(flow, "earlier")) {
        const json_t *points = json_object_get(flow, "points");
        for (size_t i = json_array_size(points); i-- > 0 && json_array_size(backwards) < most;) {
            const struct history *point = history_of(histories, json_array_get(points, i));
            double time =
                point ? json_number_value(json_object_get(name_of(histories, point), "time")) : later;
            if (time < later) {
                json_array_append(backwards, json_array_get(points, i));
                later = time;
            }
        }
    }
    size_t count = json_array_size(backwards);
    struct flow_curves curves = {count, histories->length, allocate(count, sizeof(double)),
                                 allocate(count, sizeof(double *)), true};
    json_int_t step = 0;
    for (size_t i = 0; i < count; i++) {
        const struct history *point = history_of(histories, json_array_get(backwards, count - 1 - i));
        const json_t *name = name_of(histories, point);
        curves.times[i] = json_number_value(json_object_get(name, "time"));
        curves.t2e[i] = point->values;
        curves.has_every_step &= i == 0 || record_count(name, "step") == step + 1;
        step = record_count(name, "step");
    }
    json_decref(backwards);
    return curves;
}

static double reference_of(const json_t *name) {
    const json_t *reference = json_object_get(name, "reference");
    return reference ? json_number_value(reference) : FLOW_REFERENCE;
}

/* A flow that continues another starts from what was found for that, or a long series of short flows would
 * be read from its beginning for each of them. */
static void average_scale(const struct histories *histories, struct history *scale, const json_t *flow) {
    const json_t *name = name_of(histories, scale);
    const char *key = record_text(name, "key");
    const struct history *earlier =
        history_of(histories, json_object_get(json_object_get(flow, "earlier"), key));
    size_t own_points = json_array_size(json_object_get(flow, "points")), most = SIZE_MAX;
    if (earlier && earlier->is_averaged && reference_of(name_of(histories, earlier)) == reference_of(name)) {
        bool was_reached = !isnan(earlier->average.mean);
        most = own_points + (was_reached ? earlier->points_read : POINTS_BEHIND);
        if (was_reached &&
            memcmp((void *)earlier->values, (void *)scale->values, histories->length * sizeof(double)) == 0) {
            scale->average = earlier->average;
            scale->points_read = most;
            return;
        }
    }
    struct flow_curves curves = curves_create(histories, flow, most);
    double *responses = allocate(histories->length, sizeof *responses);
    double mean =
        ensemble_scale(&curves, strcmp(key, "w0") == 0, reference_of(name), scale->values, responses);
    scale->average = average_of_chains(responses, histories->chain_ends, histories->chains);
    scale->average.mean = mean;
    scale->points_read = curves.points;
    free(responses);
    free(curves.times);
    free((void *)curves.t2e);
}

static json_t *describe(const struct histories *histories, struct history *history, bool with_history) {
    const json_t *flow = json_array_get(histories->catalogue->flows, history->id);
    if (json_is_object(flow))
        average_scale(histories, history, flow);
    else
        history->average = average_of_chains(history->values, histories->chain_ends, histories->chains);
    history->is_averaged = true;
    struct average average = history->average;
    json_t *observable = json_copy(json_array_get(histories->catalogue->names, history->id));
    json_object_update_new(observable, json_pack("{so so so sI sb}", "mean", json_real_or_null(average.mean),
                                                 "error", json_real_or_null(average.error), "tau_int",
                                                 json_real_or_null(average.tau_int), "count",
                                                 (json_int_t)average.count, "short", average.short_history));
    if (with_history) {
        json_t *values = json_array();
        for (size_t member = 0; member < histories->length; member++)
            json_array_append_new(values, json_real_or_null(history->values[member]));
        json_object_set_new(observable, "history", values);
    }
    return observable;
}

json_t *ensemble_averages(const struct catalogue *catalogue, const struct configuration *const *members,
                          size_t count, bool with_history) {
    struct histories histories = gather(catalogue, members, count);
    json_t *averages = json_array();
    for (size_t i = 0; i < histories.count; i++)
        json_array_append_new(averages, describe(&histories, &histories.all[i], with_history));
    for (size_t i = 0; i < histories.count; i++)
        free(histories.all[i].values);
    free(histories.all);
    free(histories.chain_ends);
    json_decref(histories.places);
    return averages;
}
