/* How the fermion fields of a source are spread over the records of a file.
 *
 * A field has `spins` colour vectors. The fields of a complete source, and of a propagator, are numbered
 * Nc * spin + colour by the source's spin and colour. A propagator's record holds per site
 * [sink spin][source spin][sink colour][source colour], and a set's [field][spin][colour]. */
#pragma once

#include "field/source/source.h"
#include "io/field_writer.h"

/* Which of a source's vectors a record of an output holds: `count` of them from `first` on. */
struct vector_selection {
    int first, count;
    bool has_order; /* or else in turn */
    struct vector_order order;
};

enum packing {
    PACK_AS_STORED,    /* a stored file's own records */
    PACK_UNLABELLED,   /* the same if they have no labels of spin and colour; else as PACK_SEPARATELY */
    PACK_SEPARATELY,   /* a record for each field, by their numbers */
    PACK_SPIN_FASTEST, /* the same, ordered by any parity, then by colour, then by spin */
    PACK_SET,          /* one record of all fields */
    PACK_PROPAGATOR,   /* one record of 4 Nc Dirac fields */
};

/* Both arrays are to be freed. Of each record, only the encoding's shape and the number are set. */
struct source_records {
    int count;
    struct written_field *records;
    struct vector_selection *selections;
    bool spans_records;  /* one takes several of the source's records */
    bool is_out_of_turn; /* they have another order than those */
};

int stored_field_count(const struct field_file *file);
int source_field_count(const struct source *source);

/* 0 if its fields differ in that. */
int source_spins(const struct source *source);

/* Only the first two packings take fields that differ in spins. Fails if a record would reorder too many
 * vectors. */
bool source_pack(const struct source *source, enum packing packing, struct source_records *records);

/* One record, of that field alone. */
void source_pack_field(const struct source *source, int field, struct source_records *records);
