#include "plan/memory_plan.h"

#include "field/transfers.h"

#include <stdio.h>
#include <sys/param.h>

/* A slab is kept small even where memory is ample, so that reading, computing and writing overlap; but
 * large enough to occupy the device, and to make the smearing of its halo a small part of the work. */
static const struct slab_policy {
    size_t input_bytes;
    size_t volume_source_sites; /* Wuppertal steps on few slices are too short to fill a GPU */
    int slices_per_smeared_halo_slice;
} cpu_policy = {16 << 20, 0, 12}, gpu_policy = {160 << 20, 1 << 21, 4};

/* Vectors that are smeared together share the loads of the links. A propagator has this many. */
enum { BATCH_VECTORS = 48 };

static size_t aligned(size_t bytes) {
    return howmany(bytes, DEVICE_ALIGNMENT) * DEVICE_ALIGNMENT;
}

int layout_slab_start(const struct memory_plan *layout, int slab, int time_extent) {
    return (int)((int64_t)MIN(slab, layout->slab_count) * time_extent / layout->slab_count);
}

static void cut_lattice(struct memory_plan *layout, const struct memory_request *request, int slices) {
    const struct requirements *needs = request->needs;
    int extent = request->input->lattice.extent[TIME];
    int ranks = request->ranks;
    bool one_slab_does = ranks == 1 && slices + needs->halo_ahead >= extent;
    layout->streams = !needs->mixes_slices && !needs->file_order && !one_slab_does;
    layout->slab_count = layout->streams ? MIN(roundup(howmany(extent, slices), ranks), extent) : ranks;
    layout->slab_slices = howmany(extent, layout->slab_count);
    layout->chunk_slices = MIN(slices, layout->slab_slices);
    if (layout->streams || ranks > 1) {
        layout->halo_ahead = needs->halo_ahead;
        layout->halo_behind = needs->halo_behind;
    }
    layout->piece_halo = layout->streams ? layout->halo_ahead : needs->raw ? MIN(layout->halo_ahead, 1) : 0;
    layout->piece_slices = layout->streams || needs->raw ? layout->slab_slices : layout->chunk_slices;
    layout->piece_buffers = layout->slab_count > ranks || layout->piece_slices < layout->slab_slices ? 2 : 1;
}

static void make_room_for_sources(struct memory_plan *layout, const struct memory_request *request,
                                  const struct source_needs *needs, int vectors, int slices) {
    const struct grid *grid = request->grid;
    if (!needs->vectors)
        return;
    size_t bytes = (size_t)vectors * (size_t)slices * grid->vector_slice_bytes;
    layout->vector_bytes = MAX(layout->vector_bytes, aligned(needs->keeps_unsmeared ? 2 * bytes : bytes));
    layout->scratch_bytes =
        MAX(layout->scratch_bytes, aligned(grid->kernels->wuppertal_scratch_bytes(grid, vectors, slices)));
    layout->slot_bytes =
        MAX(layout->slot_bytes, aligned((size_t)slices * slice_sites(&grid->lattice) * needs->site_bytes));
}

static struct memory_plan lay_out(const struct memory_request *request, int slices, int batch_vectors) {
    const struct requirements *needs = request->needs;
    const struct grid *grid = request->grid;
    struct memory_plan layout = {.field_count = needs->field_count, .batch_vectors = batch_vectors};
    cut_lattice(&layout, request, slices);

