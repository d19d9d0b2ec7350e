/* <flow>: the gradient flow, by a Runge-Kutta scheme.
 *
 * The cycle of passes is a measurement, the stages of a step and, if the steps adapt, the step's error. A
 * point is the number of cycles so far. An adaptive flow has a point for each log record, and goes through
 * the cycle before it as often as it needs. Fixed steps are measured only where the log or the scales need
 * it. */
#include "base/json_real.h"
#include "base/memory.h"
#include "field/links/flow_curve.h"
#include "field/links/runge_kutta.h"
#include "field/record_builder.h"
#include "job/parameters.h"
#include "stage/smear/flow_settings.h"

#include <math.h>
#include <stdlib.h>

/* Around a crossing, steps are at most this share of the flow time, so that interpolation is as good as they
 * are. */
static const double interpolated_step = 0.065;

struct flow_run {
    struct clover_series series;
    struct series error;
    struct flow_clock clock; /* at its start */
    struct flow_curve curve;
    struct action *earlier; /* the flow whose curve it continues, or NULL */
    bool has_all_rows;      /* one for each point, since it may stream; else one for each log record */
    bool measures_all;      /* a later flow needs every point */

    /* While it is steered. */
    struct scale_search *search;
    struct step_control control;
    double step,
        remaining; /* the size of the step under way, and the time from its start to the next point */
    long steps_taken;
};

static const struct flow *flow_of(const struct action *action) {
    return action->stage->parameters;
}

static struct flow_run *run_of(const struct action *action) {
    return action->data;
}

static bool adapts(const struct action *action) {
    return flow_of(action)->tolerance > 0;
}

static const struct runge_kutta *scheme_of(const struct action *action) {
    return adapts(action) ? &fourth_order_scheme : &third_order_scheme;
}

static bool is_logged(const struct action *action, long point) {
    return point % flow_of(action)->every == 0 || point == action->stage->steps;
}

static double time_of(const struct action *action, long point) {
    return flow_time(run_of(action)->clock, &flow_of(action)->steps, point);
}

/* A measurement that is not logged borrows the row of the next that is. */
static size_t row_of(const struct action *action, long point) {
    return run_of(action)->has_all_rows ? (size_t)point : records_until(flow_of(action), point);
}

/* Only the spatial part has the same meaning at any anisotropy. */
static double t2e_of(const struct action *action, double time, struct clover_values values) {
    return time * time *
           (flow_of(action)->steps.kind.anisotropy == 1 ? values.energy : 2 * values.spatial_energy);
}

/* Passes */

static bool launch_measurement(struct action *action, struct slab *slab, long index) {
    long point = index / action->cycle_length;
    bool is_listed = is_logged(action, point) && run_of(action)->remaining == 0;
    clover_measure(slab, &run_of(action)->series, row_of(action, point),
                   is_listed ? (long)records_until(flow_of(action), point) : -1);
    return true;
}

static struct smear_pass stage_pass(const struct action *action, long index, const struct links *in,
                                    const struct links *out) {
    const struct runge_kutta *scheme = scheme_of(action);
    struct stout_step step = flow_of(action)->force;
    int parts = stout_pass_count(&step),
        pass = (int)(index % (1 + scheme->stages * parts + adapts(action))) - 1;
    int stage = pass / parts;
    step.rho = run_of(action)->step * scheme->b[stage];
    step.memory_weight = stage > 0 ? scheme->a[stage] * scheme->b[stage] / scheme->b[stage - 1] : 0;
    step.remembers = stage + 1 < scheme->stages;
    for (int i = 0; i < 2 && !step.remembers; i++)
        step.embedded[i] = scheme->embedded[i];
    return stout_pass(&step, pass % parts, in, out);
}

static bool launch_stage(struct action *action, struct slab *slab, long index) {
    return smearing_launch(action, slab, index, stage_pass);
}

static bool launch_error(struct action *action, struct slab *slab, long index) {
    (void)action, (void)index;
    slab->kernels->step_error(slab->grid, slab->in[CURRENT_LINKS], slab->in[KEPT_LINKS], slab->in[EXPONENT],
                              slab_slices(slab, 0), slab->sums);
    slab_add_sums(slab, &run_of(action)->error, 0);
    return true;
}

/* Steering */

