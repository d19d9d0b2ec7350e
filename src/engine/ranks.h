/* The MPI ranks that share a lattice under --split. Without it there is one rank, MPI is never started,
 * and every call here is trivial. Calls are collective, and made by the main thread. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

/* FAILURE_USAGE also if a launcher has started several processes, and MPI has not connected them. */
bool ranks_start(struct failure *failure);
void ranks_stop(void);

/* Any thread may ask for these two. */
int ranks_index(void);
int ranks_count(void);

/* True if no rank holds a failure. Otherwise every rank gets that of the lowest failed rank. */
bool ranks_agree(struct failure *failure);

/* From rank 0 to all. */
void ranks_broadcast(void *bytes, size_t size);

/* A new array of every rank's `own`, which is small. */
void *ranks_gather(const void *own, size_t size);

/* Likewise, where each rank has its own `*size`. That becomes the size of the array. */
void *ranks_concatenate(const void *own, size_t *size);

/* Sends to one rank, and receives from another; only those three need call. Either buffer may be NULL. */
void ranks_exchange(const void *out, int to, void *in, int from, size_t size);

/* The ranks form a ring in the order of time. */
enum side { BEHIND, AHEAD, SIDES };

static inline int ranks_neighbour(enum side side) {
    return (ranks_index() + ranks_count() + (side == AHEAD ? 1 : -1)) % ranks_count();
}

/* Sizes are rounded up to a multiple of this, for which the buffers have room. */
enum { MESSAGE_UNIT = 256 };

/* For each side, `in` comes from the neighbour there, and `out` goes to the other one. Either may be empty.
 */
struct message {
    void *out, *in;
    size_t out_bytes, in_bytes;
};

/* Starts both messages, and waits for them. There are several ranks. */
void ranks_post(const struct message messages[SIDES]);
void ranks_complete(void);

/* Calls `work` on each rank in turn. The bytes go from each to the next, and from the last to rank 0. */
void ranks_relay(void *bytes, size_t size, void (*work)(void *context), void *context);
