/* The readers of cli/options.h. */
#include "cli/options.h"

#include "base/integer_text.h"
#include "base/memory.h"
#include "engine/engine.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_THREADS = 2048 };

static bool expected(const char *what, const char *text, struct failure *failure) {
    return fail(failure, FAILURE_USAGE, "expected %s, not '%s'", what, text);
}

bool parse_integer(const char *text, long least, long most, long *value, struct failure *failure) {
    if (integer_parse(text, NULL, least, most, value) != INTEGER_OK)
        return fail(failure, FAILURE_USAGE, "expected a whole number from %ld to %ld, not '%s'", least, most,
                    text);
    return true;
}

bool parse_keyword(const char *text, const char *const *keywords, int *index, struct failure *failure) {
    for (*index = 0; keywords[*index]; ++*index)
        if (strcasecmp(text, keywords[*index]) == 0)
            return true;
    char *choices = text_copy(keywords[0]);
    for (int i = 1; keywords[i]; i++) {
        char *longer = text_format("%s%s%s", choices, keywords[i + 1] ? ", " : " or ", keywords[i]);
        free(choices);
        choices = longer;
    }
    expected(choices, text, failure);
    free(choices);
    return false;
}

bool option_flag(const char *text, void *value, struct failure *failure) {
    (void)text, (void)failure;
    *(bool *)value = true;
    return true;
}

bool option_text(const char *text, void *value, struct failure *failure) {
    *(const char **)value = text;
    return *text || fail(failure, FAILURE_USAGE, "the value is empty");
}

bool option_texts(const char *text, void *value, struct failure *failure) {
    struct words *words = value;
    words->text = reallocate(words->text, ++words->count, sizeof *words->text);
    return option_text(text, &words->text[words->count - 1], failure);
}

static bool read_count(const char *text, int most, int *value, struct failure *failure) {
    long count;
    if (!parse_integer(text, 1, most, &count, failure))
        return false;
    *value = (int)count;
    return true;
}

bool option_count(const char *text, void *value, struct failure *failure) {
    return read_count(text, INT_MAX, value, failure);
}

/* OpenMP ends the process if it cannot have its threads. */
bool option_threads(const char *text, void *value, struct failure *failure) {
    return read_count(text, MOST_THREADS, value, failure);
}

bool option_unsigned(const char *text, void *value, struct failure *failure) {
    char *end;
    errno = 0;
    *(uint64_t *)value = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno) ||
           expected("a whole number from 0 to 2^64 - 1", text, failure);
}

bool option_real(const char *text, void *value, struct failure *failure) {
    char *end;
    double real = strtod(text, &end);
    if (*end == ',')
        return expected("a decimal point in place of the comma", text, failure);
    if (end == text || *end || !isfinite(real) || real < 0)
        return expected("a finite number from 0, such as 1e-6", text, failure);
    *(double *)value = real;
    return true;
}

bool option_size(const char *text, void *value, struct failure *failure) {
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    if ((*end && strcasecmp(end, "B") != 0) || !(bytes >= 1 && bytes < 0x1p62))
        return expected("a size such as 512M, 20G or 1.5T", text, failure);
    *(size_t *)value = (size_t)bytes;
    return true;
}

bool option_dims(const char *text, void *value, struct failure *failure) {
    const char *next = text;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const char *end;
        long extent;
        bool is_extent = integer_parse(next, &end, 1, INT_MAX, &extent) == INTEGER_OK;
        bool separated = mu == TIME ? *end == '\0' : *end && strchr(",x ", *end);
        if (!is_extent || !separated)
            return expected("four extents such as 32,32,32,64", text, failure);
        ((int *)value)[mu] = (int)extent;
        next = end + 1;
    }
    return true;
}

bool option_input_format(const char *text, void *value, struct failure *failure) {
    return input_format_known(text) ? option_text(text, value, failure)
                                    : expected(input_format_names().text, text, failure);
}

bool option_precision(const char *text, void *value, struct failure *failure) {
    int index;
    if (!parse_keyword(text, (const char *const[]){"single", "double", NULL}, &index, failure))
        return false;
    *(enum precision *)value = index ? PRECISION_DOUBLE : PRECISION_SINGLE;
    return true;
}

bool option_device(const char *text, void *value, struct failure *failure) {
    static const char *const names[] = {
        [DEVICE_AUTO] = "auto", [DEVICE_CPU] = "cpu", [DEVICE_GPU] = "gpu", "gpu:N", NULL};
    int choice = DEVICE_GPU;
    long index = -1;
    if (strncasecmp(text, "gpu:", 4) == 0 ? !parse_integer(text + 4, 0, INT_MAX, &index, failure)
                                          : !parse_keyword(text, names, &choice, failure))
        return false;
    struct engine_settings *settings = value;
    settings->device = (enum device_choice)choice;
    settings->gpu_index = (int)index;
    return true;
}

bool option_colors(const char *text, void *value, struct failure *failure) {
    long colors = 0;
    bool ok = parse_integer(text, 2, 3, &colors, failure);
    *(int *)value = (int)colors;
    return ok;
}
