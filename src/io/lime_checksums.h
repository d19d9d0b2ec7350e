/* Which binary record of a LIME file each `scidac-checksum` covers. As a rule it follows its data. In a file
 * that has one before its first data, each is taken to come before. A field may be given several, and must
 * then agree with all. For src/io only. */
#pragma once

#include "io/lime_records.h"

struct stated_checksum {
    bool is_present, is_readable;
    struct checksum sum;
    int record;
};

struct checksum_walk {
    int binary;               /* 1 + the number of the latest binary record; 0 before the first */
    bool is_field;            /* that record is the reader's last field */
    bool is_due, is_promised; /* the field has no checksum yet; its records say that it will */
    bool come_first;
    struct stated_checksum next; /* for the next binary record, if one comes */
};

/* Each is about the record that was listed last. */
bool checksums_take(struct checksum_walk *walk, struct reader *reader, struct failure *failure);
void checksums_enter_binary(struct checksum_walk *walk, struct reader *reader, bool is_field,
                            bool is_promised);

/* Before the next binary record, and `at_end` of the file. Fails if a promised checksum has not come. */
bool checksums_leave_binary(struct checksum_walk *walk, struct reader *reader, bool at_end,
                            struct failure *failure);
