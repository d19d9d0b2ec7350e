#include "field/source/underflow.h"

#include "base/memory.h"
#include "field/source/batch.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

double least_to_smear(enum precision precision) {
    return precision == PRECISION_SINGLE ? (double)(FLT_MIN / FLT_EPSILON) : DBL_MIN / DBL_EPSILON;
}

double least_to_square(void) {
    return sqrt(DBL_MIN) / DBL_EPSILON;
}

static size_t slice_count(const struct vector_batch *batch) {
    return (size_t)batch->record_count * (size_t)batch->vectors.slices;
}

/* Notes the slices on which the vectors have sites of this kind, one of the SITE_COUNTS. True if now all
 * have.
 */
static bool note_sites(struct slab *slab, struct vectors vectors, int kind, double least, bool *found) {
    bool is_all = true;
    slab->kernels->count_sites(slab->grid, vectors, least, slab->sums);
    for (int k = 0; k < vectors.slices; k++) {
        found[k] = found[k] || sum_value(slab->sums[k * SITE_COUNTS + kind]) > 0;
        is_all = is_all && found[k];
    }
    return is_all;
}

/* A new array: whether each slice has such sites. A record's first vector usually tells. */
static bool *find_sites(const struct action *action, struct slab *slab, int kind, double least) {
    const struct vector_batch *batch = &action->source->batch;
    bool *found = allocate(slice_count(batch), sizeof *found), *next = found;
    for (int i = 0, first = 0; i < batch->record_count; i++, next += batch->vectors.slices) {
        int count = source_record_vectors(action->source, batch->first_record + i);
        if (!note_sites(slab, vectors_part(slab, batch->vectors, first, MIN(count, 1)), kind, least, next) &&
            count > 1)
            note_sites(slab, vectors_part(slab, batch->vectors, first + 1, count - 1), kind, least, next);
        first += count;
    }
    return found;
}

bool *find_occupied_slices(const struct action *action, struct slab *slab) {
    if (action->source->file)
        return find_sites(action, slab, SITES_NOT_ZERO, 0);
    size_t count = slice_count(&action->source->batch);
    return memset(allocate(count, sizeof(bool)), true, count);
}

bool check_underflow(const struct action *action, struct slab *slab, bool *occupied, double least,
                     const char *remedy) {
    const struct vector_batch *batch = &action->source->batch;
    bool *is_large = find_sites(action, slab, SITES_NOT_FAINT, least);
    size_t slice = 0;
    while (slice < slice_count(batch) && (is_large[slice] || !occupied[slice]))
        slice++;
    free(is_large);
    free(occupied);
    return slice == slice_count(batch) ||
           (slab->device->wait(slab->failure) &&
            action_fail(action, slab->failure,
                        "finds that source %ld underflows: at t = %d, all its numbers are below %.0e; %s",
                        action->source->index, batch->first_time + (int)slice % batch->vectors.slices, least,
                        remedy));
}
