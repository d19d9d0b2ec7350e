#include "field/source/batch.h"

#include "base/stop.h"
#include "field/source/stored.h"
#include "field/source/underflow.h"

#include <sys/param.h>

struct vectors vectors_part(const struct slab *slab, struct vectors vectors, int first, int count) {
    size_t offset = (size_t)first * (size_t)vectors.slices * slab->grid->vector_slice_bytes;
    return (struct vectors){(char *)vectors.data + offset, count, vectors.slices};
}

struct vectors batch_shape(const struct source *source, const struct slab_shape *shape) {
    int all = 0, largest = 0;
    for (int record = 0; record < source->record_count; record++) {
        all += source_record_vectors(source, record);
        largest = MAX(largest, source_record_vectors(source, record));
    }
    int wanted = source->is_one_batch ? all : source->takes_records_in_turn ? 1 : MIN(all, shape->vectors);
    /* With one slice at a time, each ragged record either stores the batch's slice, or is zero on it. */
    return (struct vectors){NULL, MAX(wanted, largest),
                            source->is_ragged ? 1 : MIN(shape->chunk, source->time_count)};
}

size_t batch_sites(const struct source *source, const struct slab_shape *shape) {
    return (size_t)batch_shape(source, shape).slices * slice_sites(&shape->grid->lattice);
}

struct workspace batch_workspace(const struct source *source, const struct slab_shape *shape, size_t bytes) {
    struct vectors most = batch_shape(source, shape);
    size_t count = (size_t)most.count * (source->set->keeps_unsmeared ? 2 : 1);
    return (struct workspace){
        .scratch = device_aligned(count * (size_t)most.slices * shape->grid->vector_slice_bytes) + bytes};
}

void *batch_scratch(const struct source *source, const struct slab *slab) {
    return slab->scratch + batch_workspace(source, &slab->shape, 0).scratch;
}

static bool fill_batch(const struct action *action, struct slab *slab) {
    const struct source *source = action->source;
    const struct source_set *set = source->set;
    const struct vector_batch *batch = &source->batch;
    if (source_is_unit(set)) {
        struct wall wall = set->wall;
        wall.time = batch->first_time;
        slab->kernels->unit_source(slab->grid, batch->vectors, set->kind == SOURCE_POINT ? source->at : NULL,
                                   wall);
    }
    if (source_is_noise(set)) {
        struct noise noise = {{(uint32_t)set->seed, (uint32_t)((uint64_t)set->seed >> 32)},
                              source->noise_stream,
                              batch->first_time};
        struct noise_pattern pattern = {.roots = set->kind == SOURCE_Z2 ? 2 : 4,
                                        .by_color = (set->diluted | set->diagonal) & INDEX_COLOR,
                                        .by_parity = set->diluted & INDEX_PARITY,
                                        .is_color_diagonal = set->diagonal & INDEX_COLOR};
        slab->kernels->noise_source(slab->grid, batch->vectors, noise, pattern);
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
    struct vector_batch *batch = &action->source->batch;
    if (!fill_batch(action, slab))
        return false;
    if (action->source->set->keeps_unsmeared) {
        batch->unsmeared = vectors_part(slab, batch->vectors, batch->vectors.count, batch->vectors.count);
        slab->device->copy(batch->unsmeared.data, batch->vectors.data,
                           (size_t)((char *)batch->unsmeared.data - (char *)batch->vectors.data));
    }
    bool ok = slab_charge(slab, &action->seconds);
    for (struct action *child = action + 1; ok && child <= action + action->child_count && !child->is_idle;
         child++)
        ok = keep_going(slab->failure) && child->stage->type->apply(child, slab) &&
             slab_charge(slab, &child->seconds);
    return ok;
}

/* Takes the records after the batch's, as many as fit. */
static void take_records(struct source *source, int most_vectors) {
    struct vector_batch *batch = &source->batch;
    batch->first_record += batch->record_count;
    batch->first_vector += batch->vectors.count;
    batch->record_count = batch->vectors.count = 0;
    for (int record = batch->first_record; record < source->record_count; record++) {
        int vectors = batch->vectors.count + source_record_vectors(source, record);
        if (batch->record_count && (vectors > most_vectors || source->takes_records_in_turn))
            break;
        batch->vectors.count = vectors;
        batch->record_count++;
    }
}

bool run_batches(struct action *action, struct slab *slab, long index) {
    (void)index;
    struct source *source = action->source;
    struct vector_batch *batch = &source->batch;
    struct vectors most = batch_shape(source, &slab->shape);
    *batch = (struct vector_batch){.vectors.data = slab->scratch};
    while (batch->first_record + batch->record_count < source->record_count) {
        take_records(source, most.count);
        for (int time = slab->times.first; time < slab->times.end; time += batch->vectors.slices) {
            /* The links of a batch follow one another in memory. */
            int to_ring_end = slab->ring - modulo(time - slab->origin, slab->ring);
            batch->first_time = time;
            batch->vectors.slices = MIN(MIN(most.slices, to_ring_end), slab->times.end - time);
            if (!run_batch(action, slab))
                return false;
        }
    }
    return true;
}

bool prepare_inner_product(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)given, (void)failure;
    struct series *series = action->data;
    *series = action_reserve(
        action, (struct series){.rows = (size_t)action->source->record_count, .width = COMPLEX_SUMS});
    return true;
}

void sum_inner_product(const struct action *action, struct slab *slab, struct vectors a) {
    const struct vector_batch *batch = &action->source->batch;
    for (int i = 0, first = 0; i < batch->record_count; i++) {
        int record = batch->first_record + i;
        int count = source_record_vectors(action->source, record);
        slab->kernels->inner_product(slab->grid, vectors_part(slab, a, first, count),
                                     vectors_part(slab, batch->vectors, first, count), slab->sums);
        series_add(slab->totals, action->data, (size_t)record, slab->sums, a.slices);
        first += count;
    }
}

double inner_product_total(const struct action *action, const struct record_builder *builder, size_t part) {
    const struct series *series = action->data;
    struct sum total = {0, 0};
    for (size_t record = 0; record < series->rows; record++)
        total = sum_join(total, series_row(builder->totals, series, record)[part]);
    return sum_value(total) * source_copies(action->source);
}
