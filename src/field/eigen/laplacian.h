/* The operator B of problem.h on the columns of a basis.
 *
 * A column has one colour after another, each in site order, on the whole slice or on its even sites, so that
 * the libraries of dense algebra can take it. Columns come into the kernels' own layout a block at a time. */
#pragma once

#include "field/eigen/chebyshev.h"
#include "field/eigen/problem.h"
#include "field/slab.h"

struct laplacian {
    const struct eigenproblem *problem;
    struct slab *slab;
    char *links, *work; /* memory of the sizes below; several operators may share `work` */
};

size_t laplacian_links_bytes(const struct eigenproblem *problem, const struct slab_shape *shape);
size_t laplacian_work_bytes(const struct eigenproblem *problem, const struct slab_shape *shape);

/* The most columns that the functions below take at once. It depends on the lattice and the kind of device.
 */
int laplacian_block(const struct eigenproblem *problem, const struct slab_shape *shape);

static inline struct columns columns_part(struct columns columns, int first, int count) {
    columns.data = (double complex *)columns.data + (size_t)first * columns.stride;
    columns.count = count;
    return columns;
}

/* Takes the slab's current links at this time. */
void laplacian_load(const struct laplacian *laplacian, int time);

/* Columns of norm 1. They depend on nothing but their number, which begins at `first`. */
void laplacian_randomize(const struct laplacian *laplacian, struct columns columns, int first);

/* out = (B - value) in, for each column. `values` may be NULL for zeros, and so may the `norms` of `out`. */
void laplacian_apply(const struct laplacian *laplacian, struct columns out, struct columns in,
                     const double *values, double *norms);

/* Filters columns whose `residuals` belong to these values, which are not below the cut. */
void laplacian_filter(const struct laplacian *laplacian, struct columns columns, struct columns residuals,
                      const double *values, struct chebyshev filter);

/* Writes the whole eigenvectors of A, times their `phases`, one after another. */
void laplacian_encode(const struct laplacian *laplacian, void *raw, struct encoding encoding,
                      struct columns columns, const double *values, const double complex *phases);
