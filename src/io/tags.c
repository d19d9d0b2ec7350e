#include "io/tags.h"

#include "base/integer_text.h"
#include "base/lattice.h"
#include "base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

bool copy_trimmed(const char *from, const char *end, char value[VALUE_BYTES]) {
    while (from < end && isspace((unsigned char)*from))
        from++;
    while (from < end && isspace((unsigned char)end[-1]))
        end--;
    if (from == end || end - from >= VALUE_BYTES)
        return false;
    for (; from < end; from++) /* values end up in messages */
        *value++ = (char)(isspace((unsigned char)*from) ? ' ' : iscntrl((unsigned char)*from) ? '?' : *from);
    *value = '\0';
    return true;
}

bool parse_integers(const char *text, int *values, int count) {
    int found[DIRECTIONS];
    for (int i = 0; i < count; i++) {
        long value;
        if (integer_parse(text, &text, -1, INT_MAX, &value) == INTEGER_MALFORMED || value < 0)
            return false;
        found[i] = (int)value;
    }
    if (*text != '\0')
        return false;
    memcpy(values, found, (size_t)count * sizeof *values);
    return true;
}

bool parse_hex(const char *text, uint32_t *value) {
    char *end;
    unsigned long long wide = strtoull(text, &end, 16);
    *value = (uint32_t)wide;
    /* A writer that prints a signed word as a long extends its sign. */
    return end != text && *end == '\0' && (wide >> 32 == 0 || wide >> 31 == ULLONG_MAX >> 31);
}

/* `tag` points behind a '<'. */
static bool is_named(const char *tag, const char *name) {
    size_t length = strcspn(tag, BLANKS "<>/");
    const char *colon = memchr(tag, ':', length);
    const char *local = colon ? colon + 1 : tag;
    return (size_t)(tag + length - local) == strlen(name) && strncmp(local, name, strlen(name)) == 0;
}

/* Where the text behind the start tag begins, or NULL. */
static const char *tag_content(const char *xml, const char *name) {
    while (xml && (xml = strchr(xml, '<'))) {
        xml++;
        if (strncmp(xml, "!--", 3) == 0) {
            xml = strstr(xml, "-->");
        } else if (is_named(xml, name)) {
            const char *close = strchr(xml, '>');
            return close ? close + 1 : NULL;
        }
    }
    return NULL;
}

bool tag_exists(const char *xml, const char *name) {
    return tag_content(xml, name) != NULL;
}

bool tag_text(const char *xml, const char *name, char value[VALUE_BYTES]) {
    const char *start = tag_content(xml, name), *end = start ? strchr(start, '<') : NULL;
    return end && copy_trimmed(start, end, value);
}

char *tag_replace(const char *xml, const char *name, const char *value) {
    const char *start = tag_content(xml, name), *end = start ? strchr(start, '<') : NULL;
    return end ? text_format("%.*s%s%s", (int)(start - xml), xml, value, end) : text_copy(xml);
}

bool line_value(const char *text, const char *key, char value[VALUE_BYTES]) {
    for (const char *end; text && *text; text = end + (*end == '\n')) {
        char found[VALUE_BYTES];
        end = strchrnul(text, '\n');
        const char *equals = memchr(text, '=', (size_t)(end - text));
        if (equals && copy_trimmed(text, equals, found) && strcmp(found, key) == 0 &&
            copy_trimmed(equals + 1, end, value))
            return true;
    }
    return false;
}

bool tag_is(const char *xml, const char *name, const char *expected) {
    char value[VALUE_BYTES];
    return tag_text(xml, name, value) && strcasecmp(value, expected) == 0;
}

bool tag_integers(const char *xml, const char *name, int *values, int count) {
    char value[VALUE_BYTES];
    return tag_text(xml, name, value) && parse_integers(value, values, count);
}

bool tag_hex(const char *xml, const char *name, uint32_t *value) {
    char text[VALUE_BYTES];
    return tag_text(xml, name, text) && parse_hex(text, value);
}
