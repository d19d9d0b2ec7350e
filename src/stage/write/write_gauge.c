#include "stage/write/write_gauge.h"

#include "base/stop.h"
#include "field/history.h"
#include "field/links/observables.h"
#include "job/parameters.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *const formats[] = {"ildg", "nersc", "milc", NULL};
enum { FORMAT_ILDG, FORMAT_NERSC, FORMAT_MILC };

struct gauge_output {
    int format;
    enum precision precision; /* 0: the input's */
};

static bool read_write_gauge(struct stage *stage, struct failure *failure) {
    struct gauge_output *output = stage->parameters;
    if (!parameter_path(stage, "file", 0, &stage->output, failure))
        return false;
    output->format = parameter_keyword(stage, "format", formats, FORMAT_ILDG);
    output->precision = parameter_precision(stage, 0);
    if (output->format == FORMAT_MILC && output->precision == PRECISION_DOUBLE)
        return element_fail(stage->element, failure,
                            "cannot have precision=\"double\" in the milc format, which is single precision");
    if (output->format != FORMAT_ILDG && strcmp(stage->output, "-") == 0)
        return element_fail(stage->element, failure,
                            "cannot send the %s format to standard output, which takes LIME only; use "
                            "format=\"ildg\" or a file",
                            formats[output->format]);
    return true;
}

static bool prepare_write_gauge(struct action *action, const struct preparation *given,
                                struct failure *failure) {
    const struct gauge_output *output = action->stage->parameters;
    const struct field_file *input = given->input;
    enum precision precision = output->precision ? output->precision : input->fields->encoding.precision;
    if (output->format == FORMAT_MILC && precision == PRECISION_DOUBLE)
        return action_fail(action, failure,
                           "would lower the precision: %s is double, and the milc format is single; add "
                           "precision=\"single\" to accept that",
                           input->path);
    struct written_field links = {.encoding.precision = precision, .time_count = input->lattice.extent[TIME]};
    char *history = history_text(action->step->history);
    struct file_description description = {.kind = FIELD_GAUGE,
                                           .format = formats[output->format],
                                           .lattice = input->lattice,
                                           .field_count = 1,
                                           .fields = &links,
                                           .fingerprint = given->fingerprint,
                                           .stages = history,
                                           .is_unflowed = flow_clock_is_unflowed(action->flow.clock),
                                           .input = input};
    bool planned = output_plan(action->output, &description, failure);
    free(history);
    if (!planned)
        return false;
    action->reads_raw = action->step->changed != ALL_LINKS;
    if (action->output->writer->states_plaquette) {
        action->reach_ahead = PLAQUETTE_REACH;
        action->sum_count = STORED_SUMS;
        /* Room for the next slice, which the plaquettes reach into. */
        action->staged_site_bytes =
            2 * site_bytes(&action->output->writer->fields->encoding, input->lattice.colors);
    }
    return true;
}

static void encode(const struct action *action, struct slab *slab, void *raw, struct slices slices,
                   unsigned directions, unsigned negated) {
    const struct lattice *lattice = &slab->grid->lattice;
    struct encoding encoding = action->output->writer->fields->encoding;
    unsigned changed = action->step->changed & directions;
    if (changed != directions) {
        size_t offset = (size_t)(slices.first % slices.ring) * slice_sites(lattice) *
                        site_bytes(&slab->raw_encoding, lattice->colors);
        slab->device->recode_links(raw, encoding, slab->raw + offset, slab->raw_encoding, lattice->colors,
                                   directions & ~changed, (uint64_t)slices.count * slice_sites(lattice));
    }
    if (changed)
        slab->kernels->encode_links(slab->grid, raw, encoding, slab->links, changed, negated, slices);
}

/* A header's plaquette is that of the stored numbers, in double precision whatever the job's. */
static void measure_stored(const struct action *action, struct slab *slab, char *raw, struct slices slices) {
    const struct output *output = action->output;
    struct slices next = {slices.first + slices.count, 1, slices.ring};
    encode(action, slab, raw + (size_t)slices.count * output_slice_bytes(output, 0), next, SPATIAL_LINKS, 0);
    slab->double_grid->kernels->measure_stored_links(slab->double_grid, raw, output->writer->fields->encoding,
                                                     slices.count, slab->sums);
    totals_add(slab->totals, action->first_sum, STORED_SUMS, slab->sums, slices.count);
}

static bool run_write_gauge(struct action *action, struct slab *slab) {
    const struct output *output = action->output;
    bool states = output->writer->states_plaquette;
    if (states && !slab_share(slab, slab->links, SPATIAL_LINKS & action->step->changed, 0, PLAQUETTE_REACH))
        return false;
    /* The antiperiodic sign goes back on the lattice's last slice, which then travels alone. */
    bool has_sign = slab->boundary == BOUNDARY_ANTIPERIODIC && action->step->changed & TIME_LINKS;
    int unsigned_end = slab->count - has_sign;
    int most =
        (int)MIN(slab->writes->slot_bytes / output_slice_bytes(output, 0) - states, (size_t)slab->count);
    for (struct slices slices = {0, 0, slab->ring}; slices.first < slab->count;
         slices.first += slices.count) {
        bool is_signed = slices.first == unsigned_end;
        slices.count = is_signed ? 1 : MIN(most, unsigned_end - slices.first);
        void *raw = write_queue_claim(slab->writes, slab->failure);
        if (!raw || !keep_going(slab->failure))
            return false;
        encode(action, slab, raw, slices, ALL_LINKS, is_signed ? TIME_LINKS : 0);
        if (states)
            measure_stored(action, slab, raw, slices);
        struct write_request request = {output, 0, slab->first_time + slices.first, slices.count,
                                        slices.first + slices.count == slab->count};
        if (!write_queue_send(slab->writes, request, slab->failure))
            return false;
    }
    return true;
}

void write_gauge_close(const struct action *action, const struct sum *totals, struct file_closing *closing) {
    enum { PLANES = 6 };
    const struct lattice *lattice = &action->output->lattice;
    if (!action->output->writer->states_plaquette)
        return;
    totals += action->first_sum;
    closing->plaquette =
        sum_value(totals[STORED_PLAQUETTE]) / ((double)lattice_sites(lattice) * PLANES * lattice->colors);
    closing->link_trace = mean_link_trace(totals[STORED_TRACE], lattice);
}

const struct stage_type write_gauge_type = {
    .name = "write-gauge",
    .role = ROLE_READS,
    .parameter_bytes = sizeof(struct gauge_output),
    .read = read_write_gauge,
    .prepare = prepare_write_gauge,
    .run = run_write_gauge,
};
