/* Lists of lattice positions as people type them: in an attribute, or one per line in a text file. */
#pragma once

#include "base/failure.h"
#include "base/lattice.h"

struct positions {
    size_t count;
    int (*at)[DIRECTIONS]; /* x y z t, not negative; to be freed */
};

/* Positions separated by ';'. With `coordinates` 1 each is a time alone, and x, y, z are 0.
 * A failure is FAILURE_USAGE; the caller adds the element. */
bool positions_parse(const char *text, int coordinates, struct positions *positions, struct failure *failure);
/* A failure is FAILURE_DATA, and names the file and line. Neither function returns an empty list. */
bool positions_read(const char *path, struct positions *positions, struct failure *failure);
