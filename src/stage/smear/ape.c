/* <ape>: U <- Proj[link-weight U + staple-weight S], in the conventions of docs/definitions.md. */
#include "field/links/smearing.h"
#include "job/parameters.h"

#include <math.h>
#include <stdio.h>

enum convention { BY_ALPHA, BY_STAPLE_WEIGHT, BY_LINK_WEIGHT };
static const char *const conventions[] = {"alpha", "staple-weight", "link-weight", NULL};

static void declare_stability(struct stage *stage, const struct link_step *step, int planes) {
    /* Unless the weights have a positive sum, not even unit links stay as they are. */
    double sum = step->weights.link_weight + 2 * planes * step->weights.staple_weight;
    struct form_factor form = {.links = step->links,
                               .planes = step->planes,
                               .weight = sum > 0 ? step->weights.staple_weight / sum : HUGE_VAL,
                               .harmless = {.factor = 2, .growth = 1}};
    snprintf(form.limit, sizeof form.limit,
             "from 0 to alpha %s (staple-weight 0.5, link-weight 2) with %s staples",
             step->planes == ALL_LINKS ? "3/4 = 0.75" : "2/3 = 0.6667",
             step->planes == ALL_LINKS ? "all" : "spatial");
    form_factor_declare(stage, &form);
}

static bool read_weights(struct stage *stage, struct link_step *step, struct failure *failure) {
    int given = 0;
    double value = 0;
    if (!parameter_one_of(stage, conventions,
                          "alpha (QUDA), staple-weight (MILC, ETMC) and link-weight (Chroma)", &given,
                          failure) ||
        !parameter_real(stage, conventions[given], &value, failure))
        return false;
    if (given != BY_ALPHA && !element_text(stage->element, "projection"))
        return element_fail(stage->element, failure,
                            "needs a projection with %s, since its codes differ in that: "
                            "projection=\"max-trace\" (Chroma, MILC) or \"polar\" (ETMC, QUDA)",
                            conventions[given]);
    int planes = direction_count(step->planes) - 1;
    struct smear_pass *weights = &step->weights;
    *weights = smearing_weights(parameter_projection(stage), value, planes);
    if (given != BY_ALPHA) {
        /* The larger weight is 1, so that neither overflows in a sum. */
        double scale = fmax(1, fabs(value));
        weights->link_weight = (given == BY_LINK_WEIGHT ? value : 1) / scale;
        weights->staple_weight = (given == BY_STAPLE_WEIGHT ? value : 1) / scale;
    }
    double staples = 2 * planes * weights->staple_weight;
    double values[] = {staples / (weights->link_weight + staples),
                       weights->staple_weight / weights->link_weight,
                       weights->link_weight / weights->staple_weight};
    values[given] = value;
    for (int i = 0; conventions[i]; i++)
        note_equivalent(stage, conventions[i], values[i]);
    declare_stability(stage, step, planes);
    return true;
}

static bool read_ape(struct stage *stage, struct failure *failure) {
    struct link_step *step = stage->parameters;
    if (!parameter_steps(stage, failure))
        return false;
    step->links = parameter_directions(stage, "links", SPATIAL_LINKS);
    step->planes = parameter_directions(stage, "staples", step->links);
    if (step->links & ~step->planes)
        return element_fail(stage->element, failure,
                            "cannot have links=\"all\" with staples=\"spatial\": a time link has no spatial "
                            "staples; leave out one of the two");
    smearing_declare(stage, step->links, step->planes);
    return read_weights(stage, step, failure);
}

static struct smear_pass ape_pass(const struct action *action, long index, const struct links *in,
                                  const struct links *out) {
    struct link_step step = *(const struct link_step *)action->stage->parameters;
    step.packed_in = index > 0;
    step.packed_out = index + 1 < action->stage->steps;
    return smearing_step(&step, in, out);
}

static bool launch_ape(struct action *action, struct slab *slab, long index) {
    return smearing_launch(action, slab, index, ape_pass);
}

static bool prepare_ape(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)given, (void)failure;
    smearing_add_pass(action, ape_pass, launch_ape);
    action->pass_count = action->stage->steps;
    return true;
}

const struct stage_type ape_type = {
    .name = "ape",
    .parameter_bytes = sizeof(struct link_step),
    .read = read_ape,
    .prepare = prepare_ape,
};
