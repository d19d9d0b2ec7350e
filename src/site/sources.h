/* Point and wall sources, and the sums over a source. Sums take their products in double. */
#pragma once

#include "site/place.h"

struct centred_task {
    struct vectors vectors;
    int centre[SPACE_DIRECTIONS];
    bool everywhere;
};

/* From the nearest image of the centre. */
SITE_FN double distance2(const struct place *at, int l, const int *centre) {
    double sum = 0;
    EACH(mu, SPACE_DIRECTIONS) {
        int apart = abs(coordinate(at, l, mu) - centre[mu]), around = at->layout->extent[mu] - apart;
        double nearest = apart < around ? apart : around;
        sum += nearest * nearest;
    }
    return sum;
}

struct unit_task {
    struct centred_task source;
    struct wall wall;
};

SITE_FN bool is_on_wall(const struct place *at, int l, const struct wall *wall) {
    int odd_coordinates = 0;
    EACH(mu, SPACE_DIRECTIONS)
        odd_coordinates += coordinate(at, l, mu) % 2;
    if (wall->sites == WALL_CORNER)
        return odd_coordinates == 0;
    return wall->sites == WALL_ALL || (odd_coordinates + wall->time) % 2 == (wall->sites == WALL_ODD);
}

/* The phase of a plane wave, in quarter turns. Whole turns are removed before anything is rounded, and the
 * terms have one denominator, so whole momenta are rounded only in the last division. */
SITE_FN double quarter_turns(const struct place *at, int l, const double *momentum) {
    double volume = at->layout->volume, numerator = 0;
    EACH(mu, SPACE_DIRECTIONS) {
        double extent = at->layout->extent[mu], x = coordinate(at, l, mu);
        double k = fmod(momentum[mu], extent), turns = rint(k * x / extent);
        numerator += fma(k, x, -turns * extent) * (volume / extent);
    }
    return 4 * numerator / volume;
}

/* Lane l becomes i to the power `quarters`: exactly if that is whole, and with no negative zero. */
SITE_FN void set_phase(cplx *value, int l, double quarters) {
    double whole = rint(quarters), angle = M_PI_2 * (quarters - whole);
    double re = cos(angle), im = sin(angle);
    for (unsigned turn = (unsigned)(int)whole % 4; turn > 0; turn--) {
        double before = re;
        re = 0 - im;
        im = before;
    }
    lane_set(&value->re, l, (real)re);
    lane_set(&value->im, l, (real)im);
}

SITE_FN void unit_source_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct centred_task *source = &((const struct unit_task *)task)->source;
    const struct wall *wall = &((const struct unit_task *)task)->wall;
    cplx value = cplx_real(0);
    EACH_LANE(l) {
        if (!source->everywhere)
            lane_set(&value.re, l, (real)(distance2(at, l, source->centre) == 0));
        else if (is_on_wall(at, l, wall))
            set_phase(&value, l, quarter_turns(at, l, wall->momentum));
    }
    ROLLED
    for (int v = 0; v < source->vectors.count; v++) {
        vector unit = vector_zero();
        EACH(j, NC)
            if (j == v)
                unit.c[j] = value;
        vector_store(vector_field(source->vectors, at, v), at, unit);
    }
}

SITE_FN void moments_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct centred_task *source = (const struct centred_task *)task;
    double density[LANES] = {0};
    ROLLED
    for (int v = 0; v < source->vectors.count; v++) {
        vector value = vector_at(vector_field(source->vectors, at, v), at, hop_here());
        EACH(j, NC)
            EACH_LANE(l) {
                double re = (double)lane_get(value.c[j].re, l), im = (double)lane_get(value.c[j].im, l);
                density[l] += re * re + im * im;
            }
    }
    EACH_LANE(l) {
        double r2 = distance2(at, l, source->centre), amplitude = sqrt(density[l]);
        sums_add_one(partial, MOMENT_DENSITY, l, density[l]);
        sums_add_one(partial, MOMENT_DENSITY_R2, l, density[l] * r2);
        sums_add_one(partial, MOMENT_AMPLITUDE, l, amplitude);
        sums_add_one(partial, MOMENT_AMPLITUDE_R2, l, amplitude * r2);
    }
}

struct inner_product_task {
    struct vectors left, right;
};

SITE_FN void sums_product(struct partial_sums *partial, int which, lane a, lane b) {
    EACH_LANE(l)
        sums_add_one(partial, which, l, (double)lane_get(a, l) * (double)lane_get(b, l));
}

SITE_FN void inner_product_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct inner_product_task *pair = (const struct inner_product_task *)task;
    ROLLED
    for (int v = 0; v < pair->left.count; v++) {
        vector a = vector_at(vector_field(pair->left, at, v), at, hop_here());
        vector b = vector_at(vector_field(pair->right, at, v), at, hop_here());
        EACH(j, NC) {
            sums_product(partial, COMPLEX_RE, a.c[j].re, b.c[j].re);
            sums_product(partial, COMPLEX_RE, a.c[j].im, b.c[j].im);
            sums_product(partial, COMPLEX_IM, a.c[j].re, b.c[j].im);
            sums_product(partial, COMPLEX_IM, -a.c[j].im, b.c[j].re);
        }
    }
}
