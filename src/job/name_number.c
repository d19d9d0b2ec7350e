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

/* Their values are whole, so in "run1.100" and "b6p1.100" the point is a separator. */
static const char *const integer_words[] = {"run", "r",   "rep", "replica", "stream", "s",  "chain",
                                            "ens", "set", "v",   "nf",      "nc",     "nt", "ns",
                                            "nx",  "l",   "x",   "p",       "su",     NULL};
static const char *const flow_words[] = {"flow", "wflow", NULL};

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

/* A word and a number with a point, as in "b5.7" or "flow_0.5". */
struct decimal {
    const char *word; /* NULL if there is none */
    bool is_below_one, is_flow_time, is_smearing;
};

static struct decimal decimal_ending_in(const char *name, struct digit_run fraction) {
    struct digit_run whole = digits_before(name, fraction.start);
    if (whole.end == name || whole.end + 1 != fraction.start || *whole.end != '.')
        return (struct decimal){0};
    const char *end = whole.start - (whole.start > name && strchr(SEPARATORS "=", whole.start[-1]));
    const char *word = word_before(name, end);
    bool is_flow_time = is_among(word, end, flow_words), is_short = whole.end - whole.start == 1;
    if (word == end || !(is_short || is_flow_time) || is_among(word, end, integer_words) ||
        is_among(word, end, number_words))
        return (struct decimal){0};
    bool is_smearing = is_among(word, end, suffix_words);
    if (*end == '.' && !is_smearing)
        return (struct decimal){0};
    return (struct decimal){word, is_short && *whole.start == '0', is_flow_time, is_smearing};
}

/* The last run before `end` that is clearly a number, and no part of a decimal. */
static struct digit_run number_before(const char *name, const char *end) {
    struct digit_run digits;
    while ((digits = digits_before(name, end)).end > name) {
        const char *decimal = decimal_ending_in(name, digits).word;
        if (!decimal && is_clear(name, digits))
            break;
        end = decimal ? decimal : digits.start;
    }
    return digits;
}

/* As in "c.100", "conf_100" and "cfg100". */
static bool is_announced(const char *name, struct digit_run digits) {
    const char *end = digits.start - (digits.start > name && strchr(SEPARATORS, digits.start[-1]));
    const char *word = word_before(name, end);
    return *end == '.' || is_among(word, end, number_words) || (end - word == 1 && *word == 'c');
}

struct finding {
    struct digit_run digits;
    bool is_guess;
};

/* Passes over a decimal if what comes before it is likelier to be the number than its fraction is. */
static bool pass_decimal(const char *name, struct finding *finding) {
    struct digit_run fraction = finding->digits;
    struct decimal decimal = decimal_ending_in(name, fraction);
    struct digit_run number = number_before(name, decimal.word ? decimal.word : name);
    if (number.end == name)
        return false;
    bool announced = is_announced(name, number);
    if (!announced && !decimal.is_below_one && number.end - number.start < fraction.end - fraction.start)
        return false;
    finding->is_guess |=
        !announced || !decimal.is_smearing || !(decimal.is_below_one || decimal.is_flow_time);
    finding->digits = digits_before(name, decimal.word);
    return true;
}

static struct finding find_number(const char *name) {
    struct finding finding = {digits_before(name, name + strlen(name)), false};
    for (;;) {
        if (is_suffix(name, finding.digits, false) && has_clear_before(name, finding.digits, false))
            finding.digits = digits_before(name, finding.digits.start);
        else if (!pass_decimal(name, &finding))
            return finding;
    }
}

const char *name_number(const char *name, size_t *length) {
    struct digit_run digits = find_number(name).digits;
    *length = (size_t)(digits.end - digits.start);
    return digits.start;
}

bool name_number_is_ambiguous(const char *name) {
    struct finding finding = find_number(name);
    struct digit_run digits = finding.digits;
    if (finding.is_guess)
        return true;
    if (is_suffix(name, digits, false))
        return has_clear_before(name, digits, true);
    return (!is_clear(name, digits) || is_suffix(name, digits, true)) &&
           has_clear_before(name, digits, false);
}
