/* A gauge file that exists only in memory: a small lattice, repeated to fill any extents. */
#pragma once

#include "io/field_file.h"

struct tile {
    struct lattice lattice;
    struct encoding encoding;
    const unsigned char *payload; /* must outlast the file */
};

struct field_file *field_file_tiled(const struct tile *tile, const int *extent, struct failure *failure);
