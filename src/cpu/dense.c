#include "cpu/dense.h"

#include "base/memory.h"
#include "cpu/threads.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/param.h>

/* Long columns are cut into this many runs of rows at most, which OpenBLAS can also serve at once. */
enum { MOST_RUNS = 48, LEAST_RUN_ROWS = 512 };

/* Fortran's interface, with the lengths of its strings at the end. */
static void (*zgemm)(const char *a_form, const char *b_form, const int *rows, const int *columns,
                     const int *inner, const double complex *alpha, const void *a, const int *a_stride,
                     const void *b, const int *b_stride, const double complex *beta, void *c,
                     const int *c_stride, size_t, size_t);
static void (*zhegvd)(const int *type, const char *job, const char *triangle, const int *order,
                      double complex *a, const int *a_stride, double complex *b, const int *b_stride,
                      double *values, double complex *work, const int *work_count, double *reals,
                      const int *real_count, int *integers, const int *integer_count, int *status, size_t,
                      size_t);

bool dense_load(struct failure *failure) {
    if (zhegvd)
        return true;
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY);
    if (!library || !(*(void **)&zhegvd = dlsym(library, "zhegvd_")))
        return fail(failure, FAILURE_USAGE,
                    "eigenvectors need OpenBLAS with its LAPACK: %s; install it (libopenblas0 on Debian), or "
                    "put it on LD_LIBRARY_PATH",
                    dlerror());
    void (*set_threads)(int);
    *(void **)&set_threads = dlsym(library, "openblas_set_num_threads");
    *(void **)&zgemm = dlsym(library, "zgemm_");
    /* A build on OpenMP would also change the count of the thread that asks. */
#pragma omp parallel num_threads(1)
    set_threads(1);
    return true;
}

struct product {
    struct columns out, a, b;
    size_t runs;
    double complex *partial; /* of overlaps: a matrix for each run */
};

static struct product product_of(struct columns out, struct columns a, struct columns b) {
    return (struct product){out, a, b, MAX(1, MIN(a.rows / LEAST_RUN_ROWS, MOST_RUNS)), NULL};
}

static struct columns run_of(struct columns whole, const struct product *product, long run) {
    size_t first = whole.rows * (size_t)run / product->runs,
           end = whole.rows * (size_t)(run + 1) / product->runs;
    return (struct columns){(double complex *)whole.data + first, end - first, whole.stride, whole.count};
}

static void multiply(struct columns out, const char *a_form, struct columns a, struct columns b) {
    omp_set_num_threads(1);
    zgemm(a_form, "N", &(int){(int)out.rows}, &out.count, &(int){(int)b.rows}, &(double complex){1}, a.data,
          &(int){(int)a.stride}, b.data, &(int){(int)b.stride}, &(double complex){0}, out.data,
          &(int){(int)out.stride}, 1, 1);
}

static void overlap_run(void *context, long run) {
    const struct product *product = context;
    struct columns out = product->out;
    out.data = product->partial + (size_t)run * out.rows * (size_t)out.count;
    out.stride = out.rows;
    multiply(out, "C", run_of(product->a, product, run), run_of(product->b, product, run));
}

static void add_runs(void *context, long column) {
    const struct product *product = context;
    struct columns out = product->out;
    double complex *to = (double complex *)out.data + (size_t)column * out.stride;
    for (size_t run = 0; run < product->runs; run++) {
        const double complex *from = product->partial + (run * (size_t)out.count + (size_t)column) * out.rows;
        for (size_t row = 0; row < out.rows; row++)
            to[row] = run ? to[row] + from[row] : from[row];
    }
}

bool cpu_overlaps(struct columns out, struct columns a, struct columns b, struct failure *failure) {
    struct product product = product_of(out, a, b);
    product.partial = malloc(product.runs * out.rows * (size_t)out.count * sizeof *product.partial);
    if (!product.partial)
        return fail(failure, FAILURE_DATA, "no memory for the overlaps of %zu vectors", out.rows);
    share_out((long)product.runs, product.runs > 1, overlap_run, &product);
    share_out(out.count, product.runs > 1, add_runs, &product);
    free(product.partial);
    return true;
}

static void combine_run(void *context, long run) {
    const struct product *product = context;
    multiply(run_of(product->out, product, run), "N", run_of(product->a, product, run), product->b);
}

bool cpu_combine(struct columns out, struct columns a, struct columns b, struct failure *failure) {
    (void)failure;
    struct product product = product_of(out, a, b);
    share_out((long)product.runs, product.runs > 1, combine_run, &product);
    return true;
}

bool dense_eigenpairs(int order, double complex *a, double complex *b, double *values) {
    /* LAPACK's least sizes, and room for its blocked algorithms. */
    int square = order * order, work_count = square + 128 * order, real_count = 2 * square + 5 * order + 1;
    int integer_count = 5 * order + 3, status = 0;
    double complex *work = allocate((size_t)work_count, sizeof *work);
    double *reals = allocate((size_t)real_count, sizeof *reals);
    int *integers = allocate((size_t)integer_count, sizeof *integers);
    omp_set_num_threads(1);
    zhegvd(&(int){1}, "V", "U", &order, a, &order, b, &order, values, work, &work_count, reals, &real_count,
           integers, &integer_count, &status, 1, 1);
    free(work);
    free(reals);
    free(integers);
    return status == 0;
}
