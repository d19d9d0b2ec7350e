/* The scales t0 and w0 from a curve of t^2 E.
 *
 * t0 is where t^2 E first reaches the reference; w0^2 is where t d/dt (t^2 E) does. Both are first
 * interpolated linearly, with the derivative taken halfway between the points. Where steps are long, they are
 * then refined by the polynomial through the points around them. A curve may begin after time 0. If it is at
 * or above the reference there, or may have been before, its crossing is out of sight. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The usual value of `reference`. */
#define FLOW_REFERENCE 0.3

/* NaN where the curve does not get there, or the crossing is out of sight. */
struct flow_scales {
    double t0, w0;
};

enum { STENCIL_POINTS = 7 };

/* Consecutive points of a curve. */
struct stencil {
    int count;
    double times[STENCIL_POINTS], t2e[STENCIL_POINTS];
};

/* A full stencil drops its first point. */
void stencil_add(struct stencil *stencil, double time, double t2e);

/* t^2 E, or t d/dt (t^2 E), of the polynomial through them. */
double stencil_level(const struct stencil *stencil, bool is_slope, double time);

/* The search along a curve whose points come one by one. */
struct scale_search {
    double reference;
    struct stencil latest;
    struct crossing {
        double last_time, last_value; /* NaN before the first point */
        double highest;               /* of the values so far */
        double time;                  /* NaN until it is found; negative if it is out of sight */
        struct stencil around;
        int points_after;
    } curve, slope;
};

struct scale_search scale_search_begin(double reference);
/* Ignores a point that is no later than the last. */
void scale_search_add(struct scale_search *search, double time, double t2e);
struct flow_scales scale_search_result(const struct scale_search *search, bool refines);

/* Whether one of the next few points may be among those around a crossing. */
bool scale_search_is_near(const struct scale_search *search);

/* Steps of this size need not be measured before the time that it gives: the linear results will be the same.
 */
double scale_search_next_time(const struct scale_search *search, double step);
