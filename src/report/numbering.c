#include "report/numbering.h"

#include "base/memory.h"
#include "job/name_number.h"
#include "report/lookup.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

static const char decimal_digits[] = "0123456789";

static const char *const count_words[] = {"c",  "cfg", "cnfg", "conf",  "config", "configuration",
                                          "id", "n",   "no",   "sweep", "traj",   "trajectory"};
static const char *const parameter_words[] = {
    "ape", "b",  "beta", "csw", "f", "flow", "hex",     "hyp", "k", "kappa", "l",      "m", "ml",
    "ms",  "mu", "nf",   "nt",  "r", "rep",  "replica", "run", "s", "stout", "stream", "t", "x"};

/* Their values are whole, so the point in run1.100 is a separator. */
static const char *const whole_words[] = {"chain",   "ens", "l", "nf",  "nt",     "p", "r", "rep",
                                          "replica", "run", "s", "set", "stream", "v", "x"};

/* What a run of digits looks like, from the least likely count to the most. */
enum look { LOOK_PARAMETER, LOOK_DECIMAL, LOOK_UNKNOWN, LOOK_COUNT };

/* One run of digits, over all names. */
struct field {
    enum look look;
    size_t width;      /* the largest */
    size_t values;     /* how many different ones */
    bool is_announced; /* as the count, like 100 in conf.100_b5.7 */
    bool is_fraction;  /* of a parameter, like 7 there */
};

char *name_shape(const char *name) {
    char *shape = allocate(strlen(name) + 1, 1);
    for (char *end = shape; *name; end++) {
        size_t length = strspn(name, decimal_digits);
        *end = *(length ? "0" : name);
        name += MAX(length, 1);
    }
    return shape;
}

/* The run after `previous`; of length 0 past the last. */
static struct digits next_digits(const char *name, struct digits previous) {
    size_t offset = previous.offset + previous.length;
    offset += strcspn(name + offset, decimal_digits);
    return (struct digits){offset, strspn(name + offset, decimal_digits)};
}

static bool follows_word(const char *name, size_t end, const char *const *words, size_t count) {
    size_t begin = end;
    while (begin > 0 && isalpha((unsigned char)name[begin - 1]))
        begin--;
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == end - begin && strncasecmp(name + begin, words[i], end - begin) == 0)
            return true;
    return false;
}

/* Whether a number such as 5.7, with one digit before its point, has that digit at `offset`. */
static bool begins_decimal(const char *name, size_t offset) {
    return isdigit((unsigned char)name[offset]) && name[offset + 1] == '.' &&
           isdigit((unsigned char)name[offset + 2]) &&
           (offset == 0 || !isdigit((unsigned char)name[offset - 1]));
}

static enum look look_of(const char *name, size_t offset) {
    if (begins_decimal(name, offset) || (offset >= 2 && begins_decimal(name, offset - 2)))
        return LOOK_DECIMAL;
    bool after_letter = offset > 0 && isalpha((unsigned char)name[offset - 1]);
    size_t word_end = offset > 0 && strchr("_-=", name[offset - 1]) ? offset - 1 : offset;
    /* A single letter that stands apart, as in b_100, is rather the name of a chain. */
    bool is_word = after_letter || (word_end >= 2 && isalpha((unsigned char)name[word_end - 2]));
    if (is_word && follows_word(name, word_end, parameter_words, COUNT_OF(parameter_words)))
        return LOOK_PARAMETER;
    return !after_letter || follows_word(name, offset, count_words, COUNT_OF(count_words)) ? LOOK_COUNT
                                                                                           : LOOK_UNKNOWN;
}

/* Where a word ends that stands before `offset`, with or without one of `separators` between. */
static size_t word_end_before(const char *name, size_t offset, const char *separators) {
    return offset > 0 && strchr(separators, name[offset - 1]) ? offset - 1 : offset;
}

