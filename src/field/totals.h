/* The totals of a configuration's measurements. Each total takes its terms slice by slice, in the order
 * of time, so that it does not depend on slabs or ranks. A rank that must wait for its turn keeps its
 * terms in a journal until then. */
#pragma once

#include "base/sum.h"

struct tally {
    size_t count;
    struct sum *totals;
    bool deferred;
    size_t journal_count, journal_capacity;
    struct journal_entry {
        size_t total;
        struct sum term;
    } * journal;
};

struct tally tally_create(size_t count, bool deferred);
void tally_destroy(struct tally *tally);

/* Adds `rows` rows of `width` terms to the totals from `first` on. */
void tally_add(struct tally *tally, size_t first, size_t width, const struct sum *terms, int rows);

/* Adds what is in the journal, and empties it. */
void tally_settle(struct tally *tally);
