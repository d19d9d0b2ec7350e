/* How the passes go over a lattice: in rounds, each of which takes every pass over some slices.
 *
 * Ranges of time may run beyond the lattice's ends, and then stand for their periodic images. */
#pragma once

#include "plan/requirements.h"

enum schedule_kind {
    /* One round. A single rank holds the whole lattice; several hold a slab each, and exchange halos. */
    SCHEDULE_RESIDENT,
    /* Slabs take turns, on one rank or several. Each reads its margins from the file, and smears them too. */
    SCHEDULE_SLABS,
    /* A single rank reads on through time, and each pass follows at its lag. Only the margins of the whole
     * lattice are smeared twice. */
    SCHEDULE_WAVEFRONT,
};

struct schedule {
    enum schedule_kind kind;
    int extent, ranks;
    struct time_range span; /* what the slabs share out */
    int slab_count, rounds;
    int slab_slices;     /* the most that a slab has */
    int chunk_slices;    /* a resident slab is read, and any is written, in runs of this many */
    struct reach margin; /* that is read around a slab or, in a wavefront, around the lattice */
    struct reach halo;   /* that the ranks exchange */

    /* In slices. */
    int ring;     /* of a field */
    int raw_ring; /* of the input's bytes */
    int wrap;     /* copies of the first slices, to serve as the periodic images after the last */
};

/* Whether the kind can run the passes at all. */
bool schedule_is_possible(enum schedule_kind kind, const struct requirements *needs, int extent, int ranks,
                          bool is_pipe);

/* With slabs, or chunks of a resident slab, of at most `slices`. */
struct schedule schedule_create(enum schedule_kind kind, const struct requirements *needs, int extent,
                                int ranks, int slices);

/* One round of one rank. */
struct round {
    struct time_range own;    /* the slices whose results are the rank's; it may have none */
    struct time_range window; /* a pass keeps within this, less its lag */
    int origin;               /* as in struct slab */
};

struct round schedule_round(const struct schedule *schedule, int rank, int number);

/* Where a pass runs in the round. */
struct time_range round_times(const struct round *round, struct reach margin, int lag);

/* What is read of the input at once. */
struct chunk {
    struct time_range times;
    struct time_range own; /* those of them that no other chunk, on any rank, counts as its own */
};

/* Empty after the rank's last. */
struct chunk schedule_chunk(const struct schedule *schedule, int rank, int number);
