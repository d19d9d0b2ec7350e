/* What the readers of LIME files share: ILDG, SciDAC and ETMC differ only in the records that describe
 * a binary one. For src/io only. */
#pragma once

#include "io/format.h"

/* Our own records, besides HISTORY_RECORD. */
#define CONTENTS_RECORD "smearctl-contents"
#define ENSEMBLE_RECORD "smearctl-ensemble"
#define INPUT_RECORD "smearctl-input"
#define LINKS_RECORD "smearctl-links"

/* The latest text of each describing record, or NULL. */
enum label {
    LABEL_FILE,
    LABEL_FILE_USER,
    LABEL_RECORD,
    LABEL_USER,
    LABEL_HISTORY,
    LABEL_ILDG,
    LABEL_GRID,
    LABEL_ETMC,
    LABEL_ETMC_TYPE,
    LABELS
};

bool lime_is_binary(const struct lime_record *record);

/* A new string: as much of the record as is there, up to the limit of metadata. NULL after a failure. */
char *lime_text(struct byte_source *source, const struct lime_record *record, struct failure *failure);

/* Whether the file has our note of the number of its fields. */
bool lime_counts_fields(const struct reader *reader);

/* A hash of the records that describe the links and come before them, such as their LFN. */
uint64_t lime_preamble_hash(const struct reader *reader);

struct binary_record {
    char *const *labels;
    bool named_ildg;        /* ildg-binary-data, which Grid also uses for fermions */
    bool has_source_format; /* the latest ETMC format record is that of a source */
    int number;             /* among the file's records */
    uint64_t offset, bytes;
};

/* What a record holds; FIELD_ANY for anything that is neither, such as a scalar field. */
enum field_kind lime_field_kind(const struct reader *reader, const struct binary_record *record);

/* Adds the record to the reader's fields, if its labels and its length agree. */
bool lime_add_field(struct reader *reader, const struct binary_record *record, enum field_kind kind,
                    struct failure *failure);

/* What a solver's labels say of the fermion that was just added: whose format it is, its spin and colour,
 * whether it is a source, and on which links it was computed. */
void lime_read_solver_labels(struct field_file *file, const struct binary_record *record);

/* Whether the record, or the file's type, shows that there is a solution for each spin and colour. */
bool lime_implies_all_solutions(char *const *labels);

/* For a file that does not count its fields: refuses it if the solver's labels call for more. */
bool lime_check_solutions(const struct field_file *file, bool implies_all, struct failure *failure);

/* Once all fields are added: checks that each source has its solution, and heeds `solutions_only`. */
bool lime_settle_pairs(struct reader *reader, char *const *labels, struct failure *failure);

/* For fields that leave out sites within a slice; see struct payload_place. */
uint64_t subset_sites(const struct subset *subset);
bool subset_gather(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure);
bool subset_checksum(struct field_file *file, int field, struct checksum *computed, struct failure *failure);
