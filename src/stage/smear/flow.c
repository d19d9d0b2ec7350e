/* <flow>: the gradient flow, by Luescher's third-order Runge-Kutta scheme. The energy is measured after
 * every step, so t0 and w0 do not depend on how many steps are logged. */
#include "base/json_real.h"
#include "base/memory.h"
#include "field/links/flow_clock.h"
#include "field/links/flow_scale.h"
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

/* Of one flow on one configuration. The rows of the series are the points of its curve, and the logged ones.
 */
struct flow_curve {
    struct series clover, plaquette;
    struct flow_clock clock;    /* at its start */
    struct action *earlier;     /* the flow whose curve it continues, or NULL */
    struct scale_search search; /* up to its end, once a later flow has needed that; else zeros */
};

/* The group of fields that carries the exponent within a step. */
enum { EXPONENT = 1 };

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
             largest_stable_weight(&form), flow->steps.gauge_action == FLOW_SYMANZIK ? "Symanzik" : "Wilson");
    form_factor_declare(stage, &form);
}

/* A step is a measurement and then the Runge-Kutta stages; one more measurement ends the flow. */
enum { STEP_PASSES = 1 + COUNT_OF(runge_kutta) };

static size_t plaquette_row(const struct flow *flow, long point) {
    return (size_t)howmany(point, flow->every);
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
    flow->steps.gauge_action =
        (enum flow_action)parameter_keyword(stage, "action", flow_actions, FLOW_WILSON);
    bool symanzik = flow->steps.gauge_action == FLOW_SYMANZIK;
    flow->epsilon = symanzik ? 0 : 1;
    parameter_label(stage);

    smearing_declare(stage, ALL_LINKS, ALL_LINKS);
    declare_stability(stage, flow);
    stage->uses_time_links = true;
    stage->sum_count =
        (size_t)(stage->steps + 1) * CLOVER_SUMS + (plaquette_row(flow, stage->steps) + 1) * PLAQUETTE_SUMS;
    /* Besides the multiples of `every` before the end: the end itself, and the scales. */
    stage->log_records = (size_t)howmany(stage->steps, flow->every) + 2;
    return true;
}

static bool is_logged(const struct stage *stage, long point) {
    const struct flow *flow = stage->parameters;
    return point % flow->every == 0 || point == stage->steps;
}

static struct flow_curve *curve_of(const struct action *action) {
    return action->data;
}

static bool measure_point(struct action *action, struct slab *slab, long index) {
    long point = index / STEP_PASSES;
    measure_clover(slab, &curve_of(action)->clover, (size_t)point);
    if (is_logged(action->stage, point))
        measure_plaquette(slab, &curve_of(action)->plaquette,
                          plaquette_row(action->stage->parameters, point));
    return true;
}

static struct smear_pass runge_kutta_pass(const struct action *action, long index, const struct links *in,
                                          const struct links *out) {
    const struct flow *flow = action->stage->parameters;
    size_t k = (size_t)(index % STEP_PASSES) - 1;
    /* After the first stage the exponent is updated in place, which is safe, as a link reads only its own. */
    struct link_step step = {.links = ALL_LINKS,
                             .planes = ALL_LINKS,
                             .weights = stout_weights(flow->steps.size * runge_kutta[k].force, flow->epsilon),
                             .memory = (k == 0 ? out : in)[EXPONENT]};
    step.weights.memory_weight = runge_kutta[k].memory;
    step.weights.remembers = k + 1 < COUNT_OF(runge_kutta);
    return smearing_step(&step, in, out);
}

static bool launch_runge_kutta(struct action *action, struct slab *slab, long index) {
    return smearing_launch(action, slab, index, runge_kutta_pass);
}

static void start_clock(struct action *action, const struct field_file *input) {
    const struct flow *flow = action->stage->parameters;
    struct action *earlier = action->last_smearing_alike;
    struct flow_clock clock =
        earlier ? flow_clock_at_end(curve_of(earlier)->clock,
                                    &((const struct flow *)earlier->stage->parameters)->steps)
                : flow_clock_of_history(input->history);
    if (action->last_smearing != earlier)
        clock = flow_clock_after_smearing(clock);
    curve_of(action)->clock = flow_clock_at_start(clock, &flow->steps);
    curve_of(action)->earlier = flow_clock_goes_on(clock, &flow->steps) ? earlier : NULL;
}

