/* The walk through a LIME file's records. A file is walked to its end when it is opened; a pipe as far as
 * its gauge field, and the rest after that has been read. Damage is an error only where it touches a
 * record that we need, or could hide one. */
#include "io/lime_records.h"

#include "base/memory.h"
#include "io/history.h"
#include "io/lime_header.h"
#include "io/tags.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct walk {
    uint64_t next; /* the offset of the next header */
    bool ended;
    char *labels[LABELS];
    bool checksum_due, checksum_promised; /* for the last field */
    bool is_scidac;
    int promised_fields; /* by a file of ours */
    bool saw_other_kind;
};

static const struct {
    const char *type;
    enum label label;
} label_records[] = {
    {"scidac-private-file-xml", LABEL_FILE},
    {"scidac-private-record-xml", LABEL_RECORD},
    {"scidac-record-xml", LABEL_USER},
    {HISTORY_RECORD, LABEL_USER},
    {"ildg-format", LABEL_ILDG},
    {"etmc-propagator-format", LABEL_ETMC},
    {"etmc-source-format", LABEL_ETMC},
    {"propagator-type", LABEL_ETMC_TYPE},
    {"source-type", LABEL_ETMC_TYPE},
};

static bool recognises(const unsigned char *head, size_t bytes) {
    return bytes >= LIME_MAGIC_BYTES && memcmp(head, LIME_SIGNATURE, LIME_MAGIC_BYTES) == 0;
}

static void set_label(struct walk *walk, enum label label, char *text) {
    free(walk->labels[label]);
    walk->labels[label] = text;
}

static void release(void *state) {
    for (enum label label = 0; label < LABELS; label++)
        set_label(state, label, NULL);
    free(state);
}

static bool holds_gauge_field(const struct reader *reader) {
    return reader->file.kind == FIELD_GAUGE && reader->file.field_count > 0;
}

/* As much of the record as is there, up to the limit; NULL after a failure. */
static char *read_text(struct source *source, uint64_t offset, uint64_t bytes, struct failure *failure) {
    size_t wanted = bytes < MAX_METADATA_BYTES ? bytes : MAX_METADATA_BYTES, got;
    char *text = allocate(wanted + 1, 1);
    if (source_read_some(source, offset, wanted, text, &got, failure))
        return text;
    free(text);
    return NULL;
}

static bool take_checksum(struct reader *reader, uint64_t offset, uint64_t bytes, struct failure *failure) {
    struct walk *walk = reader->state;
    int last = reader->file.field_count - 1;
    struct stored_field *field = &reader->file.fields[last];
    char *text = read_text(&reader->source, offset, bytes, failure);
    bool ok = text && source_require(&reader->source, offset + bytes, failure);
    field->has_checksum =
        tag_hex(text, "suma", &field->checksum.a) && tag_hex(text, "sumb", &field->checksum.b);
    reader->placements[last].checksum_unreadable = !field->has_checksum;
    walk->checksum_due = false;
    free(text);
    return ok;
}

static bool settle_checksum(struct walk *walk, struct failure *failure) {
    bool missing = walk->checksum_due && walk->checksum_promised;
    walk->checksum_due = false;
    return !missing || fail(failure, FAILURE_DATA,
                            "truncated or damaged: the checksum record that its SciDAC records promise is "
                            "missing; copy or write it again");
}

static bool take_field(struct reader *reader, const struct binary_record *record, enum field_kind kind,
                       struct failure *failure) {
    struct walk *walk = reader->state;
    struct field_file *file = &reader->file;
    if (holds_gauge_field(reader))
        return fail(failure, FAILURE_DATA,
                    "a second gauge field; a file with several is not read, so give each a file of its own");
    if (kind == FIELD_GAUGE) { /* it takes the place of any fermions before it */
        file->kind = FIELD_GAUGE;
        file->field_count = 0;
    } else if (!source_spool(&reader->source, INT64_MAX, failure)) {
        return false;
    }
    if ((!reader->source.is_pipe &&
         !source_require(&reader->source, record->offset + record->bytes, failure)) ||
        !lime_add_field(reader, record, kind, failure))
        return false;
    if (!file->history && walk->labels[LABEL_USER])
        file->history = history_extract(walk->labels[LABEL_USER]);
    walk->checksum_due = true;
    walk->checksum_promised = walk->is_scidac || walk->promised_fields > 0;
    return true;
}

