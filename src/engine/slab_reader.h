/* The way from the input file to the device. The reader thread fills one buffer with the next piece while
 * the other is in use. A single rank reads each byte once and in order, so a pipe will do: a halo is
 * copied from the piece before, or from the lattice's first slices, which are kept for the purpose. */
#pragma once

#include "base/worker.h"
#include "plan/memory_plan.h"

/* A streaming slab with its halo, or a part of a held slab. */
struct piece {
    int first_time, own_count, count;
    char *raw;
};

struct slab_reader {
    const struct device *device;
    struct worker *reader;
    struct field_file *file;
    const struct memory_plan *layout;
    char *buffers, *wrap; /* as the layout has them */

    int taken; /* pieces */
    struct piece current, next;
    struct failure read_failure; /* the reader thread's */
    struct checksum checksum;    /* of this rank's own slices so far */
};

/* Starts reading, once the first six members are set. */
void slab_reader_start(struct slab_reader *reader);

bool slab_reader_has_more(const struct slab_reader *reader);
/* Makes the next piece `current`. The one before it is lost. */
bool slab_reader_advance(struct slab_reader *reader, struct failure *failure);

/* Waits for the reader thread. */
void slab_reader_stop(struct slab_reader *reader);
