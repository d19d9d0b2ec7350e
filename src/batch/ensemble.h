/* The configurations of a run, in the order in which every shard sees them. Failures are FAILURE_USAGE. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

struct ensemble {
    size_t count, capacity;
    size_t unmatched; /* of the paths, the patterns that match no file */
    char **paths;
};

/* Adds the files that match a shell pattern, in natural order: conf.90 before conf.100. */
bool ensemble_add_matches(struct ensemble *ensemble, const char *pattern, struct failure *failure);

/* Adds `path`, whether it exists or not; or its matches, if it is a pattern that has some. */
bool ensemble_add(struct ensemble *ensemble, const char *path, struct failure *failure);

/* Adds each line of a text file, as ensemble_add does. */
bool ensemble_add_list(struct ensemble *ensemble, const char *list, struct failure *failure);

void ensemble_free(struct ensemble *ensemble);
