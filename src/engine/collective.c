#include "engine/collective.h"

#include "base/memory.h"
#include "engine/ranks.h"
#include "field/transfers.h"

#include <stdlib.h>

bool share_totals(struct config_run *run) {
    struct totals *totals = &run->totals;
    if (ranks_count() == 1)
        return true;
    if (!config_run_agree(run))
        return false;
    size_t bytes = totals->journal_count * sizeof *totals->journal;
    void *joined = ranks_concatenate(totals->journal, &bytes);
    free(totals->journal);
    totals->journal = joined;
    totals->journal_count = totals->journal_capacity = bytes / sizeof *totals->journal;
    totals_settle(totals);
    return true;
}

struct sum *gather_sums(const struct sum *own, size_t *count) {
    size_t bytes = *count * sizeof *own;
    struct sum *all = ranks_concatenate(own, &bytes);
    *count = bytes / sizeof *own;
    return all;
}

void exchange_memory(struct slab *slab, const void *out, int to, void *in, int from, size_t bytes) {
    char *host = allocate(2, bytes);
    if (out)
        drain_to_host(slab->device, host, out, bytes, slab->failure);
    ranks_exchange(out ? host : NULL, to, in ? host + bytes : NULL, from, bytes);
    if (in)
        fill_from_host(slab->device, in, host + bytes, bytes, slab->failure);
    free(host);
}
