/* <branch>. No pass changes a field that another still needs, so the scheduler has only to keep the links. */
#include "stage/table.h"

const struct stage_type branch_type = {.name = "branch", .role = ROLE_BRANCH};

static const struct stage_type branch_end_type = {.name = "branch", .role = ROLE_BRANCH_END};
const struct stage branch_end_stage = {.type = &branch_end_type};
