#include "plan/unroll.h"

#include "base/memory.h"
#include "field/history.h"

#include <sys/param.h>

/* What the steps so far have done. */
struct progress {
    long link_steps, source_steps;
    unsigned changed;
    const struct history *history; /* inside <source>, the source's own */
};

/* Counts a <repeat> of nothing as well, since unrolling it takes time. */
static bool count_steps(const struct stage *parent, size_t *count, struct failure *failure) {
    *count = 0;
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct stage *stage = &parent->children[i];
        size_t inside = 0;
        if (!count_steps(stage, &inside, failure))
            return false;
        if (stage->type->role == ROLE_REPEAT)
            *count += (size_t)stage->steps * MAX(inside, 1);
        else
            *count += inside + (stage->type->role == ROLE_BRANCH ? 2 : 1);
        if (*count > MAX_STEPS)
            return element_fail(stage->element, failure,
                                "makes the job longer than the limit of %d stages, with every <repeat> "
                                "unrolled; repeat less, or use the stages' own steps",
                                MAX_STEPS);
    }
    return true;
}

static void extend_history(struct plan *plan, struct progress *progress, struct history entry) {
    plan->histories[plan->history_count] = entry;
    progress->history = &plan->histories[plan->history_count++];
}

static void advance(struct plan *plan, const struct stage *stage, struct progress *progress) {
    if (stage->steps == 0)
        return;
    *(stage->source ? &progress->source_steps : &progress->link_steps) += stage->steps;
    progress->changed |= stage->changes;
    extend_history(plan, progress, (struct history){.before = progress->history, .stage = stage});
}

static struct step *add_step(struct plan *plan, const struct stage *stage, const struct progress *progress) {
    struct step *step = &plan->steps[plan->step_count++];
    *step = (struct step){.stage = stage,
                          .link_steps = progress->link_steps,
                          .source_steps = progress->source_steps,
                          .changed = progress->changed,
                          .history = progress->history};
    return step;
}

static void unroll_children(struct plan *plan, const struct stage *parent, struct progress *progress);

/* The turns so far stand in the history as one <repeat>, which keeps it as short as the job. */
static void unroll_repeat(struct plan *plan, const struct stage *stage, struct progress *progress) {
    struct history turns = {.before = progress->history};
    for (turns.times = 1; turns.times <= stage->steps; turns.times++) {
        unroll_children(plan, stage, progress);
        if (turns.times == 1)
            turns.turn = progress->history;
        else if (turns.turn != turns.before)
            extend_history(plan, progress, turns);
    }
}

/* What the children of <branch> or <source> do is forgotten after them. */
static void unroll_aside(struct plan *plan, const struct stage *stage, const struct progress *progress) {
    bool is_source = stage->type->role == ROLE_SOURCE;
    struct step *step = add_step(plan, stage, progress);
    struct progress inside = *progress;
    inside.history = is_source ? NULL : progress->history;
    unroll_children(plan, stage, &inside);
    if (is_source)
        step->child_count = (size_t)(plan->steps + plan->step_count - step) - 1;
    else
        add_step(plan, &branch_end_stage, progress);
}

static void unroll_children(struct plan *plan, const struct stage *parent, struct progress *progress) {
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct stage *stage = &parent->children[i];
        enum stage_role role = stage->type->role;
        if (role == ROLE_REPEAT) {
            unroll_repeat(plan, stage, progress);
        } else if (role == ROLE_BRANCH || role == ROLE_SOURCE) {
            unroll_aside(plan, stage, progress);
        } else {
            add_step(plan, stage, progress);
            advance(plan, stage, progress);
        }
    }
}

bool plan_unroll(struct plan *plan, struct failure *failure) {
    size_t most = 0;
    if (!count_steps(&plan->root, &most, failure))
        return false;
    plan->steps = allocate(most, sizeof *plan->steps);
    /* An entry for each step, and for each turn after a first, of which there are fewer. */
    plan->histories = allocate(2 * most, sizeof *plan->histories);
    unroll_children(plan, &plan->root, &(struct progress){0});
    return true;
}
