/* The loop over a shard's configurations: each is skipped, refused or computed, and then logged. */
#pragma once

#include "batch/batch.h"

/* Tells on standard error what failed. If some configurations did, and nothing else, the failure is
 * FAILURE_DATA without a message. Only rank 0 gets a message. */
bool batch_run(const struct batch *batch, struct failure *failure);
