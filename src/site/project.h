/* Projection of a matrix M, whose elements are at most of order 1, onto SU(Nc).
 *
 * In SU(2) a sum of group elements is a multiple of one, and every projection just normalises it.
 *
 * In SU(3), with Q = M M^+, both projections are V = scale * [(shift - Q) M + weight * conj(cofactors M)].
 * Let u, v, w be the elementary symmetric functions of the eigenvalues of a Hermitian K.
 *  - Polar: K = sqrt(Q) and det M = w z. Then shift = u^2 - v, weight = u z, scale = z^(-1/3) / (u v - w).
 *  - Largest trace: M = (K - i lambda) V at the maximum, so K = sqrt(Q - lambda^2) and
 *    det M = w - lambda^2 u - i lambda (v - lambda^2). Then shift = u^2 - v + 2 lambda^2,
 *    weight = u - i lambda, scale = 1 / (u v - w).
 * Newton's method finds u (and lambda) from u^2 - 2 v = Tr K^2 and v^2 - 2 u w = (Tr^2 K^2 - Tr K^4) / 2.
 * Matrices for which this form loses digits take the way of project_svd.h. */
#pragma once

#include "site/matrix.h"

/* A singular value below this is rounding noise. */
#define LEAST_SINGULAR_VALUE (4 * REAL_EPSILON)

#if NC == 2

SITE_FN group project(matrix m, bool max_trace, mask *singular) {
    (void)max_trace;
    *singular = mask_not(length2(m.row[0]) > LEAST_SINGULAR_VALUE * LEAST_SINGULAR_VALUE);
    return orthonormal(leading_rows(m));
}

#else

#include "site/project_svd.h"

enum { NEWTON_ROUNDS = 12 };

/* After a Newton step this small, the error left is below rounding. */
#define NEWTON_SETTLED ((real)BY_PRECISION(1e-4, 3e-9))

/* Tr Q, the sum of Q's 2x2 principal minors, and det M. */
struct invariants {
    lane c0, c1;
    cplx determinant;
};

struct closed_form {
    lane shift;
    cplx weight, scale;
    mask trusted;
};

SITE_FN mask well_conditioned(lane u, lane v, lane w, lane determinant2) {
    return (u * v - w > (real)0.05 * u * u * u) & (determinant2 > (real)1e-8 * v * v) & (v > (real)1e-6);
}

/* u, right to second order in the spread of the singular values. */
SITE_FN lane estimated_trace(lane c0, lane w) {
    lane inverse = reciprocal_root(3 * c0);
    return inverse * ((real)2.5 * c0 + (real)4.5 * w * inverse);
}

/* Turns the unit number z by quarters to within pi / 4 of 1; returns the cube root of the turn. */
SITE_FN cplx turn_towards_one(cplx *z) {
    lane sign = choose(z->im < 0, lane_of(-1), lane_of(1)), half_root3 = lane_of((real)0.8660254037844386);
    lane half = lane_of((real)0.5);
    mask quarter = lane_abs(z->im) > lane_abs(z->re), opposite = z->re < 0;
    *z = cplx_choose(quarter, scaled(sign, cplx_of(z->im, -z->re)), cplx_choose(opposite, negative(*z), *z));
    return cplx_choose(quarter, cplx_of(half_root3, -sign * half),
                       cplx_choose(opposite, cplx_of(half, -sign * half_root3), cplx_real(1)));
}

/* The sine s of a third of z's angle solves 3 s - 4 s^3 = Im z, and its cosine is Re z / (1 - 4 s^2). */
SITE_FN struct closed_form polar_form(struct invariants of) {
    lane determinant2 = modulus2(of.determinant), inverse_w = reciprocal_root(determinant2);
    lane w = determinant2 * inverse_w;
    cplx z = scaled(inverse_w, of.determinant), turned = z, turn = cplx_real(1);
    if (any_set(z.re < (real)0.75))
        turn = turn_towards_one(&turned);

    lane third = turned.im * (real)(1.0 / 3), sine = third + (real)(4.0 / 3) * third * third * third;
    lane half_c0 = of.c0 * (real)0.5, half_c1 = of.c1 * (real)0.5;
    lane u = estimated_trace(of.c0, w);
    mask moving = lane_of(0) < 1;
    ROLLED
    for (int round = 0; round < NEWTON_ROUNDS; round++) {
        lane v = (real)0.5 * u * u - half_c0, sine2 = sine * sine;
        lane u_step = ((real)0.5 * v * v - half_c1 - u * w) * reciprocal(u * v - w);
        lane sine_step = (sine * (1 - (real)(4.0 / 3) * sine2) - third) * reciprocal(1 - 4 * sine2);
        u = choose(moving, u - u_step, u);
        sine = choose(moving, sine - sine_step, sine);
        moving = moving & ((lane_abs(u_step) > NEWTON_SETTLED * u) | (lane_abs(sine_step) > NEWTON_SETTLED));
        if (!any_set(moving))
            break;
    }

    lane v = (real)0.5 * u * u - half_c0;
    cplx root = times(turn, cplx_of(turned.re * reciprocal(1 - 4 * sine * sine), -sine));
    mask trusted = mask_not(moving) & well_conditioned(u, v, w, determinant2);
    struct closed_form form = {u * u - v, scaled(u, z), scaled(reciprocal(u * v - w), root), trusted};
    return form;
}

