/* What a stage works on: a range of time slices on the device (docs/architecture.md).
 *
 * Link fields come from a pool and are counted references, so smearing takes new fields and drops the
 * old ones, and a branch keeps its links without a copy. A field that is in use is never written. */
#pragma once

#include "backend.h"
#include "field/totals.h"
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

/* No kernel gives more sums per slice. */
enum { MAX_SLICE_SUMS = MOMENT_SUMS };

struct slab;

/* The other ranks. Both calls are collective. */
struct peers {
    /* Fills the field's halo from the neighbouring slabs. */
    bool (*share)(struct slab *slab, void *field, int behind, int ahead);
    /* Calls `work` on each rank in turn, handing one slice of a link field along, and back to the first. */
    bool (*relay)(struct slab *slab, void *slice, void (*work)(struct slab *slab));
};

/* The vectors that the children of <source> work on: some records of a source, on some slices. */
struct vector_batch {
    int first_record, record_count, first_time;
    int first_vector; /* among those of the source */
    struct vectors vectors;
    struct vectors unsmeared; /* if the source keeps them */
};

struct slab {
    const struct device *device;
    const struct kernels *kernels;
    struct grid *grid, *double_grid; /* for the job's precision, and for double */
    struct peers *peers;             /* NULL on a single rank */
    struct failure *failure;
    struct totals *totals;
    struct write_queue *writes;
    struct sum *sums; /* room for what one kernel returns */
    double clock;

    bool streams;             /* its halo is read and smeared with it; or else comes from the peers */
    int first_time, count;    /* its own slices; a rank's last slab may have none */
    int ring;                 /* with the halo */
    enum boundary boundary;   /* antiperiodic or open once the last time links show it; else periodic */
    const bool *holds_source; /* by time */

    struct links links;
    const char
        *raw; /* its slices as the input has them, up to the first of the halo, if any output needs that */
    struct encoding raw_encoding;

    char *fields;
    size_t field_bytes;
    int field_count, *field_users;
    int branch_depth;
    struct links *branch_links;

    struct {
        void *product; /* of the time links before this slab, or with it if `current` */
        bool current;
        struct sum trace[COMPLEX_SUMS];
    } line;

    int chunk_slices, batch_vectors; /* the most that `batch` can hold */
    void *vector_scratch;
    struct vector_batch batch;
};

/* The slab's own slices, and as many of the `ahead` next ones as differ from those. */
struct slices slab_slices(const struct slab *slab, int ahead);

/* The time coordinate of a stored slice that is not behind the slab. */
int slab_time(const struct slab *slab, int slice);

/* Makes the links of the `directions` valid that far beyond the slab, where that is up to the peers. */
bool slab_share(struct slab *slab, struct links links, unsigned directions, int behind, int ahead);

/* Adds the `width` sums that a kernel left for each of the slab's own slices to the totals. */
void slab_add_sums(struct slab *slab, size_t first_total, size_t width);

/* Adds the time since the last charge to `seconds`. */
void slab_charge(struct slab *slab, double *seconds);

/* The memory plan leaves enough of them, as the stages declare. */
void *slab_take_field(struct slab *slab);
struct links slab_take_links(struct slab *slab, unsigned directions);
/* These pass over NULL. */
void slab_drop_field(struct slab *slab, const void *field);
void slab_drop_links(struct slab *slab, struct links links);
void slab_hold_links(struct slab *slab, struct links links);
