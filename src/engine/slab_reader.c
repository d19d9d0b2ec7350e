#include "engine/slab_reader.h"

#include "engine/ranks.h"
#include "field/transfers.h"

#include <sys/param.h>

static int time_extent(const struct intake *intake) {
    return intake->file->lattice.extent[TIME];
}

static size_t slices_bytes(const struct intake *intake, int count) {
    return (size_t)count * stored_slice_bytes(intake->file, 0);
}

/* Empty past this rank's last. */
static struct piece piece_number(const struct intake *intake, int number) {
    const struct layout *layout = intake->layout;
    int slab = ranks_index() + (layout->streams ? number * ranks_count() : 0);
    int first = layout_slab_start(layout, slab, time_extent(intake));
    int end = layout_slab_start(layout, slab + 1, time_extent(intake));
    if (!layout->streams) {
        first = MIN(first + number * layout->piece_slices, end);
        end = MIN(first + layout->piece_slices, end);
    }
    return (struct piece){first, end - first, end - first + layout->piece_halo,
                          intake->buffers + (size_t)(number % layout->piece_buffers) * layout->piece_bytes};
}

/* Times run on past the lattice's end here. The next piece is `current` before `read_from`, comes from the
 * file before `wrap_from`, and from `wrap` after that. */
struct provenance {
    int read_from, wrap_from, end;
};

static struct provenance provenance_of_next(const struct intake *intake) {
    int end = intake->next.first_time + intake->next.count;
    int read_from = MAX(intake->next.first_time, intake->current.first_time + intake->current.count);
    int wrap_from = intake->layout->wrap_bytes ? MAX(read_from, MIN(time_extent(intake), end)) : end;
    return (struct provenance){read_from, wrap_from, end};
}

static char *place_in(const struct intake *intake, const struct piece *piece, int time) {
    return piece->raw + slices_bytes(intake, time - piece->first_time);
}

static void read_next(void *context) {
    struct intake *intake = context;
    struct provenance from = provenance_of_next(intake);
    int extent = time_extent(intake);
    for (int time = from.read_from, count = 0; time < from.wrap_from; time += count) {
        count = MIN(from.wrap_from - time, extent - time % extent);
        if (!fill_from_file(intake->device, place_in(intake, &intake->next, time), intake->file, 0,
                            time % extent, count, &intake->read_failure))
            return;
    }
}

static void copy_slices(const struct intake *intake, void *to, const void *from, int count) {
    intake->device->copy(to, from, slices_bytes(intake, count));
}

static void complete_next(const struct intake *intake) {
    const struct piece *next = &intake->next;
    struct provenance from = provenance_of_next(intake);
    if (from.read_from > next->first_time)
        copy_slices(intake, next->raw, place_in(intake, &intake->current, next->first_time),
                    from.read_from - next->first_time);
    if (from.wrap_from < from.end)
        copy_slices(intake, place_in(intake, next, from.wrap_from),
                    intake->wrap + slices_bytes(intake, from.wrap_from - time_extent(intake)),
                    from.end - from.wrap_from);
    if (intake->taken == 0 && intake->layout->wrap_bytes)
        copy_slices(intake, intake->wrap, next->raw, intake->layout->halo_ahead);
}

void intake_start(struct intake *intake) {
    intake->next = piece_number(intake, intake->taken);
    if (intake_has_more(intake))
        worker_submit(intake->reader, read_next, intake);
}

bool intake_has_more(const struct intake *intake) {
    return intake->next.own_count > 0;
}

bool intake_advance(struct intake *intake, struct failure *failure) {
    intake_stop(intake);
    if (intake->read_failure.kind)
        return fail(failure, intake->read_failure.kind, "%s", intake->read_failure.message);
    complete_next(intake);
    if (!intake->device->wait(failure))
        return false;
    intake->current = intake->next;
    intake->taken++;
    intake_start(intake);

    const struct piece *piece = &intake->current;
    struct encoding encoding = intake->file->fields->encoding;
    uint64_t sites = slice_sites(&intake->file->lattice);
    struct checksum part =
        intake->device->checksum(piece->raw, encoding, intake->file->lattice.colors,
                                 (uint64_t)piece->first_time * sites, (uint64_t)piece->own_count * sites);
    intake->checksum = checksum_join(encoding.checksum, intake->checksum, part);
    return true;
}

void intake_stop(struct intake *intake) {
    worker_finish(intake->reader);
}
