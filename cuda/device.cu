/* A GPU as a device: finding and opening it, its memory, and its errors. */
#include "runtime.cuh"

#include <atomic>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" const struct kernels gpu_single_2, gpu_single_3, gpu_double_2, gpu_double_3;

static gpu_runtime runtime;
static std::atomic<cudaError_t> first_error;

/* Each of the driver's usual eight queues takes time to set up. All kernels are on one stream, and transfers
 * are as fast with one queue. The driver reads this when it starts, and the environment must not change once
 * there are threads. */
__attribute__((constructor)) static void ask_for_few_queues(void) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
}

bool note(cudaError_t status) {
    cudaError_t none = cudaSuccess;
    if (status != cudaSuccess)
        first_error.compare_exchange_strong(none, status);
    return status == cudaSuccess;
}

bool gpu_healthy(struct failure *failure) {
    cudaError_t status = first_error;
    return status == cudaSuccess ||
           fail(failure, FAILURE_STOPPED, "GPU %d failed: %s", runtime.index, cudaGetErrorString(status));
}

const gpu_runtime &gpu(void) {
    static thread_local bool selected;
    if (!selected)
        selected = note(cudaSetDevice(runtime.index));
    return runtime;
}

static const struct kernels *kernels(enum precision precision, int colors) {
    if (precision == PRECISION_SINGLE)
        return colors == 2 ? &gpu_single_2 : &gpu_single_3;
    return colors == 2 ? &gpu_double_2 : &gpu_double_3;
}

/* The driver takes memory for a kernel's code and stacks only at its first launch. */
static size_t free_bytes(void) {
    const size_t driver_reserve = 256 << 20;
    size_t available = 0, total;
    gpu();
    note(cudaMemGetInfo(&available, &total));
    return available > driver_reserve ? available - driver_reserve : 0;
}

void *gpu_allocate(size_t bytes) {
    void *memory = NULL;
    gpu();
    cudaError_t status = cudaMalloc(&memory, bytes ? bytes : 1);
    if (status != cudaErrorMemoryAllocation)
        note(status);
    return status == cudaSuccess ? memory : NULL;
}

static void release(void *memory) {
    gpu();
    note(cudaFree(memory));
}

static void *allocate_pinned(size_t bytes) {
    void *memory = NULL;
    gpu();
    return cudaMallocHost(&memory, bytes) == cudaSuccess ? memory : NULL;
}

static void release_pinned(void *memory) {
    note(cudaFreeHost(memory));
}

static bool export_memory(void *memory, struct memory_handle *handle) {
    cudaIpcMemHandle_t own = {};
    static_assert(sizeof own == sizeof *handle, "the handle is CUDA's");
    bool ok = cudaIpcGetMemHandle(&own, memory) == cudaSuccess;
    memcpy(handle, &own, sizeof own);
    return ok;
}

static void *import_memory(const struct memory_handle *handle) {
    cudaIpcMemHandle_t own;
    void *memory = NULL;
    memcpy(&own, handle, sizeof own);
    return cudaIpcOpenMemHandle(&memory, own, cudaIpcMemLazyEnablePeerAccess) == cudaSuccess ? memory : NULL;
}

static void release_imported(void *memory) {
    note(cudaIpcCloseMemHandle(memory));
}

static void copy(void *to, const void *from, size_t bytes) {
    note(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu().stream));
}

static bool wait_for_stream(struct failure *failure) {
    note(cudaStreamSynchronize(gpu().stream));
    return gpu_healthy(failure);
}

int gpu_count(struct failure *failure) {
    int count = 0, driver_version = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess)
        return count;
    cudaDriverGetVersion(&driver_version);
    if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary || driver_version == 0)
        return 0;
    fail(failure, FAILURE_STOPPED, "CUDA cannot start: %s", cudaGetErrorString(status));
    return -1;
}

/* Its attributes can be read only if this build has code for the card. */
__global__ static void probe(void) {}

/* False, with FAILURE_USAGE, if the card can never run this build. Other errors may pass, and are noted. */
static bool has_code_for(const cudaDeviceProp &card, int index, struct failure *failure) {
    cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
    switch (status) {
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorInvalidKernelImage:
    case cudaErrorInvalidPtx:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorJitCompilationDisabled:
        break;
    default:
        runtime.has_hopper_code = note(status) && attributes.ptxVersion >= 90;
        return true;
    }
    const int LEAST_CAPABILITY = 80;
    int capability = 10 * card.major + card.minor;
    char remedy[80];
    if (capability < LEAST_CAPABILITY)
        snprintf(remedy, sizeof remedy, "use a GPU of %d.%d or later", LEAST_CAPABILITY / 10,
                 LEAST_CAPABILITY % 10);
    else
        snprintf(remedy, sizeof remedy, "build with -Dcuda-architectures=%d", capability);
    return fail(
        failure, FAILURE_USAGE,
        "GPU %d (%s) has compute capability %d.%d, and this smearctl has no code that runs on it: %s; "
        "%s, or give --device cpu",
        index, card.name, card.major, card.minor, cudaGetErrorString(status), remedy);
}

const struct device *gpu_open(int index, int threads, struct failure *failure) {
    static struct device device;
    cudaDeviceProp card;
    runtime.index = index;
    gpu();
    if (note(cudaGetDeviceProperties(&card, index)) && !has_code_for(card, index, failure))
        return NULL;
    if (!runtime.stream)
        note(cudaStreamCreateWithFlags(&runtime.stream, cudaStreamNonBlocking));
    if (!gpu_healthy(failure))
        return NULL;
    runtime.multiprocessors = card.multiProcessorCount;
    runtime.shared_bytes_per_block = card.sharedMemPerBlockOptin;
    runtime.transfer_threads = threads;

    device.is_gpu = true;
    device.filling_sites = 1 << 21;
    snprintf(device.name, sizeof device.name, "gpu:%d (%s)", index, card.name);
    char *end = device.uuid + sprintf(device.uuid, "GPU");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                       (unsigned char)card.uuid.bytes[i]);
    device.kernels = kernels;
    device.free_bytes = free_bytes;
    device.allocate = gpu_allocate;
    device.release = release;
    device.allocate_pinned = allocate_pinned;
    device.release_pinned = release_pinned;
    device.export_memory = export_memory;
    device.import_memory = import_memory;
    device.release_imported = release_imported;
    device.copy = copy;
    device.fill = gpu_fill;
    device.drain = gpu_drain;
    device.checksum = gpu_checksum;
    device.recode_links = gpu_recode_links;
    device.fourier = gpu_fourier;
    device.filter_modes = gpu_filter_modes;
    device.prepare_products = gpu_prepare_products;
    device.overlaps = gpu_overlaps;
    device.combine = gpu_combine;
    device.wait = wait_for_stream;
    return &device;
}
