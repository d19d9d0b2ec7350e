#include "field/totals.h"

#include "base/memory.h"

#include <stdlib.h>

struct totals totals_create(size_t count, bool deferred) {
    return (struct totals){.count = count, .sums = allocate(count, sizeof(struct sum)), .deferred = deferred};
}

void totals_destroy(struct totals *totals) {
    free(totals->sums);
    free(totals->journal);
}

void totals_add(struct totals *totals, size_t first, size_t width, const struct sum *terms, int rows) {
    size_t count = width * (size_t)rows;
    if (totals->journal_count + count > totals->journal_capacity) {
        totals->journal_capacity = 2 * (totals->journal_count + count);
        totals->journal = reallocate(totals->journal, totals->journal_capacity, sizeof *totals->journal);
    }
    for (size_t i = 0; i < count; i++)
        totals->journal[totals->journal_count++] = (struct journal_entry){first + i % width, terms[i]};
    if (!totals->deferred)
        totals_settle(totals);
}

void totals_settle(struct totals *totals) {
    for (size_t i = 0; i < totals->journal_count; i++) {
        struct sum *total = &totals->sums[totals->journal[i].total];
        *total = sum_join(*total, totals->journal[i].term);
    }
    totals->journal_count = 0;
}
