/* The links that a benchmark repeats over its lattice. The caller frees the payload. */
#pragma once

#include "io/tiled.h"

bool sample_read(struct tile *tile, const char *path, struct failure *failure);

/* Independent links on 8^4 sites, about as rough as those of a thermalised configuration. */
bool sample_make(struct tile *tile, int colors, struct failure *failure);
