/* What all of the GPU back end shares: the card, the stream that orders kernels, and the first error.
 * Kernels report no error by themselves; the device's `wait`, `fill` and `drain` do. */
#pragma once

extern "C" {
#include "backend.h"
#include "base/memory.h"
#include "base/pieces.h"
}

#include <cuda_runtime.h>

struct gpu_runtime {
    int index, multiprocessors, transfer_threads;
    size_t shared_bytes_per_block;
    bool has_hopper_code; /* the card runs code that was compiled for compute capability 9.0 or later */
    cudaStream_t stream;
};

/* Also makes the card the calling thread's. */
const gpu_runtime &gpu(void);

/* Keeps the first error. True if `status` is none. */
bool note(cudaError_t status);

/* False, with FAILURE_STOPPED, once an error is noted. */
bool gpu_healthy(struct failure *failure);

static inline int rounded_up_quotient(long number, long divisor) {
    return (int)((number + divisor - 1) / divisor);
}

template <typename... Parameters>
static void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, size_t shared_bytes,
                   Parameters... arguments) {
    void *addresses[] = {&arguments...};
    if (blocks.x > 0 && blocks.y > 0 && blocks.z > 0)
        note(cudaLaunchKernel((const void *)kernel, blocks, threads, addresses, shared_bytes, gpu().stream));
}

/* The same for a kernel that begins with await_earlier_kernels(). On Hopper its blocks take their places
 * while the kernel before still runs, which saves the gap between the two. */
template <typename... Parameters>
static void launch_early(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, size_t shared_bytes,
                         Parameters... arguments) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = true;
    cudaLaunchConfig_t configuration = {blocks,       threads, shared_bytes,
                                        gpu().stream, &early,  gpu().has_hopper_code};
    if (blocks.x > 0 && blocks.y > 0 && blocks.z > 0)
        note(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

static __device__ __forceinline__ void await_earlier_kernels(void) {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

void *gpu_allocate(size_t bytes);
bool gpu_fill(void *memory, size_t bytes, struct transfer transfer, struct failure *failure);
bool gpu_drain(const void *memory, size_t bytes, struct transfer transfer, struct failure *failure);

struct checksum gpu_checksum(const void *raw, struct encoding encoding, int colors, uint64_t first_site,
                             uint64_t sites);
void gpu_recode_links(void *to, struct encoding to_encoding, const void *from, struct encoding from_encoding,
                      int colors, unsigned directions, uint64_t sites);

bool gpu_fourier(const struct lattice *lattice, float *spectra, int count, bool inverse,
                 struct failure *failure);
void gpu_filter_modes(const struct mode_filter *filter);

void gpu_prepare_products(void);
bool gpu_overlaps(struct columns out, struct columns a, struct columns b, struct failure *failure);
bool gpu_combine(struct columns out, struct columns a, struct columns b, struct failure *failure);
