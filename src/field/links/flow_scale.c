#include "field/links/flow_scale.h"

#include <math.h>

static const double out_of_sight = -1;

/* On the lattice the slope has a peak near t = 0.2, and falls before it rises again. The peak is about 0.05,
 * well below this, and also below all later t^2 E. */
static const double early_peak = 0.1;

/* Moves on to the next point, and notes the first time that the curve rises to `level`. */
static void follow(struct crossing *crossing, double time, double value, double level) {
    double last_time = crossing->last_time, last_value = crossing->last_value;
    if (isnan(crossing->time) && value >= level)
        crossing->time = isnan(last_time)
                             ? out_of_sight
                             : last_time + (time - last_time) * (level - last_value) / (value - last_value);
    crossing->last_time = time;
    crossing->last_value = value;
}

struct scale_search scale_search_begin(double reference) {
    struct crossing unknown = {nan(""), nan(""), nan("")};
    return (struct scale_search){reference, unknown, unknown};
}

void scale_search_add(struct scale_search *search, double time, double t2e) {
    const struct crossing *curve = &search->curve;
    if (time <= curve->last_time)
        return;
    if (time == 0) {
        follow(&search->slope, 0, 0, search->reference);
    } else if (!isnan(curve->last_time)) {
        double middle = (curve->last_time + time) / 2;
        double derivative = (t2e - curve->last_value) / (time - curve->last_time);
        follow(&search->slope, middle, middle * derivative, search->reference);
    } else if (search->reference < early_peak && t2e >= search->reference) {
        search->slope.time = out_of_sight;
    }
    follow(&search->curve, time, t2e, search->reference);
}

static double time_in_sight(struct crossing crossing) {
    return crossing.time >= 0 ? crossing.time : nan("");
}

struct flow_scales scale_search_result(const struct scale_search *search) {
    return (struct flow_scales){time_in_sight(search->curve), sqrt(time_in_sight(search->slope))};
}

struct flow_scales flow_scales(const double *times, const double *t2e, size_t count, double reference) {
    struct scale_search search = scale_search_begin(reference);
    for (size_t i = 0; i < count; i++)
        scale_search_add(&search, times[i], t2e[i]);
    return scale_search_result(&search);
}
