/* The GPU back end of a build without CUDA. */
#include "backend.h"

int gpu_count(struct failure *failure) {
    (void)failure;
    return 0;
}

const struct device *gpu_open(int index, int threads, struct failure *failure) {
    (void)index;
    (void)threads;
    fail(failure, FAILURE_USAGE, "this build has no GPU support; build it with nvcc on PATH");
    return NULL;
}
