#include "job/name_number.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS "._-"

static const char *const suffix_words[] = {"ape", "stout", "hyp", "hex", "flow", "wflow", "smear", "step",
                                           "src", "f",     "h",   "hdf", "bz",   "lz",    "su",    NULL};
static const char *const number_words[] = {"n",      "cfg",  "cnfg", "conf",       "config", "configuration",
                                           "lat",    "traj", "tr",   "trajectory", "ckpt",   "sweep",
                                           "update", "it",   "iter", NULL};

struct digit_run {
    const char *start, *end;
};

/* Empty if there are none. */
static struct digit_run digits_before(const char *name, const char *end) {
    while (end > name && !isdigit((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > name && isdigit((unsigned char)start[-1]))
        start--;
    return (struct digit_run){start, end};
}

static const char *word_before(const char *name, const char *end) {
    while (end > name && isalpha((unsigned char)end[-1]))
        end--;
    return end;
}

static bool is_among(const char *start, const char *end, const char *const *words) {
    size_t length = (size_t)(end - start);
    while (*words && !(strlen(*words) == length && strncasecmp(start, *words, length) == 0))
        words++;
    return *words != NULL;
}

/* As in "conf.100.stout2", or after a `gap` in "conf.100.stout_2". */
static bool is_suffix(const char *name, struct digit_run digits, bool gap) {
    if (gap && !(digits.start > name && strchr("_-", digits.start[-1])))
        return false;
    const char *end = digits.start - gap, *word = word_before(name, end);
    return word > name && strchr(SEPARATORS, word[-1]) && is_among(word, end, suffix_words);
}

static bool is_clear(const char *name, struct digit_run digits) {
    const char *word = word_before(name, digits.start);
    return word == digits.start ? !isalpha((unsigned char)*digits.end)
                                : is_among(word, digits.start, number_words);
}

/* As in "b6.0", but perhaps also in "run1.100". */
static bool may_be_fraction(const char *name, struct digit_run digits) {
    struct digit_run whole = digits_before(name, digits.start);
    return whole.end - whole.start == 1 && whole.end + 1 == digits.start && *whole.end == '.';
}

static bool has_clear_before(const char *name, struct digit_run digits, bool with_fractions) {
    while ((digits = digits_before(name, digits.start)).end > name)
        if (is_clear(name, digits) && (with_fractions || !may_be_fraction(name, digits)))
            return true;
    return false;
}

static struct digit_run find_number(const char *name) {
    struct digit_run digits = digits_before(name, name + strlen(name));
    while (is_suffix(name, digits, false) && has_clear_before(name, digits, false))
        digits = digits_before(name, digits.start);
    return digits;
}

const char *name_number(const char *name, size_t *length) {
    struct digit_run digits = find_number(name);
    *length = (size_t)(digits.end - digits.start);
    return digits.start;
}

bool name_number_is_ambiguous(const char *name) {
    struct digit_run digits = find_number(name);
    if (is_suffix(name, digits, false))
        return has_clear_before(name, digits, true);
    return (!is_clear(name, digits) || is_suffix(name, digits, true)) &&
           has_clear_before(name, digits, false);
}
