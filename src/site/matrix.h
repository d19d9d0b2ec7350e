/* Colour vectors and matrices.
 *
 * An SU(Nc) matrix is known by its first ROWS = Nc - 1 rows: the last holds the conjugated cofactors of
 * its own elements. A `group` has only those rows; products are computed on them, and the last row is
 * rebuilt where a right-hand factor or a sum needs it. A `matrix` is any Nc x Nc matrix. */
#pragma once

#include "site/complex.h"

enum { ROWS = NC - 1 };

typedef struct {
    cplx c[NC];
} vector;

typedef struct {
    vector row[ROWS];
} group;

typedef struct {
    vector row[NC];
} matrix;

SITE_FN vector vector_zero(void) {
    vector v;
    EACH(j, NC)
        v.c[j] = cplx_real(0);
    return v;
}

SITE_FN vector vector_scaled(lane factor, vector v) {
    EACH(j, NC)
        v.c[j] = scaled(factor, v.c[j]);
    return v;
}

SITE_FN vector vector_times(cplx factor, vector v) {
    EACH(j, NC)
        v.c[j] = times(factor, v.c[j]);
    return v;
}

SITE_FN vector vector_plus(vector a, vector b) {
    EACH(j, NC)
        a.c[j] = plus(a.c[j], b.c[j]);
    return a;
}

SITE_FN vector vector_add_scaled(vector sum, lane factor, vector v) {
    EACH(j, NC)
        sum.c[j] = add_scaled(sum.c[j], factor, v.c[j]);
    return sum;
}

SITE_FN vector vector_add_times(vector sum, cplx factor, vector v) {
    EACH(j, NC)
        sum.c[j] = add_times(sum.c[j], factor, v.c[j]);
    return sum;
}

SITE_FN vector vector_choose(mask condition, vector if_set, vector if_clear) {
    EACH(j, NC)
        if_set.c[j] = cplx_choose(condition, if_set.c[j], if_clear.c[j]);
    return if_set;
}

/* sum_j a_j conj(b_j) */
SITE_FN cplx inner(vector a, vector b) {
    cplx sum = times(a.c[0], conjugate(b.c[0]));
    EACH(j, NC - 1)
        sum = add_times(sum, a.c[j + 1], conjugate(b.c[j + 1]));
    return sum;
}

SITE_FN lane length2(vector v) {
    return inner(v, v).re;
}

/* The row that completes the rows of g to an SU(Nc) matrix, added to `sum` if `adding`. */
SITE_FN vector cofactor_row(group g, bool adding, vector sum) {
    EACH(j, NC) {
#if NC == 3
        int k = (j + 1) % 3, l = (j + 2) % 3;
        cplx a = conjugate(g.row[0].c[k]), b = conjugate(g.row[1].c[l]), first = times(a, b);
        if (adding)
            first = add_times(sum.c[j], a, b);
        sum.c[j] = add_times(first, negative(conjugate(g.row[0].c[l])), conjugate(g.row[1].c[k]));
#else
        cplx element = scaled(lane_of(j == 0 ? -1 : 1), conjugate(g.row[0].c[1 - j]));
        sum.c[j] = adding ? plus(sum.c[j], element) : element;
#endif
    }
    return sum;
}

SITE_FN vector last_row(group g) {
    return cofactor_row(g, false, vector_zero());
}

SITE_FN matrix completed(group g) {
    matrix m;
    EACH(i, ROWS)
        m.row[i] = g.row[i];
    m.row[ROWS] = last_row(g);
    return m;
}

SITE_FN matrix add_group(matrix sum, group g) {
    EACH(i, ROWS)
        sum.row[i] = vector_plus(sum.row[i], g.row[i]);
    sum.row[ROWS] = cofactor_row(g, true, sum.row[ROWS]);
    return sum;
}

SITE_FN group leading_rows(matrix m) {
    group g;
    EACH(i, ROWS)
        g.row[i] = m.row[i];
    return g;
}

SITE_FN matrix matrix_diagonal(real value) {
    matrix m;
    EACH(i, NC)
        EACH(j, NC)
            m.row[i].c[j] = cplx_real(i == j ? value : 0);
    return m;
}

SITE_FN group group_unit(void) {
    return leading_rows(matrix_diagonal(1));
}

