/* Reading gauge, fermion and eigenvector files of any known format, recognised by content.
 *
 * Whatever the format, a field's payload is presented in site order, as its `encoding` describes.
 * The caller computes the checksum on a device as it reads, numbering sites on the whole lattice, and
 * brings it to field_file_verify. Every failure names the file. */
#pragma once

#include "base/failure.h"
#include "base/lattice.h"
#include "io/ancestry.h"
#include "io/ensemble_labels.h"

/* FIELD_ANY asks for a file's gauge field or, if it has none, whatever it has. Eigenvectors are presented as
 * one field of colour vectors, whose slice t * count + n is vector n of time slice t. */
enum field_kind { FIELD_GAUGE, FIELD_FERMION, FIELD_EIGENVECTORS, FIELD_ANY };

enum { MAX_EXTENT = 1 << 20, MAX_RECORDS = 100000, MAX_METADATA_BYTES = 1 << 20 };

/* Whether the extents are within the limits; if not, a failure of this kind. */
bool lattice_supported(const struct lattice *lattice, enum failure_kind kind, struct failure *failure);

/* The values of `read_options.format`; the list is for messages. */
bool input_format_known(const char *name);
struct format_names {
    char text[160];
} input_format_names(void);

struct read_options {
    int extent[DIRECTIONS]; /* for files that do not say; zeros if not given */
    const char *format;     /* NULL: by content */
    bool ignore_checksum;
    bool solutions_only; /* leaves out the sources of a file of source and solution pairs */
};

enum checksum_verdict { VERDICT_OK, VERDICT_ABSENT, VERDICT_IGNORED };

/* A number in a header that the links must reproduce. */
struct stated_value {
    bool present;
    double value, tolerance;
};

/* Which plaquettes a header's mean is over. The programs differ only where time is not periodic. */
enum plaquette_rule {
    PLAQUETTE_OF_ALL_SITES,
    PLAQUETTE_WITH_SF_SLICE,  /* also those of a last, fixed slice that the file does not store */
    PLAQUETTE_WEIGHTING_ENDS, /* those at both ends count with the weights that they have in the gauge action
                               */
};

struct stored_field {
    struct encoding encoding;
    int first_time, time_count; /* the slices that are stored; the others are zero */
    bool is_sub_box;            /* it is stored as a SciDAC sub-box */
    bool has_checksum;          /* of a pipe, known once it is verified */
    struct checksum checksum;   /* as the file states it */
    bool is_source;             /* the source of a source and solution pair */
    int number;                 /* Nc * spin + colour, if the record is labelled with them; else -1 */
};

struct lime_record {
    char *type;
    uint64_t offset, bytes; /* of its content */
    bool begins_message, ends_message;
    int checksum_of; /* for a checksum: the number of the record that it covers; else -1 */
};

struct field_file {
    const char *path;
    const char *format; /* as the log names it */
    enum field_kind kind;
    struct lattice lattice;
    uint64_t bytes;     /* of the file; of a pipe, known once it is verified */
    int64_t modified;   /* when a plain file was last written, in nanoseconds */
    bool is_pipe;       /* payload bytes are read once each, in ascending order */
    bool in_order;      /* reads come from one thread at a time; true for a pipe */
    int field_count;    /* 1 for FIELD_GAUGE */
    int left_out_count; /* the sources that `solutions_only` puts after those: verified, but never read */
    struct stored_field *fields;
    struct stated_value plaquette; /* mean Re Tr / Nc */
    enum plaquette_rule plaquette_rule;
    struct stated_value link_trace; /* mean Re Tr / Nc of the links as stored */
    const char *plaquette_advice;   /* what else than damage a wrong plaquette can mean, or NULL */

    struct ensemble_labels ensemble;
    int eigenvector_count; /* on each time slice */

    /* Fermions only. */
    const char *solver_format; /* the output format that is the file's own: scidac, etmc, chroma, ... */
    bool has_one_parity;
    struct file_checksum gauge_checksum; /* of the links that the solver used, if it says */

    char *history;            /* if smearctl wrote the file: one well-formed XML element; else NULL */
    struct ancestry ancestry; /* and what it was made from; of a pipe, known once it is verified */
    int record_count;         /* LIME files only; of a pipe, complete once it is verified */
    struct lime_record *records;

    /* If the caller sets it, this is shown each piece that is read, on the thread that read it. */
    void (*observe)(void *context, uint64_t offset, size_t bytes, const void *piece);
    void *observer_context;
};

/* "-" is standard input. Reads only metadata, and refuses a file shorter than that claims. */
struct field_file *field_file_open(const char *path, enum field_kind kind, const struct read_options *options,
                                   struct failure *failure);

/* `offset` counts bytes of the field's payload from its first stored slice. */
bool field_file_read(struct field_file *file, int field, uint64_t offset, size_t bytes, void *to,
                     struct failure *failure);

/* The same, for a look ahead in a plain file: `observe` is not called. */
bool field_file_peek(struct field_file *file, int field, uint64_t offset, size_t bytes, void *to,
                     struct failure *failure);

/* Fails if the metadata read so far show that field_file_verify would, whatever the payload. */
bool field_file_may_verify(const struct field_file *file, struct failure *failure);

/* After the field's whole payload: compares the stored checksum with the one computed on the bytes read.
 * Fails also if the file has changed since it was opened. */
bool field_file_verify(struct field_file *file, int field, struct checksum computed,
                       enum checksum_verdict *verdict, struct failure *failure);

void field_file_close(struct field_file *file);
