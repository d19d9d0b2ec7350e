/* <gauge-fix>. One pass finds g(x), the next may write it, one transforms the links, and the last measures
 * them. */
#include "base/memory.h"
#include "base/stop.h"
#include "field/field_output.h"
#include "field/gauge/fixing.h"
#include "field/links/ends.h"
#include "job/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The group of fields whose first is g. */
enum { TRANSFORM = 1 };

enum { WORST_SQUARE, MOST_ITERATIONS, MAXIMA };

/* A system seldom needs a tenth as many. The last is about what one costs, in passes. */
enum { COULOMB_ITERATIONS = 10000, LANDAU_ITERATIONS = 50000, USUAL_ITERATIONS = 300 };

static const char *const types[] = {"coulomb", "landau", NULL};

struct fixing_run {
    struct series sums, maxima;
    long *iterations; /* by time */
};

static const struct fixing *fixing_of(const struct action *action) {
    return action->stage->parameters;
}

static bool read_tolerance(struct stage *stage, double *tolerance, struct failure *failure) {
    const double least = 1e-26;
    *tolerance = 1e-14;
    if (!element_real(stage->element, "tolerance", tolerance, failure))
        return false;
    if (*tolerance < least)
        return element_fail_value(stage->element, "tolerance", "rounding keeps theta from going below 1e-26",
                                  failure);
    if (stage->precision == PRECISION_SINGLE)
        *tolerance = fmax(*tolerance, SINGLE_TOLERANCE);
    json_object_set_new(stage->resolved, "tolerance", json_real(*tolerance));
    return true;
}

static bool read_gauge_fix(struct stage *stage, struct failure *failure) {
    struct fixing *fixing = stage->parameters;
    if (!element_require(stage->element, "type", failure))
        return false;
    fixing->is_landau = parameter_keyword(stage, "type", types, 0);
    fixing->max_iterations = fixing->is_landau ? LANDAU_ITERATIONS : COULOMB_ITERATIONS;
    stage->output_attribute = "transform";
    if (!read_tolerance(stage, &fixing->tolerance, failure) ||
        !parameter_optional_integer(stage, "max-iterations", 1, MAX_SMEARING_STEPS, &fixing->max_iterations,
                                    failure) ||
        (element_text(stage->element, "transform") &&
         !parameter_path(stage, "transform", 0, &stage->output, failure)))
        return false;
    parameter_label(stage);
    stage->changes = ALL_LINKS;
    stage->transforms_gauge = true;
    stage->smears_in_time = fixing->is_landau;
    return true;
}

static bool launch_search(struct action *action, struct slab *slab, long index) {
    (void)index;
    const struct fixing *fixing = fixing_of(action);
    struct fixing_run *run = action->data;
    int slices = range_length(slab->times);
    struct convergence *outcomes = allocate((size_t)slices, sizeof *outcomes);
    bool ok = fix_gauge(fixing, slab, slab->out[TRANSFORM].along[0], outcomes);
    for (int i = 0; ok && i < slices; i++) {
        const struct convergence *outcome = &outcomes[fixing->is_landau ? 0 : i];
        run->iterations[modulo(slab->times.first + i, slab->grid->lattice.extent[TIME])] =
            outcome->iterations + outcome->earlier_iterations;
        ok = outcome->is_done ||
             action_fail(
                 action, slab->failure,
                 "did not reach %s gauge: time slice %d has theta %.3g after %ld iterations from a second, "
                 "random start, and the tolerance is %g; raise max-iterations or the tolerance",
                 fixing->is_landau ? "Landau" : "Coulomb", outcome->worst_time, outcome->theta,
                 outcome->iterations, fixing->tolerance);
    }
    free(outcomes);
    return ok;
}

static bool launch_write(struct action *action, struct slab *slab, long index) {
    (void)index;
    for (struct time_range times = slab->times; times.first < slab->times.end; times.first = times.end) {
        times.end = MIN(times.first + slices_per_slot(&slab->shape), slab->times.end);
        void *raw = write_queue_claim(slab->writes, slab->failure);
        if (!raw || !keep_going(slab->failure))
            return false;
        slab->kernels->encode_matrices(slab->grid, raw, field_output_field(action, 0)->encoding,
                                       slab->in[TRANSFORM].along[0], slab_places(slab, times));
        if (!field_output_send(action, slab, 0, raw, times, times.end == slab->times.end))
            return false;
    }
    return true;
}

/* The last time links of an SF lattice lead to a slice that is not stored, and stays as it is. */
static bool launch_transform(struct action *action, struct slab *slab, long index) {
    (void)action, (void)index;
    int extent = slab->grid->lattice.extent[TIME];
    for (struct time_range run = slab->times; run.first < slab->times.end; run.first = run.end) {
        int before_last = extent - 1 - modulo(run.first, extent);
        run.end = MIN(run.first + MAX(before_last, 1), slab->times.end);
        slab->kernels->transform_links(slab->grid, slab->out[CURRENT_LINKS], slab->in[CURRENT_LINKS],
                                       slab->in[TRANSFORM].along[0], DIRECTIONS,
                                       before_last == 0 && has_ends(slab->boundary), slab_places(slab, run));
    }
    return true;
}