static void note_point(struct action *action, struct slab *slab, long point) {
    struct flow_run *run = run_of(action);
    double time = time_of(action, point) - run->remaining;
    double t2e = t2e_of(action, time,
                        clover_values(&run->series, row_of(action, point), slab->totals, &slab->grid->lattice,
                                      slab->boundary));
    flow_curve_add(&run->curve, time, t2e);
    scale_search_add(run->search, time, t2e);
    if (!is_logged(action, point) || run->remaining > 0)
        series_clear(slab->totals, &run->series.totals, row_of(action, point));
}

static bool steer_fixed(struct action *action, struct slab *slab, long index, struct course *course) {
    const struct flow_run *run = run_of(action);
    long point = course->next / action->cycle_length;
    if (index % action->cycle_length == 0)
        note_point(action, slab, point);
    else if (course->next % action->cycle_length == 0 && !is_logged(action, point) && !run->measures_all &&
             time_of(action, point + 1) <= scale_search_next_time(run->search, run->step))
        course->next++;
    return true;
}

static bool judge_step(struct action *action, struct slab *slab, struct course *course) {
    struct flow_run *run = run_of(action);
    double links = DIRECTIONS * (double)lattice_sites(&slab->grid->lattice);
    double error = sqrt(series_value(slab->totals, &run->error, 0, 0) / links);
    series_clear(slab->totals, &run->error, 0);
    course->takes_back = !step_control_judge(&run->control, run->step, error);
    if (course->takes_back)
        course->next -= action->cycle_length - 1;
    else
        run->remaining -= run->step;
    return ++run->steps_taken <= MAX_SMEARING_STEPS ||
           action_fail(action, slab->failure, "has reached the limit of %d steps; give a larger tolerance",
                       MAX_SMEARING_STEPS);
}

static bool steer_adaptive(struct action *action, struct slab *slab, long index, struct course *course) {
    struct flow_run *run = run_of(action);
    long point = index / action->cycle_length, phase = index % action->cycle_length;
    if (phase == 0) {
        const struct flow_steps *steps = &flow_of(action)->steps;
        note_point(action, slab, point);
        if (run->remaining > 0)
            course->next -= action->cycle_length;
        else
            run->remaining =
                point + 1 < steps->count ? steps->size : steps->duration - (double)point * steps->size;
    } else if (phase + 1 < action->cycle_length) {
        return true;
    } else if (!judge_step(action, slab, course)) {
        return false;
    }
    double longest =
        scale_search_is_near(run->search) ? interpolated_step * run->search->curve.last_time : HUGE_VAL;
    run->step = step_control_next(&run->control, run->remaining, longest);
    return true;
}

static bool steer_flow(struct action *action, struct slab *slab, long index, struct course *course) {
    struct flow_run *run = run_of(action);
    if (!run->search) {
        run->search = allocate(1, sizeof *run->search);
        *run->search = scale_search_begin(flow_of(action)->reference);
    }
    return (adapts(action) ? steer_adaptive : steer_fixed)(action, slab, index, course);
}

/* Preparing */

static void start_clock(struct action *action, const struct field_file *input) {
    const struct flow_steps *steps = &flow_of(action)->steps;
    struct action *earlier = action->last_smearing_alike;
    struct flow_clock clock = earlier ? flow_clock_at_end(run_of(earlier)->clock, &flow_of(earlier)->steps)
                                      : flow_clock_of_history(input->history);
    if (action->last_smearing != earlier)
        clock = flow_clock_after_smearing(clock);
    run_of(action)->clock = flow_clock_at_start(clock, steps);
    run_of(action)->earlier = flow_clock_goes_on(clock, steps) ? earlier : NULL;
}

/* Steps are left unmeasured with a view to one reference, and to linear interpolation. */
static void join_curves(struct action *action) {
    struct flow_run *run = run_of(action);
    run->curve.has_long_steps = adapts(action);
    if (!run->earlier)
        return;
    run->curve.earlier = &run_of(run->earlier)->curve;
    run->curve.has_long_steps |= run->curve.earlier->has_long_steps;
    if (run->curve.has_long_steps || flow_of(run->earlier)->reference != flow_of(action)->reference)
        for (; action && !run_of(action)->measures_all; action = run_of(action)->earlier)
            run_of(action)->measures_all = true;
}

