/* The catalogue of what logs measure. An observable is one number of one record of a configuration, such
 * as `spatial` of the plaquette labelled "smeared" at step 25. Its id is its place in the catalogue. */
#pragma once

#include "report/flow_points.h"

struct observable {
    const char *record; /* its event, axes and constants, as JSON text */
    const char *key;
    size_t index;        /* in a list, or NO_INDEX */
    struct scale *scale; /* NULL but for t0 and w0 */
};

/* Blocks of one job nearly always have the same observables in the same order, and so one range of ids. */
struct id_range {
    size_t first_id, count;
    size_t offset; /* among a block's numbers */
};

struct id_ranges {
    size_t count;
    struct id_range *ranges;
};

struct catalogue {
    size_t count;
    struct observable *observables;
    struct map *ids, *texts;
    struct map *shapes; /* numbers the kinds of blocks that differ in more than their results */
    struct id_ranges *shape_ids;
    json_t *series; /* by fingerprint, as in a `done` */
};

/* The numbers of one block. A null is NaN, but in a scale that gives a `reason` it is infinite. */
struct values {
    double *numbers;
    size_t count, range_count;
    const struct id_range *ranges; /* the catalogue's */
};

struct catalogue catalogue_create(void);
void catalogue_destroy(struct catalogue *catalogue);

/* The catalogue learns what is new to it. Jobs of different fingerprints share no observable. */
struct values catalogue_values(struct catalogue *catalogue, const char *job, const struct log_block *block);
void values_free(struct values *values);

/* A new object: `event`, the axes and constants, `index` in a list, and `key`. */
json_t *observable_name(const struct observable *observable);
