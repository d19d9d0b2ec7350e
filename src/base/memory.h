/* Small host allocations: bookkeeping and text. They never return NULL; without memory the process
 * ends. Fields, whose size the input decides, come from a device (backend.h) and can be refused.
 * Everything here is released with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Passes on what a library has allocated. */
void *required(void *memory) __attribute__((returns_nonnull));

/* `count` zeroed items. */
void *allocate(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void *reallocate(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));
/* An array of `count` items, with room for one more. It begins as NULL, and grows by this function alone. */
void *grown(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));

char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
