/* A stage: an element of a job with its parameters resolved. It knows no lattice. */
#pragma once

#include "base/lattice.h"
#include "job/element.h"

#include <jansson.h>
#include <string.h>

struct form_factor;

struct stage {
    /* Given to the `read` of its type (field/action.h). */
    const struct stage_type *type;
    const struct element *element;
    const struct stage *source; /* the <source> around it, or NULL */
    enum precision precision;   /* the job's */
    void *parameters;           /* `parameter_bytes` of zeros */
    json_t *resolved;           /* an object, for every attribute that decides results */

    /* Filled by `read`, where they apply. */
    json_t *fingerprinted; /* values that enter the fingerprint in place of those in `resolved` */
    long steps;            /* of smearing */
    long times;            /* of a <repeat> */
    unsigned changes;      /* the directions whose links it smears or transforms */
    bool transforms_gauge;
    struct form_factor *form_factor; /* of one step of smearing */
    bool smears_in_time;             /* so it needs all links that a boundary holds fixed */
    bool winds_around_time;          /* so the lattice can have no ends */
    bool averages_all_slices;        /* so it cannot leave out a slice that is no part of the lattice */
    bool draws_noise;                /* or positions, by the configuration's name */
    bool sources_need_lattice;       /* their number or positions follow from its extents */
    size_t sum_count, log_records;   /* at least, on any lattice; for the limits of plan/log_size.h */
    const char *input, *output;      /* path patterns */
    const char *output_attribute;    /* the one that holds `output`, if that is not "file" */
    unsigned placeholders;           /* those that the patterns use */

    size_t child_count;
    struct stage *children;
};

static inline bool names_output(const struct stage *stage, const char *attribute) {
    return stage->output &&
           strcmp(attribute, stage->output_attribute ? stage->output_attribute : "file") == 0;
}
