/* The positions that follow from a lattice's extents: random points, a grid at a random offset, and the
 * slices of noise that is diluted in time.
 *
 * Random ones depend on the seed and the configuration's name alone. A larger count only adds points. */
#pragma once

#include "field/source/source.h"

/* The list is to be freed. A failure's message is the cause alone. */
bool place_sources(const struct source_set *set, const char *name, const struct lattice *lattice,
                   struct positions *positions, struct failure *failure);
