/* Stands in for the CUDA runtime while a GPU is opened; test/meson.build links it with --wrap. There is one
 * card, and STAND_IN_GPU="MAJOR MINOR ERROR" gives its compute capability and the cudaError_t of loading
 * code. */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

static int setting(int index) {
    int values[3] = {};
    sscanf(getenv("STAND_IN_GPU"), "%d %d %d", &values[0], &values[1], &values[2]);
    return values[index];
}

extern "C" {

cudaError_t __wrap_cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t __wrap_cudaSetDevice(int) {
    return cudaSuccess;
}

cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp *card, int) {
    *card = {"Stand-in"};
    card->major = setting(0);
    card->minor = setting(1);
    return cudaSuccess;
}

/* Its name in CUDA 12. */
cudaError_t __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp *card, int index) {
    return __wrap_cudaGetDeviceProperties(card, index);
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
    return (cudaError_t)setting(2);
}
}
