/* Complex numbers of lanes. Products accumulate in chains of fused multiply-adds. */
#pragma once

#include "site/lane.h"

typedef struct {
    lane re, im;
} cplx;

SITE_FN cplx cplx_of(lane re, lane im) {
    cplx z = {re, im};
    return z;
}

SITE_FN cplx cplx_real(real re) {
    return cplx_of(lane_of(re), lane_of(0));
}

SITE_FN cplx conjugate(cplx a) {
    return cplx_of(a.re, -a.im);
}

SITE_FN cplx negative(cplx a) {
    return cplx_of(-a.re, -a.im);
}

SITE_FN cplx plus(cplx a, cplx b) {
    return cplx_of(a.re + b.re, a.im + b.im);
}

SITE_FN cplx minus(cplx a, cplx b) {
    return cplx_of(a.re - b.re, a.im - b.im);
}

SITE_FN cplx scaled(lane factor, cplx a) {
    return cplx_of(factor * a.re, factor * a.im);
}

SITE_FN cplx add_scaled(cplx sum, lane factor, cplx a) {
    return cplx_of(mul_add(factor, a.re, sum.re), mul_add(factor, a.im, sum.im));
}

SITE_FN cplx times(cplx a, cplx b) {
    return cplx_of(mul_add(-a.im, b.im, a.re * b.re), mul_add(a.im, b.re, a.re * b.im));
}

SITE_FN cplx add_times(cplx sum, cplx a, cplx b) {
    return cplx_of(mul_add(-a.im, b.im, mul_add(a.re, b.re, sum.re)),
                   mul_add(a.im, b.re, mul_add(a.re, b.im, sum.im)));
}

/* sum + Re(a conj(b)) */
SITE_FN lane add_dot(lane sum, cplx a, cplx b) {
    return mul_add(a.im, b.im, mul_add(a.re, b.re, sum));
}

SITE_FN lane modulus2(cplx a) {
    return mul_add(a.im, a.im, a.re * a.re);
}

SITE_FN cplx cplx_choose(mask condition, cplx if_set, cplx if_clear) {
    return cplx_of(choose(condition, if_set.re, if_clear.re), choose(condition, if_set.im, if_clear.im));
}
