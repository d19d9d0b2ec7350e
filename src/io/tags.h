/* Values in metadata. Real records are often not well-formed XML, so this only looks for the first
 * start tag of a name, outside comments and under any namespace prefix, and takes the text behind it
 * without blanks around it. `xml` ends at its first NUL, and may be NULL. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VALUE_BYTES = 128 };

/* False if the tag is missing, or its text empty or too long. */
bool tag_text(const char *xml, const char *name, char value[VALUE_BYTES]);
/* In any letter case. */
bool tag_is(const char *xml, const char *name, const char *expected);
/* `values` changes only if the tag holds exactly `count` integers, at most four. */
bool tag_integers(const char *xml, const char *name, int *values, int count);
bool tag_hex(const char *xml, const char *name, uint32_t *value);
/* Whether there is such a start tag, whatever it holds. */
bool tag_exists(const char *xml, const char *name);
/* A new string: `xml` with `value` as the tag's text, if it has the tag. */
char *tag_replace(const char *xml, const char *name, const char *value);

/* The value of the first line KEY = VALUE with this key. `text` may be NULL. */
bool line_value(const char *text, const char *key, char value[VALUE_BYTES]);

/* The parts, for headers that are not XML. Integers are not negative, and saturate at INT_MAX. */
bool copy_trimmed(const char *from, const char *end, char value[VALUE_BYTES]);
bool parse_integers(const char *text, int *values, int count);
bool parse_hex(const char *text, uint32_t *value);
