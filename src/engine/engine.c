#include "engine/engine.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "engine/placement.h"
#include "engine/publish.h"
#include "engine/ranks.h"
#include "engine/scheduler.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct engine {
    const struct plan *plan;
    struct engine_settings settings;
    struct allotment allotment;
    uint64_t allotment_ticket; /* the reader thread's first errand */
    atomic_bool is_allotted;
    struct workshop workshop;
    size_t memory_bytes, slot_bytes;
    struct worker *closer; /* concludes one configuration while the next is under way */
};

static void allot(void *context) {
    struct engine *engine = context;
    allotment_choose(&engine->allotment, &engine->settings);
    engine->is_allotted = true;
}

struct engine *engine_create(const struct plan *plan, const struct engine_settings *settings,
                             struct failure *failure) {
    if (settings->split && !ranks_start(failure))
        return NULL;
    struct engine *engine = allocate(1, sizeof *engine);
    *engine = (struct engine){.plan = plan,
                              .settings = *settings,
                              .workshop = {.reader = worker_start(), .writer = worker_start()},
                              .closer = worker_start()};
    if (settings->split)
        allot(engine);
    else
        engine->allotment_ticket = worker_submit(engine->workshop.reader, allot, engine);
    return engine;
}

const struct device *engine_device(struct engine *engine, struct failure *failure) {
    const struct allotment *allotment = &engine->allotment;
    worker_wait(engine->workshop.reader, engine->allotment_ticket);
    if (!allotment->device)
        fail(failure, allotment->failure.kind, "%s", allotment->failure.message);
    return allotment->device;
}

static void destroy_grids(struct workshop *workshop) {
    if (workshop->double_grid && workshop->double_grid != workshop->grid)
        workshop->double_grid->kernels->grid_destroy(workshop->double_grid);
    if (workshop->grid)
        workshop->grid->kernels->grid_destroy(workshop->grid);
    workshop->grid = workshop->double_grid = NULL;
}

static struct grid *create_grid(const struct engine *engine, const struct lattice *lattice,
                                enum precision precision) {
    return engine->workshop.device->kernels(precision, lattice->colors)
        ->grid_create(lattice, engine->plan->reconstruct);
}

static bool prepare_grids(struct engine *engine, const struct lattice *lattice, struct failure *failure) {
    struct workshop *workshop = &engine->workshop;
    if (workshop->double_grid && memcmp(&workshop->grid->lattice, lattice, sizeof *lattice) == 0)
        return true;
    destroy_grids(workshop);
    workshop->grid = create_grid(engine, lattice, engine->plan->precision);
    workshop->double_grid = !workshop->grid || engine->plan->precision == PRECISION_DOUBLE
                                ? workshop->grid
                                : create_grid(engine, lattice, PRECISION_DOUBLE);
    return workshop->double_grid ||
           (workshop->device->wait(failure) &&
            fail(failure, FAILURE_DATA, "%s has no memory left for the tables of this lattice",
                 workshop->device->name));
}

static struct visit *visit_create(const struct task *task) {
    struct visit *visit = allocate(1, sizeof *visit);
    visit->task = *task;
    visit->start_time = clock_seconds();
    return visit;
}

/* While a GPU starts there is no memory to read into, but the system can fetch the first slabs. It takes
 * little advice at a time. */
