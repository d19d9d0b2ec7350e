#include "job/placeholders.h"

#include "base/memory.h"
#include "job/name_number.h"
#include "job/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[PLACEHOLDER_COUNT + 1] = {
    [PLACEHOLDER_NAME] = "name", [PLACEHOLDER_NUMBER] = "number", [PLACEHOLDER_SHARD] = "shard",
    [PLACEHOLDER_STEP] = "step", [PLACEHOLDER_SOURCE] = "source", [PLACEHOLDER_SOURCE_STEP] = "source_step",
    [PLACEHOLDER_X] = "x",       [PLACEHOLDER_Y] = "y",           [PLACEHOLDER_Z] = "z",
    [PLACEHOLDER_T] = "t",       [PLACEHOLDER_FIELD] = "field",
};

static size_t name_length(const char *text) {
    size_t length = 0;
    if (isalpha((unsigned char)*text) || *text == '_')
        while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
            length++;
    return length;
}

/* PLACEHOLDER_COUNT unless `text` begins with the whole name of a built-in placeholder. */
static enum placeholder built_in(const char *text) {
    size_t length = name_length(text);
    enum placeholder which = 0;
    while (names[which] && !(strlen(names[which]) == length && strncmp(names[which], text, length) == 0))
        which++;
    return which;
}

/* The length of a width such as ":02" or ":02d" at `text`, or 0. */
static size_t width_length(const char *text) {
    enum { MOST_DIGITS = 2 };
    size_t digits = *text == ':' ? strspn(text + 1, "0123456789") : 0;
    return digits > 0 && digits - (text[1] == '0') <= MOST_DIGITS ? 1 + digits + (text[1 + digits] == 'd')
                                                                  : 0;
}

/* A walk over a pattern that copies its text, and calls `fill` for each placeholder. */
struct expansion {
    bool (*fill)(struct expansion *expansion, const char *name);
    int width;       /* of the placeholder at hand, or 0 */
    bool as_pattern; /* literal braces stay doubled */
    struct definitions definitions;
    const struct placeholder_values *values;
    unsigned allowed, used;
    struct failure *failure;
    FILE *out;
};

static void put_literal(const struct expansion *expansion, char letter) {
    fputc(letter, expansion->out);
    if (expansion->as_pattern && (letter == '{' || letter == '}'))
        fputc(letter, expansion->out);
}

static bool expand_into(struct expansion *expansion, const char *text) {
    while (*text) {
        size_t length = *text == '{' ? name_length(text + 1) : 0;
        if (length == 0) {
            put_literal(expansion, *text);
            text += (*text == '{' || *text == '}') && text[1] == *text ? 2 : 1;
            continue;
        }
        char *name = text_format("%.*s", (int)length, text + 1);
        size_t width = width_length(text + 1 + length);
        expansion->width = width ? (int)strtol(text + 2 + length, NULL, 10) : 0;
        length += width;
        bool filled = text[length + 1] == '}' ? expansion->fill(expansion, name)
                                              : fail(expansion->failure, FAILURE_USAGE,
                                                     "\"{%.60s\" lacks its \"}\", or a width as in "
                                                     "{%.60s:04}; for a literal brace write \"{{\"",
                                                     name, name);
        free(name);
        if (!filled)
            return false;
        text += length + 2;
    }
    return true;
}

static char *expand(struct expansion *expansion, const char *text) {
    char *result = NULL;
    size_t size;
    expansion->out = open_memstream(&result, &size);
    bool done = expansion->out && expand_into(expansion, text);
    if (!expansion->out || fclose(expansion->out) != 0)
        done = fail_errno(expansion->failure, "cannot fill in placeholders");
    if (done)
        return result;
    free(result);
    return NULL;
}

static bool fail_unknown(const struct expansion *expansion, const char *name) {
    char *advice = spelling_advice(name, names);
    fail(expansion->failure, FAILURE_USAGE, "{%.60s} has no value; give it one with -D %.60s=VALUE%s%s", name,
         name, expansion->as_pattern ? ". As a built-in placeholder, " : "",
         expansion->as_pattern ? advice : "");
    free(advice);
    return false;
}

static bool note_use(struct expansion *expansion, const char *name) {
    enum placeholder which = built_in(name);
    if (which == PLACEHOLDER_COUNT)
        return fail_unknown(expansion, name);
    if (which == PLACEHOLDER_NAME && expansion->width)
        return fail(expansion->failure, FAILURE_USAGE, "{name} is no number, so it takes no width");
    expansion->used |= 1U << which;
    if (expansion->allowed >> which & 1)
        return true;
    const char *allowed[PLACEHOLDER_COUNT + 1] = {0};
    for (size_t p = 0, count = 0; p < PLACEHOLDER_COUNT; p++)
        if (expansion->allowed >> p & 1)
            allowed[count++] = names[p];
    char *choices = spelling_advice("", allowed);
    fail(expansion->failure, FAILURE_USAGE, "{%s} has no value in this path; %s", name, choices);
    free(choices);
    return false;
}

