/* <write-source>. A point or wall source becomes one field for each spin and colour, colour running
 * fastest; any other keeps its records. Slices outside the source are never touched. */
#include "base/memory.h"
#include "stage/parameters.h"
#include "stage/source_batch.h"

#include <stdlib.h>

static const char *const formats[] = {"scidac", "etmc", NULL};
enum { FORMAT_SCIDAC, FORMAT_ETMC };

struct source_output {
    int format;
    enum precision precision;
    bool sub_box;
};

static bool read_write_source(struct stage *stage, struct failure *failure) {
    static const char *const extents[] = {"full", "slice", NULL};
    struct source_output *output = stage->parameters;
    const struct source_set *set = source_set_of(stage->source);
    if (!parameter_path(stage, "file", source_placeholders(set), &stage->output, failure))
        return false;
    output->format = parameter_keyword(stage, "format", formats, FORMAT_SCIDAC);
    output->precision = parameter_precision(stage, stage->precision);
    output->sub_box = parameter_keyword(stage, "extent", extents, 0);
    if (output->sub_box && output->format == FORMAT_ETMC)
        return element_fail(
            stage->element, failure,
            "cannot have extent=\"slice\" in the etmc format, which stores the whole lattice; "
            "use format=\"scidac\" or extent=\"full\"");
    if (output->sub_box && source_is_noise(set) && !set->on_slice)
        return element_fail(
            stage->element, failure,
            "cannot have extent=\"slice\" for noise on the whole volume; give the source a t");
    if (set->spins == 1 && output->format == FORMAT_ETMC)
        return element_fail(stage->element, failure,
                            "cannot write spins=\"1\" in the etmc format, which holds Dirac fields; use "
                            "format=\"scidac\"");
    return true;
}

static bool prepare_write_source(struct action *action, const struct setting *setting,
                                 struct failure *failure) {
    const struct source_output *output = action->stage->parameters;
    const struct source *source = action->source;
    int count = source_is_unit(source->set) ? source->set->spins * source->colors : source->record_count;
    struct encoding *encodings = allocate((size_t)count, sizeof *encodings);
    for (int i = 0; i < count; i++) {
        encodings[i] = source->file ? source->file->fields[i].encoding
                                    : (struct encoding){.vectors = source->set->spins};
        encodings[i].precision = output->precision;
    }
    char *history = source_history(source, action->step->history);
    struct file_description description = {.kind = FIELD_FERMION,
                                           .format = formats[output->format],
                                           .lattice = setting->input->lattice,
                                           .field_count = count,
                                           .encodings = encodings,
                                           .first_time = source->first_time,
                                           .time_count = source->time_count,
                                           .sub_box = output->sub_box,
                                           .fingerprint = setting->fingerprint,
                                           .stages = history,
                                           .input_history = setting->input->history};
    bool ok = output_plan(action->output, &description, failure);
    free(history);
    free(encodings);
    return ok;
}

static bool send_field(const struct action *action, struct slab *slab, int field, struct vectors vectors,
                       int first_spin, bool is_last) {
    const struct output *output = action->output;
    void *raw = outbox_claim(slab->outbox, slab->failure);
    if (!raw)
        return false;
    if (!slab->kernels->encode_vectors(slab->grid, raw, output->writer->encodings[field], vectors,
                                       first_spin))
        return slab->device->wait(slab->failure) &&
               action_fail(
                   action, slab->failure,
                   "finds that source %ld overflowed: %s would hold numbers that are not finite; check the "
                   "smearing parameters and the precision",
                   action->source->index, output->path);
    struct parcel parcel = {output, field, slab->batch.first_time, vectors.slices, is_last};
    return outbox_send(slab->outbox, parcel, slab->failure);
}

static bool run_write_source(struct action *action, struct slab *slab) {
    const struct source *source = action->source;
    const struct vector_batch *batch = &slab->batch;
    bool ok = true;
    if (source_is_unit(source->set)) {
        for (int field = 0; ok && field < action->output->field_count; field++)
            ok =
                send_field(action, slab, field, vectors_part(slab, batch->vectors, field % source->colors, 1),
                           field / source->colors, field + 1 == action->output->field_count);
        return ok;
    }
    for (int i = 0, first = 0; ok && i < batch->record_count; i++) {
        int count = source_record_vectors(source, batch->first_record + i);
        ok = send_field(action, slab, batch->first_record + i,
                        vectors_part(slab, batch->vectors, first, count), 0, i + 1 == batch->record_count);
        first += count;
    }
    return ok;
}

const struct stage_type write_source_type = {
    .name = "write-source",
    .role = ROLE_ON_SOURCE,
    .parameter_bytes = sizeof(struct source_output),
    .read = read_write_source,
    .prepare = prepare_write_source,
    .run = run_write_source,
};
