#include "field/eigen/ritz.h"

#include "base/memory.h"
#include "cpu/dense.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t ritz_matrices_bytes(const struct eigenproblem *problem) {
    return device_aligned(2 * (size_t)problem->width * (size_t)problem->width * sizeof(double complex));
}

struct ritz ritz_create(const struct device *device, int width) {
    size_t bytes = 4 * (size_t)width * (size_t)width * sizeof(double complex);
    return (struct ritz){.worker = worker_start(),
                         .matrices = device->allocate_pinned(bytes),
                         .values = allocate((size_t)width, sizeof(double))};
}

void ritz_destroy(struct ritz *ritz, const struct device *device) {
    worker_stop(ritz->worker);
    device->release_pinned(ritz->matrices);
    free(ritz->values);
}

static size_t elements(const struct ritz *ritz) {
    return (size_t)ritz->order * (size_t)ritz->order;
}

static double complex *rotation_of(const struct ritz *ritz) {
    return ritz->matrices + 2 * elements(ritz);
}

static double column_norm(const struct ritz *ritz, size_t column) {
    return sqrt(creal(ritz->matrices[elements(ritz) + column * ((size_t)ritz->order + 1)]));
}

/* LAPACK's values ascend, so it is given -B. `shift` makes up for columns that rounding has left dependent.
 */
static bool solve_shifted(struct ritz *ritz, double shift) {
    size_t order = (size_t)ritz->order;
    double complex *a = rotation_of(ritz), *b = a + elements(ritz);
    bool is_finite = true;
    for (size_t j = 0; j < order; j++) {
        for (size_t i = j * order; i <= j * order + j; i++) {
            a[i] = -ritz->matrices[i];
            b[i] = ritz->matrices[elements(ritz) + i];
            is_finite = is_finite && isfinite(creal(a[i] + b[i]) + cimag(a[i] + b[i]));
        }
        b[j * order + j] *= 1 + shift;
    }
    return is_finite && dense_eigenpairs(ritz->order, a, b, ritz->values);
}

static void solve(void *context) {
    struct ritz *ritz = context;
    ritz->is_regular = solve_shifted(ritz, 0);
    ritz->is_solved = ritz->is_regular || solve_shifted(ritz, 1e-13 * ritz->order);
    for (int k = 0; k < ritz->order; k++)
        ritz->values[k] = -ritz->values[k];
}

/* The upper triangle, in panels of columns. */
static bool project(struct slab *slab, double complex *matrix, struct columns left, struct columns right) {
    int panel = slab->device->is_gpu ? 128 : 32;
    for (int first = 0, end = 0; first < right.count; first = end) {
        end = right.count - first < panel * 3 / 2 ? right.count : first + panel;
        struct columns out = {matrix, (size_t)end, (size_t)left.count, left.count};
        if (!slab->device->overlaps(columns_part(out, first, end - first), columns_part(left, 0, end),
                                    columns_part(right, first, end - first), slab->failure))
            return false;
    }
    return true;
}

bool ritz_begin(struct ritz *ritz, const struct laplacian *laplacian, struct columns basis,
                struct ritz_scratch scratch) {
    struct slab *slab = laplacian->slab;
    if (!ritz->matrices)
        return slab->device->wait(slab->failure) &&
               fail(slab->failure, FAILURE_DATA,
                    "the host has no memory for the overlaps of the eigenvectors");
    int block = laplacian_block(laplacian->problem, &slab->shape);
    for (int first = 0; first < basis.count; first += block) {
        int count = MIN(block, basis.count - first);
        laplacian_apply(laplacian, columns_part(scratch.spare, first, count),
                        columns_part(basis, first, count), NULL, NULL);
    }
    ritz->order = basis.count;
    double complex *matrices = scratch.matrices;
    if (!project(slab, matrices, basis, columns_part(scratch.spare, 0, basis.count)) ||
        !project(slab, matrices + elements(ritz), basis, basis))
        return false;
    slab->device->copy(ritz->matrices, matrices, 2 * elements(ritz) * sizeof *matrices);
    if (!slab->device->wait(slab->failure))
        return false;
    worker_submit(ritz->worker, solve, ritz);
    return true;
}

bool ritz_finish(struct ritz *ritz, struct slab *slab, struct columns basis, struct ritz_scratch scratch) {
    worker_finish(ritz->worker);
    struct columns rotation = {scratch.matrices, (size_t)ritz->order, (size_t)ritz->order, ritz->order};
    if (!ritz->is_solved)
        return true;
    slab->device->copy(rotation.data, rotation_of(ritz), elements(ritz) * sizeof(double complex));
    return slab->device->combine(columns_part(scratch.spare, 0, ritz->order),
                                 columns_part(basis, 0, ritz->order), rotation, slab->failure);
}

/* A vector that is a small difference of long ones has their rounding errors. */
bool ritz_is_orthonormal(const struct ritz *ritz, int count) {
    const double most_cancellation = 10;
    size_t order = (size_t)ritz->order;
    bool is_sound = ritz->is_regular;
    for (size_t k = 0; is_sound && k < (size_t)count; k++) {
        double squares = 0;
        for (size_t i = 0; i < order; i++) {
            double complex term = rotation_of(ritz)[k * order + i] * column_norm(ritz, i);
            squares += creal(term) * creal(term) + cimag(term) * cimag(term);
        }
        is_sound = squares < most_cancellation * most_cancellation;
    }
    return is_sound;
}
