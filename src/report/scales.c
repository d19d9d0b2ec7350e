#include "report/scales.h"

#include "base/memory.h"
#include "field/links/flow_scale.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* A member's curve rises from its crossing with at least this share of the slope reference / time. */
static const double least_slope = 0.05;
/* Slopes are taken over at least this share of the time, which is large against rounding. */
static const double least_interval = 1e-6;
/* Crossings that spread over less than this share of their time say little about a slope. */
static const double least_spread = 0.003;

/* A polynomial follows the curve if its points are at most this share of the crossings' time apart. */
static const double longest_interval = 0.4;

enum { BISECTIONS = 64 };

struct line {
    double offset, slope;
};

/* The curve that is to reach `reference`, at the times where the logged points give it: its nodes. Those of
 * w0 lie halfway between the points, and at the origin if the flow began there. */
struct level_curve {
    const struct flow_curves *flow;
    bool is_w0;
    double reference;
    size_t first, end; /* of the nodes; node k of w0 lies before point k */
    double *crossings; /* by member: the time at which its own curve reaches `reference`, or NaN */
    bool is_polynomial;
    struct line correction; /* what interpolation lacks, against time */
};

static double node_time(const struct level_curve *curve, size_t k) {
    const double *times = curve->flow->times;
    return curve->is_w0 && k > 0 ? (times[k - 1] + times[k]) / 2 : times[k];
}

/* From t^2 E at point k and at the one before it. */
static double node_from(const struct level_curve *curve, size_t k, double before, double at) {
    const double *times = curve->flow->times;
    if (!curve->is_w0 || k == 0)
        return at;
    return node_time(curve, k) * ((at - before) / (times[k] - times[k - 1]));
}

static double node_value(const struct level_curve *curve, size_t k, size_t member) {
    return node_from(curve, k, curve->flow->t2e[k ? k - 1 : 0][member], curve->flow->t2e[k][member]);
}

static double mean_of(const struct level_curve *curve, const double *values) {
    double sum = 0, first = nan("");
    size_t count = 0;
    for (size_t member = 0; member < curve->flow->members; member++) {
        if (isnan(values[member]))
            continue;
        first = count++ ? first : values[member];
        sum += values[member] - first;
    }
    return first + sum / (double)count;
}

static double node_mean(const struct level_curve *curve, size_t k) {
    const double **t2e = curve->flow->t2e;
    return node_from(curve, k, mean_of(curve, t2e[k ? k - 1 : 0]), mean_of(curve, t2e[k]));
}

/* As flow_scales has it, except that a curve may begin after the origin. */
static double linear_crossing(const struct level_curve *curve, double *responses) {
    double before = node_mean(curve, curve->first);
    for (size_t k = curve->first + 1; k < curve->end; k++) {
        double after = node_mean(curve, k);
        if (before < curve->reference && after >= curve->reference) {
            double span = node_time(curve, k) - node_time(curve, k - 1),
                   share = (curve->reference - before) / (after - before);
            for (size_t member = 0; member < curve->flow->members; member++)
                responses[member] = ((1 - share) * (before - node_value(curve, k - 1, member)) +
                                     share * (after - node_value(curve, k, member))) *
                                    span / (after - before);
            return node_time(curve, k - 1) + span * (curve->reference - before) / (after - before);
        }
        before = after;
    }
    return nan("");
}

static double chord(const struct level_curve *curve, size_t k, size_t member) {
    return (node_value(curve, k + 1, member) - node_value(curve, k, member)) /
           (node_time(curve, k + 1) - node_time(curve, k));
}

/* That of the parabola through the nearest three nodes. The origin is not among them: t^2 E rises steeply
 * there, and is nearly straight from then on. */
static double node_slope(const struct level_curve *curve, size_t k, size_t member) {
    size_t first = curve->first + (node_time(curve, curve->first) == 0);
    if (k < first || curve->end - first < 3)
        return chord(curve, MIN(k, curve->end - 2), member);
    size_t low = MIN(MAX(k, first + 1), curve->end - 2) - 1;
    double slope = chord(curve, low, member);
    double bend =
        (chord(curve, low + 1, member) - slope) / (node_time(curve, low + 2) - node_time(curve, low));
    return slope + bend * (2 * node_time(curve, k) - node_time(curve, low) - node_time(curve, low + 1));
}

