#include "engine/slab_reader.h"

#include "engine/ranks.h"
#include "field/transfers.h"

#include <sys/param.h>

static void read_next(void *context) {
    struct slab_reader *reader = context;
    int extent = reader->schedule->extent;
    int end = reader->schedule->wrap ? MIN(reader->fresh.end, extent) : reader->fresh.end;
    for (struct time_range run = reader->fresh; run.first < end; run.first = run.end) {
        int time = modulo(run.first, extent);
        run.end = MIN(end, run.first + extent - time);
        char *raw = raw_ring_run(&reader->next_raw, &run);
        if (!fill_from_file(reader->device, raw, reader->file, 0, time, range_length(run),
                            &reader->read_failure))
            return;
    }
}

/* Keeps the lattice's first slices as they arrive, and gives them back as the slices after its end. */
static void wrap_around(const struct slab_reader *reader) {
    int extent = reader->schedule->extent;
    size_t bytes = reader->raw.slice_bytes;
    for (int time = reader->fresh.first; time < reader->fresh.end; time++) {
        if (modulo(time, extent) >= reader->schedule->wrap)
            continue;
        char *kept = reader->wrap + (size_t)modulo(time, extent) * bytes;
        char *raw = raw_ring_run(&reader->next_raw, &(struct time_range){time, time + 1});
        reader->device->copy(time < extent ? kept : raw, time < extent ? raw : kept, bytes);
    }
}

/* A chunk follows the one before it in the ring, and shares the slices that both have. */
static void start_next(struct slab_reader *reader) {
    reader->next = schedule_chunk(reader->schedule, ranks_index(), reader->chunk_count);
    reader->fresh = range_overlap(reader->next.times,
                                  (struct time_range){reader->current.times.end, reader->next.times.end});
    reader->next_raw = reader->raw;
    reader->next_raw.origin += reader->fresh.first - reader->current.times.end;
    if (slab_reader_has_more(reader))
        worker_submit(reader->thread, read_next, reader);
}

void slab_reader_start(struct slab_reader *reader) {
    reader->raw.origin = reader->current.times.end =
        schedule_chunk(reader->schedule, ranks_index(), 0).times.first;
    start_next(reader);
}

bool slab_reader_has_more(const struct slab_reader *reader) {
    return range_length(reader->next.times) > 0;
}

static void add_checksum(struct slab_reader *reader) {
    struct encoding encoding = reader->raw.encoding;
    uint64_t sites = slice_sites(&reader->file->lattice);
    for (struct time_range run = reader->current.own; run.first < reader->current.own.end;
         run.first = run.end) {
        run.end = reader->current.own.end;
        const char *raw = raw_ring_run(&reader->raw, &run);
        struct checksum part =
            reader->device->checksum(raw, encoding, reader->file->lattice.colors, (uint64_t)run.first * sites,
                                     (uint64_t)range_length(run) * sites);
        reader->checksum = checksum_join(encoding.checksum, reader->checksum, part);
    }
}

bool slab_reader_advance(struct slab_reader *reader, struct failure *failure) {
    slab_reader_stop(reader);
    if (reader->read_failure.kind)
        return fail(failure, reader->read_failure.kind, "%s", reader->read_failure.message);
    wrap_around(reader);
    if (!reader->device->wait(failure))
        return false;
    reader->current = reader->next;
    reader->raw = reader->next_raw;
    reader->chunk_count++;
    start_next(reader);
    add_checksum(reader);
    return true;
}

void slab_reader_stop(struct slab_reader *reader) {
    worker_finish(reader->thread);
}
