/* Judging the inputs once they are read: their checksums, and what the configuration's header states. */
#pragma once

#include "engine/config_run.h"

/* Collective, after the last round. Also settles the boundary. */
bool validate_inputs(struct config_run *run);

/* Collective, after an agreed failure. A link outside the group is most often the sign of a damaged copy, so
 * this reads the rest of the input; if the checksum is wrong, the message begins with that. */
void explain_bad_link(struct config_run *run);
