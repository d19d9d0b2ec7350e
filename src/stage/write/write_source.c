/* <write-source>: a source in the form that one solver reads, or a stored file in the form that it came in.
 * Slices outside the source are never touched. */
#include "base/memory.h"
#include "base/paths.h"
#include "field/field_output.h"
#include "field/source/batch.h"
#include "field/source/packing.h"
#include "job/parameters.h"
#include "job/placeholders.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum format { SCIDAC, ETMC, CHROMA, MILC, GRID, QUDA, FORMATS, STORED = -1 };
static const char *const format_names[FORMATS + 1] = {"scidac", "etmc", "chroma", "milc", "grid", "quda"};

static const struct {
    enum packing packing;
    bool has_sub_boxes, has_colour_vectors, splits; /* `splits` into a file for each {field} */
} formats[FORMATS] = {
    [SCIDAC] = {PACK_UNLABELLED, true, true, true},   [ETMC] = {PACK_SEPARATELY, false, false, true},
    [CHROMA] = {PACK_PROPAGATOR, true, false, false}, [MILC] = {PACK_SPIN_FASTEST, true, true, false},
    [GRID] = {PACK_PROPAGATOR, false, false, true},   [QUDA] = {PACK_SET, true, true, true},
};

enum extent { FULL, SLICE, STORED_EXTENT = -1 };

/* What is left to a stored file is STORED, 0 and STORED_EXTENT. */
struct source_output {
    enum format format;
    enum precision precision;
    enum extent extent;
    bool splits;
};

/* Of one file. */
struct source_writing {
    const char *format;
    struct vector_selection *selections; /* for each record */
};

/* One for each spin and colour. */
static bool has_all_fields(const struct source_set *set, int components, int fields) {
    return set->kind == SOURCE_FILE ? fields == 0 || fields == components : source_is_complete(set);
}

/* Why the format cannot hold such a source, or NULL. A 0 stands for what is not known yet. */
static const char *objection(const struct source_output *output, const struct source_set *set, int spins,
                             int colors, int fields) {
    enum format format = output->format;
    if (output->extent == SLICE && !formats[format].has_sub_boxes)
        return "stores the whole lattice, so it cannot have extent=\"slice\"; leave that out";
    if (spins == 1 && !formats[format].has_colour_vectors)
        return "holds Dirac fields, so it cannot have spins=\"1\"; use format=\"scidac\", \"milc\" or "
               "\"quda\"";
    if (output->splits && !formats[format].splits)
        return "holds all fields of a source in one file; take {field} out of the path";
    if (format == CHROMA && !source_is_complete(set))
        return "holds a point, a wall or noise with a field for each spin and colour, not other noise or "
               "another program's fields; use "
               "format=\"scidac\"";
    if (format == MILC && colors == 2)
        return "holds SU(3) only; use format=\"scidac\"";
    bool is_stored = set->kind == SOURCE_FILE;
    if (format == MILC && spins == 4 && !is_stored && !((set->diluted | set->diagonal) & INDEX_SPIN))
        return "holds a Dirac field for each spin; give the noise spins=\"1\", or put spin into its dilution "
               "or "
               "diagonal";
    if (format == MILC && spins == 4 && is_stored && !has_all_fields(set, spins * colors, fields))
        return "holds a Dirac field for each spin and colour; use format=\"scidac\"";
    if (format == MILC && spins == 1 && is_stored && fields > colors)
        return "holds at most a colour vector for each colour; use format=\"scidac\" or \"quda\"";
    return NULL;
}

static bool read_write_source(struct stage *stage, struct failure *failure) {
    static const char *const extents[] = {"full", "slice", NULL};
    struct source_output *output = stage->parameters;
    const struct source_set *set = source_set_of(stage->source);
    if (!parameter_path(stage, "file", source_placeholders(set), &stage->output, failure))
        return false;
    if (!tells_drawn_points_apart(set, stage->placeholders))
        return element_fail(
            stage->element, failure,
            "could write two random points to one path; put {source} in it, or all of {x}, {y}, {z} and {t}");
    output->splits = stage->placeholders >> PLACEHOLDER_FIELD & 1;
    output->format = parameter_keyword(stage, "format", format_names, SCIDAC);
    output->precision = parameter_precision(stage, stage->precision);
    output->extent = parameter_keyword(stage, "extent", extents, output->format == MILC && set->on_slice);
    if (set->kind == SOURCE_FILE) {
        output->format = parameter_left_to_input(stage, "format") ? STORED : output->format;
        output->precision = parameter_left_to_input(stage, "precision") ? 0 : output->precision;
        output->extent = parameter_left_to_input(stage, "extent") ? STORED_EXTENT : output->extent;
    }
    if (output->extent == SLICE && source_is_noise(set) && !set->on_slice)
        return element_fail(
            stage->element, failure,
            "cannot have extent=\"slice\" for noise on the whole volume; give the source a t");
    /* A stored file may be in that very format. */
    bool may_be_own = set->kind == SOURCE_FILE && (output->format == STORED || output->format == CHROMA);
    const char *cause = may_be_own ? NULL : objection(output, set, set->spins, 0, 0);
    return !cause || element_fail(stage->element, failure, "has the %s format, which %s",
                                  format_names[output->format], cause);
}

