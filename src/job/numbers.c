#include "job/numbers.h"

#include "base/text_file.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* strtod alone would also take "nan", "inf" and hexadecimal. */
static bool parse_word(const char *word, size_t length, double *value, struct failure *failure) {
    char *end;
    *value = strtod(word, &end);
    if (length == 0)
        return fail(failure, FAILURE_USAGE, "a number is missing before a comma");
    if (end == word + length && strspn(word, "+-.0123456789eE") == length && isfinite(*value))
        return true;
    return fail(failure, FAILURE_USAGE, "\"%.*s\" is not a finite number; write one like 8, 0.5 or 5e-1",
                (int)MIN(length, 40), word);
}

bool numbers_parse(const char *text, int count, double *values, struct failure *failure) {
    int found = 0;
    bool comma_before_digit = false, blanks_alone = false;
    for (const char *next = text + strspn(text, BLANKS); *next; found++) {
        double value;
        const char *end = next + strcspn(next, BLANKS ",");
        if (!parse_word(next, (size_t)(end - next), &value, failure))
            return false;
        if (found < count)
            values[found] = value;
        comma_before_digit |= end[0] == ',' && isdigit((unsigned char)end[1]);
        next = end + strspn(end, BLANKS);
        if (*next == ',')
            next += 1 + strspn(next + 1, BLANKS);
        else
            blanks_alone |= *next != '\0';
    }
    if (comma_before_digit && (blanks_alone || found > count))
        return fail(failure, FAILURE_USAGE,
                    "this looks like a decimal comma; write a decimal point, as in 0.5%s",
                    count > 1 ? ", and separate the numbers all by blanks or all by commas" : "");
    return found == count || fail(failure, FAILURE_USAGE, "expected %d number%s, found %d", count,
                                  count == 1 ? "" : "s", found);
}
