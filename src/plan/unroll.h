/* From a plan's tree of stages to its flat list of calls. */
#pragma once

#include "plan/plan.h"

/* Refuses more than MAX_CALLS before it makes any. */
bool plan_unroll(struct plan *plan, struct failure *failure);
