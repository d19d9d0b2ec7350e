#include "stage/write/openqcd_links.h"

#include "base/pieces.h"
#include "field/field_output.h"
#include "io/openqcd.h"

bool openqcd_takes_boundary(const struct action *action, enum boundary boundary, const char *input,
                            struct failure *failure) {
    return boundary == BOUNDARY_PERIODIC || boundary == BOUNDARY_ANTIPERIODIC || boundary == BOUNDARY_OPEN ||
           action_fail(
               action, failure,
               "cannot be written from %s: it has a Schroedinger-functional boundary, and the plaquette "
               "in an openqcd header depends on that boundary's angles, which the file does not state; "
               "write ildg or nersc",
               input);
}

/* One slice of each direction, before and after its projection. */
size_t openqcd_scratch_bytes(const struct slab_shape *shape) {
    return 2 * DIRECTIONS * device_aligned(whole_grid(shape, PRECISION_DOUBLE)->link_slice_bytes);
}

/* Replaces the `directions` of a raw slice by the nearest SU(3) matrices, in double precision. Decoding takes
 * a sign off. The projection is a smearing whose staples have no weight; as a pass needs some, each field
 * gives its own, within the slice. */
static void project_slice(struct slab *slab, void *raw, struct encoding encoding, unsigned directions) {
    struct grid *grid = whole_grid(&slab->shape, PRECISION_DOUBLE);
    const struct slices slice = {0, 1, 1};
    size_t bytes = device_aligned(grid->link_slice_bytes);
    struct links decoded, projected;
    struct smear_pass pass = {.blend = BLEND_POLAR, .link_weight = 1};
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        decoded.along[mu] = slab->scratch + (size_t)mu * bytes;
        projected.along[mu] = slab->scratch + (size_t)(DIRECTIONS + mu) * bytes;
        struct link_operand link = {.field = decoded.along[mu]};
        if (directions >> mu & 1)
            pass.updates[pass.update_count++] =
                (struct link_update){.plane_count = 1,
                                     .out.field = projected.along[mu],
                                     .base = link,
                                     .planes = {{.nu = 1, .along = link, .across = link}}};
    }
    grid->kernels->decode_links(grid, decoded, raw, encoding, slice, slab->sums);
    grid->kernels->smear(grid, &pass, slice);
    grid->kernels->encode_links(grid, raw, encoding, projected, directions, 0, slice);
}

bool openqcd_restore_links(const struct action *action, struct slab *slab, char *raw, struct time_range times,
                           unsigned rounded) {
    struct grid *grid = whole_grid(&slab->shape, PRECISION_DOUBLE);
    const struct lattice *lattice = &grid->lattice;
    bool has_sign = slab->boundary == BOUNDARY_ANTIPERIODIC && !(action->call->changed & TIME_LINKS);
    for (int t = times.first; t <= times.end; t++, raw += field_output_slice_bytes(action, 0, lattice)) {
        unsigned directions = rounded;
        if (t == lattice->extent[TIME] - 1 && has_sign)
            directions |= TIME_LINKS;
        if (t == lattice->extent[TIME] - 1 && slab->boundary == BOUNDARY_OPEN)
            directions &= SPATIAL_LINKS;
        if (!directions)
            continue;
        project_slice(slab, raw, field_output_field(action, 0)->encoding, directions);
        if (grid->kernels->take_fault(grid, &(struct link_fault){0}))
            return action_fail(action, slab->failure,
                               "finds a link on slice %d too far from SU(3) to be written",
                               t % lattice->extent[TIME]);
    }
    return true;
}

struct reordering {
    struct openqcd_slices slices;
    struct sink *sink;
    size_t slice_bytes;
    int time;
};

static bool scatter_piece(void *context, void *piece, uint64_t offset, size_t bytes,
                          struct failure *failure) {
    (void)failure;
    const struct reordering *reordering = context;
    openqcd_scatter(&reordering->slices, reordering->time, offset, bytes, piece);
    return true;
}

static bool write_piece(void *context, size_t offset, size_t bytes, struct failure *failure) {
    const struct reordering *reordering = context;
    return reordering->sink->write(reordering->sink, 0,
                                   (uint64_t)reordering->time * reordering->slice_bytes + offset, bytes,
                                   reordering->slices.stored[reordering->time % 2] + offset, failure);
}

bool openqcd_reorder(struct write_queue *queue, const struct write_request *request, const char *slot) {
    const struct field_writer *writer = field_writer_of(request->sink);
    const struct lattice *lattice = &writer->lattice;
    size_t bytes = slice_sites(lattice) * site_bytes(&writer->fields->encoding, lattice->colors);
    unsigned char *host = write_queue_host_memory(queue, 2 * bytes);
    if (!host)
        return fail_in_sink(request->sink, &queue->failure);
    struct reordering reordering = {{lattice, {host, host + bytes}}, request->sink, bytes, 0};
    for (size_t done = 0; done <= request->bytes; done += bytes) {
        reordering.time = (int)((request->offset + done) / bytes) % lattice->extent[TIME];
        if (!queue->device->drain(slot + done, bytes, (struct transfer){scatter_piece, &reordering, false},
                                  &queue->failure) ||
            (done > 0 &&
             !for_each_piece(bytes, reordering_threads(), write_piece, &reordering, &queue->failure)))
            return false;
    }
    return true;
}
