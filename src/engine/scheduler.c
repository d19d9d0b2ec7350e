#include "engine/scheduler.h"

#include "base/clock.h"
#include "base/memory.h"
#include "engine/halo.h"
#include "engine/ranks.h"
#include "engine/validate.h"
#include "field/links/observables.h"
#include "stage/source/source.h"

#include <stdlib.h>
#include <sys/param.h>

static char *carve(char **memory, size_t bytes) {
    *memory += bytes;
    return *memory - bytes;
}

static void share_out_memory(struct visit *visit, const struct workshop *workshop, struct slab *slab,
                             struct intake *intake) {
    const struct layout *layout = &visit->layout;
    char *memory = workshop->memory;
    outbox_open(&visit->outbox, workshop->device, workshop->writer,
                carve(&memory, OUTBOX_SLOTS * layout->slot_bytes), layout->slot_bytes);
    slab->fields = carve(&memory, (size_t)layout->field_count * layout->field_bytes);
    intake->buffers = carve(&memory, (size_t)layout->piece_buffers * layout->piece_bytes);
    intake->wrap = carve(&memory, layout->wrap_bytes);
    slab->line.product = carve(&memory, layout->line_bytes);
    slab->batch.vectors.data = carve(&memory, layout->vector_bytes);
    slab->vector_scratch = carve(&memory, layout->scratch_bytes);
}

static struct slab create_slab(struct visit *visit, const struct workshop *workshop) {
    const struct layout *layout = &visit->layout;
    return (struct slab){
        .device = workshop->device,
        .kernels = workshop->grid->kernels,
        .grid = workshop->grid,
        .double_grid = workshop->double_grid,
        .peers = exchange_create(visit, workshop->grid),
        .failure = &visit->failure,
        .tally = &visit->tally,
        .outbox = &visit->outbox,
        .sums =
            allocate((size_t)(layout->slab_slices + layout->halo_ahead) * MAX_SLICE_SUMS, sizeof(struct sum)),
        .clock = clock_seconds(),
        .streams = layout->streams,
        .holds_source = visit->needs.holds_source,
        .raw_encoding = visit->input->fields->encoding,
        .field_bytes = layout->field_bytes,
        .field_count = layout->field_count,
        .field_users = allocate((size_t)layout->field_count, sizeof(int)),
        .branch_links = allocate((size_t)visit->needs.branch_depth, sizeof(struct links)),
        .chunk_slices = layout->chunk_slices,
        .batch_vectors = layout->batch_vectors,
    };
}

static void destroy_slab(struct slab *slab) {
    exchange_destroy(slab->peers);
    free(slab->sums);
    free(slab->field_users);
    free(slab->branch_links);
}

static bool load_slab(struct visit *visit, struct slab *slab, struct intake *intake, int number) {
    const struct layout *layout = &visit->layout;
    int extent = visit->input->lattice.extent[TIME];
    slab->first_time = layout_slab_start(layout, number, extent);
    slab->count = layout_slab_start(layout, number + 1, extent) - slab->first_time;
    slab->ring = MAX(slab->count + layout->halo_ahead + layout->halo_behind, 1);
    slab->boundary = BOUNDARY_PERIODIC;
    slab->line.current = false;
    slab_drop_links(slab, slab->links);
    slab->links = slab_take_links(slab, ALL_LINKS);
    for (int loaded = 0; loaded < slab->count; loaded += intake->current.own_count)
        if (!intake_advance(intake, slab->failure) || !survey_load(visit, slab, &intake->current))
            return false;
    slab->raw = intake->current.raw;
    bool ok = !visit->input->plaquette.present || measure_plaquette(slab, INPUT_PLAQUETTE);
    if (ok && visit->input->plaquette.present)
        tally_edge_plaquettes(slab, visit_input_edges(visit));
    slab_charge(slab, &visit->input_seconds);
    return ok;
}

static bool concerns(const struct action *action, const struct slab *slab) {
    const struct source *source = action->source;
    if (!source)
        return !action_is_idle(action);
    return source->first_time < slab->first_time + slab->count &&
           slab->first_time < source->first_time + source->time_count;
}

static bool run_actions(struct visit *visit, struct slab *slab, int round, int rounds) {
    const struct task *task = &visit->task;
    size_t count = visit->agenda.count;
    for (size_t i = 0; i < count; i += 1 + visit->agenda.actions[i].child_count) {
        struct action *action = &visit->agenda.actions[i];
        if (!concerns(action, slab))
            continue;
        if (!action_run(action, slab))
            return false;
        if (task->progress)
            task->progress(task->context, (round + (double)(i + 1) / (double)count) / rounds);
    }
    return true;
}

static void settle(void *tally) {
    tally_settle(tally);
}

static bool run_rounds(struct visit *visit, struct slab *slab, struct intake *intake) {
    struct tally *tally = &visit->tally;
    int rounds = howmany(visit->layout.slab_count, ranks_count());
    for (int round = 0; round < rounds; round++) {
        if (load_slab(visit, slab, intake, round * ranks_count() + ranks_index()))
            run_actions(visit, slab, round, rounds);
        if (!visit_agree(visit))
            return false;
        ranks_relay(tally->totals, tally->count * sizeof *tally->totals, settle, tally);
    }
    return true;
}

bool sweep(struct visit *visit, const struct workshop *workshop) {
    visit->tally = tally_create(visit_input_edges(visit) + EDGE_SUMS, ranks_count() > 1);
    struct slab slab = create_slab(visit, workshop);
    struct intake intake = {.device = workshop->device,
                            .reader = workshop->reader,
                            .file = visit->input,
                            .layout = &visit->layout};
    share_out_memory(visit, workshop, &slab, &intake);
    intake_start(&intake);

    bool ok = run_rounds(visit, &slab, &intake);
    if (ok) {
        ok = survey_verify(visit, &intake);
    } else {
        survey_explain(visit, &intake);
        /* The next configuration finds the device idle, and no refused link left over. */
        slab.kernels->take_fault(slab.grid, &(struct link_fault){0});
    }
    intake_stop(&intake);
    destroy_slab(&slab);
    return ok;
}
