/* The measured points of t^2 E in one flow, and the scales of the chain of flows that it continues. */
#pragma once

#include "field/links/flow_scale.h"

struct flow_curve {
    struct flow_curve *earlier; /* the one that it continues, or NULL */
    bool has_long_steps;        /* here or earlier, so that the scales are refined */
    size_t count;
    struct curve_point {
        double time, t2e;
    } * points;
    struct scale_search *search; /* up to its end, once a later flow has needed that */
};

/* A curve that does not begin with the value at which the earlier one ended is that of another field strength
 * or margin, and stands alone. */
void flow_curve_add(struct flow_curve *curve, double time, double t2e);
void flow_curve_release(struct flow_curve *curve);

/* Once its points, and all earlier ones, are there. */
struct flow_scales flow_curve_scales(const struct flow_curve *curve, double reference);
