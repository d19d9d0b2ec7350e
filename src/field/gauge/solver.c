#include "field/gauge/solver.h"

#include "base/stop.h"

#include <math.h>
#include <stdlib.h>

enum { ITERATIONS_PER_REPORT = 16 };

/* Those of the systems, and some of the halo. */
static struct slices places(const struct solver *solver, int behind, int ahead) {
    return (struct slices){solver->halo - behind, behind + solver->active * solver->span + ahead,
                           solver->ring};
}

/* Adds up a kernel's sums for each system, in the order of time, and finds the slice with the largest first
 * one. */
static bool reduce(struct solver *solver, int width) {
    struct slab *slab = solver->task.slab;
    bool is_shared = solver->halo > 0;
    keep_going(slab->failure);
    slab->device->wait(slab->failure);
    if (is_shared ? !slab->services.agree(slab) : slab->failure->kind != 0)
        return false;
    size_t count = (size_t)solver->active * (size_t)solver->span * (size_t)width;
    struct sum *all = is_shared ? slab->services.gather(solver->sums, &count) : solver->sums;
    int slices = (int)count / width / solver->active;
    for (int slot = 0; slot < solver->active; slot++) {
        struct system *system = &solver->systems[slot];
        const struct sum *own = all + slot * width;
        system->worst = 0;
        for (int i = 0; i < width; i++) {
            struct sum total = {0};
            for (int slice = 0; slice < slices; slice++)
                total = sum_join(total, own[slice * width + i]);
            system->sums[i] = sum_value(total);
        }
        for (int slice = 0; slice < slices; slice++)
            system->worst =
                sum_value(own[slice * width]) > sum_value(own[system->worst * width]) ? slice : system->worst;
        system->worst_square = sum_value(own[system->worst * width]);
    }
    if (is_shared)
        free(all);
    return true;
}

/* Returns how many systems go on. */
static int judge(struct solver *solver) {
    const struct slab *slab = solver->task.slab;
    const struct lattice *lattice = &slab->grid->lattice;
    int count = 0;
    for (struct system *system = solver->systems; system < solver->systems + solver->active; system++) {
        struct convergence *outcome = &solver->task.outcomes[system->first];
        outcome->theta = system->worst_square / ((double)slice_sites(lattice) * lattice->colors);
        double slices = solver->task.fixing->is_landau ? lattice->extent[TIME] : 1;
        outcome->functional = system->sums[GRADIENT_TRACE] / ((double)slice_sites(lattice) * slices *
                                                              lattice->colors * solver->fields.directions);
        outcome->worst_time = solver->task.fixing->is_landau
                                  ? system->worst
                                  : modulo(slab->times.first + system->first, lattice->extent[TIME]);
        system->has_ended = !(outcome->theta > solver->task.tolerance) ||
                            outcome->iterations >= solver->task.fixing->max_iterations;
        outcome->iterations += !system->has_ended;
        count += !system->has_ended;
    }
    return count;
}

static struct slice_values values_of(const struct solver *solver, bool steps) {
    struct slice_values values = {.count = solver->active};
    for (int slot = 0; slot < solver->active; slot++)
        values.of[slot] = steps ? solver->systems[slot].descent.step : solver->systems[slot].descent.beta;
    return values;
}

/* With the preconditioned gradient in the halo, a rank can follow all other fields there by itself. */
static void exchange_gradient(const struct solver *solver) {
    struct slab *slab = solver->task.slab;
    const struct slab_services *ranks = &slab->services;
    size_t bytes = solver->task.grid->link_slice_bytes;
    char *behind = solver->fields.gradient, *ahead = behind + (size_t)(solver->span + 1) * bytes;
    int next = modulo(ranks->rank + 1, ranks->ranks), previous = modulo(ranks->rank - 1, ranks->ranks);
    ranks->exchange(slab, behind + bytes, previous, ahead, next, bytes);
    ranks->exchange(slab, ahead - bytes, next, behind, previous, bytes);
}

static bool choose_steps(struct solver *solver) {
    struct grid *grid = solver->task.grid;
    struct slices own = places(solver, 0, 0);
    precondition(&solver->preconditioner, solver->fields.spectra, own.count);
    grid->kernels->take_spectra(grid, &solver->fields, own, solver->sums);
    if (!reduce(solver, 1))
        return false;
    if (solver->halo)
        exchange_gradient(solver);
    for (struct system *system = solver->systems; system < solver->systems + solver->active; system++)
        descent_turn(&system->descent, system->sums[0], system->sums[GRADIENT_BY_EARLIER],
                     system->sums[GRADIENT_BY_DIRECTION]);
    struct slice_values beta = values_of(solver, false);
    grid->kernels->gauge_curvature(grid, &solver->fields, &beta, own, solver->sums);
    if (!reduce(solver, DIRECTION_SUMS))
        return false;
    for (struct system *system = solver->systems; system < solver->systems + solver->active; system++)
        descent_stride(&system->descent, system->sums[DIRECTION_CURVATURE],
                       system->sums[DIRECTION_FOURTH] / system->sums[DIRECTION_SQUARED]);
    return true;
}

static bool iterate(struct solver *solver) {
    struct grid *grid = solver->task.grid;
    struct slice_values beta = values_of(solver, false), step = values_of(solver, true);
    grid->kernels->gauge_step(grid, &solver->fields, &beta, &step,
                              places(solver, solver->halo, solver->halo));
    grid->kernels->transform_links(grid, solver->fields.rotated, solver->links, solver->fields.transform,
                                   solver->fields.directions, false, places(solver, solver->halo, 0));
    grid->kernels->gauge_gradient(grid, &solver->fields, places(solver, 0, 0), solver->sums);
    return reduce(solver, GRADIENT_SUMS) && (judge(solver) == 0 || choose_steps(solver));
}

/* By the digits of theta that are gained. */
static void report(const struct solver *solver) {
    struct slab *slab = solver->task.slab;
    double digits = 0, wanted = -log(solver->task.fixing->tolerance);
    int slices = range_length(slab->times);
    for (int i = 0; i < slices; i += solver->span)
        digits += fmin(fmax(-log(solver->task.outcomes[i].theta) / wanted, 0), 1);
    slab->services.progress(slab, digits * solver->span / slices);
}

bool solver_run(const struct solver_task *task) {
    struct solver solver = {.task = *task};
    solver_open(&solver);
    bool ok = true;
    solver_refill(&solver);
    for (long turn = 1; solver.active > 0 && (ok = iterate(&solver)); turn++) {
        solver_refill(&solver);
        if (turn % ITERATIONS_PER_REPORT == 0)
            report(&solver);
    }
    solver_close(&solver);
    return ok;
}
