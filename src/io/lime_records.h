/* What the readers of LIME files share: ILDG, SciDAC and ETMC differ only in the records that describe
 * a binary one. For src/io only. */
#pragma once

#include "io/format.h"

/* Our own records. */
#define HISTORY_RECORD "smearctl-history"
#define CONTENTS_RECORD "smearctl-contents"
#define INPUT_RECORD "smearctl-input"

/* The latest text of each describing record, or NULL. */
enum label { LABEL_FILE, LABEL_RECORD, LABEL_USER, LABEL_ILDG, LABEL_ETMC, LABEL_ETMC_TYPE, LABELS };

struct binary_record {
    char *const *labels;
    bool named_ildg; /* ildg-binary-data, which Grid also uses for fermions */
    uint64_t offset, bytes;
};

/* What a record holds; FIELD_ANY for anything that is neither, such as a scalar field. */
enum field_kind lime_field_kind(const struct reader *reader, const struct binary_record *record);

/* Adds the record to the reader's fields, if its labels and its length agree. */
bool lime_add_field(struct reader *reader, const struct binary_record *record, enum field_kind kind,
                    struct failure *failure);

/* For fields that leave out sites within a slice; see struct placement. */
uint64_t subset_sites(const struct subset *subset);
bool subset_gather(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure);
bool subset_checksum(struct field_file *file, int field, struct checksum *computed, struct failure *failure);
