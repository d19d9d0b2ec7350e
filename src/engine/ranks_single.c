/* A build without MPI has one rank. */
#include "engine/ranks.h"

#include "base/memory.h"

#include <string.h>

bool ranks_start(struct failure *failure) {
    return fail(failure, FAILURE_USAGE,
                "--split needs MPI, and this smearctl was built without it; build with -Dmpi=enabled");
}

void ranks_stop(void) {}

int ranks_index(void) {
    return 0;
}

int ranks_count(void) {
    return 1;
}

bool ranks_agree(struct failure *failure) {
    return failure->kind == FAILURE_NONE;
}

void ranks_broadcast(void *bytes, size_t size) {
    (void)bytes, (void)size;
}

void *ranks_gather(const void *own, size_t size) {
    return memcpy(allocate(1, size), own, size);
}

void *ranks_concatenate(const void *own, size_t *size) { /* NOLINT(readability-non-const-parameter) */
    return ranks_gather(own, *size);
}

void ranks_exchange(const void *out, int to, void *in, int from, size_t size) {
    (void)out, (void)to, (void)in, (void)from, (void)size;
}

void ranks_post(const struct message messages[SIDES]) {
    (void)messages;
}

void ranks_complete(void) {}

void ranks_relay(void *bytes, size_t size, void (*work)(void *context), void *context) {
    (void)bytes, (void)size;
    work(context);
}
