#include "stage/smear/flow_settings.h"

#include "field/links/flow_scale.h"
#include "field/links/runge_kutta.h"
#include "job/parameters.h"

#include <math.h>
#include <stdio.h>

static const double default_tolerance = 1e-3, default_interval = 0.2;

/* A time that misses a multiple of the step by less than this share is that multiple. */
static const double rounding = 1e-9;

static bool count_steps(struct stage *stage, struct flow *flow, const char *name, struct failure *failure) {
    double step = flow->steps.size, time = flow->steps.duration;
    if (step <= 0 || time < 0 || flow->reference <= 0)
        return element_fail(stage->element, failure,
                            "needs a positive %s and reference, and a time that is not negative", name);
    double steps = flow->tolerance > 0 ? ceil(time / step * (1 - rounding)) : round(time / step);
    if (steps > MAX_SMEARING_STEPS)
        return element_fail(stage->element, failure, "would take %.0f steps, and the limit is %d", steps,
                            MAX_SMEARING_STEPS);
    stage->steps = flow->steps.count = (long)steps;
    if (flow->tolerance > 0)
        return true;
    flow->steps.duration = steps * step;
    return fabs(steps * step - time) <= rounding * time ||
           element_fail(stage->element, failure,
                        "has time %.10g, which is not a multiple of step %.10g; the nearest is %.10g", time,
                        step, fmax(steps, 1) * step);
}

static bool read_fixed_steps(struct stage *stage, struct flow *flow, struct failure *failure) {
    return parameter_refuse(stage, "tolerance", "with a fixed step; leave out one of the two", failure) &&
           parameter_refuse(stage, "interval", "with a fixed step; give every, the steps between log records",
                            failure) &&
           parameter_real(stage, "step", &flow->steps.size, failure) &&
           parameter_optional_integer(stage, "every", 1, MAX_SMEARING_STEPS, &flow->every, failure);
}

static bool read_adaptive_steps(struct stage *stage, struct flow *flow, struct failure *failure) {
    /* Rounding alone gives a step an error of about a tenth of the least. */
    double least = stage->precision == PRECISION_SINGLE ? 2e-6 : 1e-14;
    flow->tolerance = default_tolerance;
    flow->steps.size = default_interval;
    if (!parameter_refuse(stage, "every",
                          "without a fixed step; give interval, the flow time between log records",
                          failure) ||
        !parameter_optional_real(stage, "tolerance", &flow->tolerance, failure) ||
        !parameter_optional_real(stage, "interval", &flow->steps.size, failure))
        return false;
    return flow->tolerance >= least ||
           element_fail(stage->element, failure, "cannot reach tolerance %g in %s precision; the least is %g",
                        flow->tolerance, stage->precision == PRECISION_SINGLE ? "single" : "double", least);
}

static bool read_start(struct stage *stage, double *start, struct failure *failure) {
    *start = nan("");
    if (!element_text(stage->element, "start"))
        return true;
    return parameter_real(stage, "start", start, failure) &&
           (*start >= 0 ||
            element_fail_value(stage->element, "start", "a flow time cannot be negative", failure));
}

static bool read_kind(struct stage *stage, struct flow *flow, struct failure *failure) {
    struct flow_kind *kind = &flow->steps.kind;
    kind->gauge_action = (enum flow_action)parameter_keyword(stage, "action", flow_actions, FLOW_WILSON);
    kind->anisotropy = 1;
    if (element_text(stage->element, "anisotropy") &&
        !parameter_real(stage, "anisotropy", &kind->anisotropy, failure))
        return false;
    flow->force = (struct stout_step){.links = ALL_LINKS,
                                      .rho = 1,
                                      .epsilon = kind->gauge_action == FLOW_WILSON,
                                      .time_weight = kind->anisotropy * kind->anisotropy,
                                      .is_zeuthen = kind->gauge_action == FLOW_ZEUTHEN};
    return (kind->anisotropy >= 0.01 && kind->anisotropy <= 100) ||
           element_fail_value(stage->element, "anisotropy", "it must be from 0.01 to 100", failure);
}

static struct form_factor form_factor_of(const struct flow *flow) {
    struct form_factor form = stout_form_factor(&flow->force);
    form.weight = flow->steps.size;
    form.runge_kutta = true;
    return form;
}

double largest_stable_step(const struct flow *flow) {
    struct form_factor form = form_factor_of(flow);
    double step = largest_stable_weight(&form);
    return flow->tolerance > 0 ? step * fourth_order_scheme.stable_below / third_order_scheme.stable_below
                               : step;
}

static void declare_stability(struct stage *stage, const struct flow *flow) {
    static const char *const names[] = {"Wilson", "Symanzik", "Zeuthen"};
    struct form_factor form = form_factor_of(flow);
    snprintf(form.limit, sizeof form.limit, "from 0 to step %.4f with the %s action%s",
             largest_stable_step(flow), names[flow->steps.kind.gauge_action],
             flow->force.time_weight != 1 ? " at this anisotropy" : "");
    form_factor_declare(stage, &form);
}

bool read_flow(struct stage *stage, struct failure *failure) {
    struct flow *flow = stage->parameters;
    *flow = (struct flow){.reference = FLOW_REFERENCE, .every = 1};
    bool is_fixed = element_text(stage->element, "step");
    if (!parameter_real(stage, "time", &flow->steps.duration, failure) ||
        !(is_fixed ? read_fixed_steps : read_adaptive_steps)(stage, flow, failure) ||
        !parameter_optional_real(stage, "reference", &flow->reference, failure) ||
        !count_steps(stage, flow, is_fixed ? "step" : "interval", failure) ||
        !read_start(stage, &flow->steps.start, failure) || !read_kind(stage, flow, failure) ||
        !parameter_clover(stage, &flow->clover, failure))
        return false;
    parameter_label(stage);

    smearing_declare(stage, ALL_LINKS, ALL_LINKS);
    if (is_fixed)
        declare_stability(stage, flow);
    else if (flow->steps.duration / largest_stable_step(flow) > MAX_SMEARING_STEPS)
        return element_fail(stage->element, failure, "would take %.0f steps or more, and the limit is %d",
                            flow->steps.duration / largest_stable_step(flow), MAX_SMEARING_STEPS);
    size_t points = records_until(flow, stage->steps) + 1;
    /* A point of the curve takes the memory of two sums. */
    stage->sum_count = points * CLOVER_ROW_SUMS + 2 * (size_t)stage->steps;
    stage->log_records = points * (flow->clover.lists_slices ? 2 : 1) + 1;
    return true;
}