static void read_ahead(const struct engine *engine, const struct field_file *input) {
    enum { STEP_BYTES = 128 << 10, MOST_BYTES = 1 << 30 };
    int descriptor = engine->is_allotted || input->is_pipe ? -1 : open(input->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    off_t end = (off_t)MIN(input->bytes, MOST_BYTES);
    for (off_t offset = 0; offset < end && !engine->is_allotted; offset += STEP_BYTES)
        posix_fadvise(descriptor, offset, STEP_BYTES, POSIX_FADV_WILLNEED);
    close(descriptor);
}

static bool plan_visit(struct engine *engine, struct visit *visit) {
    struct workshop *workshop = &engine->workshop;
    if (!visit_open(visit, engine->plan, &engine->settings) || !keep_going(&visit->failure))
        return false;
    read_ahead(engine, visit->input);
    workshop->device = engine_device(engine, &visit->failure);
    if (!workshop->device || !prepare_grids(engine, &visit->input->lattice, &visit->failure))
        return false;
    struct layout_request request = {.agenda = &visit->agenda,
                                     .needs = &visit->needs,
                                     .input = visit->input,
                                     .grid = workshop->grid,
                                     .precision = engine->plan->precision,
                                     .is_gpu = workshop->device->is_gpu,
                                     .one_slab = engine->settings.one_slab,
                                     .ranks = ranks_count(),
                                     .budget = engine->allotment.budget};
    return layout_choose(&visit->layout, &request, &visit->failure);
}

static void release_memory(struct engine *engine) {
    if (engine->workshop.memory)
        engine->workshop.device->release(engine->workshop.memory);
    engine->workshop.memory = NULL;
    engine->memory_bytes = 0;
}

/* The memory is kept for the next configuration. The last one's slots, which come first in it, may still be
 * draining; the new outbox waits for that, but nothing else may lie there. */
static bool provide_memory(struct engine *engine, struct visit *visit) {
    struct workshop *workshop = &engine->workshop;
    const struct layout *layout = &visit->layout;
    if (layout->bytes > engine->memory_bytes || layout->slot_bytes < engine->slot_bytes)
        worker_finish(workshop->writer);
    engine->slot_bytes = layout->slot_bytes;
    if (layout->bytes <= engine->memory_bytes)
        return true;
    release_memory(engine);
    workshop->memory = workshop->device->allocate(layout->bytes);
    if (!workshop->memory)
        return workshop->device->wait(&visit->failure) &&
               fail(&visit->failure, FAILURE_DATA,
                    "%s: %s cannot give the %zuM of memory that were planned; give a smaller --memory (the "
                    "job needs at least %zuM), or a device that no other program uses",
                    visit->input->path, workshop->device->name, (layout->bytes >> 20) + 1,
                    (layout->least_bytes >> 20) + 1);
    engine->memory_bytes = layout->bytes;
    return true;
}

static void conclude(void *visit) {
    results_conclude(visit);
}

struct conclusion {
    struct worker *closer;
    uint64_t ticket;
};

static void await_conclusion(void *context) {
    struct conclusion *conclusion = context;
    worker_wait(conclusion->closer, conclusion->ticket);
    free(conclusion);
}

/* The next configuration is read and computed meanwhile, but not written: on a disk that is nearly full it
 * would take the room that this one needs to finish. */
static void conclude_in_background(struct engine *engine, struct visit *visit) {
    struct conclusion *conclusion = allocate(1, sizeof *conclusion);
    *conclusion = (struct conclusion){engine->closer, worker_submit(engine->closer, conclude, visit)};
    worker_submit(engine->workshop.writer, await_conclusion, conclusion);
}

void engine_run(struct engine *engine, const struct task *task) {
    struct visit *visit = visit_create(task);
    if (plan_visit(engine, visit))
        provide_memory(engine, visit);
    if (visit_agree(visit) && results_begin(visit))
        sweep(visit, &engine->workshop);
    engine_flush(engine);
    if (engine->settings.split)
        results_conclude(visit);
    else
        conclude_in_background(engine, visit);
}

void engine_flush(struct engine *engine) {
    worker_finish(engine->closer);
}

void engine_destroy(struct engine *engine) {
    struct workshop *workshop = &engine->workshop;
    worker_finish(workshop->writer);
    worker_stop(engine->closer);
    worker_stop(workshop->writer);
    worker_stop(workshop->reader);
    release_memory(engine);
    destroy_grids(workshop);
    free(engine);
    ranks_stop();
}

bool engine_estimate(struct engine *engine, const char *path, const char *name, struct estimate *estimate,
                     struct failure *failure) {
    struct visit *visit = visit_create(&(struct task){.path = path, .name = name});
    plan_visit(engine, visit);
    const struct layout *layout = &visit->layout;
    if (layout->bytes) {
        *estimate = (struct estimate){.lattice = visit->input->lattice,
                                      .format = visit->input->format,
                                      .streams = layout->streams,
                                      .slab_count = layout->slab_count,
                                      .slab_slices = layout->slab_slices,
                                      .halo_slices = layout->halo_ahead + layout->halo_behind,
                                      .memory_bytes = layout->bytes,
                                      .least_memory_bytes = layout->least_bytes};
        for (size_t i = 0; i < visit->agenda.output_count; i++) {
            const struct field_writer *writer = visit->agenda.writing[i]->output->writer;
            estimate->output_bytes += writer->bytes;
            estimate->output_allocated_bytes += writer->allocated_bytes;
        }
    }
    bool ok = visit_agree(visit) || fail(failure, visit->failure.kind, "%s", visit->failure.message);
    visit_destroy(visit);
    return ok;
}
