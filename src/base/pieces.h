/* A long run of bytes, worked on in pieces by several threads. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

/* Long enough to hide a system call, short enough to stay in cache. */
enum { PIECE_BYTES = 1 << 21 };

typedef bool piece_function(void *context, size_t offset, size_t bytes, struct failure *failure);

/* Stops at the first failure. One thread takes the pieces in ascending order. */
bool for_each_piece(size_t bytes, int threads, piece_function *function, void *context,
                    struct failure *failure);

/* The threads that share the reading or writing of a slice in another order, beside the kernels. */
int reordering_threads(void);