static void add_passes(struct action *action) {
    const struct flow *flow = flow_of(action);
    struct pass measurement = clover_pass(&flow->clover);
    measurement.is_between_steps = true;
    action_add_pass(action, measurement, launch_measurement);
    if (action->stage->steps == 0)
        return;
    for (int i = 0; i < scheme_of(action)->stages * stout_pass_count(&flow->force); i++)
        smearing_add_pass(action, stage_pass, launch_stage);
    if (adapts(action)) {
        field_set reads = ALL_LINKS | fields_of(KEPT_LINKS, ALL_LINKS) | fields_of(EXPONENT, ALL_LINKS);
        action->cycle[1].keeps_links = action->goes_back = true;
        action_add_pass(action, (struct pass){.reads = reads, .has_results = true}, launch_error);
    }
    action->pass_count = action->stage->steps * action->cycle_length + 1;
    action->steer = steer_flow;
}

static bool prepare_flow(struct action *action, const struct preparation *given, struct failure *failure) {
    const struct flow *flow = flow_of(action);
    struct flow_run *run = run_of(action);
    long steps = action->stage->steps;
    start_clock(action, given->input);
    join_curves(action);
    add_passes(action);
    run->step = flow->steps.size;
    run->has_all_rows = steps <= given->input->lattice.extent[TIME];
    if (adapts(action)) {
        run->control = step_control_begin(flow->tolerance, largest_stable_step(flow));
        run->error = action_reserve(action, (struct series){.rows = 1, .width = 1});
    }
    run->series.settings = &flow->clover;
    return clover_reserve(&run->series, action, given, row_of(action, steps) + 1,
                          records_until(flow, steps) + 1, failure);
}

/* Logging */

static bool seal_flow(const struct action *action, const struct record_builder *builder) {
    return bulk_suffices(action, flow_of(action)->clover.margin, 1, builder->input, builder->boundary,
                         builder->failure);
}

static void begin_point(const struct action *action, struct record_builder *builder, const char *event,
                        long point) {
    record_begin(builder, action, event);
    record_axis(builder, "step", json_integer(action->call->link_steps + point));
    record_axis(builder, "time", json_real(time_of(action, point)));
}

static void log_point(const struct action *action, struct record_builder *builder, long point) {
    const struct flow *flow = flow_of(action);
    struct flow_run *run = run_of(action);
    struct clover_values values = clover_values(&run->series, row_of(action, point), builder->totals,
                                                builder->lattice, builder->boundary);
    double time = time_of(action, point), t2e = t2e_of(action, time, values);
    if (!run->search)
        flow_curve_add(&run->curve, time, t2e);
    if (!is_logged(action, point))
        return;
    begin_point(action, builder, "flow", point);
    record_real(builder, "plaquette", values.plaquette);
    record_real(builder, "energy", values.energy);
    record_real(builder, "t2e", t2e);
    record_real(builder, "charge", values.charge);
    record_energy_parts(builder, values);
    if (flow->clover.lists_slices) {
        begin_point(action, builder, "slices", point);
        record_slices(builder, &run->series, records_until(flow, point));
    }
}

static void log_scales(const struct action *action, struct record_builder *builder) {
    static const char *const reasons[] = {
        [ORIGIN_FLOWED] = "the links were flowed before, and then smeared otherwise or by another action",
        [ORIGIN_UNKNOWN] = "the input's history does not tell its flow time; give the flow a start",
    };
    const struct flow *flow = flow_of(action);
    const char *reason = reasons[run_of(action)->clock.origin];
    struct flow_scales scales = flow_curve_scales(&run_of(action)->curve, flow->reference);
    record_begin(builder, action, "scale");
    record_axis(builder, "step", json_integer(action->call->link_steps + action->stage->steps));
    record_value(builder, "t0", reason ? json_null() : json_real_or_null(scales.t0));
    record_value(builder, "w0", reason ? json_null() : json_real_or_null(scales.w0));
    record_constant(builder, "reference", json_real(flow->reference));
    if (adapts(action))
        record_value(builder, "steps_taken", json_integer(run_of(action)->steps_taken));
    if (reason)
        record_value(builder, "reason", json_string(reason));
}

static void log_flow(const struct action *action, struct record_builder *builder) {
    for (long point = 0; point <= action->stage->steps; point++)
        if (is_logged(action, point) || !run_of(action)->search)
            log_point(action, builder, point);
    log_scales(action, builder);
}

static void release_flow(struct action *action) {
    flow_curve_release(&run_of(action)->curve);
    free(run_of(action)->search);
}

const struct stage_type flow_type = {
    .name = "flow",
    .parameter_bytes = sizeof(struct flow),
    .action_bytes = sizeof(struct flow_run),
    .read = read_flow,
    .prepare = prepare_flow,
    .seal = seal_flow,
    .log = log_flow,
    .release_action = release_flow,
};
