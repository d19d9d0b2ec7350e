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

struct intake {
    const struct device *device;
    struct worker *reader;
    struct field_file *file;
    const struct layout *layout;
    char *buffers, *wrap; /* as the layout has them */

    int taken; /* pieces */
    struct piece current, next;
    struct failure read_failure; /* the reader thread's */
    struct checksum checksum;    /* of this rank's own slices so far */
};

/* Starts reading, once the first six members are set. */
void intake_start(struct intake *intake);

bool intake_has_more(const struct intake *intake);
/* Makes the next piece `current`. The one before it is lost. */
bool intake_advance(struct intake *intake, struct failure *failure);

/* Waits for the reader thread. */
void intake_stop(struct intake *intake);
