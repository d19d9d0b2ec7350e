/* The walk through a LIME file's records. A file is walked to its end when it is opened; a pipe as far as
 * its gauge field, and the rest after that has been read. Damage is an error only where it touches a
 * record that we need, or could hide one. */
#include "io/lime_records.h"

#include "base/hash.h"
#include "base/memory.h"
#include "io/history.h"
#include "io/lime_checksums.h"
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
    bool has_source_format;
    struct checksum_walk checksums;
    bool is_scidac;
    int promised_fields; /* by a file of ours */
    bool implies_all_solutions;
    bool saw_other_kind;
    uint64_t preamble_hash;
};

static const struct {
    const char *type;
    enum label label;
} label_records[] = {
    {"scidac-private-file-xml", LABEL_FILE},
    {"scidac-file-xml", LABEL_FILE_USER},
    {"scidac-private-record-xml", LABEL_RECORD},
    {"scidac-record-xml", LABEL_USER},
    {HISTORY_RECORD, LABEL_HISTORY},
    {"ildg-format", LABEL_ILDG},
    {"grid-format", LABEL_GRID},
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

bool lime_is_binary(const struct lime_record *record) {
    return strcmp(record->type, "ildg-binary-data") == 0 || strcmp(record->type, "scidac-binary-data") == 0;
}

char *lime_text(struct byte_source *source, const struct lime_record *record, struct failure *failure) {
    size_t wanted = record->bytes < MAX_METADATA_BYTES ? record->bytes : MAX_METADATA_BYTES, got;
    char *text = allocate(wanted + 1, 1);
    if (byte_source_read_some(source, record->offset, wanted, text, &got, failure))
        return text;
    free(text);
    return NULL;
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
    } else if (!byte_source_spool(&reader->source, INT64_MAX, failure)) {
        return false;
    }
    if ((!reader->source.is_pipe &&
         !byte_source_require(&reader->source, record->offset + record->bytes, failure)) ||
        !lime_add_field(reader, record, kind, failure))
        return false;
    walk->implies_all_solutions |= lime_implies_all_solutions(walk->labels);
    if (!file->history)
        file->history =
            history_extract(walk->labels[walk->labels[LABEL_HISTORY] ? LABEL_HISTORY : LABEL_USER]);
    return true;
}

static bool visit_binary(struct reader *reader, const struct lime_record *listed, struct failure *failure) {
    struct walk *walk = reader->state;
    struct binary_record record = {.labels = walk->labels,
                                   .named_ildg = strcmp(listed->type, "ildg-binary-data") == 0,
                                   .has_source_format = walk->has_source_format,
                                   .number = reader->file.record_count - 1,
                                   .offset = listed->offset,
                                   .bytes = listed->bytes};
    enum field_kind kind = lime_field_kind(reader, &record), wanted = reader->file.kind;
    bool taken = kind != FIELD_ANY && (wanted == FIELD_ANY || wanted == kind);
    bool ok = checksums_leave_binary(&walk->checksums, reader, false, failure) &&
              (!taken || take_field(reader, &record, kind, failure));
    if (ok)
        checksums_enter_binary(&walk->checksums, reader, taken, walk->is_scidac || walk->promised_fields > 0);
    walk->saw_other_kind = walk->saw_other_kind || (!taken && kind != FIELD_ANY);
    set_label(walk, LABEL_RECORD, NULL);
    set_label(walk, LABEL_USER, NULL);
    if (record.named_ildg)
        set_label(walk, LABEL_ILDG, NULL);
    return ok;
}

static void read_field_count(struct reader *reader, const char *text) {
    tag_integers(text, "smearctlFields", &((struct walk *)reader->state)->promised_fields, 1);
}

bool lime_counts_fields(const struct reader *reader) {
    return ((const struct walk *)reader->state)->promised_fields > 0;
}

static void read_ancestry(struct reader *reader, const char *text) {
    char notes[VALUE_BYTES];
    if (tag_text(text, "smearctlInput", notes))
        ancestry_parse(&reader->file.ancestry, 0, notes);
    if (tag_text(text, "earlier", notes))
        ancestry_parse(&reader->file.ancestry, 1, notes);
}

