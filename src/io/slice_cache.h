/* For formats that store time slowest but each slice in an order of their own: whole stored slices, held in
 * memory while sites are gathered from them. One even and one odd slice are held. For src/io only. */
#pragma once

#include "base/pieces.h"
#include "io/format.h"

/* Fewer sites than this are not worth several threads. */
enum { LEAST_SHARED_SITES = 1024 };

struct slice_cache {
    int time[2];
    unsigned char *links[2]; /* by the parity of the time */
};

/* Becomes the reader's state, once its links are added. Reads must then come one at a time. */
void slice_cache_create(struct reader *reader);
void slice_cache_release(void *state);

/* From a plain file, or a spooled pipe. */
bool slice_cache_load(struct reader *reader, int t, struct failure *failure);
