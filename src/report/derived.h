/* The rows of a report that are derived from the means of others. */
#pragma once

#include "report/estimate.h"

#include <jansson.h>

struct derived_row {
    size_t after; /* the measured row that it follows */
    json_t *name; /* as observable_name gives it, and then any remarks */
    struct estimate estimate;
};

struct derivation {
    struct chain_ends chains;
    const json_t *dims; /* of the lattice; NULL if the logs lack them */
    size_t after;       /* of the rows that are added now */
    size_t count;
    struct derived_row *rows;
};

/* Takes the estimate. The row's name, which is returned, is a copy of `like` with this key. */
json_t *derivation_add(struct derivation *derivation, const json_t *like, const char *key,
                       struct estimate estimate);

void derivation_destroy(struct derivation *derivation);
