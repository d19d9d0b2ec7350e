#include "report/ensemble.h"

#include "base/json_real.h"
#include "base/memory.h"
#include "report/fluctuations.h"
#include "report/potential.h"
#include "report/scales.h"

#include <math.h>
#include <string.h>

/* The points before a flow's own that its interpolation reads. */
enum { POINTS_BEHIND = 4 };

/* Fewer give no fluctuations and errors to speak of. */
enum { LEAST_MEMBERS_TO_DERIVE = 4 };

struct row {
    size_t id; /* in the catalogue, or among the derived rows */
    bool is_derived;
    struct average average;
    size_t points_read; /* of a scale: back from the end of its flow */
};

struct member {
    const struct values *values;
    size_t range; /* in which the last search ended */
};

struct averages {
    const struct catalogue *catalogue;
    size_t length;
    struct member *members;
    struct derivation derivation; /* has the chains */
    size_t count;
    struct row *rows;
};

static double value_of(struct member *member, size_t id) {
    const struct values *values = member->values;
    for (size_t tried = 0; tried < values->range_count; tried++) {
        const struct id_range *range = &values->ranges[member->range];
        if (id >= range->first_id && id < range->first_id + range->count)
            return values->numbers[range->offset + id - range->first_id];
        member->range = (member->range + 1) % values->range_count;
    }
    return nan("");
}

/* A new array: each member's value, or NaN. */
static double *history_of(struct averages *averages, size_t id) {
    double *history = allocate(averages->length, sizeof *history);
    for (size_t i = 0; i < averages->length; i++)
        history[i] = value_of(&averages->members[i], id);
    return history;
}

/* While the averages are made. */
struct averaging {
    struct averages *averages;
    size_t *places; /* by id: 1 + the index of its row, or 0 if no member has it */
};

static void add_rows(struct averaging *averaging, const struct values *values) {
    struct averages *averages = averaging->averages;
    for (size_t k = 0; k < values->range_count; k++)
        for (size_t id = values->ranges[k].first_id, end = id + values->ranges[k].count; id < end; id++)
            if (!averaging->places[id]) {
                averages->rows = grown(averages->rows, averages->count, sizeof *averages->rows);
                averages->rows[averages->count++] = (struct row){.id = id};
                averaging->places[id] = averages->count;
            }
}

static const struct scale *scale_of(const struct averages *averages, size_t id) {
    return id == NO_INDEX ? NULL : averages->catalogue->observables[id].scale;
}

/* The last `most` points of a scale's flow and of those that it continues. A shared time counts once. */
static struct flow_curves curves_create(const struct averaging *averaging, const struct scale *scale,
                                        size_t most) {
    struct averages *averages = averaging->averages;
    struct flow_point *backwards = NULL;
    size_t count = 0;
    bool adapts = false;
    for (; scale && count < most; scale = scale_of(averages, scale->earlier))
        for (size_t i = scale->point_count; i-- > 0 && count < most;) {
            struct flow_point point = scale->points[i];
            adapts |= scale->adapts;
            if (averaging->places[point.id] && (count == 0 || point.time < backwards[count - 1].time)) {
                backwards = grown(backwards, count, sizeof point);
                backwards[count++] = point;
            }
        }
    struct flow_curves curves = {
        count, averages->length, allocate(count, sizeof(double)), allocate(count, sizeof(double *)), !adapts,
        adapts};
    for (size_t i = 0; i < count; i++) {
        const struct flow_point *point = &backwards[count - 1 - i];
        curves.times[i] = point->time;
        curves.t2e[i] = history_of(averages, point->id);
        curves.has_every_step &= i == 0 || point->step == point[1].step + 1;
    }
    free(backwards);
    return curves;
}

static void curves_destroy(struct flow_curves *curves) {
    for (size_t i = 0; i < curves->points; i++)
        free((void *)curves->t2e[i]);
    free((void *)curves->t2e);
    free(curves->times);
}

/* The row of the scale that this one continues, if it is averaged and for the same reference. */
static const struct row *earlier_row(const struct averaging *averaging, const struct row *row) {
    const struct averages *averages = averaging->averages;
    const struct scale *scale = scale_of(averages, row->id), *earlier = scale_of(averages, scale->earlier);
    size_t place = earlier && earlier->reference == scale->reference ? averaging->places[scale->earlier] : 0;
    return place && &averages->rows[place - 1] < row ? &averages->rows[place - 1] : NULL;
}

static bool has_history(struct averages *averages, const struct row *row, const double *history) {
    double *own = history_of(averages, row->id);
    bool same = memcmp((void *)own, (const void *)history, averages->length * sizeof *own) == 0;
    free(own);
    return same;
}

/* A flow that continues another starts from what was found for that, or a long series of short flows would
 * be read from its beginning for each of them. */
static void average_scale(const struct averaging *averaging, struct row *row, const double *history) {
    struct averages *averages = averaging->averages;
    const struct scale *scale = scale_of(averages, row->id);
    const struct row *earlier = earlier_row(averaging, row);
    bool was_reached = earlier && !isnan(earlier->average.mean);
    size_t most =
        earlier ? scale->point_count + (was_reached ? earlier->points_read : POINTS_BEHIND) : SIZE_MAX;
    if (was_reached && has_history(averages, earlier, history)) {
        *row = (struct row){.id = row->id, .average = earlier->average, .points_read = most};
        return;
    }
    /* One member whose flow time is not known spoils the mean curve. */
    for (size_t i = 0; i < averages->length; i++)
        most = isinf(history[i]) ? 0 : most;
    struct flow_curves curves = curves_create(averaging, scale, most);
    double *responses = allocate(averages->length, sizeof *responses);
    double mean = ensemble_scale(&curves, scale->is_w0, scale->reference, history, responses);
    row->average = estimate_mean(averages->derivation.chains, responses).average;
    row->average.mean = mean;
    row->points_read = curves.points;
    free(responses);
    curves_destroy(&curves);
}