/* Through the points around the time, the origin aside. */
static double polynomial(const struct level_curve *curve, size_t member, double time) {
    const struct flow_curves *flow = curve->flow;
    size_t low = 0, high = flow->points - 1;
    while (high - low > 1)
        *(flow->times[(low + high) / 2] <= time ? &low : &high) = (low + high) / 2;
    size_t nearest = time - flow->times[low] < flow->times[high] - time ? low : high;
    size_t end = MIN(nearest + STENCIL_POINTS / 2 + 1, flow->points);
    size_t first = MAX(end, STENCIL_POINTS + (flow->times[0] == 0)) - STENCIL_POINTS;
    struct stencil stencil = {0};
    for (size_t k = first; k < MIN(first + STENCIL_POINTS, flow->points); k++)
        stencil_add(&stencil, flow->times[k], flow->t2e[k][member]);
    return stencil_level(&stencil, curve->is_w0, time);
}

/* Cubic Hermite interpolation between the nodes, and tangents beyond them. NaN if they are too few. */
static double interpolate(const struct level_curve *curve, size_t member, double time) {
    if (curve->is_polynomial && time <= curve->flow->times[curve->flow->points - 1])
        return polynomial(curve, member, time);
    size_t low = curve->first, high = curve->end - 1;
    if (low >= high)
        return low == high && curve->flow->times[0] == 0
                   ? node_value(curve, low, member) * time / node_time(curve, low)
                   : nan("");
    while (high - low > 1)
        *(node_time(curve, (low + high) / 2) <= time ? &low : &high) = (low + high) / 2;
    double span = node_time(curve, high) - node_time(curve, low), u = (time - node_time(curve, low)) / span;
    if (u <= 0 || u >= 1) {
        size_t k = u <= 0 ? low : high;
        return node_value(curve, k, member) + (time - node_time(curve, k)) * node_slope(curve, k, member);
    }
    double slope = chord(curve, low, member);
    double bulge =
        (1 - u) * (node_slope(curve, low, member) - slope) - u * (node_slope(curve, high, member) - slope);
    return node_value(curve, low, member) + span * u * (slope + (1 - u) * bulge);
}

static bool begins_above(const struct level_curve *curve, size_t member) {
    return curve->flow->times[0] > 0 && curve->first < curve->end &&
           node_value(curve, curve->first, member) >= curve->reference;
}

/* How far a member's curve is above the reference at `time`; NaN if nothing tells. */
static double excess(const struct level_curve *curve, size_t member, double time) {
    double crossing = curve->crossings[member], begin = curve->flow->times[0];
    double interpolated = time < begin ? nan("") : interpolate(curve, member, time);
    double unpinned =
        interpolated + curve->correction.offset + curve->correction.slope * time - curve->reference;
    if (isnan(crossing)) /* it stays below the reference, unless it began above */
        return unpinned > 0 && !begins_above(curve, member) ? 0 : unpinned;
    double typical = curve->reference / crossing;
    if (isnan(interpolated))
        return typical * (time - crossing);
    if (crossing < begin)
        return fmax(unpinned, 0);
    double slope = (interpolated - interpolate(curve, member, crossing)) / (time - crossing);
    return fmax(slope + curve->correction.slope, least_slope * typical) * (time - crossing);
}

static bool takes_part(const struct level_curve *curve, size_t member) {
    return !isnan(curve->crossings[member]) || !isnan(curve->flow->t2e[curve->end - 1][member]);
}

static double mean_excess(const struct level_curve *curve, double time) {
    double sum = 0, count = 0;
    for (size_t member = 0; member < curve->flow->members; member++)
        if (takes_part(curve, member)) {
            sum += excess(curve, member, time);
            count++;
        }
    return sum / count;
}

/* The error of interpolation is much the same for all members, and is known where one crosses. It
 * matters only if some do not: among pinned curves it cancels. */
