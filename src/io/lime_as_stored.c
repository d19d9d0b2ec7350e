/* A stored fermion file, given back with new fields. Its other records are copied in their order, so the
 * solver that wrote it reads it again. Only what the new fields make untrue is changed. */
#include "io/lime_print.h"

#include "io/history.h"
#include "io/lime_header.h"

#include <stdlib.h>
#include <string.h>

/* The records between two payloads, of which the second is `field`. */
struct gap {
    const struct file_contents *contents;
    struct reader *stored;
    int field;
    struct printer *printer;
    bool has_history;
};

static bool is_type(const struct lime_record *record, const char *type) {
    return strcmp(record->type, type) == 0;
}

static enum message_place place_of(const struct lime_record *record) {
    return (record->begins_message ? FIRST : INSIDE) | (record->ends_message ? LAST : INSIDE);
}

static char *record_text(const struct gap *gap, const struct lime_record *record) {
    return lime_text(&gap->stored->source, record, gap->printer->failure);
}

static bool is_outdated(const struct gap *gap, const struct lime_record *record) {
    for (int field = gap->field - 1; field <= gap->field; field++)
        if (field >= 0 && field < gap->stored->file.field_count &&
            record->checksum_of == gap->stored->placements[field].record)
            return true;
    return is_type(record, "FieldNormMetaData") || is_type(record, HISTORY_RECORD) ||
           is_type(record, INPUT_RECORD);
}

/* Our plain SciDAC files have their history as the whole of the record XML. */
static bool print_new_history(struct gap *gap, const struct lime_record *record) {
    char *text = is_type(record, "scidac-record-xml") ? record_text(gap, record) : NULL;
    bool is_ours =
        text && strncmp(text, XML_DECLARATION HISTORY_START, strlen(XML_DECLARATION HISTORY_START)) == 0;
    if (is_ours)
        print_history(gap->contents, record->type, gap->printer->out);
    gap->has_history |= is_ours;
    free(text);
    return is_ours;
}

static bool print_with_value(const struct gap *gap, const struct lime_record *record, const char *tag,
                             const char *value) {
    char *text = record_text(gap, record), *changed = text ? tag_replace(text, tag, value) : NULL;
    if (changed)
        print_record(gap->printer->out, place_of(record), record->type, "%s", changed);
    free(changed);
    free(text);
    return true;
}

/* False if the record, which describes the coming field, is still true of it. */
static bool print_new_shape(const struct gap *gap, const struct lime_record *record) {
    const struct file_description *description = &gap->contents->description;
    const struct written_field *field = &description->fields[gap->field];
    const struct stored_field *before = &gap->stored->file.fields[gap->field];
    bool same_precision = field->encoding.precision == before->encoding.precision;
    if (is_type(record, "scidac-private-record-xml")) {
        if (same_precision && field->sub_box == before->is_sub_box &&
            stored_bytes(description, gap->field) == gap->stored->placements[gap->field].bytes)
            return false;
        print_private_record(description, gap->field, place_of(record), gap->printer->out);
        return true;
    }
    bool single = field->encoding.precision == PRECISION_SINGLE;
    if (!same_precision &&
        (is_type(record, "etmc-propagator-format") || is_type(record, "etmc-source-format")))
        return print_with_value(gap, record, "precision", single ? "32" : "64");
    return !same_precision && is_type(record, "grid-format") &&
           print_with_value(gap, record, "floating_point", single ? "IEEE32BIG" : "IEEE64BIG");
}

/* The count takes in the sources of pairs. It promises checksums too, and theirs can only be copied. */
static void print_count_if_missing(const struct gap *gap) {
    const struct field_file *file = &gap->stored->file;
    int count = file->field_count + file->left_out_count;
    for (int source = file->field_count; source < count; source++)
        if (!file->fields[source].has_checksum)
            return;
    if (!lime_counts_fields(gap->stored))
        print_field_count(count, INSIDE, CONTENTS_RECORD, gap->printer->out);
}

static void print_history_once(struct gap *gap) {
    if (!gap->has_history) {
        print_history(gap->contents, HISTORY_RECORD, gap->printer->out);
        print_count_if_missing(gap);
    }
    gap->has_history = true;
}

static void print_as_stored(const struct file_contents *contents, int field, struct printer *printer) {
    struct gap gap = {contents, reader_of(contents->description.stored), field, printer, field > 0};
    const struct field_file *file = &gap.stored->file;
    bool is_last = field == file->field_count;
    int first = field > 0 ? gap.stored->placements[field - 1].record + 1 : 0;
    int end = is_last ? file->record_count : gap.stored->placements[field].record;
    /* Those before another binary record, such as the source of a pair, describe that one. */
    int first_describing = end;
    while (!is_last && first_describing > first && !lime_is_binary(&file->records[first_describing - 1]))
        first_describing--;

    if (field > 0)
        print_checksum(contents->checksums[field - 1].sum, printer->out);
    for (int i = first; i < end; i++) {
        const struct lime_record *record = &file->records[i];
        if (lime_is_binary(record))
            print_history_once(&gap);
        if (is_outdated(&gap, record) || print_new_history(&gap, record) ||
            (i >= first_describing && print_new_shape(&gap, record)))
            continue;
        print_copy(printer, &gap.stored->source, record->offset - LIME_HEADER_BYTES,
                   LIME_HEADER_BYTES + record->bytes);
        print_padding(printer->out, record->bytes);
    }
    print_history_once(&gap);
    if (is_last)
        print_ancestry(contents, printer->out);
    else
        print_header(printer->out, place_of(&file->records[end]), file->records[end].type,
                     stored_bytes(&contents->description, field));
}

const struct output_format as_stored_output = LIME_OUTPUT(print_as_stored);
