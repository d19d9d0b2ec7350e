/* The totals of a configuration's measurements. Each total takes its terms slice by slice, in the order
 * of time, so that it does not depend on slabs or ranks. A rank that must wait for its turn keeps its
 * terms in a journal until then. */
#pragma once

#include "base/sum.h"

struct totals {
    size_t count;
    struct sum *sums;
    bool deferred;
    size_t journal_count, journal_capacity;
    struct journal_entry {
        size_t total;
        struct sum term;
    } * journal;
};

struct totals totals_create(size_t count, bool deferred);
void totals_destroy(struct totals *totals);

/* Adds `rows` rows of `width` terms to the totals from `first` on. */
void totals_add(struct totals *totals, size_t first, size_t width, const struct sum *terms, int rows);

/* Adds what is in the journal, and empties it. */
void totals_settle(struct totals *totals);