static bool is_announced(const char *name, struct digits digits) {
    return follows_word(name, word_end_before(name, digits.offset, "._-="), count_words,
                        COUNT_OF(count_words)) &&
           !isalpha((unsigned char)name[digits.offset + digits.length]);
}

static bool is_fraction(const char *name, size_t offset) {
    if (offset < 2 || !begins_decimal(name, offset - 2))
        return false;
    size_t end = word_end_before(name, offset - 2, "_-=");
    return end > 0 && isalpha((unsigned char)name[end - 1]) &&
           !follows_word(name, end, whole_words, COUNT_OF(whole_words)) &&
           !follows_word(name, end, count_words, COUNT_OF(count_words));
}

static void describe_fields(const char *const *names, size_t count, struct field *fields) {
    struct map *seen = map_create();
    for (size_t i = 0; i < count; i++) {
        struct digits digits = {0, 0};
        for (size_t k = 0; (digits = next_digits(names[i], digits)).length > 0; k++) {
            char *value = text_format("%zu %.*s", k, (int)digits.length, names[i] + digits.offset);
            fields[k].values += lookup_count(seen, value) == 1;
            fields[k].width = MAX(fields[k].width, digits.length);
            enum look look = look_of(names[i], digits.offset);
            fields[k].look = MAX(fields[k].look, look);
            fields[k].is_announced |= is_announced(names[i], digits);
            fields[k].is_fraction |= is_fraction(names[i], digits.offset);
        }
    }
    map_destroy(seen);
}

/* However many values the fraction takes: conf.100_b5.7, conf.100_b5.8 and conf.100_b5.9 are three chains. */
static bool displaces_fraction(const struct field *field, const struct field *fraction) {
    return fraction->is_fraction && field->look == LOOK_COUNT &&
           (field->is_announced || field->width + (field->values > 1) > fraction->width);
}

/* `usual` is the field of {number}. */
static size_t choose(const struct field *fields, size_t count, size_t usual) {
    size_t varying = 0, last_varying = 0;
    for (size_t k = 0; k < count; k++) {
        if (k > usual && fields[k].look == LOOK_COUNT)
            usual = k;
        if (fields[k].values > 1) {
            varying++;
            last_varying = k;
        }
    }
    /* c.100.stout2 and c.105.stout2. But what looks like a fraction is the count in ens_1_b6.100. */
    const struct field *held = &fields[usual], *only = &fields[last_varying];
    for (size_t k = count; held->look != LOOK_COUNT && k-- > 0;)
        if (fields[k].look == LOOK_COUNT && fields[k].values > 1 &&
            (held->look == LOOK_PARAMETER || fields[k].values >= held->values))
            return k;
    for (size_t k = usual; k-- > 0;)
        if (displaces_fraction(&fields[k], held))
            return k;
    /* u100v2, u105v2 and u110v2; but not H101n5, H102n5 and H105n5. */
    bool looks_as_good = only->look >= LOOK_UNKNOWN && (only->look >= held->look || last_varying > usual);
    return varying == 1 && looks_as_good && only->values > 2 && only->width > held->width ? last_varying
                                                                                          : usual;
}

void numbering_find(const char *const *names, size_t count, struct digits *numbers) {
    size_t length, field_count = 0, usual = 0;
    size_t usual_offset = (size_t)(name_number(names[0], &length) - names[0]);
    for (struct digits digits = {0, 0}; (digits = next_digits(names[0], digits)).length > 0; field_count++)
        if (digits.offset <= usual_offset)
            usual = field_count;
    struct field *fields = allocate(field_count, sizeof *fields);
    describe_fields(names, count, fields);
    size_t steps = field_count ? choose(fields, field_count, usual) + 1 : 0;
    if (steps && fields[steps - 1].is_fraction && fields[steps - 1].width == 1) /* conf_b5.7 and conf_b5.8 */
        steps = 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = (struct digits){0, 0};
        for (size_t k = 0; k < steps; k++)
            numbers[i] = next_digits(names[i], numbers[i]);
    }
    free(fields);
}
