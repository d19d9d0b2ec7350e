#include "io/lime_checksums.h"

#include <stdlib.h>

static void give_to_latest_binary(struct checksum_walk *walk, struct reader *reader,
                                  struct stated_checksum stated) {
    if (!stated.is_present)
        return;
    reader->file.records[stated.record].checksum_of = walk->binary - 1;
    if (!walk->is_field)
        return;
    struct stored_field *field = &reader->file.fields[reader->file.field_count - 1];
    struct payload_place *placement = &reader->placements[reader->file.field_count - 1];
    walk->is_due = false;
    if (!stated.is_readable) {
        placement->checksum_unreadable = true;
    } else if (!field->has_checksum) {
        field->has_checksum = true;
        field->checksum = stated.sum;
    } else if (!checksums_equal(field->checksum, stated.sum)) {
        placement->has_other_checksum = true;
        placement->other_checksum = stated.sum;
    }
}

bool checksums_take(struct checksum_walk *walk, struct reader *reader, struct failure *failure) {
    struct stated_checksum stated = {.is_present = true, .record = reader->file.record_count - 1};
    const struct lime_record *record = &reader->file.records[stated.record];
    char *text = lime_text(&reader->source, record, failure);
    if (!text)
        return false;
    stated.is_readable = tag_hex(text, "suma", &stated.sum.a) && tag_hex(text, "sumb", &stated.sum.b);
    free(text);
    if (walk->is_due && !byte_source_require(&reader->source, record->offset + record->bytes, failure))
        return false;
    if (walk->binary == 0 && walk->next.is_present) { /* two before the first data */
        walk->next.is_readable &= stated.is_readable && checksums_equal(walk->next.sum, stated.sum);
        return true;
    }
    walk->come_first |= walk->binary == 0;
    if (!walk->come_first) {
        give_to_latest_binary(walk, reader, stated);
        return true;
    }
    give_to_latest_binary(walk, reader, walk->next);
    walk->next = stated;
    return true;
}

void checksums_enter_binary(struct checksum_walk *walk, struct reader *reader, bool is_field,
                            bool is_promised) {
    walk->binary = reader->file.record_count;
    walk->is_field = walk->is_due = is_field;
    walk->is_promised = is_promised;
    give_to_latest_binary(walk, reader, walk->next);
    walk->next.is_present = false;
}

bool checksums_leave_binary(struct checksum_walk *walk, struct reader *reader, bool at_end,
                            struct failure *failure) {
    if (at_end) {
        give_to_latest_binary(walk, reader, walk->next);
        walk->next.is_present = false;
    }
    bool missing = walk->is_due && walk->is_promised;
    walk->is_due = walk->is_field = false;
    return !missing || fail(failure, FAILURE_DATA,
                            "truncated or damaged: the checksum record that its SciDAC records promise is "
                            "missing; copy or write it again");
}
