#include "field/gauge/solver.h"

#include "base/memory.h"
#include "base/stop.h"
#include "field/gauge/descent.h"
#include "field/gauge/preconditioner.h"
#include "field/transfers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The link fields in the scratch: these, then the links, then the rotated ones. */
enum { TRANSFORM, GRADIENT, DIRECTION, FIRST_LINKS };

enum { ITERATIONS_PER_REPORT = 16 };

struct system {
    int first; /* among the slab's times */
    bool has_ended;
    struct descent descent;
    double sums[GRADIENT_SUMS], worst_square;
    int worst;
};

struct solver {
    struct solver_task task;
    int span, halo, ring, capacity;
    char *memory, *raw;
    size_t field_bytes;
    struct links links;
    struct gauge_fields fields;
    struct preconditioner preconditioner;
    struct sum *sums;
    int active, next; /* slots in use; the first slice that has not had one */
    struct system systems[MOST_SLICE_VALUES];
};

/* Memory */

static struct encoding plain_matrices(int colors) {
    return (struct encoding){
        .precision = PRECISION_SINGLE, .big_endian = HOST_IS_BIG_ENDIAN, .vectors = colors};
}

struct scratch_parts {
    int slices;
    size_t field, spectra, raw;
};

static struct scratch_parts scratch_parts(const struct fixing *fixing, const struct slab_shape *shape) {
    const struct lattice *lattice = &shape->grid->lattice;
    struct encoding plain = plain_matrices(lattice->colors);
    int slices = fixing->is_landau ? shape->slices : MIN(shape->chunk, MOST_SLICE_VALUES);
    int batch = shape->device->is_gpu ? fourier_batch(lattice) : 1;
    size_t slice_bytes = MAX(shape->grid->link_slice_bytes, shape->single_grid->link_slice_bytes);
    return (struct scratch_parts){slices, device_aligned((size_t)slices * slice_bytes),
                                  device_aligned((size_t)roundup(slices, batch) * spectrum_bytes(lattice)),
                                  device_aligned(slice_sites(lattice) * site_bytes(&plain, lattice->colors))};
}

size_t fixing_scratch_bytes(const struct fixing *fixing, const struct slab_shape *shape) {
    struct scratch_parts parts = scratch_parts(fixing, shape);
    return (size_t)(FIRST_LINKS + 2 * fixing_directions(fixing)) * parts.field + parts.spectra + parts.raw +
           preconditioner_bytes(&shape->grid->lattice);
}

static char *field_number(const struct solver *solver, int number) {
    return solver->memory + (size_t)number * solver->field_bytes;
}

static void solver_open(struct solver *solver) {
    const struct fixing *fixing = solver->task.fixing;
    struct slab *slab = solver->task.slab;
    struct scratch_parts parts = scratch_parts(fixing, &slab->shape);
    int directions = fixing_directions(fixing);
    solver->span = system_slices(fixing, slab);
    solver->halo = system_halo(fixing, slab);
    /* More slots than fill the device would only leave its caches. */
    size_t filling = howmany(slab->device->filling_sites, slice_sites(&slab->grid->lattice));
    solver->capacity = fixing->is_landau ? 1 : (int)MIN((size_t)parts.slices, filling);
    solver->ring = solver->capacity * solver->span + 2 * solver->halo;
    solver->memory = slab->scratch;
    solver->field_bytes = parts.field;
    char *rest = field_number(solver, FIRST_LINKS + 2 * directions);
    solver->fields = (struct gauge_fields){.directions = directions,
                                           .transform = field_number(solver, TRANSFORM),
                                           .gradient = field_number(solver, GRADIENT),
                                           .direction = field_number(solver, DIRECTION),
                                           .spectra = (float *)rest};
    for (int mu = 0; mu < directions; mu++) {
        solver->links.along[mu] = field_number(solver, FIRST_LINKS + mu);
        solver->fields.rotated.along[mu] = field_number(solver, FIRST_LINKS + directions + mu);
    }
    solver->raw = rest + parts.spectra;
    solver->preconditioner = preconditioner_create(slab, fixing->is_landau, solver->raw + parts.raw);
    solver->sums = allocate((size_t)solver->ring * GRADIENT_SUMS, sizeof *solver->sums);
}

/* Slots */

struct slice_of_field {
    struct grid *grid;
    void *field;
    int place;
};

static char *slice_memory(struct slice_of_field slice) {
    return (char *)slice.field + (size_t)slice.place * slice.grid->link_slice_bytes;
}

static void copy_slice(const struct solver *solver, struct slice_of_field to, struct slice_of_field from) {
    if (to.grid == from.grid) {
        solver->task.slab->device->copy(slice_memory(to), slice_memory(from), to.grid->link_slice_bytes);
        return;
    }
    struct encoding plain = plain_matrices(to.grid->lattice.colors);
    struct slices one = {0, 1, 1};
    from.grid->kernels->encode_matrices(from.grid, solver->raw, plain, slice_memory(from), one);
    to.grid->kernels->decode_matrices(to.grid, slice_memory(to), solver->raw, plain, one);
}

/* Between a slot and the slab. Only the transformation goes back. */
static void copy_slot(const struct solver *solver, int slot, bool goes_back) {
    struct slab *slab = solver->task.slab;
    for (int i = 0; i < solver->span + 2 * solver->halo; i++) {
        int time = slab->times.first + solver->systems[slot].first + i - solver->halo;
        struct slice_of_field own = {solver->task.grid, solver->fields.transform, slot + i};
        struct slice_of_field given = {slab->grid, solver->task.transform,
                                       slab_places(slab, (struct time_range){time, time + 1}).first};
        copy_slice(solver, goes_back ? given : own, goes_back ? own : given);
        for (int mu = 0; !goes_back && mu < solver->fields.directions; mu++) {
            own.field = solver->links.along[mu];
            given.field = slab->in[CURRENT_LINKS].along[mu];
            copy_slice(solver, own, given);
        }
    }
}

/* Gives the slot to the next system that waits, if there is one. */
static bool admit(struct solver *solver, int slot) {
    int slices = range_length(solver->task.slab->times);
    while (solver->next < slices && solver->task.outcomes[solver->next].is_done)
        solver->next += solver->span;
    if (solver->next >= slices)
        return false;
    solver->systems[slot] = (struct system){.first = solver->next};
    solver->next += solver->span;
    copy_slot(solver, slot, false);
    return true;
}

/* Retires the systems that have ended. Their slots go to others that wait, or else to the last that is under
 * way. */
static void refill(struct solver *solver) {
    for (int slot = solver->active; slot-- > 0;) {
        if (!solver->systems[slot].has_ended)
            continue;
        copy_slot(solver, slot, true);
        if (admit(solver, slot) || slot == --solver->active)
            continue;
        solver->systems[slot] = solver->systems[solver->active];
        for (int number = 0; number < FIRST_LINKS + solver->fields.directions; number++)
            copy_slice(
                solver, (struct slice_of_field){solver->task.grid, field_number(solver, number), slot},
                (struct slice_of_field){solver->task.grid, field_number(solver, number), solver->active});
    }
    while (solver->active < solver->capacity && admit(solver, solver->active))
        solver->active++;
}

/* The iteration */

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
    size_t count = (size_t)(solver->active * solver->span * width);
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
    refill(&solver);
    for (long turn = 1; solver.active > 0 && (ok = iterate(&solver)); turn++) {
        refill(&solver);
        if (turn % ITERATIONS_PER_REPORT == 0)
            report(&solver);
    }
    free(solver.sums);
    return ok;
}
