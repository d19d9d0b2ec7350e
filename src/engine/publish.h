/* A configuration's output files and log records, from before the sweep to after it. Rank 0 creates,
 * seals and publishes the files; the others only write their bytes. */
#pragma once

#include "engine/config_run.h"

/* Collective. Creates the temporary files. */
bool results_begin(struct visit *visit);

/* Waits for the outbox. If nothing has failed, publishes every output; otherwise no new one is left. Then
 * gives the task its outcome, and destroys the visit. Collective under --split; otherwise any thread may call
 * it.
 */
void results_conclude(struct visit *visit);
