/* <stout>: U <- exp(rho TA(S U^+)) U, over-improved if `epsilon` is not 1. */
#include "field/links/stout_step.h"
#include "job/parameters.h"

#include <stdio.h>

static void declare_stability(struct stage *stage, const struct stout_step *step) {
    struct form_factor form = stout_form_factor(step);
    double largest = largest_stable_weight(&form);
    if (largest > 0)
        snprintf(form.limit, sizeof form.limit, "from 0 to rho 1/%.4g = %.4g for %s links%s", 1 / largest,
                 largest, step->links == ALL_LINKS ? "all" : "spatial",
                 step->epsilon != 1 ? " at this epsilon" : "");
    else
        snprintf(form.limit, sizeof form.limit, "only up to epsilon 2.5");
    form_factor_declare(stage, &form);
}

static bool read_stout(struct stage *stage, struct failure *failure) {
    struct stout_step *step = stage->parameters;
    *step = (struct stout_step){.epsilon = 1, .time_weight = 1};
    if (!parameter_steps(stage, failure) || !parameter_real(stage, "rho", &step->rho, failure) ||
        !parameter_optional_real(stage, "epsilon", &step->epsilon, failure))
        return false;
    step->links = parameter_directions(stage, "links", SPATIAL_LINKS);
    smearing_declare(stage, step->links, step->links);
    declare_stability(stage, step);
    return true;
}

static struct smear_pass make_pass(const struct action *action, long index, const struct links *in,
                                   const struct links *out) {
    const struct stout_step *step = action->stage->parameters;
    return stout_pass(step, (int)(index % stout_pass_count(step)), in, out);
}

static bool launch_stout(struct action *action, struct slab *slab, long index) {
    return smearing_launch(action, slab, index, make_pass);
}

static bool prepare_stout(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)given, (void)failure;
    while (action->cycle_length < stout_pass_count(action->stage->parameters))
        smearing_add_pass(action, make_pass, launch_stout);
    action->pass_count *= action->stage->steps;
    return true;
}

const struct stage_type stout_type = {
    .name = "stout",
    .parameter_bytes = sizeof(struct stout_step),
    .read = read_stout,
    .prepare = prepare_stout,
};
