#include "field/totals.h"

#include "base/memory.h"

#include <stdlib.h>

struct tally tally_create(size_t count, bool deferred) {
    return (struct tally){
        .count = count, .totals = allocate(count, sizeof(struct sum)), .deferred = deferred};
}

void tally_destroy(struct tally *tally) {
    free(tally->totals);
    free(tally->journal);
}

void tally_add(struct tally *tally, size_t first, size_t width, const struct sum *terms, int rows) {
    size_t count = width * (size_t)rows;
    if (tally->journal_count + count > tally->journal_capacity) {
        tally->journal_capacity = 2 * (tally->journal_count + count);
        tally->journal = reallocate(tally->journal, tally->journal_capacity, sizeof *tally->journal);
    }
    for (size_t i = 0; i < count; i++)
        tally->journal[tally->journal_count++] = (struct journal_entry){first + i % width, terms[i]};
    if (!tally->deferred)
        tally_settle(tally);
}

void tally_settle(struct tally *tally) {
    for (size_t i = 0; i < tally->journal_count; i++) {
        struct sum *total = &tally->totals[tally->journal[i].total];
        *total = sum_join(*total, tally->journal[i].term);
    }
    tally->journal_count = 0;
}
