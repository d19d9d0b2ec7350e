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

struct file_description {
    enum field_kind kind;
    const char *format; /* ildg, nersc, milc; scidac, etmc */
    struct lattice lattice;
    int field_count;
    /* The caller gives precision, and for fermions vectors and propagator; the format adds the rest. */
    const struct encoding *encodings;
    int first_time, time_count; /* the slices that hold data; all of them for links */
    bool sub_box;               /* store only those slices */
    const char *fingerprint;    /* of the job */
    const char *stages;         /* the resolved stages that made the field: well-formed XML elements */
    const char *input_history;  /* the `history` of the input file, or NULL */
};

/* What is known only when all slices are done. */
struct file_closing {
    enum checksum_kind input_checksum_kind;
    struct checksum input_checksum;
    double plaquette, link_trace; /* as in struct field_file, if the writer `states_plaquette` */
};

struct field_writer {
    const char *path;
    uint64_t bytes, allocated_bytes; /* apparent size, and size without the holes */
    bool in_order;                   /* pieces come in file order, from one thread at a time */
    bool states_plaquette;
    struct encoding *encodings; /* complete, per field */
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

/* `offset` counts bytes of the field's payload from the slice `first_time`. */
bool field_writer_write(struct field_writer *writer, int field, uint64_t offset, size_t bytes,
                        const void *from, struct failure *failure);

/* Syncs what this process wrote and gives up the descriptor; a later write takes a new one. */
bool field_writer_rest(struct field_writer *writer, struct failure *failure);

/* The creator only. Sealing writes the metadata and syncs; `checksums` then hold the file's. */
bool field_writer_seal(struct field_writer *writer, const struct file_closing *closing,
                       struct failure *failure);
bool field_writer_publish(struct field_writer *writer, bool replace, struct failure *failure);

/* In the creator, removes an unpublished temporary. */
void field_writer_destroy(struct field_writer *writer);

/* Whether `path` is a file that a job with this fingerprint wrote. */
bool file_written_by(const char *path, const char *fingerprint);