bool placeholders_check(const char *pattern, unsigned allowed, unsigned *used, struct failure *failure) {
    struct expansion expansion = {.fill = note_use, .allowed = allowed, .failure = failure};
    char *rest = expand(&expansion, pattern);
    bool valid = rest != NULL;
    free(rest);
    *used = expansion.used;
    return valid;
}

/* With a width, that alone decides the leading zeros. */
static void put_digits(const struct expansion *expansion, const char *digits, size_t length) {
    for (; expansion->width && length > 1 && *digits == '0'; length--)
        digits++;
    for (size_t i = length; i < (size_t)expansion->width; i++)
        fputc('0', expansion->out);
    fwrite(digits, 1, length, expansion->out);
}

static bool put_number(const struct expansion *expansion, const char *name) {
    size_t length;
    const char *digits = name_number(name, &length);
    if (name_number_is_ambiguous(name))
        return fail(expansion->failure, FAILURE_USAGE,
                    "{number} is ambiguous in the name \"%s\": it could be %.*s, or other digits; use "
                    "{name}, or give --name or the file a name that ends in the number",
                    name, (int)length, digits);
    put_digits(expansion, digits, length);
    return length > 0 || fail(expansion->failure, FAILURE_USAGE,
                              "{number} has no value, as the name \"%s\" holds no digits; use {name}", name);
}

static bool put_value(struct expansion *expansion, const char *name) {
    const struct placeholder_values *values = expansion->values;
    enum placeholder which = built_in(name);
    if (which == PLACEHOLDER_COUNT)
        return fail_unknown(expansion, name);
    if (which >= PLACEHOLDER_SHARD)
        fprintf(expansion->out, "%0*ld", expansion->width, values->number[which]);
    else if (!values->name)
        return fail(expansion->failure, FAILURE_USAGE,
                    "{%s} has no value here; standard input is named by --name", name);
    else if (which == PLACEHOLDER_NUMBER)
        return put_number(expansion, values->name);
    else
        fputs(values->name, expansion->out);
    return true;
}

char *placeholders_fill(const char *pattern, const struct placeholder_values *values,
                        struct failure *failure) {
    return expand(&(struct expansion){.fill = put_value, .values = values, .failure = failure}, pattern);
}

bool placeholders_check_definitions(struct definitions definitions, struct failure *failure) {
    for (size_t i = 0; i < definitions.count; i++) {
        const char *text = definitions.texts[i];
        size_t length = name_length(text);
        if (length == 0 || text[length] != '=')
            return fail(failure, FAILURE_USAGE,
                        "-D %.200s: write -D NAME=VALUE, with a NAME of letters, digits, '_' and '-'", text);
        /* {field} may be defined, and is then that value everywhere. */
        if (built_in(text) != PLACEHOLDER_COUNT && built_in(text) != PLACEHOLDER_FIELD)
            return fail(
                failure, FAILURE_USAGE,
                "-D %.200s: {%s} is a built-in placeholder; choose another name, in capitals for example",
                text, names[built_in(text)]);
    }
    return true;
}

static void put_defined_value(const struct expansion *expansion, const char *value) {
    for (; *value; value++) {
        const char *name = *value == '{' ? names[built_in(value + 1)] : NULL;
        size_t length = name ? strlen(name) + width_length(value + 1 + strlen(name)) : 0;
        if (name && value[length + 1] == '}') {
            fwrite(value, 1, length + 2, expansion->out);
            value += length + 1;
        } else {
            put_literal(expansion, *value);
        }
    }
}

static bool put_definition(struct expansion *expansion, const char *name) {
    size_t length = strlen(name);
    for (size_t i = expansion->definitions.count; i-- > 0;) {
        const char *text = expansion->definitions.texts[i];
        if (strncmp(text, name, length) != 0 || text[length] != '=')
            continue;
        const char *value = text + length + 1;
        if (!expansion->width)
            put_defined_value(expansion, value);
        else if (*value && value[strspn(value, "0123456789")] == '\0')
            put_digits(expansion, value, strlen(value));
        else
            return fail(expansion->failure, FAILURE_USAGE,
                        "{%.60s} has a width, but its value \"%.60s\" is no number", name, value);
        return true;
    }
    if (built_in(name) == PLACEHOLDER_COUNT)
        return fail_unknown(expansion, name);
    if (expansion->width)
        fprintf(expansion->out, "{%s:0%d}", name, expansion->width);
    else
        fprintf(expansion->out, "{%s}", name);
    return expansion->as_pattern ||
           fail(
               expansion->failure, FAILURE_USAGE,
               "{%s} is filled only in the attributes file and positions; for a -D value choose another name",
               name);
}

char *placeholders_define(const char *text, struct definitions definitions, bool as_pattern,
                          struct failure *failure) {
    struct expansion expansion = {
        .fill = put_definition, .as_pattern = as_pattern, .definitions = definitions, .failure = failure};
    return expand(&expansion, text);
}
