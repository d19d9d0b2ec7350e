#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *required(void *memory) {
    if (!memory) {
        fputs("smearctl: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t count, size_t item_bytes) {
    return required(calloc(count ? count : 1, item_bytes));
}

void *reallocate(void *items, size_t count, size_t item_bytes) {
    return required(reallocarray(items, count ? count : 1, item_bytes));
}

void *grown(void *items, size_t count, size_t item_bytes) {
    return (count & (count + 1)) == 0 ? reallocate(items, 2 * count + 1, item_bytes) : items;
}

char *text_copy(const char *text) {
    return required(strdup(text));
}

char *text_vformat(const char *format, va_list arguments) {
    char *text;
    return required(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}
