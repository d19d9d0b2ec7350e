/* The filter p(B) = T_d(2 B / cut - 1), scaled to be 1 at a column's Ritz value: it damps the modes below the
 * cut.
 *
 * With the residual r = (B - value) x, the filtered column is x + q(B) r, where q = (p - 1) / (B - value). So
 * only the correction is rounded, and single precision serves however accurate x is. The roots of q are
 * known, and it is applied as a product of its d - 1 factors, which needs no copy of r and no earlier term.
 */
#pragma once

#include <complex.h>

struct chebyshev {
    double cut;
    int degree;
};

/* A mode of this value grows by exp(rate) with each degree, beside those below the cut. */
double chebyshev_rate(double cut, double value);

/* scale B + shift */
struct linear_factor {
    double scale;
    double complex shift;
};

/* The angle of factor n, from 1 to d - 1, in an order that keeps the partial products moderate. */
double complex chebyshev_turn(int degree, int n);
/* `growth` is the exponential of the column's rate. */
struct linear_factor chebyshev_factor(double cut, double growth, double complex turn);
/* q is this times the factors. */
double chebyshev_weight(struct chebyshev filter, double growth);