static bool visit_binary(struct reader *reader, const struct binary_record *record, struct failure *failure) {
    struct walk *walk = reader->state;
    enum field_kind kind = lime_field_kind(reader, record), wanted = reader->file.kind;
    bool taken = kind != FIELD_ANY && (wanted == FIELD_ANY || wanted == kind);
    bool ok = settle_checksum(walk, failure) && (!taken || take_field(reader, record, kind, failure));
    walk->saw_other_kind = walk->saw_other_kind || (!taken && kind != FIELD_ANY);
    set_label(walk, LABEL_RECORD, NULL);
    set_label(walk, LABEL_USER, NULL);
    if (record->named_ildg)
        set_label(walk, LABEL_ILDG, NULL);
    return ok;
}

/* The records in which a file of ours tells its number of fields, and its input. */
static bool visit_own(struct reader *reader, uint64_t offset, uint64_t bytes, struct failure *failure) {
    struct walk *walk = reader->state;
    char *text = read_text(&reader->source, offset, bytes, failure), note[VALUE_BYTES];
    if (!text)
        return false;
    tag_integers(text, "smearctlFields", &walk->promised_fields, 1);
    if (!reader->file.history_input && tag_text(text, "smearctlInput", note))
        reader->file.history_input = text_copy(note);
    free(text);
    return true;
}

static bool visit(struct reader *reader, const char *type, uint64_t offset, uint64_t bytes,
                  struct failure *failure) {
    struct walk *walk = reader->state;
    bool named_ildg = strcmp(type, "ildg-binary-data") == 0;
    if (named_ildg || strcmp(type, "scidac-binary-data") == 0)
        return visit_binary(reader, &(struct binary_record){walk->labels, named_ildg, offset, bytes},
                            failure);
    if (strcmp(type, "scidac-checksum") == 0)
        return !walk->checksum_due || take_checksum(reader, offset, bytes, failure);
    if (strcmp(type, "scidac-file-xml") == 0 || strcmp(type, CONTENTS_RECORD) == 0 ||
        strcmp(type, INPUT_RECORD) == 0)
        return visit_own(reader, offset, bytes, failure);
    for (size_t i = 0; i < COUNT_OF(label_records); i++) {
        enum label label = label_records[i].label;
        if (strcmp(type, label_records[i].type) != 0)
            continue;
        walk->is_scidac = walk->is_scidac || label == LABEL_FILE || label == LABEL_RECORD;
        set_label(walk, label, read_text(&reader->source, offset, bytes, failure));
        return walk->labels[label] != NULL;
    }
    return true;
}

static bool list_record(struct field_file *file, const struct lime_header *header, struct failure *failure) {
    size_t count = (size_t)file->record_count;
    if (count == MAX_RECORDS)
        return fail(failure, FAILURE_DATA, "has more records than the limit of %d", MAX_RECORDS);
    if ((count & (count - 1)) == 0)
        file->records = reallocate(file->records, 2 * count, sizeof *file->records);
    char *type = text_copy(header->type);
    for (char *at = type; *at; at++)
        *at = isascii(*at) && isprint(*at) ? *at : '?';
    file->records[file->record_count++] = (struct lime_record){type, header->bytes};
    return true;
}

/* The `got` bytes at the next header's place are not one. Decides whether we can do without the rest. */
static bool end_early(struct reader *reader, const unsigned char *bytes, size_t got,
                      struct failure *failure) {
    const struct walk *walk = reader->state;
    const struct field_file *file = &reader->file;
    bool cut = got < LIME_HEADER_BYTES && recognises(bytes, got);
    bool needed = file->field_count == 0 ||
                  (cut ? walk->checksum_due || (file->kind != FIELD_GAUGE && walk->promised_fields == 0)
                       : walk->checksum_due && memmem(bytes, got, "checksum", strlen("checksum")));
    if (!needed) {
        uint64_t room_for_field = walk->next + reader->placements[file->field_count - 1].bytes / 2;
        if (!source_advance(&reader->source, room_for_field, failure))
            return false;
        if (cut || reader->source.bytes < room_for_field)
            return true;
    }
    return fail(failure, FAILURE_DATA,
                "%s the header of record %d, at byte %" PRIu64 "; copy or write it again",
                got < LIME_HEADER_BYTES ? "truncated in" : "damaged in", file->record_count + 1, walk->next);
}