static bool launch_measurement(struct action *action, struct slab *slab, long index) {
    (void)index;
    const struct fixing_run *run = action->data;
    struct gauge_fields fields = {.directions = fixing_directions(fixing_of(action)),
                                  .rotated = slab->in[CURRENT_LINKS]};
    slab->kernels->gauge_gradient(slab->grid, &fields, slab_slices(slab, 0), slab->sums);
    slab_add_sums(slab, &run->sums, 0);
    for (int time = slab->times.first; time < slab->times.end; time++) {
        struct sum terms[MAXIMA] = {slab->sums[(time - slab->times.first) * GRADIENT_SUMS + GRADIENT_SQUARED],
                                    {(double)run->iterations[time], 0}};
        series_add(slab->totals, &run->maxima, 0, terms, 1);
    }
    return true;
}

static bool plan_transform(struct action *action, const struct preparation *given, struct failure *failure) {
    const struct lattice *lattice = &given->input->lattice;
    struct written_field matrices = {.encoding = {.precision = action->stage->precision,
                                                  .vectors = lattice->colors,
                                                  .spins = 1,
                                                  .is_matrix = true},
                                     .time_count = lattice->extent[TIME]};
    struct file_description description = {
        .kind = FIELD_FERMION, .format = "scidac", .lattice = *lattice, .fields = &matrices};
    return field_output_plan_result(action, given, description, failure);
}

static bool prepare_gauge_fix(struct action *action, const struct preparation *given,
                              struct failure *failure) {
    struct fixing_run *run = action->data;
    bool is_landau = fixing_of(action)->is_landau;
    field_set links = is_landau ? ALL_LINKS : SPATIAL_LINKS, transform = fields_of(TRANSFORM, 1);
    run->sums = action_reserve(action, (struct series){.rows = 1, .width = GRADIENT_SUMS});
    run->maxima = action_reserve(action, (struct series){.rows = 1, .width = MAXIMA, .is_maximum = true});
    run->iterations = allocate((size_t)given->input->lattice.extent[TIME], sizeof *run->iterations);
    action_add_pass(action,
                    (struct pass){.reads = links, .writes = transform, .reach = {is_landau, is_landau}},
                    launch_search);
    if (action->path)
        action_add_pass(action, (struct pass){.reads = transform, .has_results = true}, launch_write);
    action_add_pass(
        action,
        (struct pass){
            .reads = ALL_LINKS | transform, .writes = ALL_LINKS, .reach.ahead = 1, .ahead.next = transform},
        launch_transform);
    action_add_pass(action,
                    (struct pass){.reads = links,
                                  .reach.behind = is_landau,
                                  .behind.next = links & TIME_LINKS,
                                  .has_results = true},
                    launch_measurement);
    action->needs_whole_lattice = is_landau;
    action->prefers_long_slabs = !is_landau;
    action->inner_steps = USUAL_ITERATIONS;
    return !action->path || plan_transform(action, given, failure);
}

static struct workspace gauge_fix_workspace(const struct action *action, const struct slab_shape *shape) {
    size_t slice_bytes = action->path ? field_output_slice_bytes(action, 0, &shape->grid->lattice) : 0;
    return (struct workspace){.scratch = fixing_scratch_bytes(fixing_of(action), shape),
                              .write_slot = (size_t)slices_per_slot(shape) * slice_bytes};
}

static bool seal_gauge_fix(const struct action *action, const struct record_builder *builder) {
    return !action->sink ||
           field_writer_seal(field_writer_of(action->sink),
                             &(struct file_closing){.ancestry = builder->ancestry}, builder->failure);
}

static void log_gauge_fix(const struct action *action, struct record_builder *builder) {
    const struct fixing *fixing = fixing_of(action);
    const struct fixing_run *run = action->data;
    const struct totals *totals = builder->totals;
    double in_slice = (double)slice_sites(builder->lattice) * builder->lattice->colors;
    double in_all = in_slice * builder->lattice->extent[TIME];
    record_begin(builder, action, "gauge-fix");
    record_axis(builder, "type", json_string(types[fixing->is_landau]));
    record_real(builder, "functional",
                series_value(totals, &run->sums, 0, GRADIENT_TRACE) / (in_all * fixing_directions(fixing)));
    record_real(builder, "theta",
                fixing->is_landau ? series_value(totals, &run->sums, 0, GRADIENT_SQUARED) / in_all
                                  : series_value(totals, &run->maxima, 0, WORST_SQUARE) / in_slice);
    record_value(builder, "iterations",
                 json_integer((json_int_t)series_value(totals, &run->maxima, 0, MOST_ITERATIONS)));
    if (action->sink)
        field_output_log(action, builder, "scidac");
}

static void release_gauge_fix(struct action *action) {
    free(((struct fixing_run *)action->data)->iterations);
}

const struct stage_type gauge_fix_type = {
    .name = "gauge-fix",
    .parameter_bytes = sizeof(struct fixing),
    .action_bytes = sizeof(struct fixing_run),
    .read = read_gauge_fix,
    .prepare = prepare_gauge_fix,
    .workspace = gauge_fix_workspace,
    .seal = seal_gauge_fix,
    .log = log_gauge_fix,
    .release_action = release_gauge_fix,
};