static struct line fit_correction(const struct level_curve *curve) {
    double count = 0, times = 0, lacks = 0, squares = 0, products = 0;
    for (size_t member = 0; member < curve->flow->members; member++) {
        double time = curve->crossings[member], lack = curve->reference - interpolate(curve, member, time);
        if (time >= curve->flow->times[0] && !isnan(lack)) {
            count++;
            times += time;
            lacks += lack;
            squares += time * time;
            products += time * lack;
        }
    }
    if (count == 0 || count == (double)curve->flow->members)
        return (struct line){0, 0};
    double centre = times / count, variance = squares / count - centre * centre;
    double slope = (products - centre * lacks) / count / (variance + pow(least_spread * centre, 2));
    return (struct line){lacks / count - slope * centre, slope};
}

static double bisect(const struct level_curve *curve, double low, double high) {
    double at_low = mean_excess(curve, low);
    if (!(at_low <= 0 && mean_excess(curve, high) >= 0))
        return nan("");
    if (at_low == 0)
        return low;
    for (int i = 0; i < BISECTIONS; i++)
        *(mean_excess(curve, (low + high) / 2) < 0 ? &low : &high) = (low + high) / 2;
    return high;
}

/* The steep rise long before the earliest crossing is of no concern. */
static bool suits_polynomial(const struct flow_curves *flow, double earliest) {
    const double *times = flow->times;
    bool suits = flow->points > 3 && earliest >= times[0];
    for (size_t k = 1; suits && k < flow->points; k++)
        suits =
            times[k] < earliest / 2 || times[k] - times[k - 1] <= longest_interval * fmax(earliest, times[k]);
    return suits;
}

static double pinned_crossing(struct level_curve *curve, double *responses) {
    const struct flow_curves *flow = curve->flow;
    double earliest = nan(""), latest = nan("");
    for (size_t member = 0; member < flow->members; member++) {
        earliest = fmin(earliest, curve->crossings[member]);
        latest = fmax(latest, curve->crossings[member]);
    }
    /* A long first interval spans the steep rise, so its slope says nothing about the time halfway. */
    if (curve->is_w0 && curve->first == 0 && curve->end > 2)
        curve->first = 2;
    curve->is_polynomial = flow->adapts && suits_polynomial(flow, earliest);
    curve->correction = fit_correction(curve);
    double time = bisect(curve, earliest, latest);
    /* The mean can cross after the members if some never do, and before them if some began above. */
    if (isnan(time) && !isnan(latest))
        time = bisect(curve, flow->times[0], flow->times[flow->points - 1]);
    if (isnan(time))
        return time;
    double interval = least_interval * time;
    double slope = (mean_excess(curve, time) - mean_excess(curve, time - interval)) / interval;
    for (size_t member = 0; member < flow->members; member++)
        if (takes_part(curve, member))
            responses[member] = -excess(curve, member, time) / slope;
    return time;
}

double ensemble_scale(const struct flow_curves *curves, bool is_w0, double reference, const double *own,
                      double *responses) {
    for (size_t member = 0; member < curves->members; member++)
        responses[member] = nan("");
    /* A crossing that no member has seen is a second one: the first lies before the curve begins. */
    bool is_seen = false;
    for (size_t member = 0; member < curves->members; member++)
        is_seen |= !isnan(own[member]);
    if (curves->points == 0 || (curves->times[0] > 0 && !is_seen))
        return nan("");
    struct level_curve curve = {.flow = curves,
                                .is_w0 = is_w0,
                                .reference = reference,
                                .first = is_w0 && curves->times[0] > 0,
                                .end = curves->points,
                                .crossings = allocate(curves->members, sizeof(double))};
    for (size_t member = 0; member < curves->members; member++)
        curve.crossings[member] = is_w0 ? own[member] * own[member] : own[member];
    bool begins_below = curve.first < curve.end && node_mean(&curve, curve.first) < reference;
    double time = curves->has_every_step && begins_below ? linear_crossing(&curve, responses)
                                                         : pinned_crossing(&curve, responses);
    free(curve.crossings);
    for (size_t member = 0; is_w0 && member < curves->members; member++)
        responses[member] /= 2 * sqrt(time);
    return is_w0 ? sqrt(time) : time;
}
