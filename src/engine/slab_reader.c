#include "engine/slab_reader.h"

#include "engine/ranks.h"
#include "field/transfers.h"

#include <sys/param.h>

static int time_extent(const struct slab_reader *reader) {
    return reader->file->lattice.extent[TIME];
}

static size_t slices_bytes(const struct slab_reader *reader, int count) {
    return (size_t)count * stored_slice_bytes(reader->file, 0);
}

/* Empty past this rank's last. */
static struct piece piece_number(const struct slab_reader *reader, int number) {
    const struct memory_plan *layout = reader->layout;
    int slab = ranks_index() + (layout->streams ? number * ranks_count() : 0);
    int first = layout_slab_start(layout, slab, time_extent(reader));
    int end = layout_slab_start(layout, slab + 1, time_extent(reader));
    if (!layout->streams) {
        first = MIN(first + number * layout->piece_slices, end);
        end = MIN(first + layout->piece_slices, end);
    }
    return (struct piece){first, end - first, end - first + layout->piece_halo,
                          reader->buffers + (size_t)(number % layout->piece_buffers) * layout->piece_bytes};
}

/* Times run on past the lattice's end here. The next piece is `current` before `read_from`, comes from the
 * file before `wrap_from`, and from `wrap` after that. */
struct provenance {
    int read_from, wrap_from, end;
};

static struct provenance provenance_of_next(const struct slab_reader *reader) {
    int end = reader->next.first_time + reader->next.count;
    int read_from = MAX(reader->next.first_time, reader->current.first_time + reader->current.count);
    int wrap_from = reader->layout->wrap_bytes ? MAX(read_from, MIN(time_extent(reader), end)) : end;
    return (struct provenance){read_from, wrap_from, end};
}

static char *place_in(const struct slab_reader *reader, const struct piece *piece, int time) {
    return piece->raw + slices_bytes(reader, time - piece->first_time);
}

static void read_next(void *context) {
    struct slab_reader *reader = context;
    struct provenance from = provenance_of_next(reader);
    int extent = time_extent(reader);
    for (int time = from.read_from, count = 0; time < from.wrap_from; time += count) {
        count = MIN(from.wrap_from - time, extent - time % extent);
        if (!fill_from_file(reader->device, place_in(reader, &reader->next, time), reader->file, 0,
                            time % extent, count, &reader->read_failure))
            return;
    }
}

static void copy_slices(const struct slab_reader *reader, void *to, const void *from, int count) {
    reader->device->copy(to, from, slices_bytes(reader, count));
}

static void complete_next(const struct slab_reader *reader) {
    const struct piece *next = &reader->next;
    struct provenance from = provenance_of_next(reader);
    if (from.read_from > next->first_time)
        copy_slices(reader, next->raw, place_in(reader, &reader->current, next->first_time),
                    from.read_from - next->first_time);
    if (from.wrap_from < from.end)
        copy_slices(reader, place_in(reader, next, from.wrap_from),
                    reader->wrap + slices_bytes(reader, from.wrap_from - time_extent(reader)),
                    from.end - from.wrap_from);
    if (reader->taken == 0 && reader->layout->wrap_bytes)
        copy_slices(reader, reader->wrap, next->raw, reader->layout->halo_ahead);
}

void slab_reader_start(struct slab_reader *reader) {
    reader->next = piece_number(reader, reader->taken);
    if (slab_reader_has_more(reader))
        worker_submit(reader->reader, read_next, reader);
}

bool slab_reader_has_more(const struct slab_reader *reader) {
    return reader->next.own_count > 0;
}

bool slab_reader_advance(struct slab_reader *reader, struct failure *failure) {
    slab_reader_stop(reader);
    if (reader->read_failure.kind)
        return fail(failure, reader->read_failure.kind, "%s", reader->read_failure.message);
    complete_next(reader);
    if (!reader->device->wait(failure))
        return false;
    reader->current = reader->next;
    reader->taken++;
    slab_reader_start(reader);

    const struct piece *piece = &reader->current;
    struct encoding encoding = reader->file->fields->encoding;
    uint64_t sites = slice_sites(&reader->file->lattice);
    struct checksum part =
        reader->device->checksum(piece->raw, encoding, reader->file->lattice.colors,
                                 (uint64_t)piece->first_time * sites, (uint64_t)piece->own_count * sites);
    reader->checksum = checksum_join(encoding.checksum, reader->checksum, part);
    return true;
}

void slab_reader_stop(struct slab_reader *reader) {
    worker_finish(reader->reader);
}