static bool prepare_flow(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)failure;
    struct flow_curve *curve = action->data;
    long steps = action->stage->steps;
    start_clock(action, given->input);
    curve->clover = action_reserve(action, (struct series){.rows = (size_t)steps + 1, .width = CLOVER_SUMS});
    curve->plaquette =
        action_reserve(action, (struct series){.rows = plaquette_row(action->stage->parameters, steps) + 1,
                                               .width = PLAQUETTE_SUMS});
    struct pass measurement = clover_pass;
    measurement.is_between_steps = true;
    action_add_pass(action, measurement, measure_point);
    while (steps > 0 && action->cycle_length < STEP_PASSES)
        smearing_add_pass(action, runge_kutta_pass, launch_runge_kutta);
    action->pass_count = steps * STEP_PASSES + 1;
    return true;
}

struct point {
    double time, energy, t2e, charge;
};

static struct point point_of(const struct action *action, const struct record_builder *builder, long index) {
    const struct flow *flow = action->stage->parameters;
    const struct sum *sums = series_row(builder->totals, &curve_of(action)->clover, (size_t)index);
    double time = flow_time(curve_of(action)->clock, &flow->steps, index);
    double energy = sum_value(sums[CLOVER_ENERGY]) / (double)lattice_sites(builder->lattice);
    return (struct point){time, energy, time * time * energy, sum_value(sums[CLOVER_CHARGE])};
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
    for (; searched && curve_of(searched)->search.reference != reference;
         searched = curve_of(searched)->earlier)
        count++;
    const struct action **flows = (const struct action **)allocate(count, sizeof(struct action *));
    for (size_t i = 0; i < count; i++)
        flows[i] = i ? curve_of(flows[i - 1])->earlier : last;
    struct scale_search search = searched ? curve_of(searched)->search : scale_search_begin(reference);
    while (count > 0)
        search_along(&search, flows[--count], builder);
    free((void *)flows);
    if (last)
        curve_of(last)->search = search;
    return search;
}

static void log_scales(const struct action *action, struct record_builder *builder) {
    static const char *const reasons[] = {
        [ORIGIN_FLOWED] = "the links were flowed before, and then smeared otherwise or by another action",
        [ORIGIN_UNKNOWN] = "the input's history does not tell its flow time; give the flow a start",
    };
    const struct flow *flow = action->stage->parameters;
    const char *reason = reasons[curve_of(action)->clock.origin];
    struct scale_search search = search_through(curve_of(action)->earlier, flow->reference, builder);
    search_along(&search, action, builder);
    struct flow_scales scales = scale_search_result(&search);
    record_begin(builder, action, "scale");
    record_axis(builder, "step", json_integer(action->call->link_steps + action->stage->steps));
    record_value(builder, "t0", reason ? json_null() : json_real_or_null(scales.t0));
    record_value(builder, "w0", reason ? json_null() : json_real_or_null(scales.w0));
    record_constant(builder, "reference", json_real(flow->reference));
    if (reason)
        record_value(builder, "reason", json_string(reason));
}

static void log_flow(const struct action *action, struct record_builder *builder) {
    for (long i = 0; i <= action->stage->steps; i++) {
        if (!is_logged(action->stage, i))
            continue;
        struct point point = point_of(action, builder, i);
        const struct sum *plaquette = series_row(builder->totals, &curve_of(action)->plaquette,
                                                 plaquette_row(action->stage->parameters, i));
        record_begin(builder, action, "flow");
        record_axis(builder, "step", json_integer(action->call->link_steps + i));
        record_axis(builder, "time", json_real(point.time));
        record_real(builder, "plaquette",
                    mean_plaquette(plaquette, builder->lattice, builder->boundary).total);
        record_real(builder, "energy", point.energy);
        record_real(builder, "t2e", point.t2e);
        record_real(builder, "charge", point.charge);
    }
    log_scales(action, builder);
}

const struct stage_type flow_type = {
    .name = "flow",
    .parameter_bytes = sizeof(struct flow),
    .action_bytes = sizeof(struct flow_curve),
    .read = read_flow,
    .prepare = prepare_flow,
    .log = log_flow,
};
