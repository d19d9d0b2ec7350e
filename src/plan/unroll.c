#include "plan/unroll.h"

#include "base/memory.h"
#include "field/history.h"
#include "stage/table.h"

#include <sys/param.h>

/* What the calls so far have done. */
struct unrolled {
    long link_steps, source_steps;
    unsigned changed;
    bool is_regauged;
    const struct history *history; /* inside <source>, the source's own */
};

/* Counts a <repeat> of nothing as well, since unrolling it takes time. */
static bool count_calls(const struct stage *parent, size_t *count, struct failure *failure) {
    *count = 0;
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct stage *stage = &parent->children[i];
        size_t inside = 0;
        if (!count_calls(stage, &inside, failure))
            return false;
        if (stage->type->role == ROLE_REPEAT)
            *count += (size_t)stage->times * MAX(inside, 1);
        else
            *count += inside + (stage->type->role == ROLE_BRANCH ? 2 : 1);
        if (*count > MAX_CALLS)
            return element_fail(stage->element, failure,
                                "makes the job longer than the limit of %d stages, with every <repeat> "
                                "unrolled; repeat less, or use the stages' own steps",
                                MAX_CALLS);
    }
    return true;
}

static void extend_history(struct plan *plan, struct unrolled *so_far, struct history entry) {
    plan->histories[plan->history_count] = entry;
    so_far->history = &plan->histories[plan->history_count++];
}

static void advance(struct plan *plan, const struct stage *stage, struct unrolled *so_far) {
    if (stage->steps == 0 && !stage->transforms_gauge)
        return;
    *(stage->source ? &so_far->source_steps : &so_far->link_steps) += stage->steps;
    so_far->changed |= stage->changes;
    so_far->is_regauged |= stage->transforms_gauge;
    extend_history(plan, so_far, (struct history){.before = so_far->history, .stage = stage});
}

static struct call *add_call(struct plan *plan, const struct stage *stage, const struct unrolled *so_far) {
    struct call *call = &plan->calls[plan->call_count++];
    *call = (struct call){.stage = stage,
                          .link_steps = so_far->link_steps,
                          .source_steps = so_far->source_steps,
                          .changed = so_far->changed,
                          .is_regauged = so_far->is_regauged,
                          .history = so_far->history};
    return call;
}

static void unroll_children(struct plan *plan, const struct stage *parent, struct unrolled *so_far);

/* The turns so far stand in the history as one <repeat>, which keeps it as short as the job. */
static void unroll_repeat(struct plan *plan, const struct stage *stage, struct unrolled *so_far) {
    struct history turns = {.before = so_far->history};
    for (turns.times = 1; turns.times <= stage->times; turns.times++) {
        unroll_children(plan, stage, so_far);
        if (turns.times == 1)
            turns.turn = so_far->history;
        else if (turns.turn != turns.before)
            extend_history(plan, so_far, turns);
    }
}

/* What the children of <branch> or <source> do is forgotten after them. */
static void unroll_aside(struct plan *plan, const struct stage *stage, const struct unrolled *so_far) {
    bool is_source = stage->type->role == ROLE_SOURCE;
    struct call *call = add_call(plan, stage, so_far);
    struct unrolled inside = *so_far;
    inside.history = is_source ? NULL : so_far->history;
    unroll_children(plan, stage, &inside);
    if (is_source)
        call->child_count = (size_t)(plan->calls + plan->call_count - call) - 1;
    else
        add_call(plan, &branch_end_stage, so_far);
}

static void unroll_children(struct plan *plan, const struct stage *parent, struct unrolled *so_far) {
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct stage *stage = &parent->children[i];
        enum stage_role role = stage->type->role;
        if (role == ROLE_REPEAT) {
            unroll_repeat(plan, stage, so_far);
        } else if (role == ROLE_BRANCH || role == ROLE_SOURCE) {
            unroll_aside(plan, stage, so_far);
        } else {
            add_call(plan, stage, so_far);
            advance(plan, stage, so_far);
        }
    }
}

bool plan_unroll(struct plan *plan, struct failure *failure) {
    size_t most = 0;
    if (!count_calls(&plan->root, &most, failure))
        return false;
    plan->calls = allocate(most, sizeof *plan->calls);
    /* An entry for each call, and for each turn after a first, of which there are fewer. */
    plan->histories = allocate(2 * most, sizeof *plan->histories);
    unroll_children(plan, &plan->root, &(struct unrolled){0});
    return true;
}
