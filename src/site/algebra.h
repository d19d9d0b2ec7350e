/* Elements i Q of the Lie algebra, by the independent numbers of the traceless Hermitian Q: those above the
 * diagonal, row by row, and then all but the last of the diagonal. */
#pragma once

#include "site/matrix.h"

enum { ABOVE_DIAGONAL = NC * ROWS / 2 };

typedef struct {
    cplx c[ABOVE_DIAGONAL + 1];
} algebra;

SITE_FN algebra algebra_of(matrix q) {
    algebra a;
    EACH(i, NC)
        EACH(j, i)
            a.c[i + j - 1] = q.row[j].c[i];
    a.c[ABOVE_DIAGONAL] = cplx_of(q.row[0].c[0].re, NC == 3 ? q.row[1].c[1].re : lane_of(0));
    return a;
}

SITE_FN matrix hermitian_of(algebra a) {
    cplx diagonal = a.c[ABOVE_DIAGONAL];
    matrix q;
    EACH(i, NC) {
        lane last = NC == 3 ? -(diagonal.re + diagonal.im) : -diagonal.re;
        q.row[i].c[i] = cplx_of(i == ROWS ? last : i == 0 ? diagonal.re : diagonal.im, lane_of(0));
        EACH(j, i) {
            q.row[j].c[i] = a.c[i + j - 1];
            q.row[i].c[j] = conjugate(a.c[i + j - 1]);
        }
    }
    return q;
}

SITE_FN algebra algebra_scaled(double factor, algebra a) {
    EACH(i, ABOVE_DIAGONAL + 1)
        a.c[i] = scaled(lane_of((real)factor), a.c[i]);
    return a;
}

SITE_FN algebra algebra_add(algebra sum, double factor, algebra a) {
    EACH(i, ABOVE_DIAGONAL + 1)
        sum.c[i] = add_scaled(sum.c[i], lane_of((real)factor), a.c[i]);
    return sum;
}

/* TA(a b^+) */
SITE_FN algebra loop_force(matrix a, matrix b) {
    return algebra_of(generator(full_product(a, adjoint(b))));
}

/* u a u^+ */
SITE_FN algebra transported(matrix u, algebra a) {
    return algebra_of(full_product(full_product(u, hermitian_of(a)), adjoint(u)));
}
