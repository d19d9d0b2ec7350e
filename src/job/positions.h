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

/* One position on each line, as x y z t unless a heading, which may be a comment, names the columns. Titles
 * may come first. What could be read in two ways is refused. A failure is FAILURE_DATA, and names the file
 * and line. Neither function returns an empty list. */
bool positions_read(const char *path, struct positions *positions, struct failure *failure);

/* Appends x, y, z and t if they are whole numbers from 0. They come as reals because numpy.savetxt writes 8
 * as 8.000000000000000000e+00. */
bool positions_add(struct positions *positions, const double *values, struct failure *failure);
