/* Moving bytes between a device and a file or the host. The caller sees to it that the device is done
 * with the memory (backend.h), except where it says otherwise. */
#pragma once

#include "backend.h"
#include "io/field_file.h"

enum { HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* The host's doubles, with this many colour vectors at a site. */
static inline struct encoding plain_vectors(int vectors) {
    return (struct encoding){
        .precision = PRECISION_DOUBLE, .big_endian = HOST_IS_BIG_ENDIAN, .vectors = vectors};
}

/* Whether opening the path as an input would give a pipe. */
bool names_pipe(const char *path);

size_t stored_slice_bytes(const struct field_file *file, int field);

/* Whole slices of a field that the file stores. */
bool fill_from_file(const struct device *device, void *raw, struct field_file *file, int field,
                    int first_time, int time_count, struct failure *failure);
bool fill_with_zeros(const struct device *device, void *memory, size_t bytes, struct failure *failure);

/* These two wait for the device first. */
bool fill_from_host(const struct device *device, void *memory, const void *from, size_t bytes,
                    struct failure *failure);
bool drain_to_host(const struct device *device, void *to, const void *memory, size_t bytes,
                   struct failure *failure);
