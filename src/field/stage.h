/* What the plan and the engine know of a job's elements. An element passes through three forms:
 *
 *     a stage    is the element with its parameters resolved;
 *     a step     is one turn of a stage, once <repeat> and <branch> are unrolled;
 *     an action  is a step on one configuration, and for one source.
 *
 * Each element has a file that defines its `stage_type`, and a row in the table of stage.c. */
#pragma once

#include "io/field_file.h"
#include "job/element.h"
#include "stage/smear/flow.h"

#include <jansson.h>

struct form_factor;
struct history;
struct slab;
struct record_builder;

struct stage {
    /* Given to `read`. */
    const struct stage_type *type;
    const struct element *element;
    const struct stage *source; /* the <source> around it, or NULL */
    enum precision precision;   /* the job's */
    void *parameters;           /* `parameter_bytes` of zeros */
    json_t *resolved;           /* an object, for every attribute that decides results */

    /* Filled by `read`. */
    json_t *fingerprinted; /* NULL, or values that enter the fingerprint in place of those in `resolved` */
    long steps;            /* of link smearing; inside <source>, of source smearing; of <repeat>, its turns */
    unsigned changes;      /* the directions whose links it smears */
    bool mixes_slices;     /* its smearing reads other time slices */
    bool uses_time_links;  /* so that it cannot work where some are missing */
    bool needs_line;       /* the Polyakov line of `struct slab` */
    int reach_ahead;       /* slices beyond its own that it reads at once */
    int reach_behind;      /* only if it mixes slices */
    int spare_fields;      /* link fields that it needs besides the current links */
    size_t sum_count;      /* totals over the lattice that it keeps */
    size_t record_count;   /* that it logs, at most; starts as 1 if it logs */
    const char *input, *output; /* path patterns, or NULL */
    unsigned placeholders;      /* those that the patterns use */

    struct form_factor *form_factor; /* of one step, if it smears */

    size_t child_count;
    struct stage *children;
};

struct step {
    const struct stage *stage;
    long link_steps, source_steps; /* before it */
    unsigned changed;              /* the directions that no longer hold the input's links */
    const struct history *history; /* the smearing so far; inside <source>, its own */
    size_t child_count;            /* of a <source>: the steps after it that run once per source */
};

/* The links that are of use to later actions. */
struct demand {
    enum { DEMAND_NOTHING, DEMAND_SOURCE_SLICES, DEMAND_ALL } slices;
    int ahead; /* with DEMAND_ALL: this many of a streaming slab's halo too */
};

struct action {
    const struct step *step;
    const struct stage *stage;
    struct source *source; /* of <source> and its children */
    size_t child_count;    /* of a <source>: the actions after it that work on it */
    struct output *output;
    int field; /* the one field of the source that its output takes, if the path has {field} */
    /* These start as the stage's, or as 0; `prepare` may raise them. */
    int reach_ahead, spare_fields;
    size_t sum_count, record_count;
    size_t staged_site_bytes; /* of the largest encoding that it puts into the write queue, other than to
                                 write */
    bool reads_raw;           /* the slab's `raw` */
    size_t first_sum;         /* its place among the totals */
    struct demand demand;
    double seconds, measuring_seconds; /* the second, of a stage that measures between its steps */
    struct flow_state flow;            /* of a <flow> */
};

/* What actions are prepared for. */
struct preparation {
    const struct field_file *input;
    const struct read_options *read;
    const char *fingerprint;
};

enum stage_role {
    ROLE_SMEARS,     /* changes the links, and is skipped where nobody uses them */
    ROLE_READS,      /* measures or writes the links; may also change them */
    ROLE_SOURCE,     /* <source> */
    ROLE_ON_SOURCE,  /* belongs inside <source> */
    ROLE_REPEAT,     /* is gone after unrolling */
    ROLE_BRANCH,     /* its steps end in one of `branch_end_stage` */
    ROLE_BRANCH_END, /* is no element */
};

/* Any function may be NULL. */
struct stage_type {
    const char *name;
    enum stage_role role;
    size_t parameter_bytes;
    bool (*read)(struct stage *stage, struct failure *failure);
    void (*release)(struct stage *stage);
    /* Once per configuration, before any computing. */
    bool (*prepare)(struct action *action, const struct preparation *given, struct failure *failure);
    /* Once per slab; inside <source>, once per batch of vectors. Fails into the slab's failure. */
    bool (*run)(struct action *action, struct slab *slab);
    /* Once per configuration, when the totals are complete. */
    void (*log)(const struct action *action, struct record_builder *builder);
};

extern const struct stage branch_end_stage;

/* NULL if there is none. */
const struct stage_type *stage_type_named(const char *name);

static inline bool action_is_idle(const struct action *action) {
    return action->stage->type->role == ROLE_SMEARS && action->demand.slices == DEMAND_NOTHING;
}

/* Runs the action, waits for the device, and charges it the time since the slab's last charge. */
bool action_run(struct action *action, struct slab *slab);

/* A FAILURE_DATA that begins with the element's place in the job. */
bool action_fail(const struct action *action, struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
