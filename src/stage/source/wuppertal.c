/* <wuppertal>: psi <- a psi + b H psi, in the conventions of docs/definitions.md. */
#include "base/memory.h"
#include "base/stop.h"
#include "field/links/form_factor.h"
#include "field/source/batch.h"
#include "field/source/underflow.h"
#include "job/parameters.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A signal is heeded between calls. The cut may change the last bits, so it is the same everywhere. */
enum { STEPS_PER_CALL = 1024 };

struct weights {
    double a, b, momentum[SPACE_DIRECTIONS];
};

static bool read_alpha(struct stage *stage, struct weights *weights, struct failure *failure) {
    double alpha = 0;
    if (!parameter_real(stage, "alpha", &alpha, failure))
        return false;
    weights->a = 1 / (1 + 6 * alpha);
    weights->b = alpha / (1 + 6 * alpha);
    return true;
}

static bool read_width(struct stage *stage, struct weights *weights, struct failure *failure) {
    double width = 0;
    if (!parameter_real(stage, "width", &width, failure))
        return false;
    if (width < 0)
        return element_fail_value(stage->element, "width", "a width cannot be negative", failure);
    double steps = (double)stage->steps;
    weights->b = stage->steps ? width * width / (4 * steps) : 0;
    weights->a = 1 - 6 * weights->b;
    return true;
}

static bool read_weights(struct stage *stage, struct weights *weights, struct failure *failure) {
    enum { BY_ALPHA, BY_WIDTH, BY_A_AND_B };
    static const char *const conventions[] = {"alpha", "width", "a", NULL};
    if (!element_text(stage->element, "a") != !element_text(stage->element, "b"))
        return element_fail(stage->element, failure, "takes a and b only as a pair");
    int given = 0;
    if (!parameter_one_of(stage, conventions, "alpha (QUDA, ETMC), width (Chroma, Grid) and the pair a and b",
                          &given, failure))
        return false;
    if (given == BY_A_AND_B)
        return parameter_real(stage, "a", &weights->a, failure) &&
               parameter_real(stage, "b", &weights->b, failure);
    if (!(given == BY_ALPHA ? read_alpha : read_width)(stage, weights, failure))
        return false;
    return (isfinite(weights->a) && isfinite(weights->b) && weights->a + 6 * weights->b != 0) ||
           element_fail_value(stage->element, conventions[given], "it gives no finite weights", failure);
}

/* Explicit a and b equal these up to the factor a + 6 b in each step. */
static void note_conventions(struct stage *stage, const struct weights *weights) {
    const char *const names[] = {"alpha", "width", "a", "b"};
    double values[] = {weights->b / weights->a,
                       sqrt(4 * (double)stage->steps * weights->b / (weights->a + 6 * weights->b)),
                       weights->a, weights->b};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *given = json_object_get(stage->resolved, names[i]);
        note_equivalent(stage, names[i], given ? json_real_value(given) : values[i]);
    }
}

/* Modes grow or shrink against the constant one, whose own factor is a + 6 b. */
static void declare_stability(struct stage *stage, const struct weights *weights) {
    struct form_factor form = {.links = SPATIAL_LINKS,
                               .planes = SPATIAL_LINKS,
                               .weight = weights->b != 0 ? 1 / (weights->a / weights->b + 6) : 0};
    memcpy(form.momentum, weights->momentum, sizeof form.momentum);
    double width = json_real_value(json_object_get(stage->resolved, "width"));
    if (width > 0)
        snprintf(
            form.limit, sizeof form.limit,
            "up to width^2 = steps / 1.5, which is width %.4g for steps=\"%ld\", or %.0f steps for width %g",
            sqrt((double)stage->steps / 1.5), stage->steps, ceil(1.5 * width * width), width);
    else
        snprintf(form.limit, sizeof form.limit, "if alpha, which is b / a, is not negative");
    form_factor_declare(stage, &form);
}

static bool read_wuppertal(struct stage *stage, struct failure *failure) {
    struct weights *weights = stage->parameters;
    const double *k = weights->momentum;
    if (!parameter_steps(stage, failure) || !read_weights(stage, weights, failure) ||
        !element_reals(stage->element, "momentum", SPACE_DIRECTIONS, weights->momentum, failure))
        return false;
    json_object_set_new(stage->resolved, "momentum", json_pack("[fff]", k[0], k[1], k[2]));
    note_conventions(stage, weights);
    declare_stability(stage, weights);
    return true;
}

static struct workspace wuppertal_workspace(const struct action *action, const struct slab_shape *shape) {
    struct vectors most = batch_shape(action->source, shape);
    return batch_workspace(
        action->source, shape,
        shape->grid->kernels->wuppertal_scratch_bytes(shape->grid, most.count, most.slices));
}

static bool smear_batch(const struct action *action, struct slab *slab) {
    const struct vector_batch *batch = &action->source->batch;
    const struct weights *weights = action->stage->parameters;
    struct wuppertal smearing = {.a = weights->a,
                                 .b = weights->b,
                                 .first_slice = modulo(batch->first_time - slab->origin, slab->ring),
                                 .one_slice = action->source->set->on_slice};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        double extent = slab->grid->lattice.extent[mu];
        smearing.phase[mu] = 2 * M_PI * fmod(weights->momentum[mu], extent) / extent;
    }
    for (long done = 0; done < action->stage->steps; done += smearing.steps) {
        if (done > 0 && !slab->device->wait(slab->failure))
            return false;
        smearing.steps = (int)MIN(action->stage->steps - done, STEPS_PER_CALL);
        slab->kernels->wuppertal(slab->grid, batch->vectors, slab->in[CURRENT_LINKS], &smearing,
                                 batch_scratch(action->source, slab));
        if (!keep_going(slab->failure))
            return false;
    }
    return true;
}

#define SLOWER_FALL "smeared links, on which it falls more slowly, or a and b, both scaled up"

static bool apply_wuppertal(struct action *action, struct slab *slab) {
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

const struct stage_type wuppertal_type = {
    .name = "wuppertal",
    .role = ROLE_ON_SOURCE,
    .parameter_bytes = sizeof(struct weights),
    .read = read_wuppertal,
    .workspace = wuppertal_workspace,
    .apply = apply_wuppertal,
};
