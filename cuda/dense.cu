/* The GPU's products of dense matrices. They are cuBLAS's, whose bits repeat on one stream of one card. */
#include "library.cuh"

#include <cublas_v2.h>

static bool succeeded(cublasStatus_t status, struct failure *failure) {
    return status == CUBLAS_STATUS_SUCCESS ||
           fail_in_library("cuBLAS", status, status == CUBLAS_STATUS_ALLOC_FAILED, failure);
}

static bool multiply(struct columns out, cublasOperation_t a_form, struct columns a, struct columns b,
                     struct failure *failure) {
    static void *library;
    static cublasHandle_t handle;
    cudaStream_t stream = gpu().stream;
    static bool is_ready;
    if (!is_ready && !(load_library(&library, LIBRARY_NAME("cublas", CUBLAS_VER_MAJOR),
                                    "eigenvectors on a GPU need cuBLAS", failure) &&
                       succeeded(FUNCTION_OF(library, cublasCreate_v2)(&handle), failure) &&
                       succeeded(FUNCTION_OF(library, cublasSetStream_v2)(handle, stream), failure)))
        return false;
    is_ready = true;
    static const auto zgemm = FUNCTION_OF(library, cublasZgemm_v2_64);
    const double2 one = {1, 0}, zero = {0, 0};
    return succeeded(zgemm(handle, a_form, CUBLAS_OP_N, out.rows, out.count, b.rows, &one,
                           (const double2 *)a.data, a.stride, (const double2 *)b.data, b.stride, &zero,
                           (double2 *)out.data, out.stride),
                     failure);
}

bool gpu_overlaps(struct columns out, struct columns a, struct columns b, struct failure *failure) {
    return multiply(out, CUBLAS_OP_C, a, b, failure);
}

bool gpu_combine(struct columns out, struct columns a, struct columns b, struct failure *failure) {
    return multiply(out, CUBLAS_OP_N, a, b, failure);
}
