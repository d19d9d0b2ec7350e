/* The two staples of a plane, for the link along mu from the site at `tail` to the one at `head`. */
#pragma once

#include "site/place.h"

SITE_FN group upper_staple(const struct staple_plane *plane, int storage, const struct place *at,
                           struct hop tail, struct hop head) {
    group staple = leading_rows(operand_at(plane->across, storage, at, tail));
    staple =
        product(staple, operand_at(plane->along, storage, at, hop_sum(tail, hop_along(at, plane->nu, 1))));
    return product(staple, adjoint(operand_at(plane->across, storage, at, head)));
}

SITE_FN group lower_staple(const struct staple_plane *plane, int storage, const struct place *at,
                           struct hop tail, struct hop head) {
    struct hop down = hop_along(at, plane->nu, -1);
    group staple = leading_rows(adjoint(operand_at(plane->across, storage, at, hop_sum(tail, down))));
    staple = product(staple, operand_at(plane->along, storage, at, hop_sum(tail, down)));
    return product(staple, operand_at(plane->across, storage, at, hop_sum(head, down)));
}
