/* <stout>: U <- exp(rho TA(S U^+)) U, over-improved if `epsilon` is not 1. */
#include "field/links/smearing.h"
#include "job/parameters.h"

#include <stdio.h>

static void declare_stability(struct stage *stage, unsigned links, double rho, double epsilon) {
    struct form_factor form = stout_form_factor(links, rho, epsilon);
    double largest = largest_stable_weight(&form);
    if (largest > 0)
        snprintf(form.limit, sizeof form.limit, "from 0 to rho 1/%.4g = %.4g for %s links%s", 1 / largest,
                 largest, links == ALL_LINKS ? "all" : "spatial", epsilon != 1 ? " at this epsilon" : "");
    else
        snprintf(form.limit, sizeof form.limit, "only up to epsilon 2.5");
    form_factor_declare(stage, &form);
}

static bool read_stout(struct stage *stage, struct failure *failure) {
    struct link_step *step = stage->parameters;
    double rho = 0;
    double epsilon = 1;
    if (!parameter_steps(stage, failure) || !parameter_real(stage, "rho", &rho, failure) ||
        !parameter_optional_real(stage, "epsilon", &epsilon, failure))
        return false;
    step->links = step->planes = parameter_directions(stage, "links", SPATIAL_LINKS);
    step->weights = stout_weights(rho, epsilon);
    smearing_declare(stage, step->links, step->planes);
    declare_stability(stage, step->links, rho, epsilon);
    return true;
}

static struct smear_pass stout_pass(const struct action *action, long index, const struct links *in,
                                    const struct links *out) {
    (void)index;
    return smearing_step(action->stage->parameters, in, out);
}

static bool launch_stout(struct action *action, struct slab *slab, long index) {
    return smearing_launch(action, slab, index, stout_pass);
}

static bool prepare_stout(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)given, (void)failure;
    smearing_add_pass(action, stout_pass, launch_stout);
    action->pass_count = action->stage->steps;
    return true;
}

const struct stage_type stout_type = {
    .name = "stout",
    .parameter_bytes = sizeof(struct link_step),
    .read = read_stout,
    .prepare = prepare_stout,
};
