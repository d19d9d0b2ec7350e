/* Following the flow time of the links through a configuration's actions, from the input's history on. */
#pragma once

#include "stage/stage.h"

/* Sets the `flow` of each action that is one. Fails if a gauge file would be written with a history that
 * tells a wrong flow time. */
bool flow_connect(struct action *actions, size_t count, const struct field_file *input,
                  struct failure *failure);
