/* <hyp> and <hex>: nested smearing within the hypercubes, or cubes, around a link. They differ in the blend.
 *
 * Let V[P][mu] be the link mu, decorated with staples that go out in the set of directions P. V[{}] is U,
 * and V[P][mu] blends U_mu with a staple pair for each nu in P, made of V[P - nu][mu] and V[P - nu][nu].
 * Level n holds all V[P] with n directions in P, and the last level is the result.
 * The time links alone need no P with time in it. The inner levels are the groups of fields with the numbers
 * P. */
#include "field/links/smearing.h"
#include "job/parameters.h"

#include <stdio.h>

struct nesting {
    unsigned directions, links; /* of the hypercube, and those that it smears */
    enum blend blend;
    double alpha[DIRECTIONS]; /* by level */
};

enum { DIRECTION_SETS = ALL_LINKS + 1 };

/* The usual parameters overshoot, and are used for a few steps. In four dimensions these bounds just admit
 * three steps of HYP2, whose factor is -7/3. Projection in space alone bears less. */
static struct overshoot harmless_overshoot(const struct nesting *nesting) {
    if (nesting->blend == BLEND_EXPONENTIAL)
        return (struct overshoot){.factor = 3, .growth = 5.5};
    return nesting->directions == ALL_LINKS ? (struct overshoot){.factor = 7. / 3, .growth = 5.5}
                                            : (struct overshoot){.factor = 2, .growth = 2.5};
}

static void declare_stability(struct stage *stage, const struct nesting *nesting) {
    bool spatial = nesting->directions == SPATIAL_LINKS;
    double inner = nesting->alpha[1], middle = nesting->alpha[2], outer = nesting->alpha[spatial ? 2 : 3];
    /* The inner levels strengthen the outermost one by this factor, for long waves. */
    double gain = spatial ? 1 + inner : 1 + middle * (1 + inner);
    double weight_per_alpha = gain / (spatial ? 4 : 6);
    struct form_factor form = {.links = nesting->links,
                               .planes = nesting->directions,
                               .weight = outer * weight_per_alpha,
                               .across = -(spatial ? inner / 2 : middle * (1 + 2 * inner) / 4) / gain,
                               .across_both = spatial ? 0 : middle * inner / 4 / gain,
                               .harmless = harmless_overshoot(nesting)};
    double largest = largest_stable_weight(&form) / weight_per_alpha;
    if (largest > 0)
        snprintf(form.limit, sizeof form.limit, "from 0 to %s %.4g at %s, and a few steps somewhat beyond",
                 spatial ? "alpha2" : "alpha1", largest, spatial ? "this alpha3" : "these alpha2 and alpha3");
    else
        snprintf(form.limit, sizeof form.limit,
                 "only with inner weights nearer to alpha2 0.6 and alpha3 0.3");
    form_factor_declare(stage, &form);
}

static bool read_nesting(struct stage *stage, enum blend blend, struct failure *failure) {
    struct nesting *nesting = stage->parameters;
    nesting->blend = blend;
    if (!parameter_steps(stage, failure))
        return false;
    static const char *const keywords[] = {"all", "spatial", "time", NULL};
    static const unsigned links[] = {ALL_LINKS, SPATIAL_LINKS, TIME_LINKS};
    nesting->links = links[parameter_keyword(stage, "links", keywords, 0)];
    bool spatial = nesting->links == SPATIAL_LINKS;
    nesting->directions = spatial ? SPATIAL_LINKS : ALL_LINKS;
    if (!(spatial ? parameter_refuse(stage, "alpha1",
                                     "with links=\"spatial\": its two levels are alpha2 (outer) and alpha3 "
                                     "(inner), as in QUDA and Chroma",
                                     failure)
                  : parameter_real(stage, "alpha1", &nesting->alpha[3], failure)) ||
        !parameter_real(stage, "alpha2", &nesting->alpha[2], failure) ||
        !parameter_real(stage, "alpha3", &nesting->alpha[1], failure))
        return false;
    smearing_declare(stage, nesting->links, nesting->directions);
    declare_stability(stage, nesting);
    return true;
}

static bool read_hyp(struct stage *stage, struct failure *failure) {
    return read_nesting(stage, parameter_projection(stage), failure);
}

static bool read_hex(struct stage *stage, struct failure *failure) {
    return read_nesting(stage, BLEND_EXPONENTIAL, failure);
}

static struct link_update decorate(const struct links *decorated, unsigned set, int mu, void *out) {
    struct link_update update = {.mu = mu, .out.field = out, .base.field = decorated[0].along[mu]};
    for (int n = 0, nu = nth_plane(0); n < DIRECTIONS; nu = nth_plane(++n))
        if (set >> nu & 1) {
            const struct links *inner = &decorated[set & ~(1U << nu)];
            update.planes[update.plane_count++] = (struct staple_plane){
                .nu = nu, .along.field = inner->along[mu], .across.field = inner->along[nu]};
        }
    return update;
}

static int level_count(const struct action *action) {
    return direction_count(((const struct nesting *)action->stage->parameters)->directions) - 1;
}

static struct smear_pass level_pass(const struct action *action, long index, const struct links *in,
                                    const struct links *out) {
    const struct nesting *nesting = action->stage->parameters;
    int level = (int)(index % level_count(action)) + 1;
    struct smear_pass pass = smearing_weights(nesting->blend, nesting->alpha[level], level);
    unsigned outward = nesting->links == TIME_LINKS ? SPATIAL_LINKS : nesting->directions;
    /* The updates within one square, cube or hypercube read the same fields, and so come together. */
    for (unsigned cell = 1; cell < DIRECTION_SETS; cell++) {
        if (cell & ~nesting->directions || direction_count(cell) != level + 1)
            continue;
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            unsigned set = cell & ~(1U << mu);
            const struct links *made = &out[level == level_count(action) ? CURRENT_LINKS : set];
            if (set != cell && !(set & ~outward))
                pass.updates[pass.update_count++] = decorate(in, set, mu, made->along[mu]);
        }
    }
    return pass;
}

static bool launch_level(struct action *action, struct slab *slab, long index) {
    return smearing_launch(action, slab, index, level_pass);
}

static bool prepare_nesting(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)given, (void)failure;
    while (action->cycle_length < level_count(action))
        smearing_add_pass(action, level_pass, launch_level);
    action->pass_count *= action->stage->steps;
    return true;
}

const struct stage_type hyp_type = {
    .name = "hyp",
    .parameter_bytes = sizeof(struct nesting),
    .read = read_hyp,
    .prepare = prepare_nesting,
};

const struct stage_type hex_type = {
    .name = "hex",
    .parameter_bytes = sizeof(struct nesting),
    .read = read_hex,
    .prepare = prepare_nesting,
};
