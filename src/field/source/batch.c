#include "field/source/batch.h"

#include "field/source/stored.h"
#include "field/source/underflow.h"

#include <sys/param.h>

struct vectors vectors_part(const struct slab *slab, struct vectors vectors, int first, int count) {
    size_t offset = (size_t)first * (size_t)vectors.slices * slab->grid->vector_slice_bytes;
    return (struct vectors){(char *)vectors.data + offset, count, vectors.slices};
}

static bool fill_batch(const struct action *action, struct slab *slab) {
    const struct source *source = action->source;
    const struct source_set *set = source->set;
    const struct vector_batch *batch = &slab->batch;
    if (source_is_unit(set))
        slab->kernels->unit_source(slab->grid, batch->vectors, set->kind == SOURCE_POINT ? source->at : NULL);
    if (source_is_noise(set)) {
        struct noise noise = {{(uint32_t)set->seed, (uint32_t)((uint64_t)set->seed >> 32)},
                              source->noise_stream,
                              batch->first_time};
        slab->kernels->noise_source(slab->grid, batch->vectors, noise, set->kind == SOURCE_Z2 ? 2 : 4);
    }
    for (int i = 0, first = 0; source->file && i < batch->record_count; i++) {
        int count = source_record_vectors(source, batch->first_record + i);
        if (!source_file_load(action, slab, batch->first_record + i,
                              vectors_part(slab, batch->vectors, first, count)))
            return false;
        first += count;
    }
    return !source->file || !set->is_squared || action->stage->precision == PRECISION_SINGLE ||
           check_underflow(action, slab, find_occupied_slices(action, slab), least_to_square(),
                           "their squares cannot be summed, so scale it up or leave out the measurements");
}

static bool run_batch(struct action *action, struct slab *slab) {
    struct vector_batch *batch = &slab->batch;
    if (!fill_batch(action, slab))
        return false;
    if (action->source->set->keeps_unsmeared) {
        batch->unsmeared = vectors_part(slab, batch->vectors, batch->vectors.count, batch->vectors.count);
        slab->device->copy(batch->unsmeared.data, batch->vectors.data,
                           (size_t)((char *)batch->unsmeared.data - (char *)batch->vectors.data));
    }
    if (!slab->device->wait(slab->failure))
        return false;
    slab_charge(slab, &action->seconds);
    for (size_t i = 1; i <= action->child_count; i++)
        if (!action_run(action + i, slab))
            return false;
    return true;
}

/* Takes the records after the batch's, as many as fit. */
static void take_records(const struct source *source, struct slab *slab) {
    struct vector_batch *batch = &slab->batch;
    batch->first_record += batch->record_count;
    batch->first_vector += batch->vectors.count;
    batch->record_count = batch->vectors.count = 0;
    for (int record = batch->first_record; record < source->record_count; record++) {
        int vectors = batch->vectors.count + source_record_vectors(source, record);
        if (batch->record_count && vectors > slab->batch_vectors && !source->is_one_batch)
            break;
        batch->vectors.count = vectors;
        batch->record_count++;
    }
}

bool run_batches(struct action *action, struct slab *slab) {
    const struct source *source = action->source;
    struct vector_batch *batch = &slab->batch;
    int first = MAX(source->first_time, slab->first_time);
    int end = MIN(source->first_time + source->time_count, slab->first_time + slab->count);
    /* So each record either stores a batch's slices, or is zero on them. */
    int most = source->is_ragged ? 1 : slab->chunk_slices;
    batch->first_record = batch->record_count = batch->first_vector = batch->vectors.count = 0;
    while (batch->first_record + batch->record_count < source->record_count) {
        take_records(source, slab);
        for (batch->first_time = first; batch->first_time < end; batch->first_time += most) {
            batch->vectors.slices = MIN(most, end - batch->first_time);
            if (!run_batch(action, slab))
                return false;
        }
    }
    return true;
}

bool prepare_inner_product(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)given, (void)failure;
    action->sum_count = (size_t)action->source->record_count * COMPLEX_SUMS;
    return true;
}

void sum_inner_product(const struct action *action, struct slab *slab, struct vectors a) {
    const struct vector_batch *batch = &slab->batch;
    for (int i = 0, first = 0; i < batch->record_count; i++) {
        int record = batch->first_record + i;
        int count = source_record_vectors(action->source, record);
        slab->kernels->inner_product(slab->grid, vectors_part(slab, a, first, count),
                                     vectors_part(slab, batch->vectors, first, count), slab->sums);
        totals_add(slab->totals, action->first_sum + (size_t)record * COMPLEX_SUMS, COMPLEX_SUMS, slab->sums,
                   a.slices);
        first += count;
    }
}

double inner_product_total(const struct action *action, const struct record_builder *builder, size_t part) {
    struct sum total = {0, 0};
    for (size_t i = part; i < action->sum_count; i += COMPLEX_SUMS)
        total = sum_join(total, builder->totals[action->first_sum + i]);
    return sum_value(total) * source_copies(action->source);
}
