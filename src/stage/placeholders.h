/* The placeholders in a path, such as "out/{name}.src{source}". */
#pragma once

#include "base/failure.h"

enum placeholder {
    PLACEHOLDER_NAME,
    PLACEHOLDER_NUMBER,
    PLACEHOLDER_SHARD,
    PLACEHOLDER_STEP,
    PLACEHOLDER_SOURCE,
    PLACEHOLDER_SOURCE_STEP,
    PLACEHOLDER_X,
    PLACEHOLDER_Y,
    PLACEHOLDER_Z,
    PLACEHOLDER_T,
    PLACEHOLDER_COUNT,
};

struct placeholder_values {
    const char *name;               /* also gives {number}; NULL if the configuration has none */
    long number[PLACEHOLDER_COUNT]; /* from PLACEHOLDER_SHARD on */
};

/* Finds the set that `pattern` uses (bit p for placeholder p). One outside `allowed` is FAILURE_USAGE. */
bool placeholders_check(const char *pattern, unsigned allowed, unsigned *used, struct failure *failure);

/* A new string. Fails if {name} or {number} has no value. */
char *placeholders_fill(const char *pattern, const struct placeholder_values *values,
                        struct failure *failure);
