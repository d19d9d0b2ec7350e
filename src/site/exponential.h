/* exp(i Q) of a traceless Hermitian Q.
 *
 * With c1 = Tr Q^2 / 2 and c0 = Tr Q^3 / 3, Q^3 = c1 Q + c0 (in SU(2) too, where c0 = 0), so the Taylor
 * series is summed by Horner's rule on the three coefficients of 1, Q and Q^2. No eigenvalues are
 * computed, so zero and degenerate arguments are ordinary. Eigenvalues are first halved to at most 1. */
#pragma once

#include "site/matrix.h"

enum { TAYLOR_DEGREE = BY_PRECISION(10, 18) };

/* Beyond this c1, squaring back would lose more than a few digits. */
#define LARGEST_EXPONENT ((real)1e6)

SITE_FN group exponential_series(matrix q) {
    matrix q2 = gram(q);
    lane c1 = trace(q2).re * (real)0.5, c0 = NC == 3 ? hermitian_trace(q2, q) * (real)(1.0 / 3) : lane_of(0);
    double factorial = 1;
    EACH(n, TAYLOR_DEGREE)
        factorial *= n + 1;

    cplx f0 = cplx_real(0), f1 = f0, f2 = f0;
    EACH(done, TAYLOR_DEGREE + 1) {
        int n = TAYLOR_DEGREE - done;
        lane size = lane_of((real)((n & 2 ? -1 : 1) / factorial));
        cplx term = n & 1 ? cplx_of(lane_of(0), size) : cplx_of(size, lane_of(0)), top = f2;
        f2 = f1;
        f1 = done < 3 ? f0 : add_scaled(f0, c1, top);
        f0 = done < 3 ? term : add_scaled(term, c0, top);
        factorial /= n > 0 ? n : 1;
    }

    group result;
    EACH(i, ROWS)
        EACH(j, NC) {
            cplx linear = q.row[i].c[j], square = q2.row[i].c[j];
            result.row[i].c[j] = i == j ? add_scaled(add_scaled(f0, linear.re, f1), square.re, f2)
                                        : add_times(times(f1, linear), f2, square);
        }
    return result;
}

/* The largest squared eigenvalue is at most 2/3 Tr Q^2. */
SITE_FN mask needs_halving(lane trace2) {
    return (trace2 > (real)1.5) & (trace2 < 2 * LARGEST_EXPONENT);
}

SITE_FN group exponential(matrix q, mask *too_large) {
    lane trace2 = hermitian_trace(q, q), fraction = lane_of(1);
    *too_large = mask_not(trace2 < 2 * LARGEST_EXPONENT);
    if (__builtin_expect(any_set(needs_halving(trace2)), 0)) {
        for (mask large; any_set(large = needs_halving(trace2 * fraction * fraction) & mask_not(*too_large));)
            fraction = choose(large, fraction * (real)0.5, fraction);
        q = matrix_scaled(fraction, q);
    }
    group result = exponential_series(q);
    ROLLED
    for (; __builtin_expect(any_set(fraction < 1), 0); fraction *= 2)
        result = group_choose(fraction < 1, orthonormal(product(result, completed(result))), result);
    return result;
}
