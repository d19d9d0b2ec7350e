#include "engine/engine.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/size_text.h"
#include "base/stop.h"
#include "engine/placement.h"
#include "engine/publish.h"
#include "engine/ranks.h"
#include "engine/scheduler.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct engine {
    const struct plan *plan;
    struct engine_settings settings;
    struct placement placement;
    uint64_t placement_ticket; /* the reader thread's first task */
    atomic_bool is_placed;
    struct resources resources;
    size_t memory_bytes, slot_bytes;
    struct worker *publisher; /* concludes one configuration while the next is under way */
};

static void choose_placement(void *context) {
    struct engine *engine = context;
    placement_choose(&engine->placement, &engine->settings);
    engine->is_placed = true;
}

struct engine *engine_create(const struct plan *plan, const struct engine_settings *settings,
                             struct failure *failure) {
    if (settings->split && !ranks_start(failure))
        return NULL;
    /* Each configuration needs the same small buffers, which must not go back to the system in between. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    struct engine *engine = allocate(1, sizeof *engine);
    *engine = (struct engine){.plan = plan,
                              .settings = *settings,
                              .resources = {.reader = worker_start(), .writer = worker_start()},
                              .publisher = worker_start()};
    if (settings->split)
        choose_placement(engine);
    else
        engine->placement_ticket = worker_submit(engine->resources.reader, choose_placement, engine);
    return engine;
}

const struct device *engine_device(struct engine *engine, struct failure *failure) {
    const struct placement *placement = &engine->placement;
    worker_wait(engine->resources.reader, engine->placement_ticket);
    if (!placement->device)
        fail(failure, placement->failure.kind, "%s", placement->failure.message);
    return placement->device;
}

static bool prepare_grids(struct engine *engine, struct config_run *run) {
    struct resources *resources = &engine->resources;
    bool ok = grids_provide(&resources->grids, resources->device, &run->input->lattice,
                            engine->plan->reconstruct, run->needs.partitions);
    resources->grid = grid_of(&resources->grids, PARTITION_NONE, engine->plan->precision);
    return ok || (resources->device->wait(&run->failure) &&
                  fail(&run->failure, FAILURE_DATA, "%s has no memory left for the tables of this lattice",
                       resources->device->name));
}

static struct config_run *config_run_create(const struct task *task) {
    struct config_run *run = allocate(1, sizeof *run);
    run->task = *task;
    run->start_time = clock_seconds();
    return run;
}

/* While a GPU starts there is no memory to read into, but the system can fetch the first slabs. It is asked
 * in small steps, since Linux cuts each request to its read-ahead size. */
static void read_ahead(const struct engine *engine, const struct field_file *input) {
    enum { STEP_BYTES = 128 << 10, MOST_BYTES = 1 << 30 };
    int descriptor = engine->is_placed || input->is_pipe ? -1 : open(input->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    off_t end = (off_t)MIN(input->bytes, MOST_BYTES);
    for (off_t offset = 0; offset < end && !engine->is_placed; offset += STEP_BYTES)
        posix_fadvise(descriptor, offset, STEP_BYTES, POSIX_FADV_WILLNEED);
    close(descriptor);
}

/* Large outputs can take their room meanwhile too. Any failure comes again when they are created. */
static void reserve_outputs(const struct engine *engine, const struct config_run *run) {
    enum { LEAST_BYTES = 64 << 20 };
    for (size_t i = 0; i < run->list.output_count && !engine->is_placed; i++) {
        struct sink *sink = run->list.writing[i]->sink;
        if (sink->bytes >= LEAST_BYTES && sink->allocated_bytes == sink->bytes && !sink->in_order &&
            sink_create(sink, &(struct failure){0}))
            sink_reserve(sink, &engine->is_placed);
    }
}

static bool open_run(const struct engine *engine, struct config_run *run) {
    return config_run_open(run, engine->plan, &engine->settings) && keep_going(&run->failure);
}

static bool plan_memory(struct engine *engine, struct config_run *run) {
    struct resources *resources = &engine->resources;
    resources->device = engine_device(engine, &run->failure);
    if (!resources->device || !prepare_grids(engine, run))
        return false;
    struct memory_request request = {.list = &run->list,
                                     .needs = &run->needs,
                                     .input = run->input,
                                     .grid = resources->grid,
                                     .grids = &resources->grids,
                                     .precision = engine->plan->precision,
                                     .device = resources->device,
                                     .ranks = ranks_count(),
                                     .budget = engine->placement.budget};
    return memory_plan_choose(&run->memory, &request, &run->failure);
}

static void release_memory(struct engine *engine) {
    if (engine->resources.memory)
        engine->resources.device->release(engine->resources.memory);
    engine->resources.memory = NULL;
    engine->memory_bytes = 0;
}

/* The memory is kept for the next configuration. The last one's slots, which come first in it, may still be
 * draining; the new write queue waits for that, but nothing else may lie there. */
static bool provide_memory(struct engine *engine, struct config_run *run) {
    struct resources *resources = &engine->resources;
    const struct memory_plan *memory = &run->memory;
    size_t bytes = memory_offset(memory, MEMORY_MESSAGES);
    if (bytes > engine->memory_bytes || memory->parts[MEMORY_SLOTS] < engine->slot_bytes)
        worker_finish(resources->writer);
    engine->slot_bytes = memory->parts[MEMORY_SLOTS];
    if (bytes <= engine->memory_bytes)
        return true;
    release_memory(engine);
    resources->memory = resources->device->allocate(bytes);
    if (!resources->memory)
        return resources->device->wait(&run->failure) &&
               fail(&run->failure, FAILURE_DATA,
                    "%s: %s cannot give the %s of memory that were planned; give a smaller --memory (the "
                    "job needs at least %s), or a device that no other program uses",
                    run->input->path, resources->device->name, size_as_option(memory->bytes).text,
                    size_as_option(memory->least_bytes).text);
    engine->memory_bytes = bytes;
    return true;
}

static void prepare_products(void *engine) {
    ((struct engine *)engine)->placement.device->prepare_products();
}

static void conclude(void *run) {
    publish_results(run);
}

struct conclusion {
    struct worker *publisher;
    uint64_t ticket;
};

static void await_conclusion(void *context) {
    struct conclusion *conclusion = context;
    worker_wait(conclusion->publisher, conclusion->ticket);
    free(conclusion);
}

/* The next configuration is read and computed meanwhile, but not written: on a disk that is nearly full it
 * would take the room that this one needs to finish. */
static void conclude_in_background(struct engine *engine, struct config_run *run) {
    struct conclusion *conclusion = allocate(1, sizeof *conclusion);
    *conclusion = (struct conclusion){engine->publisher, worker_submit(engine->publisher, conclude, run)};
    worker_submit(engine->resources.writer, await_conclusion, conclusion);
}

void engine_run(struct engine *engine, const struct task *task) {
    struct config_run *run = config_run_create(task);
    if (open_run(engine, run)) {
        read_ahead(engine, run->input);
        reserve_outputs(engine, run);
        if (plan_memory(engine, run) && provide_memory(engine, run) && run->needs.takes_products &&
            engine->resources.device->is_gpu)
            worker_submit(engine->publisher, prepare_products, engine);
    }
    if (config_run_agree(run) && outputs_create(run))
        scheduler_run(run, &engine->resources);
    engine_flush(engine);
    if (engine->settings.split)
        publish_results(run);
    else
        conclude_in_background(engine, run);
}

void engine_flush(struct engine *engine) {
    worker_finish(engine->publisher);
}

void engine_destroy(struct engine *engine) {
    struct resources *resources = &engine->resources;
    worker_finish(resources->writer);
    worker_stop(engine->publisher);
    worker_stop(resources->writer);
    worker_stop(resources->reader);
    release_memory(engine);
    grids_release(&resources->grids);
    free(engine);
    ranks_stop();
}

bool engine_estimate(struct engine *engine, const char *path, const char *name, struct estimate *estimate,
                     struct failure *failure) {
    struct config_run *run = config_run_create(&(struct task){.path = path, .name = name});
    if (open_run(engine, run))
        plan_memory(engine, run);
    const struct memory_plan *memory = &run->memory;
    if (memory->bytes) {
        *estimate = (struct estimate){.lattice = run->input->lattice,
                                      .format = run->input->format,
                                      .schedule = memory->schedule,
                                      .memory_bytes = memory->bytes,
                                      .least_memory_bytes = memory->least_bytes};
        for (size_t i = 0; i < run->list.output_count; i++) {
            const struct sink *sink = run->list.writing[i]->sink;
            estimate->output_bytes += sink->bytes;
            estimate->output_allocated_bytes += sink->allocated_bytes;
        }
    }
    bool ok = config_run_agree(run) || fail(failure, run->failure.kind, "%s", run->failure.message);
    config_run_destroy(run);
    return ok;
}
