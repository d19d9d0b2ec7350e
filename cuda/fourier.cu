/* The GPU's work on spectra. Transforms are cuFFT's, which is loaded only when a job needs it. */
#include "library.cuh"

#include "site/mode_filter.h"

#include <cufft.h>
#include <string.h>

#define CUFFT(function) FUNCTION_OF(library, function)

static void *library;

static bool succeeded(cufftResult status, struct failure *failure) {
    return status == CUFFT_SUCCESS || fail_in_library("cuFFT", status, status == CUFFT_ALLOC_FAILED, failure);
}

static bool plan_for(const struct lattice *lattice, cufftHandle *found, struct failure *failure) {
    static cufftHandle plan;
    static struct lattice planned;
    if (!load_library(&library, LIBRARY_NAME("cufft", CUFFT_VER_MAJOR), "gauge fixing on a GPU needs cuFFT",
                      failure))
        return false;
    if (memcmp(&planned, lattice, sizeof planned) != 0) {
        if (planned.colors)
            CUFFT(cufftDestroy)(plan);
        planned = {};
        int extents[] = {lattice->extent[2], lattice->extent[1], lattice->extent[0]};
        int fields = fourier_batch(lattice) * spectrum_fields(lattice->colors);
        cudaStream_t stream = gpu().stream;
        if (!succeeded(CUFFT(cufftPlanMany)(&plan, SPACE_DIRECTIONS, extents, NULL, 0, 0, NULL, 0, 0,
                                            CUFFT_C2C, fields),
                       failure) ||
            !succeeded(CUFFT(cufftSetStream)(plan, stream), failure))
            return false;
        planned = *lattice;
    }
    *found = plan;
    return true;
}

bool gpu_fourier(const struct lattice *lattice, float *spectra, int count, bool inverse,
                 struct failure *failure) {
    cufftHandle plan = 0;
    if (!plan_for(lattice, &plan, failure))
        return false;
    static const auto execute = CUFFT(cufftExecC2C);
    for (int done = 0; done < count; done += fourier_batch(lattice)) {
        cufftComplex *batch =
            (cufftComplex *)spectra + done * spectrum_fields(lattice->colors) * slice_sites(lattice);
        if (!succeeded(execute(plan, batch, batch, inverse ? CUFFT_INVERSE : CUFFT_FORWARD), failure))
            return false;
    }
    return true;
}

__global__ static void filter_kernel(const __grid_constant__ struct mode_filter filter) {
    size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    float state;
    if (index < filter.reals)
        filter_run(&filter, blockIdx.y, index, 1, &state);
}

void gpu_filter_modes(const struct mode_filter *filter) {
    const int THREADS = 256;
    launch(filter_kernel, dim3(rounded_up_quotient(filter->reals, THREADS), filter->fields), THREADS, 0,
           *filter);
}
