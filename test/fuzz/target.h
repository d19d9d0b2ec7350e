/* What the fuzz targets share. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes the input to the descriptor, and gives a path that opens `reading_end`. */
static inline const char *path_through(int descriptor, int reading_end, const uint8_t *data, size_t size) {
    static char path[32];
    if (write(descriptor, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/dev/fd/%d", reading_end);
    return path;
}

/* A file that holds the input until the next call. */
static inline const char *path_holding(const uint8_t *data, size_t size) {
    static int descriptor = -1;
    if (descriptor >= 0)
        close(descriptor);
    descriptor = memfd_create("input", 0);
    return path_through(descriptor, descriptor, data, size);
}
