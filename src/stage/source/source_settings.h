/* The attributes of <source>, read into its `struct source_set`. */
#pragma once

#include "field/source/source.h"

bool read_source(struct stage *stage, struct failure *failure);
void release_source_set(struct stage *stage);
