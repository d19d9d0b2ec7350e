/* Random fields from a counter-based generator, so that a site's numbers depend on nothing but the key,
 * the stream and its place on the whole lattice. */
#pragma once

#include "site/place.h"

/* Philox needs no x86 intrinsics, whose headers some versions of nvcc cannot read. */
#define R123_USE_SSE 0
#include <Random123/philox.h>

/* Site numbers need at most 48 bits; `draw` takes the rest. */
SITE_FN philox4x32_ctr_t random_bits(const struct noise *noise, const struct place *at, int l, int draw) {
    uint64_t site = (uint64_t)noise->first_time * (uint64_t)at->layout->volume + site_in_range(at, l);
    philox4x32_ctr_t counter = {{(uint32_t)site, (uint32_t)(site >> 32) | (uint32_t)draw << 16,
                                 (uint32_t)noise->stream, (uint32_t)(noise->stream >> 32)}};
    philox4x32_key_t key = {{noise->key[0], noise->key[1]}};
    return philox4x32(counter, key);
}

struct noise_task {
    struct vectors vectors;
    struct noise noise;
    struct noise_pattern pattern;
};

/* Each spin and colour takes two bits of the first word: a sign, and in Z4 whether it is imaginary. */
SITE_FN void noise_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct noise_task *source = (const struct noise_task *)task;
    struct noise_pattern pattern = source->pattern;
    int colors = pattern.by_color ? NC : 1,
        spins = source->vectors.count / colors / (pattern.by_parity ? 2 : 1);
    uint32_t bits[LANES];
    int parity[LANES];
    EACH_LANE(l) {
        bits[l] = random_bits(&source->noise, at, l, 0).v[0];
        int sum = at->x + coordinate(at, l, 1) + coordinate(at, l, 2) + source->noise.first_time + at->nth;
        parity[l] = pattern.by_parity ? sum % 2 : 0;
    }
    ROLLED
    for (int v = 0; v < source->vectors.count; v++) {
        vector value = vector_zero();
        int spin = v % spins, color = v / spins % colors, piece = v / spins / colors;
        EACH(j, NC)
            EACH_LANE(l) {
                uint32_t own = bits[l] >> 2 * (spin * NC + (pattern.is_color_diagonal ? 0 : j));
                bool is_inside = parity[l] == piece && (!pattern.by_color || j == color);
                real sign = (real)(is_inside ? own & 1 ? -1 : 1 : 0);
                bool imaginary = pattern.roots == 4 && own & 2;
                lane_set(&value.c[j].re, l, imaginary ? 0 : sign);
                lane_set(&value.c[j].im, l, imaginary ? sign : 0);
            }
        vector_store(vector_field(source->vectors, at, v), at, value);
    }
}

struct random_links_task {
    struct links links;
    struct noise noise;
    double bias;
};

/* Box-Muller: real and imaginary parts of variance 1/2. */
RARE_FN void gaussian(cplx *z, const struct noise *noise, const struct place *at, int draw) {
    EACH_LANE(l) {
        philox4x32_ctr_t bits = random_bits(noise, at, l, draw);
        double radius = sqrt(-log((bits.v[0] + 0.5) * 0x1p-32)), angle = 2 * M_PI * 0x1p-32 * bits.v[1];
        lane_set(&z->re, l, (real)(radius * cos(angle)));
        lane_set(&z->im, l, (real)(radius * sin(angle)));
    }
}

SITE_FN void random_links_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct random_links_task *random = (const struct random_links_task *)task;
    ROLLED
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (!random->links.along[mu])
            continue;
        group rows = group_unit();
        EACH(i, ROWS) {
            EACH(j, NC)
                gaussian(&rows.row[i].c[j], &random->noise, at, (mu * NC + i) * NC + j);
            rows.row[i].c[i].re += (real)random->bias;
        }
        /* Nearly parallel rows come out of one round less than orthogonal. */
        link_store(random->links.along[mu], at, orthonormal(orthonormal(rows)));
    }
}
