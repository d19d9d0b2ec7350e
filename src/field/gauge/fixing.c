#include "field/gauge/fixing.h"

#include "field/gauge/solver.h"

#include <math.h>

/* So that theta is below the tolerance also by another program's arithmetic, and in a file of single
 * precision, the iteration aims at this share of it. Links are accepted as they are a little below the
 * tolerance. */
static const double margin = 0.5, accepted = 0.99;

/* The first start is this near to 1, as a bias of random matrices. Exactly from 1, a symmetric field would
 * end on a saddle. */
static const double first_bias = 1000;

/* Below this, links that meet the condition are no maximum worth keeping. */
static const double least_functional = 0.5;

/* Of the system that begins with the slab's slice `first`, with its halo. */
static struct time_range system_times(const struct solver_task *task, int first) {
    int halo = system_halo(task->fixing, task->slab);
    first += task->slab->times.first;
    return (struct time_range){first - halo, first + system_slices(task->fixing, task->slab) + halo};
}

/* Links that are fixed already, among them the boundaries of an SF lattice, keep g = 1. */
static bool find_fixed(struct solver_task task) {
    struct slab *slab = task.slab;
    struct fixing no_steps = *task.fixing;
    int span = system_slices(task.fixing, slab), slices = range_length(slab->times);
    no_steps.max_iterations = 0;
    task.fixing = &no_steps;
    for (int i = 0; i < slices; i += span)
        slab->kernels->decode_matrices(slab->grid, task.transform, NULL, (struct encoding){0},
                                       slab_places(slab, system_times(&task, i)));
    bool ok = solver_run(&task);
    for (struct convergence *outcome = task.outcomes; outcome < task.outcomes + slices; outcome += span)
        outcome->is_done =
            outcome->theta <= accepted * no_steps.tolerance && outcome->functional > least_functional;
    return ok;
}

static void start_at_random(const struct solver_task *task, int first, double bias) {
    struct slab *slab = task->slab;
    struct time_range times = system_times(task, first);
    for (int time = times.first; time < times.end; time++)
        slab->kernels->random_links(
            slab->grid, (struct links){{task->transform}},
            (struct noise){.first_time = modulo(time, slab->grid->lattice.extent[TIME])}, bias,
            slab_places(slab, (struct time_range){time, time + 1}));
}

static bool iterate(struct solver_task task) {
    struct solver_task in_single = task;
    in_single.grid = whole_grid(&task.slab->shape, PRECISION_SINGLE);
    in_single.tolerance = fmax(task.tolerance, margin * SINGLE_TOLERANCE);
    return solver_run(&in_single) && (task.grid == in_single.grid || solver_run(&task));
}

bool fix_gauge(const struct fixing *fixing, struct slab *slab, void *transform,
               struct convergence *outcomes) {
    struct solver_task task = {fixing, slab, slab->grid, margin * fixing->tolerance, transform, outcomes};
    int span = system_slices(fixing, slab), slices = range_length(slab->times);
    if (!find_fixed(task))
        return false;
    for (int start = 0; start < 2; start++) {
        bool is_needed = false;
        for (int i = 0; i < slices; i += span)
            if (!outcomes[i].is_done) {
                outcomes[i] = (struct convergence){.theta = 1, .earlier_iterations = outcomes[i].iterations};
                start_at_random(&task, i, start == 0 ? first_bias : 0);
                is_needed = true;
            }
        if (is_needed && !iterate(task))
            return false;
        for (int i = 0; i < slices; i += span)
            outcomes[i].is_done = outcomes[i].theta <= fixing->tolerance * accepted;
    }
    return true;
}
