#include "io/slice_cache.h"

#include "base/memory.h"
#include "base/pieces.h"

#include <stdlib.h>

void slice_cache_create(struct reader *reader) {
    struct slice_cache *cache = reader->state = allocate(1, sizeof *cache);
    cache->time[0] = cache->time[1] = -1;
    reader->file.in_order = true;
}

void slice_cache_release(void *state) {
    struct slice_cache *cache = state;
    free(cache->links[0]);
    free(cache->links[1]);
    free(cache);
}

struct slice_read {
    struct byte_source *source;
    uint64_t start;
    unsigned char *to;
};

static bool read_piece(void *context, size_t offset, size_t bytes, struct failure *failure) {
    const struct slice_read *slice = context;
    return byte_source_read(slice->source, slice->start + offset, bytes, slice->to + offset, failure);
}

bool slice_cache_load(struct reader *reader, int t, struct failure *failure) {
    struct slice_cache *cache = reader->state;
    const struct payload_place *links = reader->placements;
    size_t bytes = links->bytes / (uint64_t)reader->file.lattice.extent[TIME];
    int slot = t % 2;
    if (cache->time[slot] == t)
        return true;
    if (!cache->links[slot] && !(cache->links[slot] = malloc(bytes)))
        return fail(failure, FAILURE_DATA, "no memory to reorder a time slice of %zu bytes", bytes);
    struct slice_read slice = {&reader->source, links->offset + (uint64_t)t * bytes, cache->links[slot]};
    bool ok = for_each_piece(bytes, reordering_threads(), read_piece, &slice, failure);
    cache->time[slot] = ok ? t : -1;
    return ok;
}
