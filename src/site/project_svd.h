/* Projection onto SU(3) through a singular value decomposition: the slow way, which any matrix survives.
 *
 * Jacobi rotations G make the rows of G M orthogonal, so M = G^+ diag(s) B with det G = 1 and
 * det B = exp(i theta), |theta| <= pi. Then V = G^+ diag(exp(-i phi_k)) B with sum phi_k = theta.
 * The polar projection shares theta evenly. The largest trace has the same s_k sin(phi_k) for all k. */
#pragma once

#include "site/matrix.h"

enum { JACOBI_SWEEPS = 6, BISECTIONS = 60 };

SITE_FN void rotate_rows(matrix *m, int p, int q, lane cosine, cplx sine) {
    vector first = m->row[p], second = m->row[q];
    m->row[p] = vector_add_times(vector_scaled(cosine, first), negative(sine), second);
    m->row[q] = vector_add_times(vector_scaled(cosine, second), conjugate(sine), first);
}

SITE_FN void make_rows_orthogonal(matrix *m, matrix *rotations, int p, int q) {
    cplx overlap = inner(m->row[p], m->row[q]);
    lane gap = (length2(m->row[q]) - length2(m->row[p])) * (real)0.5;
    lane radius2 = gap * gap + modulus2(overlap) + 4 * REAL_MIN;
    lane radius = radius2 * reciprocal_root(radius2);
    cplx tangent = scaled(reciprocal(gap + choose(gap < 0, -radius, radius)), overlap);
    lane cosine = reciprocal_root(1 + modulus2(tangent));
    rotate_rows(m, p, q, cosine, scaled(cosine, tangent));
    rotate_rows(rotations, p, q, cosine, scaled(cosine, tangent));
}

/* Only the angle of the least singular value can pass pi / 2, and the sum of the angles crosses
 * theta once as that one grows. */
SITE_FN void share_for_max_trace(double theta, const double *singular, double *phi) {
    int least = 0;
    for (int k = 1; k < NC; k++)
        least = singular[k] < singular[least] ? k : least;
    double low = 0, high = theta;
    for (int round = 0; round < BISECTIONS; round++) {
        double middle = (low + high) / 2, torque = singular[least] * sin(middle), others = 0;
        for (int k = 0; k < NC; k++) {
            phi[k] = k == least ? 0 : asin(torque / singular[k]);
            others += phi[k];
        }
        phi[least] = theta - others;
        if (fabs(middle + others) < fabs(theta))
            low = middle;
        else
            high = middle;
    }
}

/* `least2` is the square of the least singular value; where it is 0 the result is meaningless. */
RARE_FN void project_by_svd(group *result, lane *least2, const matrix *m, bool max_trace) {
    matrix b = *m, rotations = matrix_diagonal(1);
    ROLLED
    for (int turn = 0; turn < JACOBI_SWEEPS * NC; turn++)
        make_rows_orthogonal(&b, &rotations, turn % NC, (turn + 1) % NC);

    lane singular[NC];
    *least2 = lane_of(REAL_MAX);
    EACH(k, NC) {
        lane square = length2(b.row[k]), inverse = reciprocal_root(square + 4 * REAL_MIN);
        *least2 = choose(square > *least2, *least2, square);
        singular[k] = square * inverse;
        b.row[k] = vector_scaled(inverse, b.row[k]);
    }

    cplx determinant = inner(b.row[ROWS], last_row(leading_rows(b)));
    vector phases = vector_zero();
    EACH_LANE(l) {
        double theta = atan2((double)lane_get(determinant.im, l), (double)lane_get(determinant.re, l));
        double values[NC], phi[NC];
        EACH(k, NC) {
            values[k] = (double)lane_get(singular[k], l);
            phi[k] = theta / NC;
        }
        if (max_trace)
            share_for_max_trace(theta, values, phi);
        EACH(k, NC) {
            lane_set(&phases.c[k].re, l, (real)cos(phi[k]));
            lane_set(&phases.c[k].im, l, (real)-sin(phi[k]));
        }
    }
    EACH(k, NC)
        b.row[k] = vector_times(phases.c[k], b.row[k]);
    *result = orthonormal(product(leading_rows(adjoint(rotations)), b));
}
