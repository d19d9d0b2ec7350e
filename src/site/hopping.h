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

/* In a row that begins with the other parity, a site's neighbour behind has its own x on the grid. In the
 * other rows the neighbour ahead has. */
SITE_FN struct hop hop_to_neighbour(const struct place *at, int parity, int mu, bool behind) {
    if (mu == 0 && parity != ALL_PARITIES)
        return behind ? hop_in_rows(at, -1, parity) : hop_in_rows(at, 1, 1 - parity);
    return hop_along(at, mu, behind ? -1 : 1);
}

/* Of vectors first .. first + count - 1; count is a constant. */
SITE_FN void sum_hops(vector *sums, struct stencil stencil, struct vectors from, int first, int count,
                      const struct place *at) {
    EACH(v, count)
        sums[v] = vector_zero();
    EACH(side, 2 * SPACE_DIRECTIONS) {
        int mu = side / 2;
        bool behind = side % 2;
        struct hop hop = hop_to_neighbour(at, stencil.parity, mu, behind);
        matrix link = behind ? operand_at(stencil.neighbour_links[mu], stencil.storage, at, hop)
                             : operand_at(stencil.own_links[mu], stencil.storage, at, hop_here());
        if (stencil.boost && stencil.boost->is_on)
            link = boosted(stencil.boost, mu, link);
        EACH(v, count)
            sums[v] = add_applied(sums[v], behind ? adjoint(link) : link,
                                  vector_at(vector_field(from, at, first + v), at, hop));
    }
}

static inline struct link_operand links_from_slice(const struct grid *grid, void *field, int slice) {
    struct link_operand operand = {(char *)field + (size_t)slice * grid->link_slice_bytes, false};
    return operand;
}
