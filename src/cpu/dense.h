/* Dense algebra on the host. It is OpenBLAS's, which is loaded only when a job needs it. Each call into it
 * runs on one thread, and the work is cut by its shape alone, so no bit depends on the number of threads. */
#pragma once

#include "backend.h"

#include <complex.h>

/* Before any of the others. */
bool dense_load(struct failure *failure);

/* As `struct device` has them. */
bool cpu_overlaps(struct columns out, struct columns a, struct columns b, struct failure *failure);
bool cpu_combine(struct columns out, struct columns a, struct columns b, struct failure *failure);

/* Solves a z = value b z, from the upper triangles of two Hermitian matrices, on the calling thread. The
 * values ascend; their vectors replace `a`, with z^+ b z = 1, and `b` is lost. False if b is not positive. */
bool dense_eigenpairs(int order, double complex *a, double complex *b, double *values);
