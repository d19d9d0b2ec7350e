#include "log/record_refill.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Each of these returns the text after what it has taken; or NULL, also if it is given NULL. */
static const char *refill(json_t *value, const char *text);

static const char *after_letter(const char *text, char letter) {
    return text && *text == letter ? text + 1 : NULL;
}

/* Escapes and other characters than ASCII are left to the parser. */
static const char *after_string(const char *text) {
    for (text = after_letter(text, '"');
         text && *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\';)
        text++;
    return after_letter(text, '"');
}

static bool spells(const char *start, const char *end, const char *string) {
    return end && strncmp(start + 1, string, (size_t)(end - start - 2)) == 0 && !string[end - start - 2];
}

static const char *refill_string(json_t *string, const char *text) {
    const char *end = after_string(text);
    if (end && !spells(text, end, json_string_value(string)))
        json_string_setn_nocheck(string, text + 1, (size_t)(end - text - 2));
    return end;
}

static const char *after_digits(const char *text) {
    const char *start = text;
    while (*text >= '0' && *text <= '9')
        text++;
    return text > start ? text : NULL;
}

/* JSON's numbers are fewer than those of strtod. */
static const char *refill_number(json_t *number, const char *text) {
    const char *first = text + (*text == '-'), *whole_end = *first == '0' ? first + 1 : after_digits(first);
    const char *number_end = after_letter(whole_end, '.') ? after_digits(whole_end + 1) : whole_end;
    if (after_letter(number_end, 'e'))
        number_end = after_digits(number_end + 1 + (number_end[1] == '-' || number_end[1] == '+'));
    char *end = NULL;
    errno = 0;
    if (!number_end || json_is_integer(number) != (number_end == whole_end))
        return NULL;
    if (json_is_integer(number))
        json_integer_set(number, strtoll(text, &end, 10));
    else
        json_real_set(number, strtod(text, &end));
    return end == number_end && errno == 0 ? end : NULL;
}

static const char *refill_array(json_t *array, const char *text) {
    text = after_letter(text, '[');
    for (size_t i = 0; text && i < json_array_size(array); i++)
        text = refill(json_array_get(array, i), i ? after_letter(text, ',') : text);
    return after_letter(text, ']');
}

static const char *refill_object(json_t *object, const char *text) {
    char before = '{';
    for (void *member = json_object_iter(object); text && member;
         member = json_object_iter_next(object, member), before = ',') {
        const char *key = after_letter(text, before), *end = after_string(key);
        text = spells(key, end, json_object_iter_key(member))
                   ? refill(json_object_iter_value(member), after_letter(end, ':'))
                   : NULL;
    }
    return after_letter(before == '{' ? after_letter(text, before) : text, '}');
}

static const char *refill(json_t *value, const char *text) {
    const char *word = json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false";
    if (text && (json_is_null(value) || json_is_boolean(value)))
        return strncmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
    if (!text || value->refcount != 1)
        return NULL;
    if (json_is_object(value) || json_is_array(value))
        return (json_is_object(value) ? refill_object : refill_array)(value, text);
    return (json_is_string(value) ? refill_string : refill_number)(value, text);
}

bool record_refill(json_t *record, const char *line, size_t length) {
    return record && after_letter(refill(record, line), '\n') == line + length;
}
