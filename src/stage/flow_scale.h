/* The scales t0 and w0 from a curve of t^2 E, by linear interpolation. */
#pragma once

#include <stddef.h>

/* The usual value of `reference`. */
#define FLOW_REFERENCE 0.3

/* NaN where the curve does not get there. */
struct flow_scales {
    double t0, w0;
};

/* `times` ascend. t0 is where t^2 E first reaches `reference`; w0^2 is where t d/dt (t^2 E) does, with the
 * derivative taken halfway between the points. */
struct flow_scales flow_scales(const double *times, const double *t2e, size_t count, double reference);