/* Settles the format. True if the stored file is given back with its own records, which it cannot be once
 * smearing has filled a missing parity. To ask for plain SciDAC is to ask for no solver's records. */
static bool keeps_records(const struct field_file *stored, struct source_output *output) {
    if (!stored)
        return false;
    enum format own = SCIDAC;
    while (strcmp(format_names[own], stored->solver_format) != 0)
        own++;
    bool is_own = output->format == STORED || (output->format == own && own != SCIDAC);
    if (output->format == STORED)
        output->format = output->splits && !formats[own].splits ? SCIDAC : own;
    return is_own && !output->splits && !stored->has_one_parity;
}

static bool pack(struct action *action, const struct source_output *output, bool as_stored,
                 struct source_records *records, struct failure *failure) {
    struct source *source = action->source;
    int spins = source_spins(source), fields = source_field_count(source);
    enum packing packing = as_stored ? PACK_AS_STORED : formats[output->format].packing;
    if (output->format == GRID && !as_stored && !has_all_fields(source->set, spins * source->colors, fields))
        packing = PACK_SEPARATELY;
    const char *cause = objection(output, source->set, spins, source->colors, fields);
    if (as_stored && (output->extent != SLICE || formats[output->format].has_sub_boxes))
        cause = NULL;
    if (!cause && spins == 0 && packing != PACK_AS_STORED && packing != PACK_UNLABELLED)
        cause = "cannot mix Dirac fields and colour vectors; use format=\"scidac\"";
    if (!cause && action->field >= fields)
        return action_fail(action, failure, "finds that %s changed meanwhile; try again", source->path);
    if (!cause && output->splits)
        source_pack_field(source, action->field, records);
    else if (!cause && !source_pack(source, packing, records))
        cause = "holds the fields of one propagator, not of several; use format=\"scidac\"";
    return !cause ||
           action_fail(action, failure, "has the %s format, which %s", format_names[output->format], cause);
}

/* A file takes its records in any order. A pipe takes them one after another, while the fields that share a
 * batch come slice by slice. */
static bool arrange_batches(struct action *action, const struct source_records *records,
                            struct failure *failure) {
    struct source *source = action->source;
    bool is_piped = is_standard_stream(action->path);
    action->needs_whole_lattice = is_piped && source->time_count > 1 && records->count > 1;
    source->takes_records_in_turn |= action->needs_whole_lattice;
    source->is_one_batch |= records->spans_records || (is_piped && records->is_out_of_turn);
    bool regroups = (action->needs_whole_lattice && records->count != source->record_count) ||
                    (source->is_one_batch && source->takes_records_in_turn);
    return !regroups ||
           action_fail(action, failure,
                       "cannot regroup the fields of %s while they go to standard output; name a file",
                       source->path ? source->path : "noise on the whole lattice");
}

static void shape_records(const struct source *source, const struct source_output *output, bool as_stored,
                          struct source_records *records) {
    for (int i = 0; i < records->count; i++) {
        struct written_field *record = &records->records[i];
        const struct stored_field *stored = source->file ? &source->file->fields[as_stored ? i : 0] : NULL;
        bool keeps_extent = stored && as_stored && output->extent == STORED_EXTENT;
        record->encoding.precision =
            stored && !output->precision ? stored->encoding.precision : output->precision;
        record->first_time = keeps_extent ? stored->first_time : source->first_time;
        record->time_count = keeps_extent ? stored->time_count : source->time_count;
        record->sub_box = keeps_extent ? stored->is_sub_box : output->extent == SLICE;
    }
}

