/* What the planner and the engine know of a job's elements. An element takes three forms:
 *
 *     a stage    is the element with its parameters resolved;
 *     a call     is one turn of a stage, once <repeat> and <branch> are unrolled;
 *     an action  is a call on one configuration, and for one source.
 *
 * Each element has a file in src/stage that defines its `stage_type`, and a row in stage/table.c. */
#pragma once

#include "field/pass.h"
#include "field/slab.h"
#include "io/field_file.h"
#include "job/placeholders.h"
#include "job/stage.h"

struct history;
struct record_builder;

struct call {
    const struct stage *stage;
    long link_steps, source_steps; /* of smearing, before it */
    unsigned changed;              /* the directions that no longer hold the input's links */
    bool is_regauged;              /* they have been brought to another gauge */
    const struct history *history; /* the smearing so far; inside <source>, its own */
    size_t child_count;            /* of a <source>: the calls after it that run once per source */
};

/* A file that an action reads besides the configuration. The engine verifies it at the end. */
struct side_input {
    struct field_file *file;
    struct checksum *checksums; /* of each field, over the slices that this rank has read */
    enum checksum_verdict verdict;
};

/* Where an action goes on after a pass. */
struct course {
    long next;       /* the index of a pass, or the action's `pass_count` to end */
    bool takes_back; /* the kept links are the current ones again */
};

struct action {
    const struct call *call;
    const struct stage *stage;
    void *data;            /* `action_bytes` of zeros, for the stage's own use */
    struct source *source; /* of <source> and its children */
    size_t child_count;    /* of a <source>: the actions after it that work on it */
    char *path;            /* of its output, or NULL */
    int field;             /* the one field of the source that its output takes, if the path has {field} */
    struct action *last_alike; /* the last one of the same element before it, or NULL */
    /* Among those that led to its links: the last one that smeared, and the last such of the same element. */
    struct action *last_smearing, *last_smearing_alike;

    /* Filled by `prepare`, where they apply. */
    struct pass *cycle; /* pass number i is cycle[i % cycle_length] */
    int cycle_length;
    long pass_count;
    /* Called from time to time after its passes, and after the last: waits, and reports what they found. */
    bool (*check)(const struct action *action, struct slab *slab);
    /* Called after each pass if the lattice is resident, when every rank has the totals so far. It may change
     * the course, to one that is the same on all ranks. */
    bool (*steer)(struct action *action, struct slab *slab, long index, struct course *course);
    bool goes_back;          /* it steers to earlier passes, so the lattice has to be resident */
    struct time_range times; /* the only slices that it works on; empty for all */
    size_t first_sum, sum_count, log_records;
    struct sink *sink;
    struct side_input *side_input;
    long inner_steps;         /* a launch that iterates counts as this many passes in the progress */
    bool takes_products;      /* the device's `overlaps` and `combine` */
    bool needs_whole_lattice; /* in one launch on each rank */
    bool prefers_long_slabs;  /* it makes many short launches on each */
    unsigned partitions;      /* a bit for each `enum partition` whose grids it uses */
    const char *smaller_job;  /* ends the advice on a lack of memory, if single precision would not help */

    /* Filled by the planner; `is_idle` of a child by its <source>. */
    bool is_idle;        /* nothing uses what it makes */
    bool is_partial;     /* its links are needed only on the `times` of later actions */
    struct reach margin; /* the slices around a range that it needs, so that later actions have theirs */

    double seconds, between_steps_seconds;
};

/* What actions are prepared for. */
struct preparation {
    const struct field_file *input;
    enum boundary boundary; /* of a pipe, periodic unless its history says otherwise */
    const struct read_options *read;
    const char *fingerprint;
};

/* The device memory that an action needs, in bytes. */
struct workspace {
    size_t scratch;    /* for one launch */
    size_t state;      /* from launch to launch of a sequential pass */
    size_t write_slot; /* the most that it sends to the write queue at once */
};

/* How the sources of a call are listed for one configuration. */
struct source_listing {
    struct placeholder_values values; /* to be set for each source */
    const char *path;                 /* the stage's `input`, filled in, or NULL */
    struct lattice lattice;           /* without extents, the sources that need them are left out */
    bool opens_no_file; /* so the sources of a position file are left out, and a stored file has one field */
    long count;         /* of the job's sources so far */
    uint64_t hash;      /* of all that decides them */
    struct failure *failure;
    /* Takes the source, also if it fails. `fields` is the range of {field}. */
    bool (*add)(struct source_listing *listing, const struct call *call, struct source *source, int fields);
};

enum stage_role {
    ROLE_ON_LINKS,
    ROLE_SOURCE,     /* its children follow it, once for each source */
    ROLE_ON_SOURCE,  /* such a child */
    ROLE_REPEAT,     /* is gone after unrolling */
    ROLE_BRANCH,     /* its calls end in one of `branch_end_stage` */
    ROLE_BRANCH_END, /* is no element */
};

/* Any function may be NULL. They are called in this order. */
struct stage_type {
    const char *name;
    enum stage_role role;
    size_t parameter_bytes, action_bytes;
    /* Once: reads the attributes. */
    bool (*read)(struct stage *stage, struct failure *failure);
    bool (*list_sources)(const struct call *call, struct source_listing *listing);
    /* For each configuration, before any computing: adds passes, reserves series, and plans outputs. */
    bool (*prepare)(struct action *action, const struct preparation *given, struct failure *failure);
    /* For each shape of slab that the planner considers. */
    struct workspace (*workspace)(const struct action *action, const struct slab_shape *shape);
    /* Inside <source>, in place of passes: works on the source's current batch. */
    bool (*apply)(struct action *action, struct slab *slab);
    /* Once the input has verified: makes its last checks and completes its sink; then logs its series. */
    bool (*seal)(const struct action *action, const struct record_builder *builder);
    void (*log)(const struct action *action, struct record_builder *builder);
    void (*release_action)(struct action *action);
    void (*release)(struct stage *stage);
};

/* Appends a pass to the cycle, which runs once unless `pass_count` is then raised. */
void action_add_pass(struct action *action, struct pass pass, launch_function *launch);

static inline const struct pass *action_pass(const struct action *action, long index) {
    return &action->cycle[index % action->cycle_length];
}

/* Gives the series, whose shape is set, its place among the configuration's totals. */
struct series action_reserve(struct action *action, struct series series);

/* A FAILURE_DATA that begins with the element's place in the job. */
bool action_fail(const struct action *action, struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
