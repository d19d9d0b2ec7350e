#include "field/links/stout_step.h"

/* The further groups of fields, named as in struct link_update. */
enum { FORCE = EXPONENT + 1, PAIRS };

int stout_pass_count(const struct stout_step *step) {
    return step->is_zeuthen ? 3 : step->epsilon != 1 ? 2 : 1;
}

static void name_fields(struct link_update *update, const struct stout_step *step, enum blend blend,
                        const struct links *in, const struct links *out) {
    int mu = update->mu;
    const struct links *prepared = blend == BLEND_PAIRS ? out : in;
    if (blend != BLEND_STOUT)
        update->force = prepared[FORCE].along[mu];
    if (blend == BLEND_PAIRS || blend == BLEND_RECTANGLES)
        update->pairs = prepared[PAIRS].along[mu];

    if (blend == BLEND_PAIRS) {
        update->out.field = NULL;
    } else if (blend == BLEND_RECTANGLES && step->is_zeuthen) {
        update->out.field = NULL;
        update->memory_out = out[FORCE].along[mu];
    } else {
        /* An exponent is updated in place, which is safe, as a link reads only its own. */
        update->memory_in = step->memory_weight != 0 ? in[EXPONENT].along[mu] : NULL;
        if (step->remembers || step->embedded[0] != 0)
            update->memory_out = update->memory_in ? update->memory_in : out[EXPONENT].along[mu];
    }
}

struct smear_pass stout_pass(const struct stout_step *step, int part, const struct links *in,
                             const struct links *out) {
    static const enum blend with_rectangles[] = {BLEND_PAIRS, BLEND_RECTANGLES, BLEND_ZEUTHEN};
    enum blend blend = stout_pass_count(step) == 1 ? BLEND_STOUT : with_rectangles[part];
    struct link_step plain = {.links = step->links,
                              .planes = blend == BLEND_ZEUTHEN ? 0 : step->links,
                              .weights = {.blend = blend,
                                          .staple_weight = step->rho * ((5 - 2 * step->epsilon) / 3),
                                          .rectangle_weight = step->rho * ((step->epsilon - 1) / 12),
                                          .time_weight = step->time_weight,
                                          .memory_weight = step->memory_weight,
                                          .is_within_step = step->remembers,
                                          .embedded = {step->embedded[0], step->embedded[1]}}};
    struct smear_pass pass = smearing_step(&plain, in, out);
    for (int i = 0; i < pass.update_count; i++)
        name_fields(&pass.updates[i], step, blend, in, out);
    return pass;
}

struct form_factor stout_form_factor(const struct stout_step *step) {
    /* On thermalised links the exponent is well below its free value, so one step may overshoot far. */
    return (struct form_factor){.links = step->links,
                                .planes = step->links,
                                .weight = step->rho,
                                .within = (1 - step->epsilon) / 12,
                                .time_excess = step->time_weight - 1,
                                .is_zeuthen = step->is_zeuthen,
                                .harmless = {.factor = 3, .growth = 1}};
}
