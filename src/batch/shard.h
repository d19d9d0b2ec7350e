/* A process's share of the configurations: every `count`-th, from `index`. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

struct shard {
    long index, count;
};

/* From "I/N" or "slurm". With `split` the tasks of a job step are one process's ranks, and share a shard.
 * Failures are FAILURE_USAGE. */
bool shard_parse(const char *text, bool split, struct shard *shard, struct failure *failure);

/* The shard of `count` that takes the configuration at `position` in the whole list. */
static inline long shard_at(size_t position, long count) {
    return (long)(position % (size_t)count);
}
