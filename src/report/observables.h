/* The catalogue of what logs measure. An observable is one number of one record of a configuration, such
 * as `spatial` of the plaquette labelled "smeared" at step 25. Its id is its place in the catalogue. */
#pragma once

#include <jansson.h>

struct catalogue {
    json_t *names; /* by id: `event`, the record's indices, and `key` */
    /* By id, null but for t0 and w0: their flow. It has the ids of t^2 E along it (`points`), those of its
     * `t0` and `w0`, and the flow whose clock it continues (`earlier`), if any. */
    json_t *flows;
    json_t *ids; /* by the text of the name */
};

struct sample {
    size_t id;
    double value; /* NaN where the log has null */
};

struct catalogue catalogue_create(void);
void catalogue_destroy(struct catalogue *catalogue);

/* A new array of the values in one configuration's records. The catalogue learns what is new to it;
 * jobs of different fingerprints share no observable. */
struct sample *catalogue_samples(struct catalogue *catalogue, const char *job, const json_t *records,
                                 size_t *count);
