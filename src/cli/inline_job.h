/* Runs fixed stages on one open gauge file, on the CPU, so that a command gets all the checks of `run`. */
#pragma once

#include "engine/engine.h"

struct inline_job {
    const char *stages;
    const char *name; /* fills {name} */
    struct field_file *file;
    bool replace;

    /* Results. The caller releases the records. */
    json_t *records;
    struct checksum input_checksum;
    struct failure failure;
};

bool inline_job_run(struct inline_job *job);
