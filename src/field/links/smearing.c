#include "field/links/smearing.h"

#include "base/stop.h"
#include "job/parameters.h"

#include <math.h>

/* A GPU is given this many steps at a time, so that a signal is heeded soon. */
enum { STEPS_BETWEEN_WAITS = 32 };

struct smear_pass smearing_weights(enum blend blend, double alpha, int plane_count) {
    return (struct smear_pass){
        .blend = blend, .link_weight = 1 - alpha, .staple_weight = alpha / (2 * plane_count)};
}

struct smear_pass stout_weights(double rho, double epsilon) {
    return (struct smear_pass){.blend = BLEND_EXPONENTIAL,
                               .staple_weight = rho * ((5 - 2 * epsilon) / 3),
                               .rectangle_weight = rho * ((epsilon - 1) / 12)};
}

struct form_factor stout_form_factor(unsigned links, double rho, double epsilon) {
    /* On thermalised links the exponent is well below its free value, so one step may overshoot far. */
    return (struct form_factor){.links = links,
                                .planes = links,
                                .weight = rho,
                                .within = (1 - epsilon) / 12,
                                .harmless = {.factor = 3, .growth = 1}};
}

enum blend parameter_projection(struct stage *stage) {
    static const char *const keywords[] = {"polar", "max-trace", NULL};
    return parameter_keyword(stage, "projection", keywords, 0) ? BLEND_MAX_TRACE : BLEND_POLAR;
}

void smearing_declare(struct stage *stage, unsigned links, unsigned planes, bool has_rectangles) {
    if (stage->steps == 0)
        return;
    stage->changes = links;
    stage->spare_fields = direction_count(links);
    if (planes & TIME_LINKS) {
        stage->mixes_slices = stage->uses_time_links = true;
        stage->reach_ahead = stage->reach_behind = has_rectangles ? 2 : 1;
    }
}

static bool share_once(struct slab *slab, void *field, int depth, void **shared, int *shared_count) {
    for (int i = 0; i < *shared_count; i++)
        if (shared[i] == field)
            return true;
    shared[(*shared_count)++] = field;
    return slab->peers->share(slab, field, depth, depth);
}

static bool share_operands(struct slab *slab, const struct smear_pass *pass) {
    int depth = pass->rectangle_weight != 0 ? 2 : 1;
    void *shared[2 * MOST_UPDATES * SPACE_DIRECTIONS];
    int count = 0;
    for (int i = 0; i < pass->update_count; i++) {
        const struct link_update *update = &pass->updates[i];
        for (const struct staple_plane *plane = update->planes; plane < update->planes + update->plane_count;
             plane++)
            if ((update->mu == TIME || plane->nu == TIME) &&
                !(share_once(slab, plane->along.field, depth, shared, &count) &&
                  share_once(slab, plane->across.field, depth, shared, &count)))
                return false;
    }
    return true;
}

static void smear_source_slices(struct slab *slab, const struct smear_pass *pass) {
    const bool *holds_source = slab->holds_source + slab->first_time;
    for (int first = 0, end = 0; first < slab->count; first = end) {
        while (end < slab->count && holds_source[end] == holds_source[first])
            end++;
        if (holds_source[first])
            slab->kernels->smear(slab->grid, pass, (struct slices){first, end - first, slab->ring});
    }
}

bool smearing_pass(const struct action *action, struct slab *slab, struct smear_pass pass) {
    if (pass.blend != BLEND_EXPONENTIAL) {
        double norm = fabs(pass.link_weight) + 2 * pass.updates[0].plane_count * fabs(pass.staple_weight);
        pass.link_weight /= norm;
        pass.staple_weight /= norm;
    }
    if (slab->peers && !share_operands(slab, &pass))
        return false;
    if (action->demand.slices == DEMAND_ALL)
        slab->kernels->smear(slab->grid, &pass, slab_slices(slab, action->demand.ahead));
    else
        smear_source_slices(slab, &pass);
    return keep_going(slab->failure);
}

static struct link_operand current_link(const struct slab *slab, const struct link_step *step, int mu) {
    return (struct link_operand){slab->links.along[mu], step->packed_in && step->links >> mu & 1};
}

bool smearing_step(const struct action *action, struct slab *slab, const struct link_step *step) {
    struct smear_pass pass = step->weights;
    struct links smeared = slab_take_links(slab, step->links);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (!smeared.along[mu])
            continue;
        struct link_update *update = &pass.updates[pass.update_count++];
        *update = (struct link_update){.mu = mu,
                                       .out = {smeared.along[mu], step->packed_out},
                                       .base = current_link(slab, step, mu),
                                       .memory = step->memory.along[mu]};
        for (int nu = 0; nu < DIRECTIONS; nu++)
            if (nu != mu && step->planes >> nu & 1)
                update->planes[update->plane_count++] =
                    (struct staple_plane){nu, update->base, current_link(slab, step, nu)};
    }
    bool ok = smearing_pass(action, slab, pass);
    smearing_adopt(slab, smeared);
    return ok;
}

void smearing_adopt(struct slab *slab, struct links links) {
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (links.along[mu]) {
            slab_drop_field(slab, slab->links.along[mu]);
            slab->links.along[mu] = links.along[mu];
        }
}

bool smearing_check(const struct action *action, struct slab *slab, long step) {
    if (step + 1 < action->stage->steps && (step + 1) % STEPS_BETWEEN_WAITS != 0)
        return true;
    struct link_fault fault;
    bool refused = slab->kernels->take_fault(slab->grid, &fault);
    if (!slab->device->wait(slab->failure))
        return false;
    return !refused ||
           action_fail(
               action, slab->failure,
               "cannot smear the %c link at (x, y, z, t) = (%d, %d, %d, %d): the sum with its staples is too "
               "near singular to project, or too large to exponentiate; give the staples less weight",
               "xyzt"[fault.direction], fault.position[0], fault.position[1], fault.position[2],
               slab_time(slab, fault.slice));
}
