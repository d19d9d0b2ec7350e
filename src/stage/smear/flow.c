/* <flow>: the gradient flow, by Luescher's third-order Runge-Kutta scheme. The energy is measured after
 * every step, so t0 and w0 do not depend on how many steps are logged. */
#include "stage/smear/flow.h"

#include "base/json_real.h"
#include "base/memory.h"
#include "field/links/observables.h"
#include "field/links/smearing.h"
#include "field/record_builder.h"
#include "job/parameters.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

struct flow {
    struct flow_steps steps;
    double reference;
    double epsilon; /* of stout_weights */
    long every;
};

/* Each stage's exponent is its share of the step's force, plus a multiple of the exponent before it. */
static const struct { double force, memory; } runge_kutta[] = {{1. / 4, 0}, {8. / 9, -17. / 9}, {3. / 4, -1}};

static bool count_steps(struct stage *stage, struct flow *flow, double time, struct failure *failure) {
    double step = flow->steps.size;
    if (step <= 0 || time < 0 || flow->reference <= 0)
        return element_fail(stage->element, failure,
                            "needs a positive step and reference, and a time that is not negative");
    double steps = round(time / step);
    if (steps > MAX_SMEARING_STEPS)
        return element_fail(stage->element, failure, "would take %.0f steps, and the limit is %d", steps,
                            MAX_SMEARING_STEPS);
    if (fabs(steps * step - time) > 1e-9 * time)
        return element_fail(stage->element, failure,
                            "has time %.10g, which is not a multiple of step %.10g; the nearest is %.10g",
                            time, step, fmax(steps, 1) * step);
    stage->steps = flow->steps.count = (long)steps;
    return true;
}

static bool read_start(struct stage *stage, double *start, struct failure *failure) {
    *start = nan("");
    if (!element_text(stage->element, "start"))
        return true;
    return parameter_real(stage, "start", start, failure) &&
           (*start >= 0 ||
            element_fail_value(stage->element, "start", "a flow time cannot be negative", failure));
}

static void declare_stability(struct stage *stage, const struct flow *flow) {
    struct form_factor form = stout_form_factor(ALL_LINKS, flow->steps.size, flow->epsilon);
    form.runge_kutta = true;
    snprintf(form.limit, sizeof form.limit, "from 0 to step %.4f with the %s action",
             largest_stable_weight(&form), flow->steps.action == FLOW_SYMANZIK ? "Symanzik" : "Wilson");
    form_factor_declare(stage, &form);
}

/* The totals of a point are its clover sums and, only if it is logged, its plaquette sums. */
static size_t first_total(const struct flow *flow, long point) {
    return (size_t)(point * CLOVER_SUMS + howmany(point, flow->every) * PLAQUETTE_SUMS);
}

static bool read_flow(struct stage *stage, struct failure *failure) {
    struct flow *flow = stage->parameters;
    *flow = (struct flow){.reference = FLOW_REFERENCE, .every = 1};
    double time = 0;
    if (!parameter_real(stage, "time", &time, failure) ||
        !parameter_real(stage, "step", &flow->steps.size, failure) ||
        !parameter_optional_integer(stage, "every", 1, MAX_SMEARING_STEPS, &flow->every, failure) ||
        !parameter_optional_real(stage, "reference", &flow->reference, failure) ||
        !count_steps(stage, flow, time, failure) || !read_start(stage, &flow->steps.start, failure))
        return false;
    flow->steps.action = (enum flow_action)parameter_keyword(stage, "action", flow_actions, FLOW_WILSON);
    bool symanzik = flow->steps.action == FLOW_SYMANZIK;
    flow->epsilon = symanzik ? 0 : 1;
    parameter_label(stage);

    smearing_declare(stage, ALL_LINKS, ALL_LINKS, symanzik);
    declare_stability(stage, flow);
    stage->uses_time_links = true;
    stage->reach_ahead = CLOVER_REACH;
    stage->spare_fields += DIRECTIONS;
    stage->sum_count = first_total(flow, stage->steps) + CLOVER_SUMS + PLAQUETTE_SUMS;
    /* Besides the multiples of `every` before the end: the end itself, and the scales. */
    stage->record_count = (size_t)howmany(stage->steps, flow->every) + 2;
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
    size_t first = action->first_sum + first_total(action->stage->parameters, point);
    bool ok = measure_clover(slab, first) &&
              (!is_logged(action->stage, point) || measure_plaquette(slab, first + CLOVER_SUMS));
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
            step.weights = stout_weights(flow->steps.size * runge_kutta[k].force, flow->epsilon);
            step.weights.memory_weight = runge_kutta[k].memory;
            step.weights.remembers = k + 1 < COUNT_OF(runge_kutta);
            ok = smearing_step(action, slab, &step);
        }
        ok = ok && smearing_check(action, slab, i) && measure_point(action, slab, i + 1);
    }
    slab_drop_links(slab, step.memory);
    return ok;
}

