/* What a pass is launched on: a range of time slices on the device, with its fields and its workspace.
 *
 * A link field is a ring of slices, in which each time has a fixed place; kernels find the neighbours in time
 * modulo the ring. The times of a pass that only makes fields may run beyond the lattice's ends, and then
 * stand for their periodic images. */
#pragma once

#include "field/grids.h"
#include "field/pass.h"
#include "field/series.h"
#include "field/write_queue.h"

/* In time. SF is the Schroedinger functional; engine/boundary.h says how files hold each. */
enum boundary {
    BOUNDARY_PERIODIC,
    BOUNDARY_ANTIPERIODIC,
    BOUNDARY_OPEN,
    BOUNDARY_SF,
    BOUNDARY_OPEN_SF,
    BOUNDARY_PADDED_SF, /* slice 0 is no part of the lattice */
};

/* The times from `first` up to, but without, `end`. */
struct time_range {
    int first, end;
};

static inline int range_length(struct time_range range) {
    return range.end > range.first ? range.end - range.first : 0;
}

static inline struct time_range range_overlap(struct time_range a, struct time_range b) {
    return (struct time_range){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

static inline bool range_holds(struct time_range range, int time) {
    return time >= range.first && time < range.end;
}

/* Never negative, unlike the remainder. */
static inline int modulo(long number, int period) {
    return (int)((number % period + period) % period);
}

/* Vectors that are smeared together share the loads of the links. A propagator has this many, and a shape has
 * them unless memory is short. */
enum { BATCH_VECTORS = 48 };

/* The sizes for which workspace is planned. */
struct slab_shape {
    const struct grid *grid;
    int slices;                /* no launch has more; it may be the whole lattice */
    int chunk;                 /* the most to take at once, for a stage that can cut its launch */
    int vectors;               /* the most colour vectors to take at once, likewise */
    const struct grids *grids; /* for scratch fields */
    const struct device *device;
};

/* The input's bytes of some slices. */
struct raw_ring {
    char *memory;
    size_t slice_bytes;
    int slices;
    long origin; /* time t has the place (t - origin) mod slices */
    struct encoding encoding;
};

struct slab;

/* For a launch that iterates by itself. */
struct slab_services {
    /* The launch has done this share of its action's `inner_steps`. */
    void (*progress)(struct slab *slab, double share);

    /* These are collective, and so only for a launch that `needs_whole_lattice`. A rank that fails must still
     * go on to the next `agree`, which is also the first call: it is false on all ranks if one has failed. */
    int rank, ranks;
    bool (*agree)(struct slab *slab);
    /* A new array of the sums of all ranks in turn; `count` becomes its length. */
    struct sum *(*gather)(const struct sum *own, size_t *count);
    /* Sends device memory to one rank, and receives from another. Either may be NULL. */
    void (*exchange)(struct slab *slab, const void *out, int to, void *in, int from, size_t bytes);
};

struct slab {
    struct time_range times;
    struct links in[FIELD_GROUPS],
        out[FIELD_GROUPS]; /* the fields that it reads; its writes and temporaries */
    char *scratch;
    void *state;
    struct sum *sums; /* room for what one kernel returns: MAX_SLICE_SUMS for each slice */

    const struct device *device;
    const struct kernels *kernels;
    struct grid *grid; /* for the job's precision */
    struct slab_services services;
    struct slab_shape shape;
    struct totals *totals;
    struct write_queue *writes;
    struct failure *failure;
    enum boundary boundary; /* of a pipe, sure only once its last slice is loaded */

    int ring, origin; /* a field has `ring` slices, and time t at the place (t - origin) mod ring */
    int frontier;     /* no field holds this time or a later one */
    struct raw_ring raw;
    double clock;
};

static inline struct grid *whole_grid(const struct slab_shape *shape, enum precision precision) {
    return grid_of(shape->grids, PARTITION_NONE, precision);
}

/* The places of the slab's times, and of `ahead` more. In a ring of the whole lattice, none comes twice. */
struct slices slab_slices(const struct slab *slab, int ahead);
struct slices slab_places(const struct slab *slab, struct time_range times);

/* The time on the lattice that a place in the ring holds now. */
int slab_time(const struct slab *slab, int place);

/* The bytes of the first of the `times`, which it shortens to those that follow in memory. */
char *raw_ring_run(const struct raw_ring *raw, struct time_range *times);

/* Adds to a series what a kernel has left in `sums` for the slab's times; see series_add for `row`. */
void slab_add_sums(struct slab *slab, const struct series *series, size_t row);

/* Waits for the device, and adds the time since the last charge to `seconds`. */
bool slab_charge(struct slab *slab, double *seconds);
