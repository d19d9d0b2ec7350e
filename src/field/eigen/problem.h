/* The lowest eigenpairs of the spatial Laplacian A = 6 - H on one time slice, with H as in backend.h.
 *
 * They are found as the highest of an operator B, which is not negative. In general that is H plus a shift.
 * But with even extents H only joins even sites to odd ones, and B is H^2 on the even sites: an eigenvector u
 * of it, with the value h^2, gives the eigenvector (u, H u / h) / sqrt(2) of H. Such vectors are half as
 * long, and a polynomial in H^2 does as much as one of twice the degree in H.
 *
 * The search keeps a basis of `width` columns: the wanted ones first, and then guards, which take up the
 * modes that are too close to the wanted ones for a polynomial to tell apart. */
#pragma once

#include "backend.h"

enum { MAX_EIGENVECTORS = 4096 };

/* More than H reaches on links that are only nearly unitary. */
#define HOPPING_BOUND 6.01

struct eigenproblem {
    int count;
    double tolerance; /* on |A v - value v| */

    enum partition partition; /* PARTITION_PARITY if B is H^2 */
    size_t rows;              /* the complex numbers of a column */
    int width;
    double spread; /* on unit links, the eigenvalue of A at the last guard */
};

/* `count` is at most the number of colours in a slice. */
struct eigenproblem eigenproblem_of(const struct lattice *lattice, int count, double tolerance);

/* Between the eigenvalues of B and those of H. */
double value_of_hopping(const struct eigenproblem *problem, double hopping);
double hopping_of_value(const struct eigenproblem *problem, double value);

/* That of the whole vector under A, from that of a column under B. */
double laplacian_residual(const struct eigenproblem *problem, double value, double residual);
