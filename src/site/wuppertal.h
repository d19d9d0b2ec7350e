/* One Wuppertal step at one site, as backend.h defines it. A link serves several vectors once it is loaded.
 */
#pragma once

#include "site/place.h"

enum { VECTORS_PER_LINK = 4 };

struct hopping {
    real a, b;
    real cosine[SPACE_DIRECTIONS], sine[SPACE_DIRECTIONS]; /* of the phases */
    bool boosted;
};

static inline struct hopping hopping_of(const struct wuppertal *smearing) {
    struct hopping hopping = {(real)smearing->a, (real)smearing->b, {0}, {0}, false};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        hopping.cosine[mu] = (real)cos(smearing->phase[mu]);
        hopping.sine[mu] = (real)sin(smearing->phase[mu]);
        hopping.boosted = hopping.boosted || smearing->phase[mu] != 0;
    }
    return hopping;
}

SITE_FN matrix boosted(const struct hopping *hopping, int mu, matrix link) {
    return matrix_times(cplx_of(lane_of(hopping->cosine[mu]), lane_of(hopping->sine[mu])), link);
}

/* `links` begin at the vectors' first slice. Does vectors first .. first + count - 1; count is a constant. */
SITE_FN void hop_vectors(const struct hopping *hopping, const struct link_operand *links, int storage,
                         struct vectors to, struct vectors from, int first, int count,
                         const struct place *at) {
    vector sums[VECTORS_PER_LINK];
    EACH(v, count)
        sums[v] = vector_zero();
    EACH(side, 2 * SPACE_DIRECTIONS) {
        int mu = side / 2;
        bool behind = side % 2;
        struct hop hop = hop_along(at, mu, behind ? -1 : 1);
        matrix link = operand_at(links[mu], storage, at, behind ? hop : hop_here());
        if (hopping->boosted)
            link = boosted(hopping, mu, link);
        EACH(v, count)
            sums[v] = add_applied(sums[v], behind ? adjoint(link) : link,
                                  vector_at(vector_field(from, at, first + v), at, hop));
    }
    EACH(v, count) {
        vector own =
            vector_scaled(lane_of(hopping->a), vector_at(vector_field(from, at, first + v), at, hop_here()));
        sums[v] = vector_add_scaled(own, lane_of(hopping->b), sums[v]);
    }
    EACH(v, count)
        vector_store(vector_field(to, at, first + v), at, sums[v]);
}

/* Dirac fields come in fours, and point sources in Nc. */
SITE_FN void wuppertal_step(const struct hopping *hopping, const struct link_operand *links, int storage,
                            struct vectors to, struct vectors from, const struct place *at) {
    int first = 0;
    for (; from.count - first >= VECTORS_PER_LINK; first += VECTORS_PER_LINK)
        hop_vectors(hopping, links, storage, to, from, first, VECTORS_PER_LINK, at);
    if (from.count - first == NC)
        hop_vectors(hopping, links, storage, to, from, first, NC, at);
    else
        for (; first < from.count; first++)
            hop_vectors(hopping, links, storage, to, from, first, 1, at);
}

static inline struct link_operand links_from_slice(const struct grid *grid, void *field, int slice) {
    struct link_operand operand = {(char *)field + (size_t)slice * grid->link_slice_bytes, false};
    return operand;
}
