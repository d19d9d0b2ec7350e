/* Staples around the line along mu from the site at `tail` to the one at `head`, and their sums. A staple
 * goes `span` sites out along its plane's nu, which is how long the plane's `across` lines are. */
#pragma once

#include "site/place.h"

enum { ANY_PLANES = 0 };

SITE_FN group upper_staple(const struct staple_plane *plane, int span, int storage, const struct place *at,
                           struct hop tail, struct hop head) {
    struct hop up = hop_along(at, plane->nu, span);
    group staple = leading_rows(operand_at(plane->across, storage, at, tail));
    staple = product(staple, operand_at(plane->along, storage, at, hop_sum(tail, up)));
    return product(staple, adjoint(operand_at(plane->across, storage, at, head)));
}

SITE_FN group lower_staple(const struct staple_plane *plane, int span, int storage, const struct place *at,
                           struct hop tail, struct hop head) {
    struct hop down = hop_along(at, plane->nu, -span);
    group staple = leading_rows(adjoint(operand_at(plane->across, storage, at, hop_sum(tail, down))));
    staple = product(staple, operand_at(plane->along, storage, at, hop_sum(tail, down)));
    return product(staple, operand_at(plane->across, storage, at, hop_sum(head, down)));
}

/* What a kernel is compiled for. Callers pass constants, so that the other cases vanish. */
struct smear_kind {
    enum blend blend;
    int planes;  /* of every update, or ANY_PLANES */
    int storage; /* reals per link of packed operands */
    bool is_in_rings;
};

/* What the updates at one place have from each other. */
struct sharing {
    shared_forces *forces;
    shared_staples *given; /* to each member of a ring */
    int member;
    const group *kept; /* the upper staple in this member's first plane */
};

SITE_FN bool shares_plaquettes(enum blend blend) {
    return blend == BLEND_STOUT || blend == BLEND_RECTANGLES;
}

/* A sum that so far has only the first plane. */
SITE_FN matrix weighted_in_time(matrix sum, const struct smear_pass *pass, const struct link_update *update) {
    bool is_weighted = pass->time_weight != 1 && update->planes[0].nu == TIME;
    return __builtin_expect(is_weighted, 0) ? matrix_scaled(lane_of((real)pass->time_weight), sum) : sum;
}

/* Of the two upper staples in the update's first plane, gives one to the `next` member and returns its own.
 */
SITE_FN group share_staple(shared_staples *given, int next, const struct link_update *update,
                           const struct place *at) {
    const struct staple_plane *plane = update->planes;
    matrix far_sides =
        completed(product(link_at(plane->along.field, at, hop_along(at, plane->nu, 1)),
                          adjoint(matrix_at(plane->across.field, at, hop_along(at, update->mu, 1)))));
    staple_store(given, next, product(link_at(plane->along.field, at, hop_here()), adjoint(far_sides)));
    return product(link_at(plane->across.field, at, hop_here()), far_sides);
}

SITE_FN matrix ring_staple_sum(const struct link_update *update, int planes, struct sharing sharing,
                               const struct place *at) {
    struct hop ahead = hop_along(at, update->mu, 1);
    matrix sum = completed(*sharing.kept);
    EACH(p, SPACE_DIRECTIONS)
        if (p < 2 || p < planes)
            sum = add_group(sum, lower_staple(&update->planes[p], 1, UNPACKED, at, hop_here(), ahead));
    if (planes > 2)
        sum = add_group(sum, upper_staple(&update->planes[2], 1, UNPACKED, at, hop_here(), ahead));
    shared_wait();
    return add_group(sum, staple_at(sharing.given, sharing.member));
}

/* `sum` is not read if `is_empty`. Stout and its kin leave out the upper staple: see force.h. */
SITE_FN matrix add_plane(matrix sum, bool is_empty, const struct staple_plane *plane, struct smear_kind kind,
                         const struct place *at, struct hop ahead) {
    if (!shares_plaquettes(kind.blend)) {
        group upper = upper_staple(plane, 1, kind.storage, at, hop_here(), ahead);
        sum = is_empty ? completed(upper) : add_group(sum, upper);
        is_empty = false;
    }
    group lower = lower_staple(plane, 1, kind.storage, at, hop_here(), ahead);
    return is_empty ? completed(lower) : add_group(sum, lower);
}

SITE_FN matrix staple_sum(const struct smear_pass *pass, const struct link_update *update,
                          struct smear_kind kind, const struct place *at, struct sharing sharing) {
    if (kind.is_in_rings)
        return ring_staple_sum(update, kind.planes == ANY_PLANES ? update->plane_count : kind.planes, sharing,
                               at);
    struct hop ahead = hop_along(at, update->mu, 1);
    matrix sum = matrix_diagonal(0);
    EACH(p, kind.planes) {
        sum = add_plane(sum, p == 0, &update->planes[p], kind, at, ahead);
        sum = p == 0 ? weighted_in_time(sum, pass, update) : sum;
    }
    int looped = kind.planes == ANY_PLANES ? update->plane_count : 0;
    ROLLED
    for (int p = 0; p < looped; p++) {
        sum = add_plane(sum, false, &update->planes[p], kind, at, ahead);
        sum = p == 0 ? weighted_in_time(sum, pass, update) : sum;
    }
    return sum;
}