/* Of all the stationary points, only the maximum has u > 0, v > lambda^2 and u v > w. */
SITE_FN struct closed_form max_trace_form(struct invariants of) {
    lane u = 3 * of.c0 * reciprocal_root(3 * of.c0), lambda = lane_of(0), lambda2 = lambda;
    lane v = of.c0, w = of.determinant.re;
    mask moving = lane_of(0) < 1;
    ROLLED
    for (int round = 0; round < NEWTON_ROUNDS; round++) {
        lane f = v * v - 2 * u * w - of.c1 + lambda2 * (2 * of.c0 - 3 * lambda2);
        lane f_by_u = 2 * (u * (v - lambda2) - w), f_by_lambda = -2 * lambda * v;
        lane g = lambda * (v - lambda2) + of.determinant.im, g_by_u = lambda * u;
        lane inverse = reciprocal(f_by_u * v - f_by_lambda * g_by_u);
        lane u_step = (f * v - g * f_by_lambda) * inverse, lambda_step = (g * f_by_u - f * g_by_u) * inverse;
        u = choose(moving, u - u_step, u);
        lambda = choose(moving, lambda - lambda_step, lambda);
        lambda2 = lambda * lambda;
        v = (real)0.5 * (u * u - of.c0 + 3 * lambda2);
        w = of.determinant.re + lambda2 * u;
        moving = moving & (lane_abs(u_step) + lane_abs(lambda_step) > NEWTON_SETTLED * u);
        if (!any_set(moving))
            break;
    }
    mask maximum = (u > 0) & (v - lambda2 > (real)0.1 * u * u);
    mask trusted = mask_not(moving) & maximum & well_conditioned(u, v, w, modulus2(of.determinant));
    struct closed_form form = {u * u - v + 2 * lambda2, cplx_of(u, -lambda),
                               cplx_of(reciprocal(u * v - w), lane_of(0)), trusted};
    return form;
}

SITE_FN vector conjugate_cofactors(matrix m, int i) {
    group others = {{m.row[(i + 1) % NC], m.row[(i + 2) % NC]}};
    return last_row(others);
}

SITE_FN group project(matrix m, bool max_trace, mask *singular) {
    matrix q = gram(m);
    lane c0 = trace(q).re;
    struct invariants invariants = {c0, (c0 * c0 - hermitian_trace(q, q)) * (real)0.5,
                                    inner(m.row[0], conjugate_cofactors(m, 0))};
    struct closed_form form = max_trace ? max_trace_form(invariants) : polar_form(invariants);

    group result;
    EACH(i, ROWS) {
        vector row = vector_scaled(form.shift - q.row[i].c[i].re, m.row[i]);
        EACH(k, NC)
            if (k != i)
                row = vector_add_times(row, negative(q.row[i].c[k]), m.row[k]);
        row = vector_add_times(row, form.weight, conjugate_cofactors(m, i));
        result.row[i] = max_trace ? vector_scaled(form.scale.re, row) : vector_times(form.scale, row);
    }

    *singular = mask_not(form.trusted);
    if (__builtin_expect(any_set(*singular), 0)) {
        matrix in_memory = m;
        group careful;
        lane least2;
        project_by_svd(&careful, &least2, &in_memory, max_trace);
        result = group_choose(form.trusted, result, careful);
        *singular = *singular & mask_not(least2 > LEAST_SINGULAR_VALUE * LEAST_SINGULAR_VALUE);
    }
    return result;
}

#endif
