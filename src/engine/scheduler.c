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

static void share_out_memory(struct config_run *run, const struct resources *resources, struct slab *slab,
                             struct slab_reader *reader) {
    const struct memory_plan *layout = &run->layout;
    char *memory = resources->memory;
    write_queue_open(&run->writes, resources->device, resources->writer,
                     carve(&memory, WRITE_SLOTS * layout->slot_bytes), layout->slot_bytes);
    slab->fields = carve(&memory, (size_t)layout->field_count * layout->field_bytes);
    reader->buffers = carve(&memory, (size_t)layout->piece_buffers * layout->piece_bytes);
    reader->wrap = carve(&memory, layout->wrap_bytes);
    slab->line.product = carve(&memory, layout->line_bytes);
    slab->batch.vectors.data = carve(&memory, layout->vector_bytes);
    slab->vector_scratch = carve(&memory, layout->scratch_bytes);
}

static struct slab create_slab(struct config_run *run, const struct resources *resources) {
    const struct memory_plan *layout = &run->layout;
    return (struct slab){
        .device = resources->device,
        .kernels = resources->grid->kernels,
        .grid = resources->grid,
        .double_grid = resources->double_grid,
        .peers = exchange_create(run, resources->grid),
        .failure = &run->failure,
        .totals = &run->totals,
        .writes = &run->writes,
        .sums =
            allocate((size_t)(layout->slab_slices + layout->halo_ahead) * MAX_SLICE_SUMS, sizeof(struct sum)),
        .clock = clock_seconds(),
        .streams = layout->streams,
        .holds_source = run->needs.holds_source,
        .raw_encoding = run->input->fields->encoding,
        .field_bytes = layout->field_bytes,
        .field_count = layout->field_count,
        .field_users = allocate((size_t)layout->field_count, sizeof(int)),
        .branch_links = allocate((size_t)run->needs.branch_depth, sizeof(struct links)),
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

static bool load_slab(struct config_run *run, struct slab *slab, struct slab_reader *reader, int number) {
    const struct memory_plan *layout = &run->layout;
    int extent = run->input->lattice.extent[TIME];
    slab->first_time = layout_slab_start(layout, number, extent);
    slab->count = layout_slab_start(layout, number + 1, extent) - slab->first_time;
    slab->ring = MAX(slab->count + layout->halo_ahead + layout->halo_behind, 1);
    slab->boundary = BOUNDARY_PERIODIC;
    slab->line.current = false;
    slab_drop_links(slab, slab->links);
    slab->links = slab_take_links(slab, ALL_LINKS);
    for (int loaded = 0; loaded < slab->count; loaded += reader->current.own_count)
        if (!slab_reader_advance(reader, slab->failure) || !validate_chunk(run, slab, &reader->current))
            return false;
    slab->raw = reader->current.raw;
    bool ok = !run->input->plaquette.present || measure_plaquette(slab, INPUT_PLAQUETTE);
    if (ok && run->input->plaquette.present)
        sum_edge_plaquettes(slab, config_run_input_edges(run));
    slab_charge(slab, &run->input_seconds);
    return ok;
}

static bool concerns(const struct action *action, const struct slab *slab) {
    const struct source *source = action->source;
    if (!source)
        return !action_is_idle(action);
    return source->first_time < slab->first_time + slab->count &&
           slab->first_time < source->first_time + source->time_count;
}

static bool run_actions(struct config_run *run, struct slab *slab, int round, int rounds) {
    const struct task *task = &run->task;
    size_t count = run->list.count;
    for (size_t i = 0; i < count; i += 1 + run->list.actions[i].child_count) {
        struct action *action = &run->list.actions[i];
        if (!concerns(action, slab))
            continue;
        if (!action_run(action, slab))
            return false;
        if (task->progress)
            task->progress(task->context, (round + (double)(i + 1) / (double)count) / rounds);
    }
    return true;
}

static void settle(void *totals) {
    totals_settle(totals);
}

static bool run_rounds(struct config_run *run, struct slab *slab, struct slab_reader *reader) {
    struct totals *totals = &run->totals;
    int rounds = howmany(run->layout.slab_count, ranks_count());
    for (int round = 0; round < rounds; round++) {
        if (load_slab(run, slab, reader, round * ranks_count() + ranks_index()))
            run_actions(run, slab, round, rounds);
        if (!config_run_agree(run))
            return false;
        ranks_relay(totals->sums, totals->count * sizeof *totals->sums, settle, totals);
    }
    return true;
}

bool sweep(struct config_run *run, const struct resources *resources) {
    run->totals = totals_create(config_run_input_edges(run) + EDGE_SUMS, ranks_count() > 1);
    struct slab slab = create_slab(run, resources);
    struct slab_reader reader = {
        .device = resources->device, .reader = resources->reader, .file = run->input, .layout = &run->layout};
    share_out_memory(run, resources, &slab, &reader);
    slab_reader_start(&reader);

    bool ok = run_rounds(run, &slab, &reader);
    if (ok) {
        ok = validate_input(run, &reader);
    } else {
        explain_bad_link(run, &reader);
        /* The next configuration finds the device idle, and no refused link left over. */
        slab.kernels->take_fault(slab.grid, &(struct link_fault){0});
    }
    slab_reader_stop(&reader);
    destroy_slab(&slab);
    return ok;
}
