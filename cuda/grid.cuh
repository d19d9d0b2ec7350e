/* The GPU's grid: the layout of site/place_gpu.h, the fault word, and room for sums. */
#pragma once

#include "runtime.cuh"

#include "site/place.h"

/* Sums are first taken over each run of SWEEP_THREADS sites. */
enum { SWEEP_THREADS = 128, PARTIAL_SUMS = 1 << 18, MOST_SLICES_PER_LAUNCH = 1024 };

struct gpu_grid {
    struct grid grid;
    struct layout layout;
    int storage;          /* reals per packed link */
    int runs;             /* per slice */
    int slices_per_sweep; /* that the room for sums allows */
    struct sum *partial_sums;
    struct sum *slice_sums; /* in pinned host memory */
};

static gpu_grid &own(struct grid *grid) {
    return *(gpu_grid *)grid;
}

static struct layout layout_for(const struct grid *grid, int ring) {
    struct layout layout = ((const gpu_grid *)grid)->layout;
    layout.extent[TIME] = ring;
    return layout;
}

/* The blocks of a launch over `runs` runs of sites on each slice: x and z count runs, and y slices. A kernel
 * that reads `fields` link fields at neighbours in time goes through all slices for a few planes at a time,
 * to find those neighbours in the cache. */
static dim3 traversal(const struct grid *grid, int runs, int slices, int fields) {
    const int LEAST_PLANES = 4, LAYER_BYTES = 3 << 20;
    const int *extent = grid->lattice.extent;
    size_t plane_bytes = (size_t)extent[0] * extent[1] * fields * sizeof(group);
    int layers =
        fields ? rounded_up_quotient(extent[2], max(LEAST_PLANES, (int)(LAYER_BYTES / plane_bytes))) : 1;
    return dim3(rounded_up_quotient(runs, layers), slices, layers);
}

SITE_FN int run_of_block(void) {
    return blockIdx.z * gridDim.x + blockIdx.x;
}

/* Asks the second-level cache for the bundle of a link field that holds `index`, as far as its items fill it.
 * The whole warp calls. */
template <typename Item>
SITE_FN void prefetch_bundle(const void *field, unsigned index) {
    const int LINE_BYTES = 128;
    const char *line = (const char *)field + (size_t)(index / BUNDLE) * (BUNDLE * sizeof(group)) +
                       threadIdx.x % BUNDLE * LINE_BYTES;
    if (threadIdx.x % BUNDLE < BUNDLE * sizeof(Item) / LINE_BYTES)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

static void clear_fault(struct grid *grid) {
    note(cudaMemsetAsync(own(grid).layout.fault, 0xff, sizeof(uint64_t), gpu().stream));
}

static bool take_fault(struct grid *grid, struct link_fault *fault) {
    uint64_t key = NO_FAULT;
    note(cudaMemcpyAsync(&key, own(grid).layout.fault, sizeof key, cudaMemcpyDeviceToHost, gpu().stream));
    note(cudaStreamSynchronize(gpu().stream));
    if (key != NO_FAULT)
        clear_fault(grid);
    return fault_from_key(key, &grid->lattice, fault);
}

static void grid_destroy(struct grid *grid) {
    if (!grid)
        return;
    gpu();
    note(cudaFree(own(grid).partial_sums));
    note(cudaFreeHost(own(grid).slice_sums));
    free(grid);
}

extern "C" const struct kernels KERNELS;

static struct grid *grid_create(const struct lattice *lattice, int reconstruct) {
    gpu_grid &made = *(gpu_grid *)allocate(1, sizeof made);
    const int *extent = lattice->extent;
    int volume = (int)slice_sites(lattice), padded = rounded_up_quotient(volume, BUNDLE) * BUNDLE;
    made.storage = NC == 3 ? reconstruct : UNPACKED;
    int link_stride = made.storage == 18 ? 2 * padded : padded;
    made.layout = {{extent[0], extent[1], extent[2], 0},
                   {1, extent[0], extent[0] * extent[1], link_stride},
                   volume,
                   padded,
                   {divider_of(extent[0]), divider_of(extent[1])},
                   padded * sizeof(vector),
                   NULL};
    made.grid = {&KERNELS, *lattice, link_stride * sizeof(group), made.layout.vector_slice_bytes};

    made.runs = rounded_up_quotient(volume, SWEEP_THREADS);
    made.slices_per_sweep =
        min(MOST_SLICES_PER_LAUNCH, rounded_up_quotient(PARTIAL_SUMS / MAX_SLICE_SUMS, made.runs));
    size_t sums = (size_t)made.slices_per_sweep * MAX_SLICE_SUMS;
    made.partial_sums = (struct sum *)gpu_allocate((sums * made.runs + 1) * sizeof(struct sum));
    if (!made.partial_sums || !note(cudaMallocHost(&made.slice_sums, sums * sizeof(struct sum)))) {
        grid_destroy(&made.grid);
        return NULL;
    }
    made.layout.fault = (unsigned long long *)(made.partial_sums + sums * made.runs);
    clear_fault(&made.grid);
    return &made.grid;
}

/* Calls `function` with the job's storage of packed links as a compile-time constant. */
template <typename Function>
static void with_storage(int storage, Function function) {
#if NC == 3
    if (storage == 18)
        return function(std::integral_constant<int, 18>());
    if (storage == 8)
        return function(std::integral_constant<int, 8>());
#endif
    function(std::integral_constant<int, UNPACKED>());
}