SITE_FN matrix matrix_scaled(lane factor, matrix m) {
    EACH(i, NC)
        m.row[i] = vector_scaled(factor, m.row[i]);
    return m;
}

SITE_FN matrix add_weighted(matrix sum, double weight, matrix m) {
    EACH(i, NC)
        sum.row[i] = vector_add_scaled(sum.row[i], lane_of((real)weight), m.row[i]);
    return sum;
}

SITE_FN matrix matrix_times(cplx factor, matrix m) {
    EACH(i, NC)
        m.row[i] = vector_times(factor, m.row[i]);
    return m;
}

SITE_FN matrix adjoint(matrix m) {
    matrix a;
    EACH(i, NC)
        EACH(j, NC)
            a.row[i].c[j] = conjugate(m.row[j].c[i]);
    return a;
}

SITE_FN cplx trace(matrix m) {
    cplx sum = m.row[0].c[0];
    EACH(i, NC - 1)
        sum = plus(sum, m.row[i + 1].c[i + 1]);
    return sum;
}

SITE_FN group group_choose(mask condition, group if_set, group if_clear) {
    EACH(i, ROWS)
        if_set.row[i] = vector_choose(condition, if_set.row[i], if_clear.row[i]);
    return if_set;
}

SITE_FN vector row_times(vector row, matrix m) {
    vector sum = vector_times(row.c[0], m.row[0]);
    EACH(k, NC - 1)
        sum = vector_add_times(sum, row.c[k + 1], m.row[k + 1]);
    return sum;
}

SITE_FN group product(group a, matrix b) {
    EACH(i, ROWS)
        a.row[i] = row_times(a.row[i], b);
    return a;
}

SITE_FN matrix full_product(matrix a, matrix b) {
    EACH(i, NC)
        a.row[i] = row_times(a.row[i], b);
    return a;
}

/* sum + m v */
SITE_FN vector add_applied(vector sum, matrix m, vector v) {
    EACH(k, NC)
        EACH(i, NC)
            sum.c[i] = add_times(sum.c[i], m.row[i].c[k], v.c[k]);
    return sum;
}

/* m m^+, which is Hermitian. */
SITE_FN matrix gram(matrix m) {
    matrix q;
    EACH(i, NC)
        EACH(j, NC) {
            if (j == i)
                q.row[i].c[i] = cplx_of(length2(m.row[i]), lane_of(0));
            else
                q.row[i].c[j] = j > i ? inner(m.row[i], m.row[j]) : conjugate(q.row[j].c[i]);
        }
    return q;
}

/* Tr(a b) of Hermitian matrices. */
SITE_FN lane hermitian_trace(matrix a, matrix b) {
    lane diagonal = lane_of(0), above = lane_of(0);
    EACH(i, NC)
        EACH(j, NC) {
            if (j == i)
                diagonal = mul_add(a.row[i].c[i].re, b.row[i].c[i].re, diagonal);
            else if (j > i)
                above = add_dot(above, a.row[i].c[j], b.row[i].c[j]);
        }
    return mul_add(lane_of(2), above, diagonal);
}

/* The Hermitian Q for which i Q is the traceless part of (m - m^+) / 2. */
SITE_FN matrix generator(matrix m) {
    lane mean = trace(m).im * (real)(1.0 / NC);
    matrix q;
    EACH(i, NC)
        EACH(j, NC) {
            cplx twice = minus(m.row[i].c[j], conjugate(m.row[j].c[i]));
            if (j == i)
                q.row[i].c[i] = cplx_of(m.row[i].c[i].im - mean, lane_of(0));
            else
                q.row[i].c[j] = j > i ? scaled(lane_of((real)0.5), cplx_of(twice.im, -twice.re))
                                      : conjugate(q.row[j].c[i]);
        }
    return q;
}

/* Gram-Schmidt. It is not gauge covariant, so it only removes rounding errors or shapes noise. */
SITE_FN group orthonormal(group g) {
    EACH(i, ROWS) {
        if (i > 0)
            g.row[i] = vector_add_times(g.row[i], negative(inner(g.row[i], g.row[0])), g.row[0]);
        g.row[i] = vector_scaled(reciprocal_root(length2(g.row[i])), g.row[i]);
    }
    return g;
}
