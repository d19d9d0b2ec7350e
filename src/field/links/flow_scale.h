/* The scales t0 and w0 from a curve of t^2 E, by linear interpolation.
 *
 * t0 is where t^2 E first reaches the reference; w0^2 is where t d/dt (t^2 E) does, with the derivative
 * taken halfway between the points. A curve may begin after time 0. If it is at or above the reference
 * there, or may have been before, its crossing is out of sight. */
#pragma once

#include <stddef.h>

/* The usual value of `reference`. */
#define FLOW_REFERENCE 0.3

/* NaN where the curve does not get there, or the crossing is out of sight. */
struct flow_scales {
    double t0, w0;
};

/* The search along a curve whose points come one by one. */
struct scale_search {
    double reference;
    struct crossing {
        double last_time, last_value; /* NaN before the first point */
        double time;                  /* NaN until it is found; negative if it is out of sight */
    } curve, slope;
};

struct scale_search scale_search_begin(double reference);
/* Ignores a point that is no later than the last. */
void scale_search_add(struct scale_search *search, double time, double t2e);
struct flow_scales scale_search_result(const struct scale_search *search);

/* The same for a whole curve, whose `times` ascend. */
struct flow_scales flow_scales(const double *times, const double *t2e, size_t count, double reference);
