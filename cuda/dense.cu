/* The GPU's products of dense matrices. They are cuBLAS's, whose bits repeat on one stream of one card. */
#include "library.cuh"

#include <cublas_v2.h>
#include <mutex>

static bool succeeded(cublasStatus_t status, struct failure *failure) {
    return status == CUBLAS_STATUS_SUCCESS ||
           fail_in_library("cuBLAS", status, status == CUBLAS_STATUS_ALLOC_FAILED, failure);
}

static cublasHandle_t handle;
static decltype(&cublasZgemm_v2_64) zgemm;

static bool take_product(struct columns out, cublasOperation_t a_form, struct columns a, struct columns b,
                         struct failure *failure) {
    const double2 one = {1, 0}, zero = {0, 0};
    return succeeded(zgemm(handle, a_form, CUBLAS_OP_N, out.rows, out.count, b.rows, &one,
                           (const double2 *)a.data, a.stride, (const double2 *)b.data, b.stride, &zero,
                           (double2 *)out.data, out.stride),
                     failure);
}

static __device__ double2 trial_numbers[2];

/* From any thread. Half of cuBLAS's start is in its first product. */
static bool start_cublas(struct failure *failure) {
    static std::mutex lock;
    static void *library;
    static bool is_ready;
    std::lock_guard<std::mutex> guard(lock);
    cudaStream_t stream = gpu().stream;
    if (is_ready)
        return true;
    if (!load_library(&library, LIBRARY_NAME("cublas", CUBLAS_VER_MAJOR), "eigenvectors on a GPU need cuBLAS",
                      failure) ||
        !succeeded(FUNCTION_OF(library, cublasCreate_v2)(&handle), failure) ||
        !succeeded(FUNCTION_OF(library, cublasSetStream_v2)(handle, stream), failure))
        return false;
    zgemm = FUNCTION_OF(library, cublasZgemm_v2_64);
    double2 *place = NULL;
    note(cudaGetSymbolAddress((void **)&place, trial_numbers));
    struct columns factor = {place, 1, 1, 1};
    is_ready =
        gpu_healthy(failure) && take_product({place + 1, 1, 1, 1}, CUBLAS_OP_C, factor, factor, failure);
    return is_ready;
}

/* Any failure comes again with the first product that counts. */
void gpu_prepare_products(void) {
    struct failure ignored = {};
    start_cublas(&ignored);
}

bool gpu_overlaps(struct columns out, struct columns a, struct columns b, struct failure *failure) {
    return start_cublas(failure) && take_product(out, CUBLAS_OP_C, a, b, failure);
}

bool gpu_combine(struct columns out, struct columns a, struct columns b, struct failure *failure) {
    return start_cublas(failure) && take_product(out, CUBLAS_OP_N, a, b, failure);
}
