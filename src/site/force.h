/* The force on one link in the exponential blends of backend.h.
 *
 * The upper staples of two links that leave a site close the same plaquette, whose force on them differs only
 * in sign. Where a pass updates both, the back end has that computed once, into `shared_forces`. */
#pragma once

#include "site/staple.h"

SITE_FN matrix outward_link(const struct staple_plane *plane, int side, const struct place *at,
                            struct hop from) {
    return side > 0
               ? matrix_at(plane->across.field, at, from)
               : adjoint(matrix_at(plane->across.field, at, hop_sum(from, hop_along(at, plane->nu, -1))));
}

/* Around the link and the next. */
SITE_FN group long_staple(int mu, const struct staple_plane *plane, int side, const struct place *at) {
    struct hop aside = hop_along(at, plane->nu, side);
    group path = leading_rows(outward_link(plane, side, at, hop_here()));
    path = product(path, matrix_at(plane->along.field, at, aside));
    path = product(path, matrix_at(plane->along.field, at, hop_sum(aside, hop_along(at, mu, 1))));
    return product(path, adjoint(outward_link(plane, side, at, hop_along(at, mu, 2))));
}

SITE_FN void prepare_rectangles(const struct smear_pass *pass, const struct link_update *update,
                                const struct place *at) {
    matrix sum = matrix_diagonal(0);
    ROLLED
    for (int p = 0; p < update->plane_count; p++) {
        EACH(lower, 2)
            sum = add_group(sum, long_staple(update->mu, &update->planes[p], lower ? -1 : 1, at));
        sum = p == 0 ? weighted_in_time(sum, pass, update) : sum;
    }
    group pair = product(link_at(update->base.field, at, hop_here()),
                         matrix_at(update->base.field, at, hop_along(at, update->mu, 1)));
    link_store(update->pairs, at, pair);
    algebra_store(update->force, at, loop_force(sum, completed(pair)));
}

/* The element of `force` one site behind along mu, brought here. */
SITE_FN algebra force_behind(const struct link_update *update, const struct place *at) {
    struct hop behind = hop_along(at, update->mu, -1);
    return transported(adjoint(matrix_at(update->base.field, at, behind)),
                       algebra_at(update->force, at, behind));
}

/* The last row is linear in the first. */
SITE_FN matrix add_weighted_group(matrix sum, lane weight, group g) {
    EACH(i, ROWS)
        sum.row[i] = vector_add_scaled(sum.row[i], weight, g.row[i]);
    g.row[0] = vector_scaled(weight, g.row[0]);
    sum.row[ROWS] = cofactor_row(g, true, sum.row[ROWS]);
    return sum;
}

/* Adds the rectangles whose short side is the link. Those whose long side holds it are in `force`. */
SITE_FN matrix add_tall_staples(matrix sum, const struct smear_pass *pass, const struct link_update *update,
                                const struct place *at) {
    struct hop ahead = hop_along(at, update->mu, 1);
    ROLLED
    for (int p = 0; p < update->plane_count; p++) {
        struct staple_plane plane = update->planes[p];
        plane.across.field = pass->updates[plane.nu].pairs;
        lane weight = lane_of((real)(pass->rectangle_weight * (plane.nu == TIME ? pass->time_weight : 1)));
        sum = add_weighted_group(sum, weight, upper_staple(&plane, 2, UNPACKED, at, hop_here(), ahead));
        sum = add_weighted_group(sum, weight, lower_staple(&plane, 2, UNPACKED, at, hop_here(), ahead));
    }
    return sum;
}

SITE_FN algebra zeuthen_force(const struct link_update *update, const struct place *at, matrix link) {
    algebra ahead = transported(link, algebra_at(update->force, at, hop_along(at, update->mu, 1)));
    algebra around = algebra_add(ahead, 1, force_behind(update, at));
    return algebra_add(algebra_scaled(1. / 12, around), 5. / 6, algebra_at(update->force, at, hop_here()));
}

/* The planes a < b are numbered b (b - 1) / 2 + a, so that the spatial ones come first. */
SITE_FN int plane_total(const struct smear_pass *pass) {
    return pass->update_count * (pass->update_count - 1) / 2;
}

/* That on the link along a. */
SITE_FN void share_plaquette(shared_forces *shared, int plane, const struct smear_pass *pass,
                             const struct place *at) {
    int b = 1 + (plane >= 1) + (plane >= 3), a = plane - b * (b - 1) / 2;
    const void *along = pass->updates[a].base.field, *across = pass->updates[b].base.field;
    group out = product(link_at(across, at, hop_here()), matrix_at(along, at, hop_along(at, b, 1)));
    group back = product(link_at(along, at, hop_here()), matrix_at(across, at, hop_along(at, a, 1)));
    shared_store(shared, plane, algebra_of(generator(completed(product(out, adjoint(completed(back)))))));
}

SITE_FN algebra add_plaquettes(algebra force, shared_forces *shared, const struct smear_pass *pass,
                               const struct link_update *update) {
    shared_wait();
    EACH(p, SPACE_DIRECTIONS)
        if (p < update->plane_count) {
            int mu = update->mu, nu = update->planes[p].nu, a = mu < nu ? mu : nu, b = mu + nu - a;
            double weight = nu == TIME ? pass->staple_weight * pass->time_weight : pass->staple_weight;
            force = algebra_add(force, mu < nu ? weight : -weight, shared_at(shared, b * (b - 1) / 2 + a));
        }
    return force;
}

/* Also gives the link. */
SITE_FN algebra link_force(const struct smear_pass *pass, const struct link_update *update,
                           struct smear_kind kind, const struct place *at, struct sharing sharing,
                           matrix *link) {
    if (kind.blend == BLEND_ZEUTHEN) {
        *link = matrix_at(update->base.field, at, hop_here());
        return zeuthen_force(update, at, *link);
    }
    matrix staples = staple_sum(pass, update, kind, at, sharing);
    if (kind.blend == BLEND_RECTANGLES)
        staples =
            add_tall_staples(matrix_scaled(lane_of((real)pass->staple_weight), staples), pass, update, at);
    *link = matrix_at(update->base.field, at, hop_here());
    algebra force = loop_force(staples, *link);
    if (kind.blend == BLEND_RECTANGLES)
        force =
            algebra_add(force, pass->rectangle_weight,
                        algebra_add(algebra_at(update->force, at, hop_here()), 1, force_behind(update, at)));
    else
        force = algebra_scaled(pass->staple_weight, force);
    return shares_plaquettes(kind.blend) ? add_plaquettes(force, sharing.forces, pass, update) : force;
}