/* A list's elements are the most numerous rows, and nothing is derived from them. */
static void derive_from(struct averages *averages, struct loop_table *loops, size_t index,
                        const struct estimate *measured) {
    const struct observable *observable = &averages->catalogue->observables[averages->rows[index].id];
    if (measured->average.count < LEAST_MEMBERS_TO_DERIVE || observable->index != NO_INDEX)
        return;
    json_t *name = observable_name(observable);
    averages->derivation.after = index;
    derive_potential(&averages->derivation, loops, name, measured);
    derive_fluctuations(&averages->derivation, name, measured);
    json_decref(name);
}

static void insert_derived_rows(struct averages *averages) {
    const struct derivation *derivation = &averages->derivation;
    struct row *rows = allocate(averages->count + derivation->count, sizeof *rows);
    for (size_t i = 0, next = 0; i < averages->count; i++) {
        rows[i + next] = averages->rows[i];
        for (; next < derivation->count && derivation->rows[next].after == i; next++)
            rows[i + next + 1] = (struct row){
                .id = next, .is_derived = true, .average = derivation->rows[next].estimate.average};
    }
    free(averages->rows);
    averages->rows = rows;
    averages->count += derivation->count;
}

static void average_rows(const struct averaging *averaging) {
    struct averages *averages = averaging->averages;
    struct loop_table loops = {0};
    for (size_t i = 0; i < averages->count; i++) {
        struct row *row = &averages->rows[i];
        double *history = history_of(averages, row->id);
        if (scale_of(averages, row->id)) {
            average_scale(averaging, row, history);
        } else {
            struct estimate measured = estimate_mean(averages->derivation.chains, history);
            row->average = measured.average;
            derive_from(averages, &loops, i, &measured);
        }
        free(history);
    }
    derive_potential(&averages->derivation, &loops, NULL, NULL);
    insert_derived_rows(averages);
}

struct averages *averages_create(const struct catalogue *catalogue,
                                 const struct configuration *const *members, size_t count,
                                 const json_t *dims) {
    struct averages *averages = allocate(1, sizeof *averages);
    *averages =
        (struct averages){.catalogue = catalogue,
                          .length = count,
                          .members = allocate(count, sizeof(struct member)),
                          .derivation = {.chains.ends = allocate(count, sizeof(size_t)), .dims = dims}};
    struct chain_ends *chains = &averages->derivation.chains;
    struct averaging averaging = {averages, allocate(catalogue->count, sizeof(size_t))};
    /* The fullest block sets the order of the rows, since one that has lost a line would disturb it. */
    const struct values *fullest = &(struct values){0};
    for (size_t i = 0; i < count; i++) {
        const struct values *values = averages->members[i].values = &members[i]->result->measurement->values;
        fullest = values->count > fullest->count ? values : fullest;
    }
    add_rows(&averaging, fullest);
    for (size_t i = 0; i < count; i++) {
        add_rows(&averaging, averages->members[i].values);
        if (i + 1 == count || members[i + 1]->chain != members[i]->chain)
            chains->ends[chains->count++] = i + 1;
    }
    average_rows(&averaging);
    free(averaging.places);
    return averages;
}

void averages_destroy(struct averages *averages) {
    free(averages->members);
    free(averages->derivation.chains.ends);
    derivation_destroy(&averages->derivation);
    free(averages->rows);
    free(averages);
}

size_t averages_count(const struct averages *averages) {
    return averages->count;
}

json_t *averages_name(const struct averages *averages, size_t index) {
    const struct row *row = &averages->rows[index];
    return row->is_derived ? json_deep_copy(averages->derivation.rows[row->id].name)
                           : observable_name(&averages->catalogue->observables[row->id]);
}

void averages_select(struct averages *averages, const bool *is_kept) {
    size_t kept = 0;
    for (size_t i = 0; i < averages->count; i++)
        if (is_kept[i])
            averages->rows[kept++] = averages->rows[i];
    averages->count = kept;
}

static double member_value(struct averages *averages, const struct row *row, size_t member) {
    if (!row->is_derived)
        return value_of(&averages->members[member], row->id);
    const double *history = averages->derivation.rows[row->id].estimate.history;
    return history ? history[member] : nan("");
}

json_t *averages_describe(struct averages *averages, size_t index, bool with_history) {
    const struct row *row = &averages->rows[index];
    struct average average = row->average;
    json_t *observable = averages_name(averages, index);
    json_object_update_new(observable, json_pack("{so so so sI sb}", "mean", json_real_or_null(average.mean),
                                                 "error", json_real_or_null(average.error), "tau_int",
                                                 json_real_or_null(average.tau_int), "count",
                                                 (json_int_t)average.count, "short", average.short_history));
    if (with_history) {
        json_t *history = json_array();
        for (size_t i = 0; i < averages->length; i++)
            json_array_append_new(history, json_real_or_null(member_value(averages, row, i)));
        json_object_set_new(observable, "history", history);
    }
    return observable;
}
