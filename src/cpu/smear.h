/* Link smearing on the CPU: a place does all of a pass's updates in turn, while their links are in cache. */
#pragma once

#include "cpu/sweep.h"
#include "site/smear.h"

/* The processor's own prefetching loses track of so many streams. Asks for the blocks a little further along
 * x that the rows done so far have not left in the nearest cache. */
SITE_FN void prefetch_ahead(const struct link_update *update, const struct place *at) {
    enum { LINE_BYTES = 64, BLOCKS_AHEAD = 2 };
    const struct layout *layout = at->layout;
    ptrdiff_t row = layout->extent[0], plane = row * layout->y.piece, own = at->block + BLOCKS_AHEAD;
    const group *links = (const group *)update->base.field + own;
    const void *wanted[] = {(const group *)(update->out.field ? update->out.field : update->force) + own,
                            links + row, links + plane * wrapped_step(at->z, 1, layout->z.piece),
                            links + plane * wrapped_step(at->z, -1, layout->z.piece)};
    EACH(i, (int)COUNT_OF(wanted))
        EACH(line, ((int)sizeof(group) + LINE_BYTES - 1) / LINE_BYTES)
            __builtin_prefetch((const char *)wanted[i] + line * LINE_BYTES);
}

SITE_FN void smear_rings(const struct smear_pass *pass, enum blend blend, const struct place *at) {
    int members = pass->updates[0].plane_count + 1;
    for (const struct link_update *ring = pass->updates; ring < pass->updates + pass->update_count;
         ring += members) {
        shared_staples given;
        group kept[DIRECTIONS];
        for (int i = 0; i < members; i++)
            kept[i] = share_staple(&given, i + 1 < members ? i + 1 : 0, &ring[i], at);
        for (int i = 0; i < members; i++) {
            prefetch_ahead(&ring[i], at);
            smear_link(pass, &ring[i], (struct smear_kind){blend, ANY_PLANES, UNPACKED, true}, at,
                       (struct sharing){NULL, &given, i, &kept[i]});
        }
    }
}

SITE_FN void smear_place(const struct smear_pass *pass, enum blend blend, const struct place *at) {
    if (sums_all_staples(blend) && pass->is_in_rings) {
        smear_rings(pass, blend, at);
        return;
    }
    shared_forces forces;
    for (int plane = 0; shares_plaquettes(blend) && plane < plane_total(pass); plane++)
        share_plaquette(&forces, plane, pass, at);
    for (int i = 0; i < pass->update_count; i++) {
        prefetch_ahead(&pass->updates[i], at);
        smear_link(pass, &pass->updates[i], (struct smear_kind){blend, ANY_PLANES, UNPACKED, false}, at,
                   (struct sharing){.forces = &forces});
    }
}

#define SMEAR_SITE(name, blend)                                                                              \
    static void name(const void *task, const struct place *at, struct partial_sums *partial) {               \
        (void)partial;                                                                                       \
        smear_place(task, blend, at);                                                                        \
    }

SMEAR_SITE(polar_site, BLEND_POLAR)
SMEAR_SITE(max_trace_site, BLEND_MAX_TRACE)
SMEAR_SITE(exponential_site, BLEND_EXPONENTIAL)
SMEAR_SITE(stout_site, BLEND_STOUT)
SMEAR_SITE(pairs_site, BLEND_PAIRS)
SMEAR_SITE(rectangles_site, BLEND_RECTANGLES)
SMEAR_SITE(zeuthen_site, BLEND_ZEUTHEN)

static void smear(struct grid *grid, const struct smear_pass *pass, struct slices slices) {
    static site_function *const functions[] = {
        [BLEND_POLAR] = polar_site,
        [BLEND_MAX_TRACE] = max_trace_site,
        [BLEND_EXPONENTIAL] = exponential_site,
        [BLEND_STOUT] = stout_site,
        [BLEND_PAIRS] = pairs_site,
        [BLEND_RECTANGLES] = rectangles_site,
        [BLEND_ZEUTHEN] = zeuthen_site,
    };
    sweep_sites((struct sweep){functions[pass->blend], pass, 0, true}, grid, slices, NULL);
}
