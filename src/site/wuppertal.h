/* One Wuppertal step at one site, as backend.h defines it. */
#pragma once

#include "site/hopping.h"

struct hopping {
    real a, b;
    struct boost boost;
};

static inline struct hopping hopping_of(const struct wuppertal *smearing) {
    struct hopping hopping = {(real)smearing->a, (real)smearing->b, {{0}, {0}, false}};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        hopping.boost.cosine[mu] = (real)cos(smearing->phase[mu]);
        hopping.boost.sine[mu] = (real)sin(smearing->phase[mu]);
        hopping.boost.is_on = hopping.boost.is_on || smearing->phase[mu] != 0;
    }
    return hopping;
}

SITE_FN vector blended(const struct hopping *hopping, vector self, vector hops) {
    return vector_add_scaled(vector_scaled(lane_of(hopping->a), self), lane_of(hopping->b), hops);
}

/* to <- a self + b H from */
struct smeared_vectors {
    struct vectors to, from, self;
};

/* `links` begin at the vectors' first slice. Does vectors first .. first + count - 1; count is a constant. */
SITE_FN void smear_vectors(const struct hopping *hopping, const struct link_operand *links, int storage,
                           struct smeared_vectors vectors, int first, int count, const struct place *at) {
    struct stencil stencil = {links, links, storage, ALL_PARITIES, &hopping->boost};
    vector sums[VECTORS_PER_LINK];
    sum_hops(sums, stencil, vectors.from, first, count, at);
    EACH(v, count)
        sums[v] =
            blended(hopping, vector_at(vector_field(vectors.self, at, first + v), at, hop_here()), sums[v]);
    EACH(v, count)
        vector_store(vector_field(vectors.to, at, first + v), at, sums[v]);
}

/* Dirac fields come in fours, and point sources in Nc. */
SITE_FN void wuppertal_step(const struct hopping *hopping, const struct link_operand *links, int storage,
                            struct smeared_vectors vectors, const struct place *at) {
    int first = 0, count = vectors.from.count;
    for (; count - first >= VECTORS_PER_LINK; first += VECTORS_PER_LINK)
        smear_vectors(hopping, links, storage, vectors, first, VECTORS_PER_LINK, at);
    if (count - first == NC)
        smear_vectors(hopping, links, storage, vectors, first, NC, at);
    else
        for (; first < count; first++)
            smear_vectors(hopping, links, storage, vectors, first, 1, at);
}
