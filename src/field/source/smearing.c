#include "field/source/smearing.h"

#include "base/stop.h"
#include "field/source/batch.h"
#include "field/source/two_link.h"
#include "field/source/underflow.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* A signal is heeded between calls. The cut may change the last bits, so it is the same everywhere. */
enum { STEPS_PER_CALL = 1024 };

static size_t origin_bytes(const struct source_smearing *smearing, const struct grid *grid,
                           struct vectors vectors) {
    return smearing->is_jacobi ? (size_t)vectors.count * (size_t)vectors.slices * grid->vector_slice_bytes
                               : 0;
}

struct workspace source_smearing_workspace(const struct action *action, const struct slab_shape *shape) {
    const struct source_smearing *smearing = action->stage->parameters;
    struct vectors most = batch_shape(action->source, shape);
    return batch_workspace(action->source, shape,
                           smearing->stride == 2
                               ? two_link_scratch_bytes(shape, action->stage->precision, most)
                               : device_aligned(origin_bytes(smearing, shape->grid, most)) +
                                     shape->grid->kernels->wuppertal_scratch_bytes(
                                         shape->grid, most.count, most.slices, smearing->is_jacobi));
}

static bool take_steps(const struct action *action, struct slab *slab, struct smeared_fields fields,
                       const void *origin) {
    const struct source_smearing *smearing = action->stage->parameters;
    struct wuppertal steps = {.a = smearing->a,
                              .b = smearing->b,
                              .origin = origin,
                              .first_slice = fields.first_slice,
                              .one_slice = action->source->set->on_slice};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        double extent = fields.grid->lattice.extent[mu];
        steps.phase[mu] = 2 * M_PI * fmod(smearing->momentum[mu], extent) / extent;
    }
    for (long done = 0; done < action->stage->steps; done += steps.steps) {
        if (done > 0 && !slab->device->wait(slab->failure))
            return false;
        steps.steps = (int)MIN(action->stage->steps - done, STEPS_PER_CALL);
        slab->kernels->wuppertal(fields.grid, fields.vectors, fields.links, &steps, fields.scratch);
        if (!keep_going(slab->failure))
            return false;
    }
    return true;
}

static bool smear_batch(const struct action *action, struct slab *slab) {
    const struct source_smearing *smearing = action->stage->parameters;
    const struct vector_batch *batch = &action->source->batch;
    struct smeared_fields whole = {slab->grid, batch->vectors, slab->in[CURRENT_LINKS],
                                   modulo(batch->first_time - slab->origin, slab->ring),
                                   batch_scratch(action->source, slab)};
    if (action->stage->steps == 0)
        return true;
    if (smearing->stride == 2) {
        struct smeared_fields corners = enter_sublattices(&slab->shape, action->stage->precision, whole);
        bool ok = take_steps(action, slab, corners, NULL);
        leave_sublattices(corners, whole);
        return ok;
    }
    char *origin = smearing->is_jacobi ? whole.scratch : NULL;
    if (origin)
        slab->device->copy(origin, whole.vectors.data, origin_bytes(smearing, whole.grid, whole.vectors));
    whole.scratch += device_aligned(origin_bytes(smearing, whole.grid, whole.vectors));
    return take_steps(action, slab, whole, origin);
}

#define SLOWER_FALL "smeared links, on which it falls more slowly, or a and b, both scaled up"

bool apply_source_smearing(struct action *action, struct slab *slab) {
    enum precision precision = action->stage->precision;
    double least = fmax(least_to_smear(precision), action->source->set->is_squared ? least_to_square() : 0);
    bool *occupied = find_occupied_slices(action, slab);
    if (!smear_batch(action, slab)) {
        free(occupied);
        return false;
    }
    return check_underflow(action, slab, occupied, least,
                           precision == PRECISION_SINGLE ? "use precision=\"double\", " SLOWER_FALL
                                                         : "use " SLOWER_FALL);
}
