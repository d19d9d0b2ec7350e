/* <branch>. Smearing never writes to a field in use, so holding on to the links is as good as a copy. */
#include "field/slab.h"
#include "field/stage.h"

static bool enter_branch(struct action *action, struct slab *slab) {
    (void)action;
    slab_hold_links(slab, slab->links);
    slab->branch_links[slab->branch_depth++] = slab->links;
    return true;
}

static bool leave_branch(struct action *action, struct slab *slab) {
    (void)action;
    slab_drop_links(slab, slab->links);
    slab->links = slab->branch_links[--slab->branch_depth];
    return true;
}

const struct stage_type branch_type = {.name = "branch", .role = ROLE_BRANCH, .run = enter_branch};

static const struct stage_type branch_end_type = {
    .name = "branch", .role = ROLE_BRANCH_END, .run = leave_branch};
const struct stage branch_end_stage = {.type = &branch_end_type};
