/* Reading gauge and fermion files of any known format, recognised by content.
 *
 * Whatever the format, a field's payload is presented in site order, as its `encoding` describes.
 * The caller computes the checksum on a device as it reads, and brings it to field_file_verify. */
#pragma once

#include "base/failure.h"
#include "base/lattice.h"

enum field_kind { FIELD_GAUGE, FIELD_FERMION };

struct read_options {
    int extent[DIRECTIONS]; /* for files that do not say; zeros if not given */
    const char *format;     /* NULL: by content */
    bool ignore_checksum;
};

enum checksum_verdict { VERDICT_OK, VERDICT_ABSENT, VERDICT_IGNORED };

/* A number in a header that the links must reproduce. */
struct stated_value {
    bool present;
    double value, tolerance;
};

struct stored_field {
    struct encoding encoding;
    int first_time, time_count; /* the slices that are stored; the others are zero */
};

struct field_file {
    const char *path;
    const char *format; /* as the log names it */
    struct lattice lattice;
    uint64_t bytes;  /* of the file; of a pipe, known once it is verified */
    bool is_pipe;    /* payload bytes are read once each, in ascending order */
    bool in_order;   /* reads come from one thread at a time; true for a pipe */
    int field_count; /* 1 for FIELD_GAUGE */
    struct stored_field *fields;
    struct stated_value plaquette;  /* mean Re Tr / Nc over all 6 V plaquettes, missing ones as 0 */
    struct stated_value link_trace; /* mean Re Tr / Nc of the links as stored */
};

/* "-" is standard input. Reads only metadata, and refuses a file shorter than that claims. */
struct field_file *field_file_open(const char *path, enum field_kind kind, const struct read_options *options,
                                   struct failure *failure);

/* `offset` counts bytes of the field's payload from its first stored slice. */
bool field_file_read(struct field_file *file, int field, uint64_t offset, size_t bytes, void *to,
                     struct failure *failure);

/* After the field's whole payload: compares the stored checksum with the one computed on the bytes read. */
bool field_file_verify(struct field_file *file, int field, struct checksum computed,
                       enum checksum_verdict *verdict, struct failure *failure);

void field_file_close(struct field_file *file);
