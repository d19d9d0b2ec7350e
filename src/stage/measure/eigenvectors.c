/* <eigenvectors>. To the writer, each vector on each slice is one slice of a colour field. */
#include "base/memory.h"
#include "base/paths.h"
#include "cpu/dense.h"
#include "field/eigen/phases.h"
#include "field/eigen/solver.h"
#include "field/field_output.h"
#include "job/parameters.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

/* About what a vector costs, in passes. */
enum { STEPS_PER_VECTOR = 10 };

enum format { NPY, CHROMA };
static const char *const formats[] = {"npy", "chroma", NULL};

struct distillation {
    long count;
    double tolerance;
    enum format format;
    enum precision precision;
};

struct distillation_run {
    struct eigenproblem problem;
    struct series values; /* of each slice, and then the largest residual */
};

static const struct distillation *settings_of(const struct action *action) {
    return action->stage->parameters;
}

/* Chroma's users often put the configuration's number after the suffix. */
static bool names_mod_file(const char *path) {
    const char *suffix = strstr(basename(path), ".mod");
    return suffix && !isalpha((unsigned char)suffix[strlen(".mod")]);
}

static bool read_file(struct stage *stage, struct failure *failure) {
    struct distillation *settings = stage->parameters;
    if (!element_text(stage->element, "file"))
        return parameter_refuse(stage, "format", "without a file", failure) &&
               parameter_refuse(stage, "precision", "without a file; that of the links is the job's",
                                failure);
    if (!parameter_path(stage, "file", 0, &stage->output, failure))
        return false;
    settings->format = (enum format)parameter_keyword(stage, "format", formats, NPY);
    settings->precision =
        parameter_precision(stage, settings->format == CHROMA ? PRECISION_SINGLE : stage->precision);
    if (!element_text(stage->element, "format") && names_mod_file(stage->output))
        return element_fail(stage->element, failure,
                            "would write a NumPy array to a .mod file; give format=\"chroma\", or "
                            "format=\"npy\" if that is meant");
    return !is_standard_stream(stage->output) ||
           element_fail(stage->element, failure,
                        "cannot write to standard output, as its slices finish in any order; name a file");
}

static bool read_eigenvectors(struct stage *stage, struct failure *failure) {
    struct distillation *settings = stage->parameters;
    settings->tolerance = 1e-10;
    if (!parameter_integer(stage, "count", 1, MAX_EIGENVECTORS, &settings->count, failure) ||
        !parameter_optional_real(stage, "tolerance", &settings->tolerance, failure))
        return false;
    if (settings->tolerance < 1e-13 || settings->tolerance > 1e-4)
        return element_fail_value(
            stage->element, "tolerance",
            "it must lie between 1e-13, which rounding allows, and 1e-4, which still tells modes apart",
            failure);
    parameter_label(stage);
    return read_file(stage, failure);
}

static size_t vector_bytes(const struct action *action, const struct slab_shape *shape) {
    return field_output_slice_bytes(action, 0, &shape->grid->lattice);
}

/* A whole slice, so that the device need not wait for the disk, unless that is large or memory is short. */
static int vectors_per_slot(const struct action *action, const struct slab_shape *shape) {
    const size_t most_bytes = (size_t)2 << 30;
    size_t ample = MIN((size_t)settings_of(action)->count, most_bytes / vector_bytes(action, shape));
    return (int)MAX(1, ample * (size_t)shape->vectors / BATCH_VECTORS);
}

static bool send_vectors(const struct action *action, const struct search *search, int *taken,
                         struct ritz_scratch scratch) {
    struct slab *slab = search->laplacian.slab;
    const struct eigenproblem *problem = search->laplacian.problem;
    int end = MIN(problem->count, *taken + vectors_per_slot(action, &slab->shape)),
        block = laplacian_block(problem, &slab->shape);
    char *raw = write_queue_claim(slab->writes, slab->failure);
    if (!raw)
        return false;
    for (int first = *taken; first < end; first += block) {
        int count = MIN(block, end - first);
        double complex phases[MOST_SLICE_VALUES];
        if (!find_phases(search, first, count, scratch, phases))
            return false;
        laplacian_encode(&search->laplacian,
                         raw + (size_t)(first - *taken) * vector_bytes(action, &slab->shape),
                         field_output_field(action, 0)->encoding, columns_part(search->basis, first, count),
                         search->values + first, phases);
    }
    struct time_range places = {search->time * problem->count + *taken, search->time * problem->count + end};
    *taken = end;
    return field_output_send(action, slab, 0, raw, places, end == problem->count);
}

static void add_values(const struct distillation_run *run, const struct search *search) {
    struct sum *row = allocate(run->values.width, sizeof *row);
    for (int k = 0; k < run->problem.count; k++)
        row[k].high = 6 - hopping_of_value(&run->problem, search->values[k]);
    row[run->problem.count].high = search->worst;
    series_add(search->laplacian.slab->totals, &run->values, (size_t)search->time, row, 1);
    free(row);
}

