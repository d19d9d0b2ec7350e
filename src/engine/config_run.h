/* One configuration on its way through the engine.
 *
 * Ranks agree before they communicate. A rank that fails just returns, up to the next agreement on its
 * way, which meets whichever one the others have reached; from then on every agreement fails at once. So
 * no rank is left waiting. */
#pragma once

#include "engine/boundary.h"
#include "engine/engine.h"
#include "engine/slab_reader.h"
#include "plan/memory_plan.h"

struct config_run {
    struct task task;
    enum precision precision; /* of the arithmetic */
    struct failure failure;
    bool failure_is_agreed;
    double start_time;

    struct field_file *input;
    struct action_list list;
    struct requirements needs;
    struct memory_plan memory;

    struct totals totals;             /* complete on rank 0 only */
    struct series decoded, plaquette; /* of the input's links */
    struct slab_reader reader;
    struct write_queue writes;
    bool has_bad_link;
    struct boundary_samples samples;
    enum boundary boundary; /* a pipe's, or one that only a header shows, is known on rank 0 at the end */
    struct checksum input_checksum;
    enum checksum_verdict verdict;
};

/* Opens the input and prepares the actions, with no device and no other rank. Refuses what the metadata,
 * or the boundary of a plain file, rule out. */
bool config_run_open(struct config_run *run, const struct plan *plan, const struct engine_settings *settings);
void config_run_destroy(struct config_run *run);

/* Of the input, once the totals are complete. */
double config_run_link_trace(const struct config_run *run);

bool config_run_agree(struct config_run *run);

/* Each rank brings its part, and gets the whole. */
void join_checksum_over_ranks(enum checksum_kind kind, struct checksum *checksum);