    int ring = layout.slab_slices + layout.halo_ahead + layout.halo_behind;
    layout.field_bytes = aligned((size_t)ring * grid->link_slice_bytes);
    layout.piece_bytes =
        aligned((size_t)(layout.piece_slices + layout.piece_halo) * stored_slice_bytes(request->input, 0));
    if (layout.streams && request->ranks == 1)
        layout.wrap_bytes = aligned((size_t)layout.halo_ahead * stored_slice_bytes(request->input, 0));
    layout.line_bytes = needs->line ? aligned(grid->link_slice_bytes) : 0;
    /* The slots together take a slab's links, so the next slab need not wait for the disk. */
    layout.slot_bytes = aligned((size_t)howmany(layout.chunk_slices, WRITE_SLOTS) *
                                slice_sites(&grid->lattice) * needs->gauge_site_bytes);
    make_room_for_sources(&layout, request, &needs->on_slice, needs->on_slice.vectors, 1);
    make_room_for_sources(&layout, request, &needs->in_volume,
                          MAX(batch_vectors, needs->in_volume.record_vectors), layout.chunk_slices);

    layout.bytes = WRITE_SLOTS * layout.slot_bytes + (size_t)layout.field_count * layout.field_bytes +
                   (size_t)layout.piece_buffers * layout.piece_bytes + layout.wrap_bytes + layout.line_bytes +
                   layout.vector_bytes + layout.scratch_bytes;
    return layout;
}

static int preferred_slices(const struct memory_request *request) {
    const struct slab_policy *policy = request->is_gpu ? &gpu_policy : &cpu_policy;
    const struct action_list *list = request->list;
    size_t slices = policy->input_bytes / stored_slice_bytes(request->input, 0);
    if (request->one_slab)
        slices = SIZE_MAX;
    if (request->needs->in_volume.vectors)
        slices = MAX(slices, policy->volume_source_sites / slice_sites(&request->input->lattice));
    for (const struct action *action = list->actions; action < list->actions + list->count; action++)
        if (action->stage->changes)
            slices = MAX(slices, (size_t)(action->demand.ahead * policy->slices_per_smeared_halo_slice));
    int fitting = (int)MIN(slices, (size_t)request->input->lattice.extent[TIME]);
    return MAX(fitting, 1);
}

/* As --memory takes it, rounded up. */
static const char *size_text(char text[static 24], size_t bytes) {
    int shift = bytes >= 10ULL << 30 ? 30 : bytes >= 10 << 20 ? 20 : 10;
    snprintf(text, 24, "%zu%c", howmany(bytes, (size_t)1 << shift), "KMG"[shift / 10 - 1]);
    return text;
}

static bool refuse(const struct memory_plan *least, const struct memory_request *request,
                   struct failure *failure) {
    const struct requirements *needs = request->needs;
    const char *reason = needs->mixes_slices ? "4D smearing holds the whole lattice"
                         : needs->file_order
                             ? "several fields on standard output take the whole lattice at once"
                             : "even in the smallest slabs";
    char needed[24];
    char budget[24];
    return fail(
        failure, FAILURE_DATA,
        "%s: the job needs %s of memory%s (%s), and the budget is %s. It would help to give --memory %s "
        "on a device that has that%s%s",
        request->input->path, size_text(needed, least->bytes), request->ranks > 1 ? " per rank" : "", reason,
        size_text(budget, request->budget), needed,
        needs->mixes_slices ? ", or to share the lattice among more ranks with --split" : "",
        request->precision == PRECISION_DOUBLE ? ", or to use --precision single" : "");
}

bool memory_plan_choose(struct memory_plan *layout, const struct memory_request *request,
                        struct failure *failure) {
    /* A batch of one vector takes one record at a time. */
    int batch_vectors =
        request->needs->file_order ? 1 : MIN(request->needs->in_volume.vectors, BATCH_VECTORS);
    int slices = preferred_slices(request);
    *layout = lay_out(request, slices, batch_vectors);
    struct memory_plan least = *layout;
    while (slices > 1 || batch_vectors > 1) {
        if (slices > 1)
            slices -= howmany(slices, 16);
        else
            batch_vectors /= 2;
        struct memory_plan smaller = lay_out(request, slices, batch_vectors);
        if (smaller.bytes < least.bytes)
            least = smaller;
        if (layout->bytes > request->budget)
            *layout = least;
    }
    layout->least_bytes = least.bytes;
    return layout->bytes <= request->budget || refuse(layout, request, failure);
}