struct point {
    const struct sum *totals;
    double time, energy, t2e;
};

static struct point point_of(const struct action *action, const struct record_builder *builder, long index) {
    const struct flow *flow = action->stage->parameters;
    const struct sum *totals = builder->totals + action->first_sum + first_total(flow, index);
    double time = flow_time(action->flow.clock, &flow->steps, index);
    double energy = sum_value(totals[CLOVER_ENERGY]) / (double)lattice_sites(builder->lattice);
    return (struct point){totals, time, energy, time * time * energy};
}

static void search_along(struct scale_search *search, const struct action *action,
                         const struct record_builder *builder) {
    for (long i = 0; i <= action->stage->steps; i++) {
        struct point point = point_of(action, builder, i);
        scale_search_add(search, point.time, point.t2e);
    }
}

/* The search to the end of `last`, from where an earlier one for this reference stopped. */
static struct scale_search search_through(struct action *last, double reference,
                                          const struct record_builder *builder) {
    size_t count = 0;
    const struct action *searched = last;
    for (; searched && searched->flow.search.reference != reference; searched = searched->flow.earlier)
        count++;
    const struct action **flows = (const struct action **)allocate(count, sizeof(struct action *));
    for (size_t i = 0; i < count; i++)
        flows[i] = i ? flows[i - 1]->flow.earlier : last;
    struct scale_search search = searched ? searched->flow.search : scale_search_begin(reference);
    while (count > 0)
        search_along(&search, flows[--count], builder);
    free((void *)flows);
    if (last)
        last->flow.search = search;
    return search;
}

static void log_scales(const struct action *action, struct record_builder *builder) {
    static const char *const reasons[] = {
        [ORIGIN_FLOWED] = "the links were flowed before, and then smeared otherwise or by another action",
        [ORIGIN_UNKNOWN] = "the input's history does not tell its flow time; give the flow a start",
    };
    const struct flow *flow = action->stage->parameters;
    const char *reason = reasons[action->flow.clock.origin];
    struct scale_search search = search_through(action->flow.earlier, flow->reference, builder);
    search_along(&search, action, builder);
    struct flow_scales scales = scale_search_result(&search);
    record_begin(builder, action, "scale");
    record_integer(builder, "step", action->step->link_steps + action->stage->steps);
    record_value(builder, "t0", reason ? json_null() : json_real_or_null(scales.t0));
    record_value(builder, "w0", reason ? json_null() : json_real_or_null(scales.w0));
    record_real(builder, "reference", flow->reference);
    if (reason)
        record_value(builder, "reason", json_string(reason));
}

static void log_flow(const struct action *action, struct record_builder *builder) {
    for (long i = 0; i <= action->stage->steps; i++) {
        if (!is_logged(action->stage, i))
            continue;
        struct point point = point_of(action, builder, i);
        record_begin(builder, action, "flow");
        record_integer(builder, "step", action->step->link_steps + i);
        record_real(builder, "time", point.time);
        record_real(builder, "plaquette",
                    mean_plaquette(point.totals + CLOVER_SUMS, builder->lattice, builder->boundary).total);
        record_real(builder, "energy", point.energy);
        record_real(builder, "t2e", point.t2e);
        record_real(builder, "charge", sum_value(point.totals[CLOVER_CHARGE]));
    }
    log_scales(action, builder);
}

const struct stage_type flow_type = {
    .name = "flow",
    .role = ROLE_READS,
    .parameter_bytes = sizeof(struct flow),
    .read = read_flow,
    .run = run_flow,
    .log = log_flow,
};

const struct flow_steps *flow_steps_of(const struct stage *stage) {
    return stage->type == &flow_type ? &((const struct flow *)stage->parameters)->steps : NULL;
}
