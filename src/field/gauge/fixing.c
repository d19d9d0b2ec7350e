#include "field/gauge/fixing.h"

#include "field/gauge/solver.h"

#include <math.h>

/* So that theta is below the tolerance also by another program's arithmetic. */
static const double margin = 0.9;

static void start_from(struct slab *slab, void *transform, struct time_range times, bool is_random) {
    struct links everywhere = {{transform, transform, transform, transform}};
    if (!is_random)
        slab->kernels->decode_matrices(slab->grid, transform, NULL, (struct encoding){0},
                                       slab_places(slab, times));
    for (int time = times.first; is_random && time < times.end; time++)
        slab->kernels->random_links(
            slab->grid, everywhere,
            (struct noise){.first_time = modulo(time, slab->grid->lattice.extent[TIME])}, 0,
            slab_places(slab, (struct time_range){time, time + 1}));
}

static bool iterate(struct solver_task task) {
    double tolerance = task.tolerance;
    task.grid = task.slab->single_grid;
    task.tolerance = fmax(tolerance, margin * SINGLE_TOLERANCE);
    if (!solver_run(&task))
        return false;
    if (task.slab->grid == task.grid)
        return true;
    task.grid = task.slab->grid;
    task.tolerance = tolerance;
    return solver_run(&task);
}

bool fix_gauge(const struct fixing *fixing, struct slab *slab, void *transform,
               struct convergence *outcomes) {
    struct solver_task task = {fixing, slab, NULL, margin * fixing->tolerance, transform, outcomes};
    int span = system_slices(fixing, slab), halo = system_halo(fixing, slab),
        slices = range_length(slab->times);
    for (int start = 0; start < 2; start++) {
        bool is_needed = false;
        for (int i = 0; i < slices; i += span) {
            outcomes[i] =
                outcomes[i].is_done
                    ? outcomes[i]
                    : (struct convergence){.theta = 1, .earlier_iterations = outcomes[i].iterations};
            int first = slab->times.first + i;
            if (!outcomes[i].is_done)
                start_from(slab, transform, (struct time_range){first - halo, first + span + halo},
                           start > 0);
            is_needed |= !outcomes[i].is_done;
        }
        if (is_needed && !iterate(task))
            return false;
        for (int i = 0; i < slices; i += span)
            outcomes[i].is_done = outcomes[i].theta <= task.tolerance;
    }
    return true;
}
