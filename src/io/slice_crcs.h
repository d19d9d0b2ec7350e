/* The CRC-32 of each slice of a payload, from pieces that come in any order and from several threads, each
 * once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CRC_BYTES = 4 };

/* Released with free(). */
struct slice_crcs *slice_crcs_create(size_t slices, uint64_t slice_bytes);

/* The piece lies `offset` bytes into the slice, and within it. True, with the slice's `crc`, if it was the
 * last. */
bool slice_crcs_add(struct slice_crcs *crcs, size_t slice, uint64_t offset, const void *piece, size_t bytes,
                    uint32_t *crc);
