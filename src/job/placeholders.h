/* The placeholders in a path, such as "out/{name}.src{source}", and those that -D defines.
 * A name is a letter or '_', then letters, digits, '_' and '-'. "{{" and "}}" stand for one brace, and a
 * brace that no name follows stands for itself. A number takes a width, as in {t:02}, and is then padded with
 * zeros. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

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
    PLACEHOLDER_FIELD,
    PLACEHOLDER_COUNT,
};

enum {
    COORDINATE_PLACEHOLDERS =
        1U << PLACEHOLDER_X | 1U << PLACEHOLDER_Y | 1U << PLACEHOLDER_Z | 1U << PLACEHOLDER_T
};

struct placeholder_values {
    const char *name;               /* also gives {number}; NULL if the configuration has none */
    long number[PLACEHOLDER_COUNT]; /* from PLACEHOLDER_SHARD on */
};

/* Finds the set that `pattern` uses (bit p for placeholder p). One outside `allowed` is FAILURE_USAGE. */
bool placeholders_check(const char *pattern, unsigned allowed, unsigned *used, struct failure *failure);

/* A new string. Fails if {name} or {number} has no value, or {number} is ambiguous (name_number.h). */
char *placeholders_fill(const char *pattern, const struct placeholder_values *values,
                        struct failure *failure);

struct definitions {
    size_t count;
    const char *const *texts; /* "NAME=VALUE"; of two with one name, the later counts */
};

/* Refuses a malformed definition, and one of a built-in placeholder. */
bool placeholders_check_definitions(struct definitions definitions, struct failure *failure);

/* A new string: `text` with the defined names filled in. If `as_pattern`, it is a pattern for the functions
 * above, and built-in placeholders stay, in the defined values too; all else in a value is plain text. */
char *placeholders_define(const char *text, struct definitions definitions, bool as_pattern,
                          struct failure *failure);
