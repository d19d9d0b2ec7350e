#include "log/json_text.h"

#include "base/memory.h"
#include "base/real_text.h"

#include <stdlib.h>
#include <string.h>

/* The length of the character at `bytes` if Jansson accepts it, or 0. */
static size_t character_length(const char *bytes) {
    unsigned char lead = (unsigned char)*bytes;
    if (lead < 0x80)
        return 1;
    size_t length = strnlen(bytes, lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4);
    json_t *accepted = json_stringn(bytes, length);
    length = accepted ? length : 0;
    json_decref(accepted);
    return length;
}

char *text_as_utf8(const char *bytes) {
    char *text = allocate(4 * strlen(bytes) + 1, 1), *end = text;
    while (*bytes) {
        size_t length = character_length(bytes);
        end = length ? mempcpy(end, bytes, length) : end + sprintf(end, "\\x%02x", (unsigned char)*bytes);
        bytes += length ? length : 1;
    }
    return text;
}

static void print_string(FILE *stream, const char *bytes) {
    char *text = text_as_utf8(bytes);
    json_t *string = json_string_nocheck(text);
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
    free(text);
}

void json_print_members(FILE *stream, json_t *object) {
    size_t count = 0;
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member) {
        fputs(count++ ? "," : "", stream);
        print_string(stream, key);
        fputc(':', stream);
        json_print(stream, member);
    }
}

/* Jansson 2.14 prints every real with 17 digits, and the log has the fewest that give it back. */
void json_print(FILE *stream, json_t *value) {
    size_t index;
    json_t *member;
    if (json_is_object(value)) {
        fputc('{', stream);
        json_print_members(stream, value);
        fputc('}', stream);
    } else if (json_is_array(value)) {
        fputc('[', stream);
        json_array_foreach(value, index, member) {
            fputs(index ? "," : "", stream);
            json_print(stream, member);
        }
        fputc(']', stream);
    } else if (json_is_string(value)) {
        print_string(stream, json_string_value(value));
    } else {
        json_dumpf(value, stream,
                   JSON_ENCODE_ANY | JSON_REAL_PRECISION((size_t)real_text(json_real_value(value)).digits));
    }
}
