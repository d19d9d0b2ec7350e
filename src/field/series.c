#include "field/series.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct totals totals_create(size_t count, bool deferred) {
    return (struct totals){.count = count, .sums = allocate(count, sizeof(struct sum)), .deferred = deferred};
}

void totals_destroy(struct totals *totals) {
    free(totals->sums);
    free(totals->journal);
}

void totals_settle(struct totals *totals) {
    for (size_t i = 0; i < totals->journal_count; i++) {
        const struct journal_entry *entry = &totals->journal[i];
        struct sum *total = &totals->sums[entry->place];
        if (!entry->is_maximum)
            *total = sum_join(*total, entry->term);
        else if (sum_value(*total) < sum_value(entry->term) || isnan(sum_value(entry->term)))
            *total = entry->term;
    }
    totals->journal_count = 0;
}

void series_add(struct totals *totals, const struct series *series, size_t row, const struct sum *terms,
                int slices) {
    size_t count = series->width * (size_t)slices;
    if (count == 0)
        return;
    if (totals->journal_count + count > totals->journal_capacity) {
        totals->journal_capacity = 2 * (totals->journal_count + count);
        totals->journal = reallocate(totals->journal, totals->journal_capacity, sizeof *totals->journal);
    }
    for (size_t i = 0; i < count; i++) {
        size_t own_row = series->is_by_slice ? (row + i / series->width) % series->rows : row;
        size_t place = series->first + own_row * series->width + i % series->width;
        totals->journal[totals->journal_count++] =
            (struct journal_entry){(uint32_t)place, series->is_maximum, terms[i]};
    }
    if (!totals->deferred)
        totals_settle(totals);
}

void series_clear(struct totals *totals, const struct series *series, size_t row) {
    for (size_t i = 0; i < series->width; i++)
        totals->sums[series->first + row * series->width + i] = (struct sum){0};
}
