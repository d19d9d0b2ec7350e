/* <write-gauge>. Directions that no stage has changed are written from the input's bytes. */
#include "base/stop.h"
#include "field/field_output.h"
#include "field/history.h"
#include "field/links/flow_clock.h"
#include "field/links/observables.h"
#include "io/history.h"
#include "job/parameters.h"
#include "stage/write/openqcd_links.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct gauge_output {
    const char *format;
    enum precision precision; /* 0: the default */
};

static bool is_openqcd(const struct action *action) {
    return strcmp(((const struct gauge_output *)action->stage->parameters)->format, "openqcd") == 0;
}

static bool read_write_gauge(struct stage *stage, struct failure *failure) {
    struct gauge_output *output = stage->parameters;
    if (!parameter_path(stage, "file", 0, &stage->output, failure))
        return false;
    const char *const *formats = gauge_format_names();
    output->format = formats[parameter_keyword(stage, "format", formats, 0)];
    output->precision = parameter_precision(stage, 0);
    struct failure cause = {0};
    return gauge_format_accepts(output->format, stage->output, &(struct lattice){0}, output->precision,
                                &cause) ||
           element_fail(stage->element, failure, "cannot be written: %s", cause.message);
}

static bool states_plaquette(const struct action *action) {
    return field_writer_of(action->sink)->states_plaquette;
}

/* Shortens `times` to those that can be encoded at once. */
static void encode(const struct action *action, struct slab *slab, void *raw, struct time_range *times,
                   unsigned directions, unsigned negated) {
    const struct lattice *lattice = &slab->grid->lattice;
    struct encoding encoding = field_output_field(action, 0)->encoding;
    unsigned changed = action->call->changed & directions;
    if (changed != directions) {
        const char *input = raw_ring_run(&slab->raw, times);
        slab->device->recode_links(raw, encoding, input, slab->raw.encoding, lattice->colors,
                                   directions & ~changed,
                                   (uint64_t)range_length(*times) * slice_sites(lattice));
    }
    if (changed)
        slab->kernels->encode_links(slab->grid, raw, encoding, slab->in[CURRENT_LINKS], changed, negated,
                                    slab_places(slab, *times));
}

/* The directions that have been through single precision. */
static unsigned rounded_directions(const struct action *action, const struct slab *slab) {
    if (slab->raw.encoding.precision == PRECISION_SINGLE)
        return ALL_LINKS;
    return action->stage->precision == PRECISION_DOUBLE ? 0 : action->call->changed;
}

/* The directions that a slot holds of the slice after its own. */
static unsigned directions_ahead(const struct action *action) {
    return is_openqcd(action) ? ALL_LINKS : states_plaquette(action) ? SPATIAL_LINKS : 0;
}

/* Shortens `times` as `encode` does. */
static bool fill_slot(const struct action *action, struct slab *slab, char *raw, struct time_range *times,
                      unsigned negated) {
    encode(action, slab, raw, times, ALL_LINKS, negated);
    char *next =
        raw + (size_t)range_length(*times) * field_output_slice_bytes(action, 0, &slab->grid->lattice);
    if (directions_ahead(action))
        encode(action, slab, next, &(struct time_range){times->end, times->end + 1}, directions_ahead(action),
               0);
    return !is_openqcd(action) ||
           openqcd_restore_links(action, slab, raw, *times, rounded_directions(action, slab));
}

/* A header's plaquette is that of the stored numbers, in double precision whatever the job's. */
static void measure_stored(const struct action *action, struct slab *slab, const char *raw, int count) {
    struct grid *grid = whole_grid(&slab->shape, PRECISION_DOUBLE);
    grid->kernels->measure_stored_links(grid, raw, field_output_field(action, 0)->encoding, count,
                                        slab->sums);
    series_add(slab->totals, action->data, 0, slab->sums, count);
}

static bool launch_write_gauge(struct action *action, struct slab *slab, long index) {
    (void)index;
    /* The antiperiodic sign goes back on the lattice's last slice, which then travels alone. */
    bool has_sign =
        slab->boundary == BOUNDARY_ANTIPERIODIC && action->call->changed & TIME_LINKS && !is_openqcd(action);
    int unsigned_end = MIN(slab->times.end, slab->grid->lattice.extent[TIME] - has_sign);
    for (struct time_range times = slab->times; times.first < slab->times.end; times.first = times.end) {
        bool is_signed = times.first == unsigned_end;
        times.end =
            is_signed ? times.first + 1 : MIN(times.first + slices_per_slot(&slab->shape), unsigned_end);
        void *raw = write_queue_claim(slab->writes, slab->failure);
        if (!raw || !keep_going(slab->failure) ||
            !fill_slot(action, slab, raw, &times, is_signed ? TIME_LINKS : 0))
            return false;
        if (states_plaquette(action))
            measure_stored(action, slab, raw, range_length(times));
        struct write_request request =
            field_output_request(action, slab, 0, raw, times, times.end == slab->times.end);
        request.reorder = is_openqcd(action) ? openqcd_reorder : NULL;
        if (!write_queue_send(slab->writes, request, slab->failure))
            return false;
    }
    return true;
}

