/* The MPI ranks that share a lattice under --split. Without it there is one rank, MPI is never started,
 * and every call here is trivial. Calls are collective, and made by the main thread. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

int ranks_index(void);
int ranks_count(void);

/* True if no rank holds a failure. Otherwise every rank gets that of the lowest failed rank. */
bool ranks_agree(struct failure *failure);

/* From rank 0 to all. */
void ranks_broadcast(void *bytes, size_t size);
