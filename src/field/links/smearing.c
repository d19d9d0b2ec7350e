#include "field/links/smearing.h"

#include "job/parameters.h"

#include <math.h>
#include <sys/param.h>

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

void smearing_declare(struct stage *stage, unsigned links, unsigned planes) {
    stage->changes = stage->steps ? links : 0;
    stage->uses_time_links = stage->steps && planes & TIME_LINKS;
}

static struct link_operand current_link(const struct link_step *step, const struct links *in, int mu) {
    return (struct link_operand){in[CURRENT_LINKS].along[mu], step->packed_in && step->links >> mu & 1};
}

struct smear_pass smearing_step(const struct link_step *step, const struct links *in,
                                const struct links *out) {
    struct smear_pass pass = step->weights;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (!(step->links >> mu & 1))
            continue;
        struct link_update *update = &pass.updates[pass.update_count++];
        *update = (struct link_update){.mu = mu,
                                       .out = {out[CURRENT_LINKS].along[mu], step->packed_out},
                                       .base = current_link(step, in, mu),
                                       .memory = step->memory.along[mu]};
        for (int nu = 0; nu < DIRECTIONS; nu++)
            if (nu != mu && step->planes >> nu & 1)
                update->planes[update->plane_count++] =
                    (struct staple_plane){nu, update->base, current_link(step, in, nu)};
    }
    return pass;
}

/* To describe a pass, it is made with the addresses of these in place of fields: old ones, then new ones. */
static char stand_ins[2 * FIELD_NAMES];

/* Notes the field as read or written, and returns it as a set. */
static field_set note_field(struct pass *pass, const char *field) {
    if (!field)
        return 0;
    field_set set = (field_set)1 << (field - stand_ins) % FIELD_NAMES;
    *(field < stand_ins + FIELD_NAMES ? &pass->reads : &pass->writes) |= set;
    return set;
}

static void note_depth(struct halo_fields *halo, int *reach, field_set field, int depth) {
    halo->next |= depth > 0 ? field : 0;
    halo->further |= depth > 1 ? field : 0;
    *reach = MAX(*reach, depth);
}

static void note_staples(struct pass *pass, int mu, const struct staple_plane *plane, bool has_rectangles) {
    field_set along = note_field(pass, plane->along.field), across = note_field(pass, plane->across.field);
    if (mu != TIME && plane->nu != TIME)
        return;
    /* Staples span one slice in time, and rectangles two. A time link's own slice is the lower end of it. */
    int span = has_rectangles ? 2 : 1, behind = mu == TIME ? span - 1 : span;
    note_depth(&pass->behind, &pass->reach.behind, along | across, behind);
    note_depth(&pass->ahead, &pass->reach.ahead, mu == TIME ? across : along, span);
    note_depth(&pass->ahead, &pass->reach.ahead, mu == TIME ? along : across, span - 1);
}

/* Reports a link that could not be smeared. */
static bool check_links(const struct action *action, struct slab *slab) {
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

void smearing_add_pass(struct action *action, smearing_function *make, launch_function *launch) {
    struct links fields[2 * FIELD_GROUPS];
    for (int name = 0; name < 2 * FIELD_NAMES; name++)
        fields[name / DIRECTIONS].along[name % DIRECTIONS] = &stand_ins[name];
    struct smear_pass smear = make(action, action->cycle_length, fields, fields + FIELD_GROUPS);
    struct pass pass = {0};
    for (const struct link_update *update = smear.updates; update < smear.updates + smear.update_count;
         update++) {
        note_field(&pass, update->out.field);
        note_field(&pass, update->base.field);
        note_field(&pass, update->memory);
        for (int p = 0; p < update->plane_count; p++)
            note_staples(&pass, update->mu, &update->planes[p], smear.rectangle_weight != 0);
    }
    action_add_pass(action, pass, launch);
    action->check = check_links;
}

bool smearing_launch(const struct action *action, struct slab *slab, long index, smearing_function *make) {
    struct smear_pass pass = make(action, index, slab->in, slab->out);
    if (pass.blend != BLEND_EXPONENTIAL) {
        double norm = fabs(pass.link_weight) + 2 * pass.updates[0].plane_count * fabs(pass.staple_weight);
        pass.link_weight /= norm;
        pass.staple_weight /= norm;
    }
    slab->kernels->smear(slab->grid, &pass, slab_slices(slab, 0));
    return true;
}
