/* Wuppertal smearing on the CPU. A slice takes all its steps before the next begins, so that its links and
 * vectors stay in cache. */
#pragma once

#include "base/stop.h"
#include "cpu/sweep.h"
#include "site/wuppertal.h"

struct slice_step {
    struct hopping hopping;
    struct link_operand links[SPACE_DIRECTIONS];
    struct vectors to, from;
};

static void wuppertal_site(const void *task, const struct place *at, struct tally *tally) {
    (void)tally;
    const struct slice_step *step = task;
    wuppertal_step(&step->hopping, step->links, UNPACKED, step->to, step->from, at);
}

static size_t wuppertal_scratch_bytes(const struct grid *grid, int vector_count, int slice_count) {
    (void)slice_count;
    return (size_t)vector_count * grid->vector_slice_bytes;
}

static void wuppertal(struct grid *grid, struct vectors vectors, struct links links,
                      const struct wuppertal *smearing, void *scratch) {
    size_t slice_bytes = grid->vector_slice_bytes;
    struct slice_step step = {.hopping = hopping_of(smearing)};
    for (int k = 0; k < vectors.slices; k++) {
        struct vectors home = vectors, away = {scratch, vectors.count, 1};
        home.data = (char *)vectors.data + (size_t)k * slice_bytes;
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
            step.links[mu] = links_from_slice(grid, links.along[mu], smearing->first_slice + k);
        for (int n = 0; n < smearing->steps; n++) {
            if (!keep_going(&(struct failure){0}))
                return;
            step.from = n % 2 ? away : home;
            step.to = n % 2 ? home : away;
            sweep_sites((struct sweep){wuppertal_site, &step, 0, true}, grid, (struct slices){0, 1, 1}, NULL);
        }
        for (size_t v = 0; smearing->steps % 2 && v < (size_t)vectors.count; v++)
            memcpy((char *)home.data + v * (size_t)vectors.slices * slice_bytes,
                   (char *)scratch + v * slice_bytes, slice_bytes);
    }
}
