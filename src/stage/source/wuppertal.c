/* <wuppertal>: psi <- a psi + b H psi, in the conventions of docs/definitions.md. */
#include "base/memory.h"
#include "field/links/form_factor.h"
#include "field/source/smearing.h"
#include "job/parameters.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* b is width^2 over this. */
static double width_divisor(const struct stage *stage, const struct source_smearing *weights) {
    return 4. * weights->stride * weights->stride * (double)stage->steps;
}

static bool read_alpha(struct stage *stage, struct source_smearing *weights, struct failure *failure) {
    double alpha = 0;
    if (!parameter_real(stage, "alpha", &alpha, failure))
        return false;
    weights->a = 1 / (1 + 6 * alpha);
    weights->b = alpha / (1 + 6 * alpha);
    return true;
}

static bool read_width(struct stage *stage, struct source_smearing *weights, struct failure *failure) {
    double width = 0;
    if (!parameter_real(stage, "width", &width, failure))
        return false;
    if (width < 0)
        return element_fail_value(stage->element, "width", "a width cannot be negative", failure);
    weights->b = stage->steps ? width * width / width_divisor(stage, weights) : 0;
    weights->a = 1 - 6 * weights->b;
    return true;
}

static bool read_weights(struct stage *stage, struct source_smearing *weights, struct failure *failure) {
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
static void note_conventions(struct stage *stage, const struct source_smearing *weights) {
    const char *const names[] = {"alpha", "width", "a", "b"};
    double values[] = {weights->b / weights->a,
                       sqrt(width_divisor(stage, weights) * weights->b / (weights->a + 6 * weights->b)),
                       weights->a, weights->b};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *given = json_object_get(stage->resolved, names[i]);
        note_equivalent(stage, names[i], given ? json_real_value(given) : values[i]);
    }
}

/* Modes grow or shrink against the constant one, whose own factor is a + 6 b. */
static void declare_stability(struct stage *stage, const struct source_smearing *weights) {
    struct form_factor form = {.links = SPATIAL_LINKS,
                               .planes = SPATIAL_LINKS,
                               .stride = weights->stride,
                               .weight = weights->b != 0 ? 1 / (weights->a / weights->b + 6) : 0};
    memcpy(form.momentum, weights->momentum, sizeof form.momentum);
    double width = json_real_value(json_object_get(stage->resolved, "width"));
    double steps_per_area = 1.5 / (weights->stride * weights->stride);
    if (width > 0)
        snprintf(
            form.limit, sizeof form.limit,
            "up to width^2 = steps / %g, which is width %.4g for steps=\"%ld\", or %.0f steps for width %g",
            steps_per_area, sqrt((double)stage->steps / steps_per_area), stage->steps,
            ceil(steps_per_area * width * width), width);
    else
        snprintf(form.limit, sizeof form.limit, "if alpha, which is b / a, is not negative");
    form_factor_declare(stage, &form);
}

static bool read_wuppertal(struct stage *stage, struct failure *failure) {
    struct source_smearing *weights = stage->parameters;
    static const char *const strides[] = {"1", "2", NULL};
    const double *k = weights->momentum;
    weights->stride = 1 + element_keyword(stage->element, "stride", strides, 0);
    if (weights->stride > 1)
        json_object_set_new(stage->resolved, "stride", json_integer(weights->stride));
    if (!parameter_steps(stage, failure) || !read_weights(stage, weights, failure) ||
        !element_reals(stage->element, "momentum", SPACE_DIRECTIONS, weights->momentum, failure))
        return false;
    json_object_set_new(stage->resolved, "momentum", json_pack("[fff]", k[0], k[1], k[2]));
    note_conventions(stage, weights);
    declare_stability(stage, weights);
    return true;
}

static bool prepare_wuppertal(struct action *action, const struct preparation *given,
                              struct failure *failure) {
    const int *extent = given->input->lattice.extent;
    if (((const struct source_smearing *)action->stage->parameters)->stride == 1)
        return true;
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        if (extent[mu] % 2 != 0 || extent[mu] == 2)
            return action_fail(action, failure,
                               "has stride=\"2\", which needs even extents of 4 or more in space, but the "
                               "lattice has %d sites along %c",
                               extent[mu], "xyz"[mu]);
    action->partitions = 1U << PARTITION_CORNERS;
    return true;
}

const struct stage_type wuppertal_type = {
    .name = "wuppertal",
    .role = ROLE_ON_SOURCE,
    .parameter_bytes = sizeof(struct source_smearing),
    .read = read_wuppertal,
    .prepare = prepare_wuppertal,
    .workspace = source_smearing_workspace,
    .apply = apply_source_smearing,
};
