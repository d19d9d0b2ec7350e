/* The rules among the files of a run, over the configurations of all shards and under any of their names:
 * nothing that is read is written, nothing is written twice, no output would be taken for a configuration,
 * and no two configurations share their noise.
 *
 * The position files and stored sources of other shards are not opened. The outputs that depend on them are
 * checked in full by their own shard, and between shards by their patterns. */
#pragma once

#include "batch/batch.h"

/* A broken rule is FAILURE_USAGE. The time grows as the number of files. */
bool free_of_conflicts(const struct batch *batch, struct failure *failure);

/* Whether a file may be written at `path`: there is none, or a plain one and `overwrite`. */
bool output_has_room(const char *path, bool overwrite, struct failure *failure);
