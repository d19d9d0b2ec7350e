#include "field/links/flow_scale.h"

#include <math.h>
#include <string.h>

static const double out_of_sight = -1;

/* On the lattice the slope has a peak near t = 0.2, and falls before it rises again. The peak is about 0.05,
 * well below this, and also below all later t^2 E. */
static const double early_peak = 0.1;

/* Neither curve rises faster than t^2, which it would if E were constant. Measuring resumes before it could
 * so reach this share of the reference, and before the time has grown by this factor. */
static const double near_reference = 0.95, longest_gap = 1.5;

/* A point this much nearer than the one before would only bring its rounding errors into a polynomial. */
static const double least_gap = 0.05;

enum { BISECTIONS = 64 };

double stencil_level(const struct stencil *stencil, bool is_slope, double time) {
    const double *times = stencil->times;
    double differences[STENCIL_POINTS], value = 0, slope = 0;
    memcpy(differences, stencil->t2e, sizeof differences);
    for (int order = 1; order < stencil->count; order++)
        for (int i = stencil->count - 1; i >= order; i--)
            differences[i] = (differences[i] - differences[i - 1]) / (times[i] - times[i - order]);
    for (int i = stencil->count; i-- > 0;) {
        slope = slope * (time - times[i]) + value;
        value = value * (time - times[i]) + differences[i];
    }
    return is_slope ? time * slope : value;
}

void stencil_add(struct stencil *stencil, double time, double t2e) {
    const double *end = stencil->times + stencil->count;
    if (stencil->count > 1 && time - end[-1] < least_gap * (end[-1] - end[-2]))
        return;
    if (stencil->count == STENCIL_POINTS) {
        stencil->count--;
        memmove(stencil->times, stencil->times + 1, (size_t)stencil->count * sizeof time);
        memmove(stencil->t2e, stencil->t2e + 1, (size_t)stencil->count * sizeof t2e);
    }
    stencil->times[stencil->count] = time;
    stencil->t2e[stencil->count++] = t2e;
}

/* Moves on to the next point, and notes the first time that the curve rises to the reference. */
static void follow(const struct scale_search *search, struct crossing *crossing, double time, double value) {
    double last_time = crossing->last_time, last_value = crossing->last_value, level = search->reference;
    if (isnan(crossing->time) && value >= level)
        crossing->time = isnan(last_time)
                             ? out_of_sight
                             : last_time + (time - last_time) * (level - last_value) / (value - last_value);
    if (crossing->time >= 0 && crossing->points_after++ < STENCIL_POINTS / 2)
        crossing->around = search->latest;
    crossing->last_time = time;
    crossing->last_value = value;
    crossing->highest = fmax(crossing->highest, value);
}

struct scale_search scale_search_begin(double reference) {
    struct crossing unknown = {.last_time = nan(""), .last_value = nan(""), .time = nan("")};
    return (struct scale_search){.reference = reference, .curve = unknown, .slope = unknown};
}

void scale_search_add(struct scale_search *search, double time, double t2e) {
    const struct crossing *curve = &search->curve;
    if (time <= curve->last_time)
        return;
    stencil_add(&search->latest, time, t2e);
    if (time == 0) {
        follow(search, &search->slope, 0, 0);
    } else if (!isnan(curve->last_time)) {
        double middle = (curve->last_time + time) / 2;
        double derivative = (t2e - curve->last_value) / (time - curve->last_time);
        follow(search, &search->slope, middle, middle * derivative);
    } else if (search->reference < early_peak && t2e >= search->reference) {
        search->slope.time = out_of_sight;
    }
    follow(search, &search->curve, time, t2e);
}

/* Looks for the polynomial's crossing within a mean step of the linear one. */
static double refined(const struct crossing *crossing, bool is_slope, double reference) {
    const struct stencil *around = &crossing->around;
    double first = around->times[0], last = around->times[around->count - 1];
    double step = (last - first) / (around->count - 1);
    double low = fmax(crossing->time - step, first), high = fmin(crossing->time + step, last);
    if (!(stencil_level(around, is_slope, low) < reference &&
          stencil_level(around, is_slope, high) >= reference))
        return crossing->time;
    for (int i = 0; i < BISECTIONS; i++)
        *(stencil_level(around, is_slope, (low + high) / 2) < reference ? &low : &high) = (low + high) / 2;
    return high;
}

static double time_in_sight(const struct scale_search *search, bool is_slope, bool refines) {
    const struct crossing *crossing = is_slope ? &search->slope : &search->curve;
    if (!(crossing->time >= 0))
        return nan("");
    return refines ? refined(crossing, is_slope, search->reference) : crossing->time;
}

struct flow_scales scale_search_result(const struct scale_search *search, bool refines) {
    return (struct flow_scales){time_in_sight(search, false, refines),
                                sqrt(time_in_sight(search, true, refines))};
}

static bool is_near(const struct crossing *crossing, double reference) {
    return isnan(crossing->time) ? crossing->last_value >= reference / 2
                                 : crossing->time >= 0 && crossing->points_after < STENCIL_POINTS / 2;
}

bool scale_search_is_near(const struct scale_search *search) {
    return is_near(&search->curve, search->reference) || is_near(&search->slope, search->reference);
}

/* The linear crossing takes up to two steps before it. */
static double time_before(const struct crossing *crossing, double reference, double step) {
    if (!isnan(crossing->time))
        return HUGE_VAL;
    double soonest = crossing->last_time * sqrt(near_reference * reference / crossing->highest);
    return isnan(soonest) ? 0 : fmin(soonest - 2 * step, crossing->last_time * longest_gap);
}

double scale_search_next_time(const struct scale_search *search, double step) {
    if (search->reference < early_peak)
        return 0;
    /* Besides, while E falls the slope is below 2 t^2 E. */
    const struct crossing *curve = &search->curve;
    double bound = curve->last_time * sqrt(search->reference / (3 * curve->highest)) - 2 * step;
    return fmax(bound, fmin(time_before(curve, search->reference, step),
                            time_before(&search->slope, search->reference, step)));
}
