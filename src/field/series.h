/* A series: results of an action that are reduced over the lattice. It has `rows` of `width` numbers; a row
 * is one value of the axes, such as a flow time or a size of loop, and a kernel gives `width` sums for each
 * slice.
 *
 * All series of a configuration lie in its `totals`. Each number takes its terms slice by slice, in the order
 * of time, so that it does not depend on slabs or ranks. A rank that must wait for its turn keeps its terms
 * in a journal until then. */
#pragma once

#include "base/sum.h"

struct series {
    size_t first; /* its place among the totals */
    size_t rows, width;
    bool is_by_slice; /* each time slice has a row of its own */
    bool is_maximum;  /* of terms that are not negative, in place of their sum */
};

struct totals {
    size_t count;
    struct sum *sums;
    bool deferred;
    size_t journal_count, journal_capacity;
    struct journal_entry {
        uint32_t place;
        bool is_maximum;
        struct sum term;
    } * journal;
};

struct totals totals_create(size_t count, bool deferred);
void totals_destroy(struct totals *totals);

/* Adds what is in the journal, and empties it. */
void totals_settle(struct totals *totals);

/* Takes the terms of `slices` slices into a row. If the series is by slice, `row` is the time of the first.
 */
void series_add(struct totals *totals, const struct series *series, size_t row, const struct sum *terms,
                int slices);

/* Makes a row zero again, so that a steering action can use it anew. */
void series_clear(struct totals *totals, const struct series *series, size_t row);

static inline const struct sum *series_row(const struct totals *totals, const struct series *series,
                                           size_t row) {
    return totals->sums + series->first + row * series->width;
}

static inline double series_value(const struct totals *totals, const struct series *series, size_t row,
                                  size_t column) {
    return sum_value(series_row(totals, series, row)[column]);
}
