/* Which run wrote a block, when runs share a log.
 *
 * A `done` names its `run`. One that smearctl 0.1.0 wrote does not, and its run's directory is deduced: a
 * run logs its own job only, each path once, and no more blocks than its shard has configurations; and the
 * block has the change time of the file that it read. What this leaves open is not guessed. */
#pragma once

#include "log/log_reader.h"

struct log_runs;

/* Without `from_beginning` some runs are unknown, and so nothing is deduced. */
struct log_runs *log_runs_create(bool from_beginning);
void log_runs_destroy(struct log_runs *runs);

/* Gives a `start` without `run` one that is unique in this log, except that runs of one job and directory
 * share it if they were under way together: their blocks cannot be told apart. */
void log_runs_add(struct log_runs *runs, json_t *start);

/* Fills in `start` and `possible_starts` from the block's `done`. Blocks come in the order of the log. */
void log_runs_attribute(struct log_runs *runs, struct log_block *block);

/* How many configurations the run of this `start` was to log. */
json_int_t start_share(const json_t *start);
