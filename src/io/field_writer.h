/* Gauge, fermion and eigenvector files as sinks, with a part for each field.
 *
 * A part's offsets count from the field's slice `first_time`. The slices outside its range are zero: holes on
 * disk, with their checksum in closed form. Checksums number the sites on the whole lattice, in a sub-box
 * too. A file's bytes depend on its description and payload alone: no date, no host, no path. */
#pragma once

#include "io/field_file.h"
#include "io/sink.h"
#include "io/temporary.h"

struct written_field {
    /* The caller gives precision, and for fermions vectors, spins and propagator; the format adds the rest.
     */
    struct encoding encoding;
    int first_time, time_count; /* the slices that hold data; all of them for links */
    bool has_slice_crcs;        /* set by the format */
    bool sub_box;               /* store only those slices */
    int number;                 /* of a single fermion: Nc * spin + colour of the source that it is */
};

/* What Chroma is told of a source. */
struct source_origin {
    bool is_wall, is_smeared;
    int at[DIRECTIONS];
    const char *momentum, *sites; /* of a wall that has them, or NULL */
};

/* The files that it points to stay open until the writer is destroyed. */
struct file_description {
    enum field_kind kind;
    /* By kind: ildg, nersc, milc, openqcd, npy; scidac, etmc, chroma, milc, grid, quda; npy, chroma. NULL
     * gives `stored` back as it is, but for the fields, which take the places of its own. */
    const char *format;
    struct lattice lattice;
    int eigenvector_count; /* these two as in struct field_file */
    int field_count;
    const struct written_field *fields;
    struct source_origin origin;
    const char *fingerprint;         /* of the job */
    const char *stages;              /* the resolved stages that made the field: well-formed XML elements */
    bool is_unflowed;                /* the links have had no gradient flow, here or in any file before */
    bool hides_open_sf;              /* they have that boundary, which no longer shows in a fixed gauge */
    const struct field_file *input;  /* the gauge file that was read, or NULL */
    const struct field_file *stored; /* the fermion file that was read, or NULL */
};

/* What is known only when all slices are done. */
struct file_closing {
    struct ancestry ancestry;
    double plaquette, link_trace; /* as in struct field_file, if the writer `states_plaquette` */
    const double *eigenvalues;    /* by time, and then by number */
};

struct field_writer {
    struct sink sink; /* first, so that each points to the other */
    struct lattice lattice;
    bool states_plaquette;
    struct written_field *fields; /* with complete encodings */
};

static inline struct field_writer *field_writer_of(struct sink *sink) {
    return (struct field_writer *)sink;
}

/* The formats of links, as keywords: the default first, and NULL last. */
const char *const *gauge_format_names(void);
/* Whether it is one of those, and its files hold neither a checksum nor a history. */
bool gauge_format_is_bare(const char *format);
/* In which links are written: that which is `asked`, or the default if that is 0. */
enum precision gauge_format_precision(const char *format, enum precision asked,
                                      const struct field_file *input);
/* Refuses what the format cannot hold, or cannot send to this path. Zeros stand for what is not known. */
bool gauge_format_accepts(const char *format, const char *path, const struct lattice *lattice,
                          enum precision precision, struct failure *failure);

/* Lays the file out, touching no disk. */
struct field_writer *field_writer_plan(const char *path, const struct file_description *description,
                                       struct failure *failure);

/* The creator only. Writes the metadata and syncs; the sink's checksums are then the file's. */
bool field_writer_seal(struct field_writer *writer, const struct file_closing *closing,
                       struct failure *failure);

/* Whether `path` is a file that a job with this fingerprint wrote. */
bool file_written_by(const char *path, const char *fingerprint);
