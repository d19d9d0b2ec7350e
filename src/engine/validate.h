/* Judging the input: its links as they load, and at the end its checksum and what its header states. */
#pragma once

#include "engine/config_run.h"
#include "engine/slab_reader.h"

/* Decodes the piece into the slab's links. Refuses a link outside the group; finds an open or
 * antiperiodic boundary, if the piece has the last slice; and refuses the stages that cannot work with that.
 */
bool validate_chunk(struct config_run *run, struct slab *slab, const struct piece *piece);

/* Collective, after the last slab. Verifies the input and any stored sources, and settles the boundary. */
bool validate_input(struct config_run *run, struct slab_reader *reader);

/* Collective, after an agreed failure. A bad link may be mere damage: if the rest of the input shows a
 * wrong checksum, that becomes the first cause. */
void explain_bad_link(struct config_run *run, struct slab_reader *reader);
