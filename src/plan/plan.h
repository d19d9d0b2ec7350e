/* A job, validated and resolved: the stages with every default filled in, and the flat list of calls
 * that they unroll to. A plan never changes, and knows no lattice. */
#pragma once

#include "base/lattice.h"
#include "field/action.h"
#include "job/document.h"

#include <jansson.h>

/* Of a plan's calls, and of the actions on one configuration, where each source counts with its calls. */
enum { MAX_CALLS = 1000000 };

struct plan {
    enum precision precision;
    int reconstruct;
    const char *input_pattern; /* of <input files>, or NULL */
    const char *input_list;    /* of <input list>, or NULL */
    json_t *resolved;          /* the stages, each parameter in every convention */
    char fingerprint[17];      /* of all that decides results; where they are written does not */
    bool writes_stdout;
    bool needs_name;         /* uses {name}, {number} or noise */
    bool has_noise;          /* or random positions */
    bool splits_fields;      /* uses {field} */
    bool paths_need_extents; /* which place some sources, and so decide their files */

    struct element *document;
    struct stage root; /* only its children count */
    size_t call_count, history_count;
    struct call *calls;
    struct history *histories; /* the entries that the calls point to */
};

/* `precision` overrides the job's unless it is 0. Every failure is FAILURE_USAGE. */
struct plan *plan_create(const struct job_text *text, enum precision precision, struct failure *failure);
void plan_destroy(struct plan *plan);

/* What the job touches for one configuration, found without opening the configuration. */
struct plan_files {
    size_t output_count, input_count;
    char **outputs;
    char **inputs;        /* position files and stored sources */
    char fingerprint[17]; /* the plan's, with the contents of those inputs and, for noise, the name */
};

/* For a configuration that has not been opened. */
#define UNKNOWN_LATTICE ((struct lattice){.colors = MAX_COLORS})

bool plan_files(const struct plan *plan, const char *name, long shard, struct lattice lattice,
                struct plan_files *files, struct failure *failure);
/* The same without opening any file: it lacks the outputs that depend on one, and has no valid fingerprint.
 */
bool plan_named_files(const struct plan *plan, const char *name, long shard, struct lattice lattice,
                      struct plan_files *files, struct failure *failure);
void plan_files_free(struct plan_files *files);
