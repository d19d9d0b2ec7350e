/* Following the flow time of the links through a configuration's actions, from the input's history on. */
#pragma once

#include "field/stage.h"

/* Sets the `flow` of each action that is one, or that writes links. */
void flow_connect(struct action *actions, size_t count, const struct field_file *input);