static void read_gauge_checksum(struct reader *reader, const char *text) {
    struct checksum sum;
    if (tag_hex(text, "suma", &sum.a) && tag_hex(text, "sumb", &sum.b))
        reader->file.gauge_checksum = (struct file_checksum){.kind = CHECKSUM_SCIDAC, .sum = sum};
}

static void read_named_links(struct reader *reader, const char *text) {
    char note[VALUE_BYTES];
    struct ancestry named = {0};
    if (tag_text(text, "smearctlLinks", note))
        ancestry_parse(&named, 0, note);
    reader->file.gauge_checksum = named.files[0];
}

/* Outputs are laid out before a pipe is read, so what it says after its links comes too late for them. */
static bool comes_in_time(const struct reader *reader) {
    return !reader->source.is_pipe || reader->file.field_count == 0;
}

static void read_ensemble(struct reader *reader, const char *text) {
    if (comes_in_time(reader))
        ensemble_labels_read(&reader->file.ensemble, text);
}

static void read_xlf_info(struct reader *reader, const char *text) {
    read_ensemble(reader, text);
    if (comes_in_time(reader) && !reader->file.ensemble.xlf_info)
        reader->file.ensemble.xlf_info = text_copy(text);
}

/* The records that tell of the whole file. */
static const struct {
    const char *type;
    void (*read)(struct reader *reader, const char *text);
} file_records[] = {
    {"scidac-file-xml", read_field_count}, {CONTENTS_RECORD, read_field_count},
    {INPUT_RECORD, read_ancestry},         {"gauge-scidac-checksum-copy", read_gauge_checksum},
    {"xlf-info", read_xlf_info},           {"grid-format", read_ensemble},
    {ENSEMBLE_RECORD, read_ensemble},      {LINKS_RECORD, read_named_links},
};

static bool visit(struct reader *reader, const struct lime_record *record, struct failure *failure) {
    struct walk *walk = reader->state;
    if (lime_is_binary(record))
        return visit_binary(reader, record, failure);
    if (strcmp(record->type, "scidac-checksum") == 0)
        return checksums_take(&walk->checksums, reader, failure);
    size_t labelled = 0, told = 0;
    while (labelled < COUNT_OF(label_records) && strcmp(record->type, label_records[labelled].type) != 0)
        labelled++;
    while (told < COUNT_OF(file_records) && strcmp(record->type, file_records[told].type) != 0)
        told++;
    if (labelled == COUNT_OF(label_records) && told == COUNT_OF(file_records) &&
        strcmp(record->type, "ildg-data-lfn") != 0)
        return true;
    char *text = lime_text(&reader->source, record, failure);
    if (!text)
        return false;
    if (reader->file.field_count == 0)
        walk->preamble_hash = hash_text(walk->preamble_hash, text);
    if (told < COUNT_OF(file_records))
        file_records[told].read(reader, text);
    if (labelled == COUNT_OF(label_records)) {
        free(text);
        return true;
    }
    enum label label = label_records[labelled].label;
    walk->is_scidac = walk->is_scidac || label == LABEL_FILE || label == LABEL_RECORD;
    if (label == LABEL_ETMC)
        walk->has_source_format = strcmp(record->type, "etmc-source-format") == 0;
    set_label(walk, label, text);
    return true;
}

uint64_t lime_preamble_hash(const struct reader *reader) {
    return ((const struct walk *)reader->state)->preamble_hash;
}

static bool list_record(struct field_file *file, const struct lime_header *header, uint64_t offset,
                        struct failure *failure) {
    size_t count = (size_t)file->record_count;
    if (count == MAX_RECORDS)
        return fail(failure, FAILURE_DATA, "has more records than the limit of %d", MAX_RECORDS);
    if ((count & (count - 1)) == 0)
        file->records = reallocate(file->records, 2 * count, sizeof *file->records);
    char *type = text_copy(header->type);
    for (char *at = type; *at; at++)
        *at = isascii(*at) && isprint(*at) ? *at : '?';
    file->records[file->record_count++] =
        (struct lime_record){type, offset, header->bytes, header->begins_message, header->ends_message, -1};
    return true;
}

