/* Wuppertal smearing on the CPU. A few slices take all their steps before the next begin, so that their links
 * and vectors stay in cache. */
#pragma once

#include "base/stop.h"
#include "cpu/sweep.h"
#include "site/wuppertal.h"

#include <sys/param.h>

struct slice_step {
    struct hopping hopping;
    struct link_operand links[SPACE_DIRECTIONS];
    struct smeared_vectors vectors;
};

static void wuppertal_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct slice_step *step = task;
    wuppertal_step(&step->hopping, step->links, UNPACKED, step->vectors, at);
}

/* Enough to give many threads work between two barriers. */
static int slices_together(const struct grid *grid, int slice_count) {
    enum { SITES_TOGETHER = 1 << 15 };
    return MIN(slice_count, MAX(1, SITES_TOGETHER / layout_of(grid)->volume));
}

static size_t wuppertal_scratch_bytes(const struct grid *grid, int vector_count, int slice_count,
                                      bool has_origin) {
    (void)has_origin;
    return (size_t)vector_count * (size_t)slices_together(grid, slice_count) * grid->vector_slice_bytes;
}

static void wuppertal(struct grid *grid, struct vectors vectors, struct links links,
                      const struct wuppertal *smearing, void *scratch) {
    size_t slice_bytes = grid->vector_slice_bytes;
    struct slice_step step = {.hopping = hopping_of(smearing)};
    for (int first = 0, count = 0; first < vectors.slices; first += count) {
        count = slices_together(grid, vectors.slices - first);
        struct vectors home = vectors, away = {scratch, vectors.count, count};
        struct vectors origin = vectors;
        origin.data = smearing->origin ? (char *)smearing->origin + (size_t)first * slice_bytes : NULL;
        home.data = (char *)vectors.data + (size_t)first * slice_bytes;
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
            step.links[mu] = links_from_slice(grid, links.along[mu], smearing->first_slice + first);
        for (int n = 0; n < smearing->steps; n++) {
            if (!keep_going(&(struct failure){0}))
                return;
            struct vectors from = n % 2 ? away : home;
            step.vectors = (struct smeared_vectors){n % 2 ? home : away, from, origin.data ? origin : from};
            sweep_sites((struct sweep){wuppertal_site, &step, 0, true}, grid,
                        (struct slices){0, count, count}, NULL);
        }
        size_t bytes = (size_t)count * slice_bytes;
        for (size_t v = 0; smearing->steps % 2 && v < (size_t)vectors.count; v++)
            memcpy((char *)home.data + v * (size_t)vectors.slices * slice_bytes, (char *)scratch + v * bytes,
                   bytes);
    }
}