static bool take_slice(void *context, const struct search *search, int *taken, struct ritz_scratch scratch) {
    const struct action *action = context;
    const struct distillation_run *run = action->data;
    struct slab *slab = search->laplacian.slab;
    if (search->state == SEARCH_HAS_FAILED)
        return slab->device->wait(slab->failure) &&
               action_fail(action, slab->failure,
                           "did not converge: time slice %d has a residual of %.3g after %d iterations, and "
                           "the tolerance is %g; "
                           "raise the count, so that it does not end among nearly equal eigenvalues, or the "
                           "tolerance",
                           search->time, search->worst, search->turns, run->problem.tolerance);
    if (*taken == 0)
        add_values(run, search);
    if (action->sink)
        return send_vectors(action, search, taken, scratch);
    *taken = run->problem.count;
    return true;
}

static bool launch_eigenvectors(struct action *action, struct slab *slab, long index) {
    (void)index;
    const struct distillation_run *run = action->data;
    return eigensolver_run(&run->problem, slab, (struct eigensolver_client){take_slice, action});
}

static bool plan_file(struct action *action, const struct preparation *given, struct failure *failure) {
    const struct distillation *settings = settings_of(action);
    struct lattice lattice = given->input->lattice;
    if (lattice.extent[TIME] * settings->count > MAX_EXTENT)
        return action_fail(action, failure,
                           "would write %ld vectors on %d slices, and a file holds %d in all",
                           settings->count, lattice.extent[TIME], MAX_EXTENT);
    lattice.extent[TIME] *= (int)settings->count;
    struct written_field vectors = {.encoding = {.precision = settings->precision, .vectors = 1, .spins = 1},
                                    .time_count = lattice.extent[TIME]};
    struct file_description description = {.kind = FIELD_EIGENVECTORS,
                                           .format = formats[settings->format],
                                           .lattice = lattice,
                                           .eigenvector_count = (int)settings->count,
                                           .fields = &vectors};
    return field_output_plan_result(action, given, description, failure);
}

static bool prepare_eigenvectors(struct action *action, const struct preparation *given,
                                 struct failure *failure) {
    const struct distillation *settings = settings_of(action);
    const struct lattice *lattice = &given->input->lattice;
    struct distillation_run *run = action->data;
    uint64_t modes = slice_sites(lattice) * (uint64_t)lattice->colors;
    if ((uint64_t)settings->count > modes)
        return action_fail(action, failure, "has count=\"%ld\", but a time slice of %s has only %ld modes",
                           settings->count, given->input->path, (long)modes);
    run->problem = eigenproblem_of(lattice, (int)settings->count, settings->tolerance);
    run->values = action_reserve(action, (struct series){.rows = (size_t)lattice->extent[TIME],
                                                         .width = (size_t)settings->count + 1,
                                                         .is_by_slice = true});
    action_add_pass(action, (struct pass){.reads = SPATIAL_LINKS, .has_results = true}, launch_eigenvectors);
    action->log_records = run->values.rows;
    action->partitions = 1U << run->problem.partition;
    action->prefers_long_slabs = action->takes_products = true;
    action->smaller_job = ", or to lower the count of eigenvectors";
    action->inner_steps = STEPS_PER_VECTOR * settings->count;
    return dense_load(failure) && (!action->path || plan_file(action, given, failure));
}

static struct workspace eigenvectors_workspace(const struct action *action, const struct slab_shape *shape) {
    const struct distillation_run *run = action->data;
    return (struct workspace){.scratch = eigensolver_scratch_bytes(&run->problem, shape),
                              .write_slot = action->sink ? (size_t)vectors_per_slot(action, shape) *
                                                               vector_bytes(action, shape)
                                                         : 0};
}

/* A new array, by time and then by number. */
static double *all_values(const struct distillation_run *run, const struct totals *totals) {
    size_t count = (size_t)run->problem.count;
    double *values = allocate(run->values.rows * count, sizeof *values);
    for (size_t i = 0; i < run->values.rows * count; i++)
        values[i] = series_value(totals, &run->values, i / count, i % count);
    return values;
}

static bool seal_eigenvectors(const struct action *action, const struct record_builder *builder) {
    if (!action->sink)
        return true;
    double *values = all_values(action->data, builder->totals);
    bool ok = field_writer_seal(
        field_writer_of(action->sink),
        &(struct file_closing){.ancestry = output_ancestry(action, builder), .eigenvalues = values},
        builder->failure);
    free(values);
    return ok;
}

static void log_eigenvectors(const struct action *action, struct record_builder *builder) {
    const struct distillation_run *run = action->data;
    size_t count = (size_t)run->problem.count;
    double *values = all_values(run, builder->totals);
    for (size_t time = 0; time < run->values.rows; time++) {
        record_begin(builder, action, "eigenvalues");
        record_axis(builder, "t", json_integer((json_int_t)time));
        record_list(builder, "values", values + time * count, count);
        record_value(builder, "residual",
                     json_real(series_value(builder->totals, &run->values, time, count)));
    }
    free(values);
    if (action->sink)
        field_output_log(action, builder, formats[settings_of(action)->format]);
}

const struct stage_type eigenvectors_type = {
    .name = "eigenvectors",
    .parameter_bytes = sizeof(struct distillation),
    .action_bytes = sizeof(struct distillation_run),
    .read = read_eigenvectors,
    .prepare = prepare_eigenvectors,
    .workspace = eigenvectors_workspace,
    .seal = seal_eigenvectors,
    .log = log_eigenvectors,
};
