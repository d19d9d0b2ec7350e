/* An SU(3) link as eight reals, accurate to rounding everywhere in the group.
 *
 * The first row a is a point of the 5-sphere. The second is a point of the 3-sphere orthogonal to it, in
 * the basis of the last two rows of a reflection that takes (1, 0, 0) to a. Each point is kept in
 * stereographic coordinates, which floating point resolves equally well up to the pole, so unit links
 * and centre elements are no special case. Unpacking needs no root and no angle. */
#pragma once

#include "site/matrix.h"

typedef struct {
    lane first[5], second[3];
} eight_reals;

/* Keeps a point at the pole finite, by moving it less than rounding does. */
#define POLE_OFFSET ((real)BY_PRECISION(1e-8, 1e-18))

SITE_FN void from_sphere(lane *plane, const lane *point, int dimension) {
    lane rest2 = lane_of(0);
    EACH(i, dimension) {
        plane[i] = point[i + 1];
        if (i == 0)
            plane[i] = choose(lane_abs(plane[i]) < POLE_OFFSET, lane_of(POLE_OFFSET), plane[i]);
        rest2 = mul_add(plane[i], plane[i], rest2);
    }
    /* 1 / (1 + x0), without the cancellation near the pole. */
    lane far = 1 + lane_abs(point[0]),
         factor = choose(point[0] < 0, far * reciprocal(rest2), reciprocal(far));
    EACH(i, dimension)
        plane[i] *= factor;
}

SITE_FN void to_sphere(lane *point, const lane *plane, int dimension) {
    lane length2 = lane_of(1);
    EACH(i, dimension)
        length2 = mul_add(plane[i], plane[i], length2);
    lane factor = 2 * reciprocal(length2);
    point[0] = factor - 1;
    EACH(i, dimension)
        point[i + 1] = factor * plane[i];
}

/* Row 0 is a. With q = (a1, a2) / (1 + a0), row i is e_i - conj(q_i) (a + e_0) (1 + a0) / (1 + conj a0). */
SITE_FN matrix first_row_frame(const lane *plane) {
    lane point[6];
    to_sphere(point, plane, 5);
    matrix frame;
    EACH(j, NC)
        frame.row[0].c[j] = cplx_of(point[2 * j], point[2 * j + 1]);
    /* 1 + a0 is a real multiple of 1 + i plane[0], and the others are the same multiple of theirs. */
    cplx tilt = cplx_of(lane_of(1), plane[0]);
    cplx inverse = scaled(reciprocal(modulus2(tilt)), tilt);
    EACH(i, 2) {
        cplx weight = times(cplx_of(-plane[2 * i + 1], plane[2 * i + 2]), inverse);
        cplx along_first = times(conjugate(frame.row[0].c[i + 1]), negative(times(tilt, inverse)));
        frame.row[i + 1].c[0] = along_first;
        EACH(j, 2)
            frame.row[i + 1].c[j + 1] = add_times(cplx_real(i == j), weight, frame.row[0].c[j + 1]);
    }
    return frame;
}

SITE_FN eight_reals pack_eight(group link) {
    eight_reals packed;
    lane point[6];
    EACH(j, NC) {
        point[2 * j] = link.row[0].c[j].re;
        point[2 * j + 1] = link.row[0].c[j].im;
    }
    from_sphere(packed.first, point, 5);
    matrix frame = first_row_frame(packed.first);
    EACH(i, 2) {
        cplx component = inner(link.row[1], frame.row[i + 1]);
        point[2 * i] = component.re;
        point[2 * i + 1] = component.im;
    }
    from_sphere(packed.second, point, 3);
    return packed;
}

SITE_FN group unpack_eight(eight_reals packed) {
    matrix frame = first_row_frame(packed.first);
    lane point[4];
    to_sphere(point, packed.second, 3);
    group link = {{frame.row[0], vector_add_times(vector_times(cplx_of(point[0], point[1]), frame.row[1]),
                                                  cplx_of(point[2], point[3]), frame.row[2])}};
    return link;
}
