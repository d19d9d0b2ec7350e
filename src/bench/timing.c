#include "bench/timing.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 29, COPY_RUNS = 5 };

static bool give_pattern(void *context, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    (void)context;
    (void)offset;
    (void)failure;
    memset(piece, 0x3f, bytes);
    return true;
}

double copy_bandwidth(const struct device *device) {
    size_t bytes = MIN((size_t)COPY_BYTES, device->free_bytes() / 4);
    char *memory = device->allocate(2 * bytes);
    struct failure failure = {0};
    double least = HUGE_VAL;
    if (memory && device->fill(memory, bytes, (struct transfer){.move = give_pattern}, &failure))
        for (int run = 0; run < COPY_RUNS; run++) {
            double start = clock_seconds();
            device->copy(memory + bytes, memory, bytes);
            if (device->wait(&failure))
                least = fmin(least, clock_seconds() - start);
        }
    device->release(memory);
    return 2 * (double)bytes / least;
}

struct stopwatch {
    const char *stage;
    double least;
    struct failure *failure;
};

static void keep_best(void *context, const struct outcome *outcome) {
    struct stopwatch *watch = context;
    if (outcome->failure.kind)
        fail(watch->failure, outcome->failure.kind, "%s", outcome->failure.message);
    else
        watch->least =
            fmin(watch->least, watch->stage
                                   ? json_real_value(json_object_get(outcome->stage_seconds, watch->stage))
                                   : outcome->seconds);
}

bool time_case(const struct bench *bench, const struct bench_case *timed, enum precision precision,
               double *seconds, struct failure *failure) {
    struct plan *plan = plan_create(&(struct job_text){.stages = timed->stages}, precision, failure);
    if (!plan)
        return false;
    struct stopwatch watch = {timed->timed, HUGE_VAL, failure};
    struct engine *engine = engine_create(plan, &bench->settings, failure);
    for (int run = 0; run < bench->runs && !failure->kind; run++) {
        engine_run(engine, &(struct task){.path = bench->links->path,
                                          .name = bench->output,
                                          .file = bench->links,
                                          .context = &watch,
                                          .done = keep_best});
        engine_flush(engine);
        unlink(bench->output);
    }
    if (engine)
        engine_destroy(engine);
    plan_destroy(plan);
    *seconds = watch.least / timed->steps;
    return !failure->kind;
}

double case_bytes(const struct bench_case *timed, const struct lattice *lattice, enum precision precision) {
    int colors = lattice->colors, complex_numbers = (timed->links * (colors - 1) + timed->vectors) * colors;
    return (double)(timed->one_slice ? slice_sites(lattice) : lattice_sites(lattice)) * complex_numbers * 2 *
           (int)precision;
}
