/* Runs a plan on one configuration after another: slab by slab, reading, computing and writing at once.
 * Under --split every rank makes the same calls, and gets the same failures. */
#pragma once

#include "backend.h"
#include "io/field_file.h"
#include "plan/schedule.h"

enum device_choice { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU };

struct engine_settings {
    enum device_choice device;
    int gpu_index; /* -1: by this task's place on its node */
    int threads;   /* 0: OpenMP's default */
    size_t memory; /* budget for fields; 0: this task's share of what is free */
    bool split;
    long shard;
    struct read_options read;
};

struct outcome {
    struct failure failure;
    json_t *records;       /* input, measurements and outputs, without `config`; empty after a failure */
    json_t *series_keys;   /* of those records (log/series_keys.h) */
    json_t *stage_seconds; /* an object, by stage name */
    double seconds;
    uint64_t input_bytes;
    struct checksum input_checksum; /* of the payload as read: of its format's kind, or else SciDAC's */
};

struct task {
    const char *path;
    const char *name;
    struct field_file *file; /* NULL, or `path` already open; the caller closes it after `done` */
    bool replace;            /* existing outputs may be replaced */
    void *context;
    /* NULL, or whether this one may be, for an input whose data have this checksum. Any thread may ask. */
    bool (*may_replace)(void *context, const char *output, struct checksum input);
    void (*progress)(void *context, double fraction); /* or NULL */
    /* Called once, in the order of the tasks, with the outputs in place; perhaps on another thread,
     * and after engine_run has returned. The outcome lasts for the call. */
    void (*done)(void *context, const struct outcome *outcome);
};

/* Returns at once: the device starts in the background. Starts MPI if `split`. */
struct engine *engine_create(const struct plan *plan, const struct engine_settings *settings,
                             struct failure *failure);
/* Waits for the device; NULL if it is unusable. Any thread may ask. */
const struct device *engine_device(struct engine *engine, struct failure *failure);
void engine_run(struct engine *engine, const struct task *task);
/* Waits until every task's `done` has returned. */
void engine_flush(struct engine *engine);
void engine_destroy(struct engine *engine);

/* What a configuration will take, from its metadata alone. */
struct estimate {
    struct lattice lattice;
    const char *format;
    struct schedule schedule;
    size_t memory_bytes, least_memory_bytes;
    uint64_t output_bytes, output_allocated_bytes;
};

/* Fills the estimate also if it fails for want of memory. */
bool engine_estimate(struct engine *engine, const char *path, const char *name, struct estimate *estimate,
                     struct failure *failure);
