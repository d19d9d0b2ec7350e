#include "field/links/rings.h"

/* NULL if the two do not have the same plaquettes in any plane. */
static const struct staple_plane *common_plane(const struct link_update *own,
                                               const struct link_update *other) {
    for (const struct staple_plane *a = own->planes; a < own->planes + own->plane_count; a++)
        for (const struct staple_plane *b = other->planes; b < other->planes + other->plane_count; b++)
            if (a->nu == other->mu && b->nu == own->mu && a->along.field == b->across.field &&
                a->across.field == b->along.field)
                return a;
    return NULL;
}

struct smear_pass arranged_in_rings(const struct smear_pass *pass) {
    int members = pass->updates[0].plane_count + 1;
    if (!sums_all_staples(pass->blend) || pass->time_weight != 1 || members < 3 ||
        pass->update_count % members)
        return *pass;
    const int distances[] = {1, members - 1,
                             2}; /* to the next member, the one before, and the opposite one */
    struct smear_pass arranged = *pass;
    for (int i = 0; i < pass->update_count; i++)
        for (int p = 0; p < members - 1 && p < SPACE_DIRECTIONS; p++) {
            int other = i - i % members + (i + distances[p]) % members;
            const struct staple_plane *plane = common_plane(&pass->updates[i], &pass->updates[other]);
            if (!plane)
                return *pass;
            arranged.updates[i].planes[p] = *plane;
        }
    arranged.is_in_rings = true;
    return arranged;
}
