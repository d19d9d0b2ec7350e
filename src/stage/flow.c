/* <flow>: the gradient flow, by Luescher's third-order Runge-Kutta scheme. The energy is measured after
 * every step, so t0 and w0 do not depend on how many steps are logged. */
#include "base/json_real.h"
#include "base/memory.h"
#include "stage/flow_scale.h"
#include "stage/observables.h"
#include "stage/parameters.h"
#include "stage/recorder.h"
#include "stage/smearing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct flow {
    double time, step, reference;
    double epsilon; /* of stout_weights */
    long every;
};

/* The totals of each point of the curve. */
enum { POINT_CLOVER = 0, POINT_PLAQUETTE = CLOVER_SUMS, POINT_SUMS = POINT_PLAQUETTE + PLAQUETTE_SUMS };

/* Each stage's exponent is its share of the step's force, plus a multiple of the exponent before it. */
static const struct { double force, memory; } runge_kutta[] = {{1. / 4, 0}, {8. / 9, -17. / 9}, {3. / 4, -1}};

static bool count_steps(struct stage *stage, const struct flow *flow, struct failure *failure) {
    if (flow->step <= 0 || flow->time < 0 || flow->reference <= 0)
        return element_fail(stage->element, failure,
                            "needs a positive step and reference, and a time that is not negative");
    double steps = round(flow->time / flow->step);
    if (steps > MAX_SMEARING_STEPS)
        return element_fail(stage->element, failure, "would take %.0f steps, and the limit is %d", steps,
                            MAX_SMEARING_STEPS);
    if (fabs(steps * flow->step - flow->time) > 1e-9 * flow->time)
        return element_fail(stage->element, failure,
                            "has time %.10g, which is not a multiple of step %.10g; the nearest is %.10g",
                            flow->time, flow->step, fmax(steps, 1) * flow->step);
    stage->steps = (long)steps;
    return true;
}

static bool read_flow(struct stage *stage, struct failure *failure) {
    static const char *const actions[] = {"wilson", "symanzik", NULL};
    struct flow *flow = stage->parameters;
    *flow = (struct flow){.reference = FLOW_REFERENCE, .every = 1};
    if (!parameter_real(stage, "time", &flow->time, failure) ||
        !parameter_real(stage, "step", &flow->step, failure) ||
        !parameter_optional_integer(stage, "every", 1, MAX_SMEARING_STEPS, &flow->every, failure) ||
        !parameter_optional_real(stage, "reference", &flow->reference, failure) ||
        !count_steps(stage, flow, failure))
        return false;
    bool symanzik = parameter_keyword(stage, "action", actions, 0);
    flow->epsilon = symanzik ? 0 : 1;
    parameter_label(stage);

    smearing_declare(stage, ALL_LINKS, ALL_LINKS, symanzik);
    stage->uses_time_links = true;
    stage->reach_ahead = CLOVER_REACH;
    stage->spare_fields += DIRECTIONS;
    stage->sum_count = (size_t)(stage->steps + 1) * POINT_SUMS;

    struct form_factor form = stout_form_factor(ALL_LINKS, flow->step, flow->epsilon);
    form.runge_kutta = true;
    snprintf(form.limit, sizeof form.limit, "from 0 to step %.4f with the %s action",
             largest_stable_weight(&form), symanzik ? "Symanzik" : "Wilson");
    form_factor_declare(stage, &form);
    return true;
}

static bool is_logged(const struct stage *stage, long point) {
    const struct flow *flow = stage->parameters;
    return point % flow->every == 0 || point == stage->steps;
}

static bool measure_point(struct action *action, struct slab *slab, long point) {
    if (!slab->device->wait(slab->failure))
        return false;
    slab_charge(slab, &action->seconds);
    size_t first = action->first_sum + (size_t)point * POINT_SUMS;
    bool ok = measure_clover(slab, first + POINT_CLOVER) &&
              (!is_logged(action->stage, point) || measure_plaquette(slab, first + POINT_PLAQUETTE));
    slab_charge(slab, &action->measuring_seconds);
    return ok;
}

static bool run_flow(struct action *action, struct slab *slab) {
    const struct flow *flow = action->stage->parameters;
    struct link_step step = {
        .links = ALL_LINKS, .planes = ALL_LINKS, .memory = slab_take_links(slab, ALL_LINKS)};
    bool ok = measure_point(action, slab, 0);
    for (long i = 0; ok && i < action->stage->steps; i++) {
        for (size_t k = 0; ok && k < COUNT_OF(runge_kutta); k++) {
            step.weights = stout_weights(flow->step * runge_kutta[k].force, flow->epsilon);
            step.weights.memory_weight = runge_kutta[k].memory;
            step.weights.remembers = k + 1 < COUNT_OF(runge_kutta);
            ok = smearing_step(action, slab, &step);
        }
        ok = ok && smearing_check(action, slab, i) && measure_point(action, slab, i + 1);
    }
    slab_drop_links(slab, step.memory);
    return ok;
}

/* Rounded in decimal, so that three steps of 0.1 are logged as 0.3. */
static double flow_time(const struct flow *flow, size_t point) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", (double)point * flow->step);
    return strtod(text, NULL);
}

static void log_scales(const struct action *action, struct recorder *recorder, struct flow_scales scales) {
    const struct flow *flow = action->stage->parameters;
    record_begin(recorder, action, "scale");
    record_integer(recorder, "step", action->step->link_steps + action->stage->steps);
    record_value(recorder, "t0", json_real_or_null(scales.t0));
    record_value(recorder, "w0", json_real_or_null(scales.w0));
    record_real(recorder, "reference", flow->reference);
}

static void log_flow(const struct action *action, struct recorder *recorder) {
    const struct flow *flow = action->stage->parameters;
    size_t count = (size_t)action->stage->steps + 1;
    double *times = allocate(count, sizeof *times);
    double *t2e = allocate(count, sizeof *t2e);
    for (size_t i = 0; i < count; i++) {
        const struct sum *totals = recorder->totals + action->first_sum + i * POINT_SUMS;
        double energy =
            sum_value(totals[POINT_CLOVER + CLOVER_ENERGY]) / (double)lattice_sites(recorder->lattice);
        times[i] = flow_time(flow, i);
        t2e[i] = times[i] * times[i] * energy;
        if (!is_logged(action->stage, (long)i))
            continue;
        record_begin(recorder, action, "flow");
        record_integer(recorder, "step", action->step->link_steps + (long)i);
        record_real(recorder, "time", times[i]);
        record_real(recorder, "plaquette",
                    mean_plaquette(totals + POINT_PLAQUETTE, recorder->lattice, recorder->boundary).total);
        record_real(recorder, "energy", energy);
        record_real(recorder, "t2e", t2e[i]);
        record_real(recorder, "charge", sum_value(totals[POINT_CLOVER + CLOVER_CHARGE]));
    }
    log_scales(action, recorder, flow_scales(times, t2e, count, flow->reference));
    free(times);
    free(t2e);
}

const struct stage_type flow_type = {
    .name = "flow",
    .role = ROLE_READS,
    .parameter_bytes = sizeof(struct flow),
    .read = read_flow,
    .run = run_flow,
    .log = log_flow,
};
