/* What a file format provides, and what it may use. For src/io only.
 * A new format is one file that defines these tables, and a row in field_file.c or field_writer.c. */
#pragma once

#include "io/byte_source.h"
#include "io/field_writer.h"

#include <stdio.h>

/* Formats are recognised by this many bytes at most. */
enum { RECOGNITION_BYTES = 512 };

/* The sites that a SciDAC record holds, in site order: those of a box, or one parity of them. */
struct subset {
    int lower[DIRECTIONS], upper[DIRECTIONS]; /* inclusive */
    bool one_parity;
    int parity;
};

/* Where and how a field lies in the file. */
struct payload_place {
    uint64_t offset, bytes;
    /* NULL if the payload is stored as it is presented. Else it makes `count` sites of one slice, from the
     * site of this number on the whole lattice. */
    bool (*gather)(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure);
    /* NULL if the stated checksum covers the payload as it is presented. */
    bool (*checksum)(struct field_file *file, int field, struct checksum *computed, struct failure *failure);
    bool gather_verifies; /* against checksums of the format's own, if each byte is read once */
    struct subset subset;
    int record; /* its number in a LIME file */
    bool checksum_unreadable;
    /* A second checksum that the file states for the field, if it differs from the first. */
    bool has_other_checksum;
    struct checksum other_checksum;
};

struct reader {
    struct field_file file; /* first, so that each points to the other */
    struct read_options options;
    struct byte_source source;
    const struct input_format *format;
    struct payload_place *placements; /* one per field */
    void *state;                      /* the format's own */
    bool finished;
};

static inline struct reader *reader_of(const struct field_file *file) {
    return (struct reader *)file;
}

struct input_format {
    bool (*recognises)(const unsigned char *head, size_t bytes);
    /* Reads the metadata before the payload: sets the format's name, the lattice and the fields. */
    bool (*open)(struct reader *reader, struct failure *failure);
    /* NULL, or checks the rest: at once in a file, after the payload in a pipe. */
    bool (*finish)(struct reader *reader, struct failure *failure);
    void (*release)(void *state); /* NULL if it keeps none */
};

extern const struct input_format lime_input, nersc_input, milc_input, openqcd_input, hirep_input,
    su2hmc_input, npy_input, chroma_mod_input;

void reader_add_field(struct reader *reader, struct stored_field field, struct payload_place placement);
/* Adds the links of `file.lattice`, which must be within the limits, stored without gaps from `offset`. */
bool reader_add_links(struct reader *reader, struct encoding encoding, uint64_t offset,
                      struct failure *failure);
/* Likewise for `count` vectors on each slice of `file.lattice`, whose time extent it multiplies by that. */
bool reader_add_eigenvectors(struct reader *reader, int count, struct encoding encoding, uint64_t offset,
                             struct failure *failure);
/* A `finish` for files that end with their links. A few stray bytes after those do no harm. */
bool reader_expect_end(struct reader *reader, struct failure *failure);
/* Takes the extents from the options, for a file that does not state them. */
bool reader_given_extents(const struct reader *reader, struct lattice *lattice, struct failure *failure);

/* All that a file's metadata may depend on. */
struct file_contents {
    struct file_description description; /* with complete encodings */
    char *history;
    const struct file_checksum *checksums;
    uint64_t opening_hash; /* of the input's header and first links, to tell configurations apart early */
    struct file_closing closing;
};

/* Where a format prints. Once `failure` is set, the rest is discarded. */
struct printer {
    FILE *out;
    struct failure *failure;
};

/* Prints bytes of another file, without holding them all in memory. */
void print_copy(struct printer *printer, struct byte_source *source, uint64_t offset, uint64_t bytes);

struct output_format {
    enum checksum_kind checksum;
    bool big_endian, states_plaquette;
    enum precision default_precision; /* 0: the input's */
    bool is_bare;                     /* it stores neither its checksum nor a history */
    bool has_slice_crcs;              /* each slice of its one field is followed by its CRC-32 */
    bool streams;                     /* no metadata depends on what comes after it, but for `opening_hash` */
    /* NULL, or refuses links that the format cannot hold. A 0 stands for what is not known yet. */
    bool (*accepts)(const struct lattice *lattice, enum precision precision, struct failure *failure);
    /* Prints the bytes before the payload of `field`, or with `field_count` those after the last. Their
     * number depends on the description alone. */
    void (*print_metadata)(const struct file_contents *contents, int field, struct printer *printer);
};

extern const struct output_format scidac_output, etmc_output, nersc_output, milc_output, openqcd_output;
extern const struct output_format chroma_output, milc_source_output, grid_output, as_stored_output;
extern const struct output_format npy_output, chroma_mod_output;

/* The size of a field's payload in the file. */
uint64_t stored_bytes(const struct file_description *description, int field);
