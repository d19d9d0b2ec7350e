#include "stage/flow_scale.h"

#include <math.h>

struct point {
    double time, value;
};

/* Moves `last` on to `next`, and notes the first time that the curve rises to `level`. */
static void follow(struct point *last, struct point next, double level, double *crossing) {
    if (isnan(*crossing) && last->value < level && next.value >= level)
        *crossing =
            last->time + (next.time - last->time) * (level - last->value) / (next.value - last->value);
    *last = next;
}

struct flow_scales flow_scales(const double *times, const double *t2e, size_t count, double reference) {
    double t0 = NAN;
    double w0_squared = NAN;
    /* Both curves start at the origin. */
    struct point curve = {0, 0};
    struct point slope = {0, 0};
    for (size_t i = 0; i < count; i++) {
        if (times[i] <= curve.time)
            continue;
        double middle = (curve.time + times[i]) / 2;
        double derivative = (t2e[i] - curve.value) / (times[i] - curve.time);
        follow(&slope, (struct point){middle, middle * derivative}, reference, &w0_squared);
        follow(&curve, (struct point){times[i], t2e[i]}, reference, &t0);
    }
    return (struct flow_scales){t0, sqrt(w0_squared)};
}