static bool prepare_write_source(struct action *action, const struct preparation *given,
                                 struct failure *failure) {
    struct source_output output = *(const struct source_output *)action->stage->parameters;
    struct source *source = action->source;
    bool as_stored = keeps_records(source->file, &output);
    struct source_records records = {0};
    bool ok =
        pack(action, &output, as_stored, &records, failure) && arrange_batches(action, &records, failure);
    *(struct source_writing *)action->data =
        (struct source_writing){format_names[output.format], records.selections};
    if (ok) {
        shape_records(source, &output, as_stored, &records);
        char *history = source_history(source, action->call->history);
        struct file_description description = {.kind = FIELD_FERMION,
                                               .format = as_stored ? NULL : format_names[output.format],
                                               .lattice = given->input->lattice,
                                               .field_count = records.count,
                                               .fields = records.records,
                                               .origin = {.is_wall = source->set->kind != SOURCE_POINT,
                                                          .is_smeared = action->call->source_steps > 0,
                                                          .momentum = source->set->momentum,
                                                          .sites = source->set->sites},
                                               .fingerprint = given->fingerprint,
                                               .stages = history,
                                               .input = given->input,
                                               .stored = source->file};
        memcpy(description.origin.at, source->at, sizeof source->at);
        ok = field_output_plan(action, &description, failure);
        free(history);
    }
    free(records.records);
    return ok;
}

static struct workspace write_source_workspace(const struct action *action, const struct slab_shape *shape) {
    size_t bytes = 0;
    for (int field = 0; field < action->sink->part_count; field++)
        bytes = MAX(bytes, field_output_slice_bytes(action, field, &shape->grid->lattice));
    return (struct workspace){.write_slot = bytes * (size_t)batch_shape(action->source, shape).slices};
}

static const struct vector_selection *selection_of(const struct action *action, int field) {
    return &((const struct source_writing *)action->data)->selections[field];
}

static bool is_in_batch(const struct action *action, int field) {
    const struct written_field *written = field_output_field(action, field);
    const struct vector_batch *batch = &action->source->batch;
    int first = selection_of(action, field)->first - batch->first_vector;
    return first >= 0 && first < batch->vectors.count && batch->first_time >= written->first_time &&
           batch->first_time < written->first_time + written->time_count;
}

static bool refuse_numbers(const struct action *action, struct slab *slab, enum conversion conversion) {
    long index = action->source->index;
    if (!slab->device->wait(slab->failure))
        return false;
    if (conversion == CONVERSION_UNDERFLOWS)
        return action_fail(
            action, slab->failure,
            "finds that source %ld underflows in single precision: on a time slice, all numbers "
            "of a field of %s would be below 1e-38; write it with precision=\"double\"",
            index, action->path);
    return action_fail(
        action, slab->failure,
        "finds that source %ld overflowed: %s would hold numbers that are not finite; check the "
        "smearing parameters and the precision",
        index, action->path);
}

static bool send_field(const struct action *action, struct slab *slab, int field, bool is_last) {
    const struct vector_selection *selection = selection_of(action, field);
    const struct vector_batch *batch = &action->source->batch;
    void *raw = write_queue_claim(slab->writes, slab->failure);
    if (!raw)
        return false;
    enum conversion conversion = slab->kernels->encode_vectors(
        slab->grid, raw, field_output_field(action, field)->encoding,
        vectors_part(slab, batch->vectors, selection->first - batch->first_vector, selection->count),
        selection->has_order ? &selection->order : NULL);
    if (conversion != CONVERSION_OK)
        return refuse_numbers(action, slab, conversion);
    struct time_range times = {batch->first_time, batch->first_time + batch->vectors.slices};
    return field_output_send(action, slab, field, raw, times, is_last);
}

static bool apply_write_source(struct action *action, struct slab *slab) {
    int last = action->sink->part_count - 1;
    while (last >= 0 && !is_in_batch(action, last))
        last--;
    for (int field = 0; field <= last; field++)
        if (is_in_batch(action, field) && !send_field(action, slab, field, field == last))
            return false;
    return true;
}

static bool seal_write_source(const struct action *action, const struct record_builder *builder) {
    return field_writer_seal(field_writer_of(action->sink),
                             &(struct file_closing){.ancestry = output_ancestry(action, builder)},
                             builder->failure);
}

static void log_write_source(const struct action *action, struct record_builder *builder) {
    field_output_log(action, builder, ((const struct source_writing *)action->data)->format);
}

static void release_writing(struct action *action) {
    free(((struct source_writing *)action->data)->selections);
}

const struct stage_type write_source_type = {
    .name = "write-source",
    .role = ROLE_ON_SOURCE,
    .parameter_bytes = sizeof(struct source_output),
    .action_bytes = sizeof(struct source_writing),
    .read = read_write_source,
    .prepare = prepare_write_source,
    .workspace = write_source_workspace,
    .apply = apply_write_source,
    .seal = seal_write_source,
    .log = log_write_source,
    .release_action = release_writing,
};
