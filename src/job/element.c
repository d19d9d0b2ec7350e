#include "job/element.h"

#include "base/integer_text.h"
#include "base/memory.h"
#include "job/numbers.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const struct attribute *find_attribute(const struct element *element, const char *name) {
    for (size_t i = 0; i < element->attribute_count; i++)
        if (strcmp(element->attributes[i].name, name) == 0)
            return &element->attributes[i];
    return NULL;
}

const char *element_text(const struct element *element, const char *name) {
    const struct attribute *attribute = find_attribute(element, name);
    return attribute ? attribute->value : NULL;
}

bool element_fail(const struct element *element, struct failure *failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = text_vformat(format, arguments);
    va_end(arguments);
    fail(failure, FAILURE_USAGE, "%s:%ld: <%.60s> %s", element->file, element->line, element->name, cause);
    free(cause);
    return false;
}

bool element_fail_value(const struct element *element, const char *name, const char *cause,
                        struct failure *failure) {
    return element_fail(element, failure, "%s=\"%.200s\": %s", name, element_text(element, name), cause);
}

bool element_require(const struct element *element, const char *name, struct failure *failure) {
    return element_text(element, name) || element_fail(element, failure, "needs the attribute %s", name);
}

bool element_reals(const struct element *element, const char *name, int count, double *values,
                   struct failure *failure) {
    const char *text = element_text(element, name);
    struct failure cause = {0};
    return !text || numbers_parse(text, count, values, &cause) ||
           element_fail_value(element, name, cause.message, failure);
}

bool element_real(const struct element *element, const char *name, double *value, struct failure *failure) {
    return element_reals(element, name, 1, value, failure);
}

bool element_integer(const struct element *element, const char *name, long least, long most, long *value,
                     struct failure *failure) {
    const char *text = element_text(element, name);
    double real;
    if (!text)
        return true;
    if (!element_real(element, name, &real, failure))
        return false;
    long integer;
    enum integer_status status = integer_parse(text, NULL, least, most, &integer);
    if (status == INTEGER_MALFORMED)
        return element_fail_value(element, name, "write a whole number, in digits alone", failure);
    if (status == INTEGER_OUT_OF_RANGE)
        return element_fail(element, failure, "%s=\"%.60s\": must be at %s %ld", name, text,
                            integer == least ? "least" : "most", integer);
    *value = integer;
    return true;
}

int element_keyword(const struct element *element, const char *name, const char *const *keywords,
                    int absent) {
    const struct attribute *attribute = find_attribute(element, name);
    if (!attribute)
        return absent;
    int found = -1, count = 0;
    for (; keywords[count]; count++)
        found = strcmp(attribute->value, keywords[count]) == 0 ? count : found;
    assert(found >= 0 && (size_t)count == attribute->keyword_count);
    return found;
}
