/* The records that frame the engine's: `start` and `done`. All are new references. */
#pragma once

#include "batch/batch.h"
#include "batch/identity.h"

/* A configuration, as it was when its turn came. */
struct turn {
    const char *path, *name;
    char fingerprint[sizeof((struct plan_files *)0)->fingerprint];
    json_int_t changed; /* file_change_time of the input */
    struct folder_id folder;
};

/* Arrays, as log_append takes them. */
json_t *start_block(const struct batch *batch, const struct device *device);
json_t *skipped_block(const struct plan *plan, const struct turn *turn);
/* Turns the outcome's own records into the block, since there can be very many. */
json_t *outcome_block(const struct plan *plan, const struct turn *turn, const struct outcome *outcome);
/* An `ok` block without its measurements, and marked as such. */
json_t *outputs_block(const json_t *block);
