#include "stage/history.h"

#include "base/memory.h"
#include "base/real_text.h"

#include <stdlib.h>
#include <string.h>

/* Keywords and numbers only, so nothing needs escaping. NULL for any other value. */
static char *attribute_text(const json_t *value) {
    if (json_is_string(value))
        return text_copy(json_string_value(value));
    if (json_is_integer(value))
        return text_format("%lld", (long long)json_integer_value(value));
    if (json_is_real(value))
        return text_copy(real_text(json_real_value(value)).text);
    if (!json_is_array(value))
        return NULL;
    return text_format("%s %s %s", real_text(json_real_value(json_array_get(value, 0))).text,
                       real_text(json_real_value(json_array_get(value, 1))).text,
                       real_text(json_real_value(json_array_get(value, 2))).text);
}

char *history_extend(const char *history, const struct stage *stage) {
    char *attributes = text_copy("");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(stage->resolved, name, value) {
        char *text = strcmp(name, "stage") != 0 && strcmp(name, "label") != 0 ? attribute_text(value) : NULL;
        if (!text)
            continue;
        char *longer = text_format("%s %s=\"%s\"", attributes, name, text);
        free(attributes);
        free(text);
        attributes = longer;
    }
    char *extended = text_format("%s<%s%s/>", history, stage->type->name, attributes);
    free(attributes);
    return extended;
}

char *history_repeat(const char *history, const char *turn, long times) {
    if (times > 1 && *turn)
        return text_format("%s<repeat times=\"%ld\">%s</repeat>", history, times, turn);
    return text_format("%s%s", history, times ? turn : "");
}
