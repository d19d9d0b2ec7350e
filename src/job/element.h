/* An element of a job, as a stage reads it: valid by the schema, with -D values filled in, blanks
 * around values removed and keywords in lower case. Defaults are the stage's to give.
 * Failures are FAILURE_USAGE, and begin with "FILE:LINE: <NAME>". */
#pragma once

#include "base/failure.h"

#include <stddef.h>

struct element {
    char *name;
    const char *file;
    long line;
    size_t attribute_count, child_count;
    struct attribute {
        char *name, *value;
        size_t keyword_count; /* that the schema allows for it */
    } * attributes;
    struct element *children;
};

/* NULL if absent. */
const char *element_text(const struct element *element, const char *name);
bool element_require(const struct element *element, const char *name, struct failure *failure);

/* These leave `value` as it is if the attribute is absent. Reals are finite. */
bool element_real(const struct element *element, const char *name, double *value, struct failure *failure);
bool element_integer(const struct element *element, const char *name, long least, long most, long *value,
                     struct failure *failure);
/* Exactly `count` reals, such as a momentum. */
bool element_reals(const struct element *element, const char *name, int count, double *values,
                   struct failure *failure);
/* The index of the attribute's value among the NULL-terminated `keywords`, which are those of the schema;
 * `absent` without it. */
int element_keyword(const struct element *element, const char *name, const char *const *keywords, int absent);

bool element_fail(const struct element *element, struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The cause follows NAME="VALUE" of an attribute that is present. */
bool element_fail_value(const struct element *element, const char *name, const char *cause,
                        struct failure *failure);
