#include "field/links/smearing.h"

#include "base/memory.h"
#include "field/links/rings.h"
#include "job/parameters.h"

#include <math.h>
#include <sys/param.h>

struct smear_pass smearing_weights(enum blend blend, double alpha, int plane_count) {
    return (struct smear_pass){.blend = blend,
                               .link_weight = 1 - alpha,
                               .staple_weight = alpha / (2 * plane_count),
                               .time_weight = 1};
}

enum blend parameter_projection(struct stage *stage) {
    static const char *const keywords[] = {"polar", "max-trace", NULL};
    return parameter_keyword(stage, "projection", keywords, 0) ? BLEND_MAX_TRACE : BLEND_POLAR;
}

void smearing_declare(struct stage *stage, unsigned links, unsigned planes) {
    stage->changes = stage->steps ? links : 0;
    stage->smears_in_time = stage->steps && planes & TIME_LINKS;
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
                                       .base = current_link(step, in, mu)};
        for (int n = 0, nu = nth_plane(0); n < DIRECTIONS; nu = nth_plane(++n))
            if (nu != mu && step->planes >> nu & 1)
                update->planes[update->plane_count++] = (struct staple_plane){
                    .nu = nu, .along = update->base, .across = current_link(step, in, nu)};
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

static void note_behind(struct pass *pass, const void *field, int depth) {
    note_depth(&pass->behind, &pass->reach.behind, note_field(pass, field), depth);
}

static void note_ahead(struct pass *pass, const void *field, int depth) {
    note_depth(&pass->ahead, &pass->reach.ahead, note_field(pass, field), depth);
}

/* A line along time belongs to the slice at its lower end. */
static void note_staples(struct pass *pass, const struct smear_pass *smear, int mu,
                         const struct staple_plane *plane) {
    int length = mu != TIME ? 0 : smear->blend == BLEND_PAIRS ? 2 : 1, span = plane->nu == TIME;
    int tallest = smear->blend == BLEND_RECTANGLES ? 2 * span : span;
    note_behind(pass, plane->along.field, tallest);
    note_behind(pass, plane->across.field, span);
    note_ahead(pass, plane->along.field, MAX(tallest, length - 1));
    note_ahead(pass, plane->across.field, length);
    if (smear->blend == BLEND_RECTANGLES) {
        note_behind(pass, smear->updates[plane->nu].pairs, tallest);
        note_ahead(pass, smear->updates[plane->nu].pairs, length);
    }
}

static void note_update(struct pass *pass, const struct smear_pass *smear, const struct link_update *update) {
    enum blend blend = smear->blend;
    const void *fields[] = {update->out.field, update->base.field, update->pairs,
                            update->memory_in, update->memory_out, update->force};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        note_field(pass, fields[i]);
    for (int p = 0; p < update->plane_count; p++)
        note_staples(pass, smear, update->mu, &update->planes[p]);
    if (update->mu == TIME && (blend == BLEND_RECTANGLES || blend == BLEND_ZEUTHEN)) {
        note_behind(pass, update->base.field, 1);
        note_behind(pass, update->force, 1);
        note_ahead(pass, update->force, blend == BLEND_ZEUTHEN);
    }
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
    for (int i = 0; i < smear.update_count; i++)
        note_update(&pass, &smear, &smear.updates[i]);
    action_add_pass(action, pass, launch);
    action->check = check_links;
}

static void smear_slices(struct slab *slab, const struct smear_pass *pass, struct slices slices) {
    struct smear_pass arranged = arranged_in_rings(pass);
    slab->kernels->smear(slab->grid, &arranged, slices);
}

/* The zeros of the last slice cannot be projected, so a projection leaves them out. */
static void smear_last_slice(struct slab *slab, const struct smear_pass *pass, struct slices last) {
    struct smear_pass others = *pass;
    others.update_count = 0;
    for (int i = 0; i < pass->update_count; i++)
        if (pass->updates[i].mu != TIME || !is_projection(pass->blend))
            others.updates[others.update_count++] = pass->updates[i];
    if (others.update_count > 0)
        smear_slices(slab, &others, last);
    size_t bytes = slab->grid->link_slice_bytes, offset = (size_t)last.first * bytes;
    for (const struct link_update *update = pass->updates; update < pass->updates + pass->update_count;
         update++)
        if (update->mu == TIME && update->out.field)
            slab->device->copy((char *)update->out.field + offset, (char *)update->base.field + offset,
                               bytes);
}

/* Zeros cannot be packed. */
static void unpack_all(struct smear_pass *pass) {
    for (struct link_update *update = pass->updates; update < pass->updates + pass->update_count; update++) {
        update->out.packed = update->base.packed = false;
        for (int p = 0; p < update->plane_count; p++)
            update->planes[p].along.packed = update->planes[p].across.packed = false;
    }
}

static void smear_between_ends(struct slab *slab, const struct smear_pass *pass) {
    int extent = slab->grid->lattice.extent[TIME];
    for (struct time_range run = slab->times; run.first < slab->times.end; run.first = run.end) {
        int time = modulo(run.first, extent);
        bool is_end = time == 0 || time == extent - 1;
        run.end = MIN(run.first + (is_end ? 1 : extent - 1 - time), slab->times.end);
        struct smear_pass here = *pass;
        unpack_all(&here);
        here.time_weight *= is_end ? 2 : 1;
        if (time == extent - 1)
            smear_last_slice(slab, &here, slab_places(slab, run));
        else
            smear_slices(slab, &here, slab_places(slab, run));
    }
}

bool smearing_launch(const struct action *action, struct slab *slab, long index, smearing_function *make) {
    struct smear_pass pass = make(action, index, slab->in, slab->out);
    if (is_projection(pass.blend)) {
        double norm = fabs(pass.link_weight) + 2 * pass.updates[0].plane_count * fabs(pass.staple_weight);
        pass.link_weight /= norm;
        pass.staple_weight /= norm;
    }
    if (slab->boundary == BOUNDARY_OPEN && action->stage->smears_in_time)
        smear_between_ends(slab, &pass);
    else
        smear_slices(slab, &pass, slab_slices(slab, 0));
    return true;
}
