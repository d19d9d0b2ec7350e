/* The way from the input file into the device's ring of raw slices. The reader thread brings the next chunk
 * while the current one is in use. A single rank reads each byte once and in order, unless it needs the
 * lattice's last slices first; so a pipe will do. */
#pragma once

#include "base/worker.h"
#include "plan/schedule.h"

struct slab_reader {
    /* Set by the caller. */
    const struct device *device;
    struct worker *thread;
    struct field_file *file;
    const struct schedule *schedule;
    struct raw_ring raw; /* its origin is that of the current chunk */
    char *wrap;

    int chunk_count; /* so far */
    struct chunk current, next;
    struct raw_ring next_raw;
    struct time_range fresh;     /* the part of the next chunk that the ring does not hold yet */
    struct failure read_failure; /* the reader thread's */
    struct checksum checksum;    /* of this rank's own slices so far */
};

void slab_reader_start(struct slab_reader *reader);

bool slab_reader_has_more(const struct slab_reader *reader);
/* Makes the next chunk `current`, and starts to read the one after it. */
bool slab_reader_advance(struct slab_reader *reader, struct failure *failure);

/* Waits for the reader thread. */
void slab_reader_stop(struct slab_reader *reader);