static bool step(struct reader *reader, struct failure *failure) {
    struct walk *walk = reader->state;
    struct field_file *file = &reader->file;
    unsigned char bytes[LIME_HEADER_BYTES];
    size_t got;
    if (!source_read_some(&reader->source, walk->next, sizeof bytes, bytes, &got, failure))
        return false;
    walk->ended = got < sizeof bytes || memcmp(bytes, LIME_SIGNATURE, LIME_SIGNATURE_BYTES) != 0;
    if (walk->ended)
        return got == 0 || end_early(reader, bytes, got, failure);
    bytes[LIME_HEADER_BYTES - 1] = '\0';
    struct lime_header header = lime_header_decode(bytes);
    if (!list_record(file, &header, failure))
        return false;
    /* No file is this long, and sums of offsets stay far from overflow. */
    const uint64_t beyond_any_file = UINT64_C(1) << 61;
    uint64_t offset = walk->next + LIME_HEADER_BYTES;
    uint64_t length = header.bytes < beyond_any_file ? header.bytes : beyond_any_file;
    walk->next = offset + length + lime_padding_after(length);
    return visit(reader, header.type, offset, length, failure) ||
           fail_within(failure, "record %d (%s)", file->record_count,
                       file->records[file->record_count - 1].type);
}

/* Whether the last record is there, but for its padding. */
static bool require_last_record(struct reader *reader, struct failure *failure) {
    const struct walk *walk = reader->state;
    const struct lime_record *last = &reader->file.records[reader->file.record_count - 1];
    return source_require(&reader->source, walk->next - lime_padding_after(last->bytes), failure) ||
           fail_within(failure, "record %d (%s)", reader->file.record_count, last->type);
}

static bool fail_without_field(struct reader *reader, struct failure *failure) {
    const struct walk *walk = reader->state;
    enum field_kind wanted = reader->file.kind;
    if (!require_last_record(reader, failure))
        return false;
    if (walk->saw_other_kind)
        return fail(failure, FAILURE_DATA, "holds %s",
                    wanted == FIELD_GAUGE ? "fermions, not a gauge field" : "a gauge field, not fermions");
    return fail(failure, FAILURE_DATA,
                "has no record of %s in SU(2) or SU(3): it is truncated, or holds something else",
                wanted == FIELD_GAUGE     ? "a gauge field"
                : wanted == FIELD_FERMION ? "fermions"
                                          : "a gauge field or fermions");
}

static bool open_lime(struct reader *reader, struct failure *failure) {
    struct walk *walk = reader->state = allocate(1, sizeof *walk);
    while (!walk->ended && !holds_gauge_field(reader))
        if (!step(reader, failure))
            return false;
    if (reader->file.field_count == 0)
        return fail_without_field(reader, failure);
    if (reader->file.kind == FIELD_GAUGE)
        return true;
    reader->file.kind = FIELD_FERMION;
    bool announced = walk->labels[LABEL_RECORD] || reader->file.field_count < walk->promised_fields;
    return (walk->promised_fields > 0 || require_last_record(reader, failure)) &&
           (!announced ||
            fail(failure, FAILURE_DATA,
                 "truncated: it ends after field %d, but announces more; copy or write it again",
                 reader->file.field_count));
}

static bool finish(struct reader *reader, struct failure *failure) {
    struct walk *walk = reader->state;
    if (!source_require(&reader->source, reader->placements->offset + reader->placements->bytes, failure))
        return false;
    while (!walk->ended)
        if (!step(reader, failure))
            return false;
    return settle_checksum(walk, failure);
}

const struct input_format lime_input = {recognises, open_lime, finish, release};