/* The `got` bytes at the next header's place are not one. Decides whether we can do without the rest. */
static bool end_early(struct reader *reader, const unsigned char *bytes, size_t got,
                      struct failure *failure) {
    const struct walk *walk = reader->state;
    const struct field_file *file = &reader->file;
    bool cut = got < LIME_HEADER_BYTES && recognises(bytes, got);
    bool needed = file->field_count == 0 ||
                  (cut ? walk->checksums.is_due || (file->kind != FIELD_GAUGE && walk->promised_fields == 0)
                       : walk->checksums.is_due && memmem(bytes, got, "checksum", strlen("checksum")));
    if (!needed) {
        uint64_t room_for_field = walk->next + reader->placements[file->field_count - 1].bytes / 2;
        if (!byte_source_advance(&reader->source, room_for_field, failure))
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
    if (!byte_source_read_some(&reader->source, walk->next, sizeof bytes, bytes, &got, failure))
        return false;
    walk->ended = got < sizeof bytes || memcmp(bytes, LIME_SIGNATURE, LIME_SIGNATURE_BYTES) != 0;
    if (walk->ended)
        return got == 0 || end_early(reader, bytes, got, failure);
    bytes[LIME_HEADER_BYTES - 1] = '\0';
    struct lime_header header = lime_header_decode(bytes);
    /* No file is this long, and sums of offsets stay far from overflow. */
    const uint64_t beyond_any_file = UINT64_C(1) << 61;
    uint64_t offset = walk->next + LIME_HEADER_BYTES;
    header.bytes = header.bytes < beyond_any_file ? header.bytes : beyond_any_file;
    if (!list_record(file, &header, offset, failure))
        return false;
    walk->next = offset + header.bytes + lime_padding_after(header.bytes);
    return visit(reader, &file->records[file->record_count - 1], failure) ||
           fail_within(failure, "record %d (%s)", file->record_count,
                       file->records[file->record_count - 1].type);
}

/* Whether the last record is there, but for its padding. */
static bool require_last_record(struct reader *reader, struct failure *failure) {
    const struct walk *walk = reader->state;
    const struct lime_record *last = &reader->file.records[reader->file.record_count - 1];
    return byte_source_require(&reader->source, walk->next - lime_padding_after(last->bytes), failure) ||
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
    walk->preamble_hash = HASH_START;
    while (!walk->ended && !holds_gauge_field(reader))
        if (!step(reader, failure))
            return false;
    if (reader->file.field_count == 0)
        return fail_without_field(reader, failure);
    if (reader->file.kind == FIELD_GAUGE)
        return true;
    reader->file.kind = FIELD_FERMION;
    bool announced = walk->labels[LABEL_RECORD] || reader->file.field_count < walk->promised_fields;
    if (walk->promised_fields == 0 && !require_last_record(reader, failure))
        return false;
    if (announced)
        return fail(failure, FAILURE_DATA,
                    "truncated: it ends after field %d, but announces more; copy or write it again",
                    reader->file.field_count);
    return checksums_leave_binary(&walk->checksums, reader, true, failure) &&
           lime_settle_pairs(reader, walk->labels, failure) &&
           (walk->promised_fields > 0 ||
            lime_check_solutions(&reader->file, walk->implies_all_solutions, failure));
}

static bool finish(struct reader *reader, struct failure *failure) {
    struct walk *walk = reader->state;
    if (!byte_source_require(&reader->source, reader->placements->offset + reader->placements->bytes,
                             failure))
        return false;
    while (!walk->ended)
        if (!step(reader, failure))
            return false;
    return checksums_leave_binary(&walk->checksums, reader, true, failure);
}

const struct input_format lime_input = {recognises, open_lime, finish, release};
