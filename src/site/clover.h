/* The field strength from clovers, and its densities of energy and topological charge:
 *
 *     E = -sum_{mu<nu} Tr F^2,  q = -Tr(F_yz F_xt + F_zx F_yt + F_xy F_zt) / (4 pi^2) */
#pragma once

#include "site/staple.h"

struct clover_task {
    struct links lines[MAX_LEAF_SIDE];
    struct clover_sum strength;
    int spans[MAX_LEAF_SIDE][DIRECTIONS]; /* the lengths of the lines, below the extent */
};

/* Two leaves that share a line along mu are that line times the difference of its staples, since a leaf and
 * its reverse differ only in sign here. */
SITE_FN matrix staple_difference(group upper, group lower) {
    return adjoint(add_weighted(completed(upper), -1, completed(lower)));
}

/* The Hermitian G for which i G / 4 is TA of the leaves' mean. `leaf` gets Re Tr of the one ahead. */
SITE_FN matrix clover(const struct staple_plane *plane, int mu, int length, int span, const struct place *at,
                      lane *leaf) {
    struct hop here = hop_here(), ahead = hop_along(at, mu, length), behind = hop_along(at, mu, -length);
    group upper = upper_staple(plane, span, UNPACKED, at, here, ahead);
    matrix front = staple_difference(upper, lower_staple(plane, span, UNPACKED, at, here, ahead));
    matrix line = matrix_at(plane->along.field, at, here), staple = completed(upper);
    *leaf = lane_of(0);
    EACH(i, NC)
        *leaf += inner(line.row[i], staple.row[i]).re;
    front = generator(full_product(line, front));
    upper = upper_staple(plane, span, UNPACKED, at, behind, here);
    matrix back = staple_difference(upper, lower_staple(plane, span, UNPACKED, at, behind, here));
    return add_weighted(front, 1, generator(full_product(back, matrix_at(plane->along.field, at, behind))));
}

SITE_FN matrix plain_strength(const struct clover_task *task, int mu, int nu, const struct place *at,
                              lane *plaquette) {
    struct staple_plane plane = {nu, {task->lines[0].along[mu], false}, {task->lines[0].along[nu], false}};
    return clover(&plane, mu, 1, 1, at, plaquette);
}

SITE_FN matrix improved_strength(const struct clover_task *task, int mu, int nu, const struct place *at,
                                 lane *plaquette) {
    algebra sum = algebra_of(matrix_diagonal(0));
    /* Backwards, so that the last leaf is the plaquette. */
    ROLLED
    for (int i = task->strength.count; i-- > 0;) {
        int along = task->strength.terms[i].along - 1, across = task->strength.terms[i].across - 1;
        struct staple_plane plane = {
            nu, {task->lines[along].along[mu], false}, {task->lines[across].along[nu], false}};
        matrix term = clover(&plane, mu, task->spans[along][mu], task->spans[across][nu], at, plaquette);
        sum = algebra_add(sum, task->strength.terms[i].weight, algebra_of(term));
    }
    return hermitian_of(sum);
}

SITE_FN void add_densities(const struct clover_task *task, bool is_improved, const struct place *at,
                           struct partial_sums *partial) {
    lane sums[CLOVER_SUMS];
    EACH(i, CLOVER_SUMS)
        sums[i] = lane_of(0);
    algebra magnetic = algebra_of(matrix_diagonal(0));
    ROLLED
    for (int plane = 0; plane < 2 * SPACE_DIRECTIONS; plane++) {
        bool is_electric = plane % 2;
        int axis = plane / 2, mu = is_electric ? axis : (axis + 1) % 3,
            nu = is_electric ? TIME : (axis + 2) % 3;
        lane plaquette = lane_of(0);
        matrix strength = is_improved ? improved_strength(task, mu, nu, at, &plaquette)
                                      : plain_strength(task, mu, nu, at, &plaquette);
        lane energy = hermitian_trace(strength, strength) * (real)(1.0 / 16);
        if (is_electric) {
            sums[PLAQUETTE_TEMPORAL] += plaquette;
            sums[CLOVER_TEMPORAL_ENERGY] += energy;
            sums[CLOVER_CHARGE] +=
                hermitian_trace(hermitian_of(magnetic), strength) * (real)(1 / (64 * M_PI * M_PI));
        } else {
            sums[PLAQUETTE_SPATIAL] += plaquette;
            sums[CLOVER_SPATIAL_ENERGY] += energy;
        }
        magnetic = algebra_of(strength);
    }
    EACH(i, CLOVER_SUMS)
        sums_add(partial, i, sums[i]);
}

SITE_FN void clover_site(const void *task, const struct place *at, struct partial_sums *partial) {
    add_densities((const struct clover_task *)task, false, at, partial);
}

SITE_FN void improved_clover_site(const void *task, const struct place *at, struct partial_sums *partial) {
    add_densities((const struct clover_task *)task, true, at, partial);
}
