#include "stage/placeholders.h"

#include "base/memory.h"
#include "stage/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[PLACEHOLDER_COUNT + 1] = {
    [PLACEHOLDER_NAME] = "name", [PLACEHOLDER_NUMBER] = "number", [PLACEHOLDER_SHARD] = "shard",
    [PLACEHOLDER_STEP] = "step", [PLACEHOLDER_SOURCE] = "source", [PLACEHOLDER_SOURCE_STEP] = "source_step",
    [PLACEHOLDER_X] = "x",       [PLACEHOLDER_Y] = "y",           [PLACEHOLDER_Z] = "z",
    [PLACEHOLDER_T] = "t",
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

/* A walk over a pattern that copies its text, and calls `fill` for each placeholder. */
struct expansion {
    bool (*fill)(struct expansion *expansion, const char *name);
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
        bool filled = text[length + 1] == '}'
                          ? expansion->fill(expansion, name)
                          : fail(expansion->failure, FAILURE_USAGE,
                                 "\"{%.60s\" lacks its \"}\"; for a literal brace write \"{{\"", name);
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

const char *name_number(const char *name, size_t *length) {
    const char *end = name + strlen(name);
    while (end > name && !isdigit((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > name && isdigit((unsigned char)start[-1]))
        start--;
    *length = (size_t)(end - start);
    return start;
}

static bool put_number(const struct expansion *expansion, const char *name) {
    size_t length;
    const char *digits = name_number(name, &length);
    fwrite(digits, 1, length, expansion->out);
    return length > 0 || fail(expansion->failure, FAILURE_USAGE,
                              "{number} has no value, as the name \"%s\" holds no digits; use {name}", name);
}

static bool put_value(struct expansion *expansion, const char *name) {
    const struct placeholder_values *values = expansion->values;
    enum placeholder which = built_in(name);
    if (which == PLACEHOLDER_COUNT)
        return fail_unknown(expansion, name);
    if (which >= PLACEHOLDER_SHARD)
        fprintf(expansion->out, "%ld", values->number[which]);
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
        if (built_in(text) != PLACEHOLDER_COUNT)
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
        if (name && value[strlen(name) + 1] == '}') {
            fprintf(expansion->out, "{%s}", name);
            value += strlen(name) + 1;
        } else {
            put_literal(expansion, *value);
        }
    }
}

static bool put_definition(struct expansion *expansion, const char *name) {
    size_t length = strlen(name);
    for (size_t i = expansion->definitions.count; i-- > 0;) {
        const char *text = expansion->definitions.texts[i];
        if (strncmp(text, name, length) == 0 && text[length] == '=') {
            put_defined_value(expansion, text + length + 1);
            return true;
        }
    }
    if (built_in(name) == PLACEHOLDER_COUNT)
        return fail_unknown(expansion, name);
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
