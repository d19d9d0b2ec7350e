/* Link smearing on the CPU: a place does all of a pass's updates in turn, while their links are in cache. */
#pragma once

#include "cpu/sweep.h"
#include "site/smear.h"

#define SMEAR_SITE(name, blend, rectangles)                                                                  \
    static void name(const void *task, const struct place *at, struct tally *tally) {                        \
        (void)tally;                                                                                         \
        const struct smear_pass *pass = task;                                                                \
        for (int i = 0; i < pass->update_count; i++)                                                         \
            smear_link(pass, &pass->updates[i], (struct smear_kind){blend, ANY_PLANES, rectangles, 12}, at); \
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
