/* The passes of a configuration's first action. One decodes the input into the current links; it refuses a
 * link outside the group, and time links that do not make up a boundary. The other measures the plaquette, if
 * the header states one. */
#pragma once

#include "engine/config_run.h"

void load_prepare(struct config_run *run);
