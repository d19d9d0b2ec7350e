/* A `struct hopping_step` on the CPU. Each slice of the sweep stands for a bunch of vectors. */
#pragma once

#include "cpu/sweep.h"
#include "site/hopping_step.h"

static void hopping_step_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    struct place here = in_first_slice(at);
    step_bunch(task, at->nth, VECTORS_PER_LINK, &here);
}

static void take_hopping_step(struct grid *grid, const struct hopping_step *step) {
    struct hopping_task task = hopping_task_of(grid, step);
    int bunches = (step->count + VECTORS_PER_LINK - 1) / VECTORS_PER_LINK;
    sweep_sites((struct sweep){hopping_step_site, &task, 0, false}, grid,
                (struct slices){0, bunches, bunches}, NULL);
}
