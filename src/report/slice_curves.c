#include "report/slice_curves.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static const char *const keys[MS_ARRAYS] = {
    [MS_ACTION] = "action", [MS_ENERGY] = "energy", [MS_CHARGE] = "charge"};

/* Relative. The log rounds flow times in decimal. */
#define TIME_TOLERANCE 1e-9

/* One record. */
struct point {
    json_t *axes;
    double time;
    json_int_t step;
    size_t first, end; /* its numbers, among the configuration's */
};

struct search {
    const struct catalogue *catalogue;
    const double *numbers; /* the configuration's */
    size_t *ids;           /* of those */
    size_t count;
    struct point *points;
};

static void take_record(struct search *search, const char *record, size_t first, size_t end) {
    json_t *axes = required(json_loads(record, 0, NULL)), *time = json_object_get(axes, "time");
    if (!record_is(axes, "slices") || !json_is_number(time)) {
        json_decref(axes);
        return;
    }
    search->points = grown(search->points, search->count, sizeof *search->points);
    search->points[search->count++] =
        (struct point){axes, json_number_value(time), record_count(axes, "step"), first, end};
}

static void find_points(struct search *search, const struct values *values) {
    size_t count = 0;
    for (const struct id_range *range = values->ranges; range < values->ranges + values->range_count; range++)
        for (size_t i = 0; i < range->count; i++) {
            search->ids = grown(search->ids, count, sizeof *search->ids);
            search->ids[count++] = range->first_id + i;
        }
    const struct observable *observables = search->catalogue->observables;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *record = observables[search->ids[first]].record;
        while (end < count && observables[search->ids[end]].record == record)
            end++;
        take_record(search, record, first, end);
    }
}

static bool times_agree(double a, double b) {
    return fabs(a - b) <= TIME_TOLERANCE * fmax(a, b);
}

static bool repeats(const struct point *point, const struct point *before) {
    return point->step == before->step && times_agree(point->time, before->time);
}

static bool goes_on(const struct point *point, const struct point *before) {
    return repeats(point, before) || (point->step > before->step && point->time > before->time);
}

/* Which of ms.dat's arrays the number belongs to, or MS_ARRAYS. */
static size_t array_of(const struct observable *observable) {
    size_t array = 0;
    while (array < MS_ARRAYS && (observable->index == NO_INDEX || strcmp(observable->key, keys[array]) != 0))
        array++;
    return array;
}

static void place_rows(struct slice_curve *curve, const struct search *search, const struct point *rows) {
    size_t count = (size_t)curve->header.nn + 1, slices = (size_t)curve->header.tmax;
    curve->places = allocate(search->catalogue->count, sizeof *curve->places);
    for (size_t row = 0; row < count; row++)
        for (size_t i = rows[row].first; i < rows[row].end; i++) {
            const struct observable *observable = &search->catalogue->observables[search->ids[i]];
            size_t array = array_of(observable);
            if (array < MS_ARRAYS && observable->index < slices)
                curve->places[search->ids[i]] = 1 + (array * count + row) * slices + observable->index;
        }
}

/* Copies the points on the grid to `rows`. Returns their number, or 0 after a failure. */
static size_t keep_grid(struct slice_curve *curve, const struct point *points, size_t count,
                        struct point *rows, struct failure *failure) {
    size_t kept = 0;
    for (const struct point *point = points; point < points + count; point++) {
        if (point > points && repeats(point, point - 1))
            continue;
        double expected = kept < 2 ? point->time : (double)kept * rows[1].time;
        bool ends_flow = point + 1 == points + count || repeats(point + 1, point);
        if (times_agree(point->time, expected)) {
            rows[kept++] = *point;
        } else if (ends_flow && point->time < expected) {
            curve->left_out = grown(curve->left_out, curve->left_out_count, sizeof point->time);
            curve->left_out[curve->left_out_count++] = point->time;
        } else {
            fail(failure, FAILURE_DATA,
                 "its slices are logged at intervals of %g up to flow time %g, and next at %g, but ms.dat "
                 "needs even "
                 "intervals; give flows that continue one another the same interval, and a multiple of it as "
                 "their time",
                 rows[1].time, rows[kept - 1].time, point->time);
            return 0;
        }
    }
    return kept;
}

/* So that 0.3 in three steps gives 0.1. */
static double rounded_in_decimal(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    return strtod(text, NULL);
}

static bool make_curve(struct slice_curve *curve, const struct search *search, const struct point *points,
                       size_t count, int slices, struct failure *failure) {
    *curve = (struct slice_curve){.label = text_copy(record_text(points->axes, "label"))};
    if (points->time != 0)
        return fail(
            failure, FAILURE_DATA,
            "the slices of a flow begin at flow time %g, but ms.dat begins at 0; log them from the unflowed "
            "links on, in flows that follow one another",
            points->time);
    for (const struct point *point = points + 1; point < points + count; point++)
        if (repeats(point, point - 1) && memcmp((const void *)(search->numbers + point->first),
                                                (const void *)(search->numbers + point[-1].first),
                                                (point->end - point->first) * sizeof(double)) != 0)
            return fail(failure, FAILURE_DATA,
                        "its slices jump at flow time %g; give flows that continue one another the same "
                        "field-strength",
                        point->time);
    struct point *rows = allocate(count, sizeof *rows);
    size_t kept = keep_grid(curve, points, count, rows, failure);
    if (kept == 1)
        fail(failure, FAILURE_DATA,
             "a flow has slices at flow time 0 alone, but ms.dat needs two times or more");
    if (kept > 1) {
        int dn = (int)(rows[1].step - rows[0].step);
        curve->header = (struct ms_header){dn, (int)kept - 1, slices, rounded_in_decimal(rows[1].time / dn)};
        place_rows(curve, search, rows);
    }
    free(rows);
    return kept > 1;
}

bool slice_curves_find(struct slice_curves *found, const struct catalogue *catalogue,
                       const struct values *values, int slices, struct failure *failure) {
    struct search search = {.catalogue = catalogue, .numbers = values->numbers};
    find_points(&search, values);
    *found = (struct slice_curves){0};
    for (size_t first = 0, end = 1; first < search.count && !failure->kind; first = end++) {
        while (end < search.count && goes_on(&search.points[end], &search.points[end - 1]))
            end++;
        found->curves = grown(found->curves, found->count, sizeof *found->curves);
        make_curve(&found->curves[found->count++], &search, search.points + first, end - first, slices,
                   failure);
    }
    for (size_t i = 0; i < search.count; i++)
        json_decref(search.points[i].axes);
    free(search.points);
    free(search.ids);
    return !failure->kind;
}

void slice_curves_destroy(struct slice_curves *found) {
    for (size_t i = 0; i < found->count; i++) {
        free(found->curves[i].label);
        free(found->curves[i].places);
        free(found->curves[i].left_out);
    }
    free(found->curves);
}

/* openQCD's charge has the other sign. */
bool slice_curve_gather(const struct slice_curve *curve, const struct values *values, double *reals) {
    size_t count = ms_dat_reals(curve->header), filled = 0;
    for (const struct id_range *range = values->ranges; range < values->ranges + values->range_count; range++)
        for (size_t i = 0; i < range->count; i++) {
            size_t place = curve->places[range->first_id + i];
            double number = values->numbers[range->offset + i];
            if (place-- == 0 || isnan(number))
                continue;
            reals[place] = place / (count / MS_ARRAYS) == MS_CHARGE ? 0 - number : number;
            filled++;
        }
    return filled == count;
}
