#include "io/slice_crcs.h"

#include "base/memory.h"
#include "io/checksum.h"

#include <stdatomic.h>

struct slice_crcs {
    uint64_t slice_bytes;
    struct {
        _Atomic uint64_t bytes;
        _Atomic uint32_t shares;
    } of[];
};

struct slice_crcs *slice_crcs_create(size_t slices, uint64_t slice_bytes) {
    struct slice_crcs *crcs = allocate(1, sizeof *crcs + slices * sizeof *crcs->of);
    crcs->slice_bytes = slice_bytes;
    return crcs;
}

bool slice_crcs_add(struct slice_crcs *crcs, size_t slice, uint64_t offset, const void *piece, size_t bytes,
                    uint32_t *crc) {
    crcs->of[slice].shares ^= crc32_share(piece, bytes, offset == 0, crcs->slice_bytes - offset - bytes);
    if (atomic_fetch_add(&crcs->of[slice].bytes, bytes) + bytes != crcs->slice_bytes)
        return false;
    *crc = crcs->of[slice].shares;
    return true;
}
