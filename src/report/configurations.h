/* What stands for each configuration of each job, once all its entries are weighed. A configuration counts
 * once, with the latest measurement of the data that its file held last. */
#pragma once

#include "report/ledger.h"
#include "report/numbering.h"

struct configuration {
    const struct entry *entry;  /* gives its job, home, path and name */
    const struct entry *latest; /* of any status */
    /* The measurement that counts, or else the failure; NULL if neither is in the logs. */
    const struct entry *result;
    size_t measurings;
    bool replaced; /* it has been measured with other data */

    /* Set by chains_create. */
    struct digits digits; /* of its number, in its name */
    long number;          /* -1 if the name has none */
    size_t chain;
    size_t gapless_after; /* how many follow it in its chain before a gap */
};

/* A new array, in which those of one home follow one another. The entries have their homes. */
struct configuration *configurations_create(const struct ledger *ledger, size_t *count);

static inline bool is_measured(const struct configuration *configuration) {
    return configuration->result && configuration->result->status == ENTRY_MEASURED;
}
