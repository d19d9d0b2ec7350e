/* The hopping term H of backend.h at one site. Wuppertal smearing iterates it, and the Laplacian is 6 - H. A
 * link serves several vectors once it is loaded. */
#pragma once

#include "site/place.h"

enum { VECTORS_PER_LINK = 4 };

struct boost {
    real cosine[SPACE_DIRECTIONS], sine[SPACE_DIRECTIONS]; /* of the phases */
    bool is_on;
};

SITE_FN matrix boosted(const struct boost *boost, int mu, matrix link) {
    return matrix_times(cplx_of(lane_of(boost->cosine[mu]), lane_of(boost->sine[mu])), link);
}

/* The links of the place's sites and of their neighbours differ only on a grid of one parity. */
struct stencil {
    const struct link_operand *own_links, *neighbour_links;
    int storage, parity;
    const struct boost *boost; /* or NULL */
};

/* The sides are ahead and behind along x, then y, then z. On a grid of one parity, in a row that begins with
 * the other, a site's neighbour behind has its own x. In the other rows the neighbour ahead has. */
SITE_FN struct hop hop_to_side(struct stencil stencil, int side, const struct place *at) {
    bool behind = side % 2;
    if (side < 2 && stencil.parity != ALL_PARITIES)
        return behind ? hop_in_rows(at, -1, stencil.parity) : hop_in_rows(at, 1, 1 - stencil.parity);
    return hop_along(at, side / 2, behind ? -1 : 1);
}

/* What brings a vector here from that side. */
SITE_FN matrix link_from_side(struct stencil stencil, int side, const struct place *at) {
    int mu = side / 2;
    bool behind = side % 2;
    matrix link =
        behind ? operand_at(stencil.neighbour_links[mu], stencil.storage, at, hop_to_side(stencil, side, at))
               : operand_at(stencil.own_links[mu], stencil.storage, at, hop_here());
    if (stencil.boost && stencil.boost->is_on)
        link = boosted(stencil.boost, mu, link);
    return behind ? adjoint(link) : link;
}

/* Of vectors first .. first + count - 1; count is a constant. */
SITE_FN void sum_hops(vector *sums, struct stencil stencil, struct vectors from, int first, int count,
                      const struct place *at) {
    EACH(v, count)
        sums[v] = vector_zero();
    EACH(side, 2 * SPACE_DIRECTIONS) {
        struct hop hop = hop_to_side(stencil, side, at);
        matrix link = link_from_side(stencil, side, at);
        EACH(v, count)
            sums[v] = add_applied(sums[v], link, vector_at(vector_field(from, at, first + v), at, hop));
    }
}

static inline struct link_operand links_from_slice(const struct grid *grid, void *field, int slice) {
    struct link_operand operand = {(char *)field + (size_t)slice * grid->link_slice_bytes, false};
    return operand;
}
