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
    const void *wanted[] = {(const group *)update->out.field + own, links + row,
                            links + plane * wrapped_step(at->z, 1, layout->z.piece),
                            links + plane * wrapped_step(at->z, -1, layout->z.piece)};
    EACH(i, (int)COUNT_OF(wanted))
        EACH(line, ((int)sizeof(group) + LINE_BYTES - 1) / LINE_BYTES)
            __builtin_prefetch((const char *)wanted[i] + line * LINE_BYTES);
}

#define SMEAR_SITE(name, blend, rectangles)                                                                  \
    static void name(const void *task, const struct place *at, struct partial_sums *partial) {               \
        (void)partial;                                                                                       \
        const struct smear_pass *pass = task;                                                                \
        for (int i = 0; i < pass->update_count; i++) {                                                       \
            prefetch_ahead(&pass->updates[i], at);                                                           \
            smear_link(pass, &pass->updates[i],                                                              \
                       (struct smear_kind){blend, ANY_PLANES, rectangles, UNPACKED}, at);                    \
        }                                                                                                    \
    }

SMEAR_SITE(polar_site, BLEND_POLAR, false)
SMEAR_SITE(max_trace_site, BLEND_MAX_TRACE, false)
SMEAR_SITE(exponential_site, BLEND_EXPONENTIAL, false)
SMEAR_SITE(rectangles_site, BLEND_EXPONENTIAL, true)

static void smear(struct grid *grid, const struct smear_pass *pass, struct slices slices) {
    site_function *function = pass->blend == BLEND_POLAR       ? polar_site
                              : pass->blend == BLEND_MAX_TRACE ? max_trace_site
                              : pass->rectangle_weight == 0    ? exponential_site
                                                               : rectangles_site;
    sweep_sites((struct sweep){function, pass, 0, true}, grid, slices, NULL);
}