/* In a fixed gauge an open-SF lattice looks periodic, so the history has to tell. */
static bool hides_open_sf(const struct action *action, const struct field_file *input,
                          enum boundary boundary) {
    return boundary == BOUNDARY_OPEN_SF &&
           (action->call->is_regauged || history_says_open_sf(input->history));
}

static bool keeps_boundary(const struct action *action, const struct field_file *input,
                           enum boundary boundary, struct failure *failure) {
    const struct gauge_output *output = action->stage->parameters;
    if (is_openqcd(action))
        return openqcd_takes_boundary(action, boundary, input->path, failure);
    bool is_told_late = input->is_pipe && !history_says_open_sf(input->history);
    return !hides_open_sf(action, input, boundary) ||
           (!is_told_late && strcmp(output->format, "milc") != 0) ||
           action_fail(action, failure,
                       "would lose the open-SF boundary of %s, which does not show in a fixed gauge; read it "
                       "from a file "
                       "and not from a pipe, and write the ildg or nersc format",
                       input->path);
}

static bool plan_file(struct action *action, const struct preparation *given, struct failure *failure) {
    const struct gauge_output *output = action->stage->parameters;
    const struct field_file *input = given->input;
    enum precision precision = gauge_format_precision(output->format, output->precision, input);
    struct failure cause = {0};
    if (!gauge_format_accepts(output->format, action->path, &input->lattice, precision, &cause))
        return action_fail(action, failure, "cannot be written from %s: %s", input->path, cause.message);
    if (!keeps_boundary(action, input, given->boundary, failure))
        return false;
    struct written_field links = {.encoding.precision = precision, .time_count = input->lattice.extent[TIME]};
    char *history = history_text(action->call->history);
    struct file_description description = {.kind = FIELD_GAUGE,
                                           .format = output->format,
                                           .lattice = input->lattice,
                                           .field_count = 1,
                                           .fields = &links,
                                           .fingerprint = given->fingerprint,
                                           .stages = history,
                                           .is_unflowed =
                                               !strstr(history, "<flow ") &&
                                               flow_clock_is_unflowed(flow_clock_of_history(input->history)),
                                           .hides_open_sf = hides_open_sf(action, input, given->boundary),
                                           .input = input};
    bool planned = field_output_plan(action, &description, failure);
    free(history);
    return planned;
}

static bool prepare_write_gauge(struct action *action, const struct preparation *given,
                                struct failure *failure) {
    if (!plan_file(action, given, failure))
        return false;
    unsigned changed = action->call->changed;
    struct pass pass = {.reads = changed, .reads_raw = changed != ALL_LINKS, .has_results = true};
    if (states_plaquette(action)) {
        *(struct series *)action->data =
            action_reserve(action, (struct series){.rows = 1, .width = STORED_SUMS});
        pass.reach.ahead = 1;
        pass.ahead.next = changed & directions_ahead(action);
    }
    action_add_pass(action, pass, launch_write_gauge);
    return true;
}

static struct workspace write_gauge_workspace(const struct action *action, const struct slab_shape *shape) {
    size_t slices = (size_t)slices_per_slot(shape) + states_plaquette(action);
    return (struct workspace){.scratch = is_openqcd(action) ? openqcd_scratch_bytes(shape) : 0,
                              .write_slot =
                                  slices * field_output_slice_bytes(action, 0, &shape->grid->lattice)};
}

static bool seal_write_gauge(const struct action *action, const struct record_builder *builder) {
    enum { PLANES = 6 };
    const struct lattice *lattice = builder->lattice;
    /* A pipe, or a field that is diagonal throughout, has shown its boundary only now. */
    if (!keeps_boundary(action, builder->input, builder->boundary, builder->failure))
        return false;
    struct file_closing closing = {.ancestry = output_ancestry(action, builder)};
    if (states_plaquette(action)) {
        const struct sum *sums = series_row(builder->totals, action->data, 0);
        closing.plaquette =
            sum_value(sums[STORED_PLAQUETTE]) / ((double)lattice_sites(lattice) * PLANES * lattice->colors);
        closing.link_trace = mean_link_trace(sums[STORED_TRACE], lattice);
    }
    return field_writer_seal(field_writer_of(action->sink), &closing, builder->failure);
}

static void log_write_gauge(const struct action *action, struct record_builder *builder) {
    field_output_log(action, builder, ((const struct gauge_output *)action->stage->parameters)->format);
}

const struct stage_type write_gauge_type = {
    .name = "write-gauge",
    .parameter_bytes = sizeof(struct gauge_output),
    .action_bytes = sizeof(struct series),
    .read = read_write_gauge,
    .prepare = prepare_write_gauge,
    .workspace = write_gauge_workspace,
    .seal = seal_write_gauge,
    .log = log_write_gauge,
};
