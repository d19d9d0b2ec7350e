/* A configuration's output files and log records, from before its passes to after them. Rank 0 creates,
 * seals and publishes the files; the others only write their bytes. */
#pragma once

#include "engine/config_run.h"

/* Collective. Creates the temporary files. */
bool outputs_create(struct config_run *run);

/* Waits for the write queue. If nothing has failed, publishes every output; otherwise no new one is left.
 * Then gives the task its outcome, and destroys the run. Collective under --split; otherwise any thread may
 * call it.
 */
void publish_results(struct config_run *run);
