#include "field/gauge/slots.h"

#include "base/memory.h"
#include "field/transfers.h"

#include <stdlib.h>
#include <sys/param.h>

/* The link fields in the scratch: these, then the links, then the rotated ones. */
enum { TRANSFORM, GRADIENT, DIRECTION, FIRST_LINKS };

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
    size_t slice_bytes =
        MAX(shape->grid->link_slice_bytes, whole_grid(shape, PRECISION_SINGLE)->link_slice_bytes);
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

void solver_open(struct solver *solver) {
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

void solver_close(struct solver *solver) {
    free(solver->sums);
}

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

void solver_refill(struct solver *solver) {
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
