#include "stage/write_gauge.h"

#include "base/stop.h"
#include "stage/history.h"
#include "stage/observables.h"
#include "stage/parameters.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *const formats[] = {"ildg", "nersc", "milc", NULL};
enum { FORMAT_ILDG, FORMAT_NERSC, FORMAT_MILC };

/* The totals, for a header that states them. */
enum { STATED_PLAQUETTE = 0, STATED_SURVEY = PLAQUETTE_SUMS, STATED_SUMS = STATED_SURVEY + SURVEY_SUMS };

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

static bool prepare_write_gauge(struct action *action, const struct setting *setting,
                                struct failure *failure) {
    const struct gauge_output *output = action->stage->parameters;
    const struct field_file *input = setting->input;
    struct encoding encoding = {.precision = output->precision ? output->precision
                                                               : input->fields->encoding.precision};
    if (output->format == FORMAT_MILC && encoding.precision == PRECISION_DOUBLE)
        return action_fail(action, failure,
                           "would lower the precision: %s is double, and the milc format is single; add "
                           "precision=\"single\" to accept that",
                           input->path);
    char *history = history_text(action->step->history);
    struct file_description description = {.kind = FIELD_GAUGE,
                                           .format = formats[output->format],
                                           .lattice = input->lattice,
                                           .field_count = 1,
                                           .encodings = &encoding,
                                           .time_count = input->lattice.extent[TIME],
                                           .fingerprint = setting->fingerprint,
                                           .stages = history,
                                           .input_history = input->history};
    bool planned = output_plan(action->output, &description, failure);
    free(history);
    if (!planned)
        return false;
    action->reads_raw = action->step->changed != ALL_LINKS;
    if (action->output->writer->states_plaquette) {
        action->reach_ahead = PLAQUETTE_REACH;
        action->spare_fields = DIRECTIONS;
        action->sum_count = STATED_SUMS;
    }
    return true;
}

static void encode(const struct action *action, struct slab *slab, void *raw, struct slices slices,
                   unsigned negated) {
    const struct lattice *lattice = &slab->grid->lattice;
    struct encoding encoding = action->output->writer->encodings[0];
    unsigned changed = action->step->changed;
    if (changed != ALL_LINKS) {
        size_t offset =
            (size_t)slices.first * slice_sites(lattice) * site_bytes(&slab->raw_encoding, lattice->colors);
        slab->device->recode_links(raw, encoding, slab->raw + offset, slab->raw_encoding, lattice->colors,
                                   ALL_LINKS & ~changed, (uint64_t)slices.count * slice_sites(lattice));
    }
    if (changed)
        slab->kernels->encode_links(slab->grid, raw, encoding, slab->links, changed, negated, slices);
}

/* Reading the bytes back gives the trace of the links as they are stored. */
static void survey(const struct action *action, struct slab *slab, const void *raw, struct slices slices) {
    struct links unused = slab_take_links(slab, ALL_LINKS);
    slab->kernels->decode_links(slab->grid, unused, raw, action->output->writer->encodings[0], slices,
                                slab->sums);
    tally_add(slab->tally, action->first_sum + STATED_SURVEY, SURVEY_SUMS, slab->sums, slices.count);
    slab_drop_links(slab, unused);
}

static bool run_write_gauge(struct action *action, struct slab *slab) {
    const struct output *output = action->output;
    bool states = output->writer->states_plaquette;
    if (states && !measure_plaquette(slab, action->first_sum + STATED_PLAQUETTE))
        return false;
    /* The antiperiodic sign goes back on the lattice's last slice, which then travels alone. */
    bool has_sign = slab->boundary == BOUNDARY_ANTIPERIODIC && action->step->changed & TIME_LINKS;
    int unsigned_end = slab->count - has_sign;
    int most = (int)MIN(slab->outbox->slot_bytes / output_slice_bytes(output, 0), (size_t)slab->count);
    for (struct slices slices = {0, 0, slab->ring}; slices.first < slab->count;
         slices.first += slices.count) {
        bool is_signed = slices.first == unsigned_end;
        slices.count = is_signed ? 1 : MIN(most, unsigned_end - slices.first);
        void *raw = outbox_claim(slab->outbox, slab->failure);
        if (!raw || !keep_going(slab->failure))
            return false;
        encode(action, slab, raw, slices, is_signed ? TIME_LINKS : 0);
        if (states)
            survey(action, slab, raw, slices);
        struct parcel parcel = {output, 0, slab->first_time + slices.first, slices.count,
                                slices.first + slices.count == slab->count};
        if (!outbox_send(slab->outbox, parcel, slab->failure))
            return false;
    }
    return true;
}

void write_gauge_close(const struct action *action, const struct sum *totals, struct file_closing *closing) {
    const struct output *output = action->output;
    if (!output->writer->states_plaquette)
        return;
    totals += action->first_sum;
    closing->plaquette = mean_plaquette(totals + STATED_PLAQUETTE, &output->lattice, BOUNDARY_PERIODIC).total;
    closing->link_trace = mean_link_trace(totals[STATED_SURVEY + SURVEY_TRACE], &output->lattice);
}

const struct stage_type write_gauge_type = {
    .name = "write-gauge",
    .role = ROLE_READS,
    .parameter_bytes = sizeof(struct gauge_output),
    .read = read_write_gauge,
    .prepare = prepare_write_gauge,
    .run = run_write_gauge,
};
