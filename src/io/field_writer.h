/* Writing gauge and fermion files, atomically.
 *
 * The place of every payload byte is known from the start, so pieces may come in any order, from
 * several threads and processes. Slices outside the described range are zero: holes on disk, with their
 * checksum in closed form. Nothing bears the final name before field_writer_publish. Standard output ("-")
 * takes pieces in file order, and its last payload bytes are held back until then.
 * A file's bytes depend on its description and payload alone: no date, no host, no path. */
#pragma once

#include "io/field_file.h"
#include "io/temporary.h"

struct written_field {
    /* The caller gives precision, and for fermions vectors, spins and propagator; the format adds the rest.
     */
    struct encoding encoding;
    int first_time, time_count; /* the slices that hold data; all of them for links */
    bool sub_box;               /* store only those slices */
    int number;                 /* of a single fermion: Nc * spin + colour of the source that it is */
};

/* What Chroma is told of a source. */
struct source_origin {
    bool is_wall, is_smeared;
    int at[DIRECTIONS];
};

/* The files that it points to stay open until the writer is destroyed. */
struct file_description {
    enum field_kind kind;
    /* ildg, nersc, milc; scidac, etmc, chroma, milc, grid, quda. NULL gives `stored` back as it is, but for
     * the fields, which take the places of its own. */
    const char *format;
    struct lattice lattice;
    int field_count;
    const struct written_field *fields;
    struct source_origin origin;
    const char *fingerprint;         /* of the job */
    const char *stages;              /* the resolved stages that made the field: well-formed XML elements */
    bool is_unflowed;                /* the links have had no gradient flow, here or in any file before */
    const struct field_file *input;  /* the gauge file that was read, or NULL */
    const struct field_file *stored; /* the fermion file that was read, or NULL */
};

/* What is known only when all slices are done. */
struct file_closing {
    struct ancestry ancestry;
    double plaquette, link_trace; /* as in struct field_file, if the writer `states_plaquette` */
};

struct field_writer {
    const char *path;
    uint64_t bytes, allocated_bytes; /* apparent size, and size without the holes */
    bool in_order;                   /* pieces come in file order, from one thread at a time */
    bool states_plaquette;
    struct written_field *fields; /* with complete encodings */
    /* Per field: the caller joins in the checksum of each piece before it writes the piece.
     * Sites are numbered on the whole lattice, in a sub-box too. */
    struct checksum *checksums;
};

/* Lays the file out, touching no disk. */
struct field_writer *field_writer_plan(const char *path, const struct file_description *description,
                                       struct failure *failure);

/* Creates the folders and the temporary file, and removes stale ones. Other processes join by its name. */
bool field_writer_create(struct field_writer *writer, struct failure *failure);
const char *field_writer_temporary(const struct field_writer *writer);
void field_writer_join(struct field_writer *writer, const char *temporary);

/* `offset` counts bytes of the field's payload from its slice `first_time`. */
bool field_writer_write(struct field_writer *writer, int field, uint64_t offset, size_t bytes,
                        const void *from, struct failure *failure);

/* Syncs what this process wrote and gives up the descriptor; a later write takes a new one. */
bool field_writer_rest(struct field_writer *writer, struct failure *failure);

/* The creator only. Sealing writes the metadata and syncs; `checksums` then hold the file's. */
bool field_writer_seal(struct field_writer *writer, const struct file_closing *closing,
                       struct failure *failure);
bool field_writer_publish(struct field_writer *writer, bool replace, struct failure *failure);

/* Removes a published file, unless another has taken its name since. */
void field_writer_withdraw(const struct field_writer *writer);

/* In the creator, removes an unpublished temporary. */
void field_writer_destroy(struct field_writer *writer);

/* Whether `path` is a file that a job with this fingerprint wrote. */
bool file_written_by(const char *path, const char *fingerprint);
