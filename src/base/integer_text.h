/* Decimal integers from text. Blanks and a sign may come before the digits. */
#pragma once

#include <errno.h>
#include <stdlib.h>

enum integer_status { INTEGER_OK, INTEGER_MALFORMED, INTEGER_OUT_OF_RANGE };

/* Without `rest`, nothing may follow the digits. A value that is out of range becomes the nearer limit. */
static inline enum integer_status integer_parse(const char *text, const char **rest, long least, long most,
                                                long *value) {
    char *end;
    errno = 0;
    long read = strtol(text, &end, 10);
    *value = read < least ? least : read > most ? most : read;
    if (rest)
        *rest = end;
    if (end == text || (!rest && *end))
        return INTEGER_MALFORMED;
    return errno == ERANGE || *value != read ? INTEGER_OUT_OF_RANGE : INTEGER_OK;
}
