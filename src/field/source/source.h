/* <source>: the fermion fields that its children work on.
 *
 * A source is a list of records, each some colour vectors on a range of slices. Smearing ignores spin, so
 * the one record of a point or wall source, Nc vectors, stands for all of its spins x Nc fields. */
#pragma once

#include "field/record_builder.h"
#include "job/positions.h"

enum source_kind { SOURCE_POINT, SOURCE_WALL, SOURCE_Z2, SOURCE_Z4, SOURCE_FILE };
extern const char *const source_kinds[];

/* The parameters of the element. */
struct source_set {
    enum source_kind kind;
    int spins; /* 0 if the job leaves it to the file */
    long seed, count;
    bool on_slice;        /* each source lives on one slice */
    bool keeps_unsmeared; /* set by a child that needs the source as it was made */
    bool is_squared;      /* set by a child that sums squares of its numbers */
    bool allows_other_links;
    struct positions positions; /* empty for a volume, or if each configuration has its own file of them */
    struct wall wall;           /* its time is that of each source */
    /* The wall's attributes as text, for the files that describe it; NULL where it has the default. */
    char *momentum;
    const char *sites;
};

/* The vectors that the children work on now: some records, on some slices. */
struct vector_batch {
    int first_record, record_count, first_time;
    int first_vector; /* among those of the source */
    struct vectors vectors;
    struct vectors unsmeared; /* if the source keeps them */
};

struct source {
    const struct source_set *set;
    const struct call *call;
    long index;
    int at[DIRECTIONS];
    uint64_t noise_stream;
    const char *path; /* of its positions or fields, or NULL */

    /* Once prepared. */
    int colors, record_count;
    int first_time, time_count; /* the span of its records */
    bool is_ragged;             /* some records store less than that */
    /* An output needs the vectors of all records at once, or each record whole before the next. */
    bool is_one_batch, takes_records_in_turn;
    struct field_file *file;
    struct side_input stored; /* the same file */

    struct vector_batch batch;
};

static inline struct source_set *source_set_of(const struct stage *source) {
    return source->parameters;
}

static inline bool source_is_noise(const struct source_set *set) {
    return set->kind == SOURCE_Z2 || set->kind == SOURCE_Z4;
}

static inline bool source_is_unit(const struct source_set *set) {
    return set->kind == SOURCE_POINT || set->kind == SOURCE_WALL;
}

/* The placeholders that tell apart the outputs of this <source>. */
unsigned source_placeholders(const struct source_set *set);

/* The fermion fields of a source that is not stored. */
static inline int source_set_fields(const struct source_set *set, int colors) {
    return source_is_unit(set) ? set->spins * colors : 1;
}

int source_record_vectors(const struct source *source, int record);
/* How many fields each of its vectors stands for. */
int source_copies(const struct source *source);

/* A new string: the history of the source's links, then the source as an element around its `own`. */
char *source_history(const struct source *source, const struct history *own);
