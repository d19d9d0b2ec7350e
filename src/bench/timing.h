/* Times cases as `run` would run them, through the engine.
 * A figure is the best of a few runs. */
#pragma once

#include "bench/cases.h"
#include "engine/engine.h"

struct bench {
    struct engine_settings settings;
    const struct device *device;
    struct field_file *links;
    const char *output; /* the file that cases may write */
    int runs;
};

/* Bytes read plus bytes written per second, in a copy much larger than the caches. 0 without the memory. */
double copy_bandwidth(const struct device *device);

/* Seconds per step. */
bool time_case(const struct bench *bench, const struct bench_case *timed, enum precision precision,
               double *seconds, struct failure *failure);

double case_bytes(const struct bench_case *timed, const struct lattice *lattice, enum precision precision);
