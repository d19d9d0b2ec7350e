/* <source>: the fermion fields that its children work on.
 *
 * A source is a list of records, each some colour vectors on a range of slices. A generated source has one
 * record. Smearing ignores spin, so where the fields differ only in their spin, one vector stands for all of
 * them. */
#pragma once

#include "field/record_builder.h"
#include "job/positions.h"

enum source_kind { SOURCE_POINT, SOURCE_WALL, SOURCE_Z2, SOURCE_Z4, SOURCE_FILE };
extern const char *const source_kinds[];

/* The indices of a source, as a set. Parity is that of x + y + z + t. */
enum { INDEX_SPIN = 1, INDEX_COLOR = 2, INDEX_PARITY = 4, INDEX_TIME = 8 };

/* The parameters of the element. */
struct source_set {
    enum source_kind kind;
    int spins;        /* 0 if the job leaves it to the file */
    long seed, count; /* of the sources at each position */
    /* There is a field for each value of these indices, and a source for each time. Diluted pieces are parts
     * of one noise, and diagonal ones repeat the same numbers. Points and walls are diagonal in spin and
     * colour. */
    unsigned diluted, diagonal;
    long drawn_points;    /* at random positions, or 0 */
    int grid[DIRECTIONS]; /* points along each axis, or zeros */
    bool on_slice;        /* each source lives on one slice */
    bool keeps_unsmeared; /* set by a child that needs the source as it was made */
    bool is_squared;      /* set by a child that sums squares of its numbers */
    bool allows_other_links;
    struct positions positions; /* empty for a volume, or if each configuration has its own */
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
    long noise_index; /* the slices of noise that is diluted in time share one */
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

/* Whether an output's path, with this set of placeholders, is sure to differ among random points. */
bool tells_drawn_points_apart(const struct source_set *set, unsigned placeholders);

/* The fields of a generated source, along each index. They are numbered by parity, spin and colour, colour
 * fastest. */
struct field_counts {
    int parities, spins, colors;
};
struct field_counts source_field_counts(const struct source_set *set, int colors);
int source_set_fields(const struct source_set *set, int colors);

/* Whether it has a field for each spin and colour, as a propagator does. */
static inline bool source_is_complete(const struct source_set *set) {
    return ((set->diluted | set->diagonal) & ~(unsigned)INDEX_TIME) ==
           (set->spins > 1 ? INDEX_SPIN | INDEX_COLOR : INDEX_COLOR);
}

/* The vector that holds one spin of a field of a generated source; -1 where that is zero. */
int generated_vector(const struct source *source, int field, int spin);

/* "spin color", for a set of indices. */
struct index_text {
    char text[32];
};
struct index_text index_text(unsigned indices);
extern const char *const index_names[];

int source_record_vectors(const struct source *source, int record);
/* How many fields each of its vectors stands for. */
int source_copies(const struct source *source);

/* A new string: the history of the source's links, then the source as an element around its `own`. */
char *source_history(const struct source *source, const struct history *own);
