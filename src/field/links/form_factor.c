#include "field/links/form_factor.h"

#include "base/memory.h"
#include "field/links/runge_kutta.h"

#include <sys/param.h>

/* A wave varies along some spatial axes, and perhaps in time. A transverse polarisation either lies in the
 * span of these axes, or along another axis. It is purely spatial, or has a part along time. */
static const struct mode_kind {
    int spatial_axes;
    bool varies_in_time, in_span, has_time_part;
} kinds[MODE_KINDS] = {
    {2, false, true, false},  {3, false, true, false},  {2, true, true, false},  {3, true, true, false},
    {1, false, false, false}, {2, false, false, false}, {0, true, false, false}, {1, true, false, false},
    {2, true, false, false},  {1, true, true, true},    {2, true, true, true},   {3, true, true, true},
    {1, false, false, true},  {2, false, false, true},  {3, false, false, true},
};

/* The axes of the wave along which the step smooths it. A step on the time links alone has the factors of the
 * waves that are constant in time. */
static int smoothed_axes(const struct form_factor *form, const struct mode_kind *kind) {
    if (form->links == TIME_LINKS)
        return kind->has_time_part && !kind->varies_in_time ? kind->spatial_axes : 0;
    int time = kind->varies_in_time && form->planes & TIME_LINKS;
    return kind->has_time_part && !(form->links & TIME_LINKS) ? time : kind->spatial_axes + time;
}

/* The x of each mode at this weight. */
static void find_rates(const struct form_factor *form, double weight, double rates[MODES]) {
    for (const struct mode_kind *kind = kinds; kind < kinds + MODE_KINDS; kind++) {
        int axes = smoothed_axes(form, kind);
        int within = kind->in_span ? 2 : 1;
        int across = axes - within;
        double linear = within * form->within + across * form->across;
        double quadratic = across == 2 ? form->across_both : 0;
        double strength = axes + (kind->varies_in_time ? form->time_excess : 0);
        for (int i = 1; i <= MODES_OF_A_KIND; i++) {
            double s = 4. * i / MODES_OF_A_KIND;
            double smoothing = form->is_zeuthen && kind->in_span ? 1 - s / 12 : 1;
            *rates++ = weight * (strength * s * (1 + s * (linear + s * quadratic)) * smoothing);
        }
    }
}

void form_factor_declare(struct stage *stage, const struct form_factor *form) {
    stage->form_factor = allocate(1, sizeof *form);
    *stage->form_factor = *form;
}

void form_factor_values(const struct form_factor *form, double factors[MODES]) {
    find_rates(form, form->weight, factors);
    for (int i = 0; i < MODES; i++) {
        double x = factors[i];
        factors[i] = 1 - (form->runge_kutta ? x * (1 - x * (1. / 2 - x * (1. / 6))) : x);
    }
}

double largest_stable_weight(const struct form_factor *form) {
    const double rounding = 1e-12;
    double rates[MODES];
    find_rates(form, 1, rates);
    double largest = 0;
    for (int i = 0; i < MODES; i++) {
        if (rates[i] < -rounding)
            return 0;
        largest = MAX(largest, rates[i]);
    }
    return (form->runge_kutta ? third_order_scheme.stable_below : 2) / largest;
}
