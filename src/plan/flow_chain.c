#include "plan/flow_chain.h"

/* The links between two actions. */
struct flowed_links {
    struct flow_clock clock;
    struct action *last_flow;
};

static void connect_flow(struct action *action, struct flowed_links *links) {
    const struct flow_steps *steps = flow_steps_of(action->stage);
    action->flow =
        (struct flow_state){.clock = flow_clock_at_start(links->clock, steps),
                            .earlier = flow_clock_goes_on(links->clock, steps) ? links->last_flow : NULL};
    if (steps->count > 0)
        *links = (struct flowed_links){flow_clock_at_end(links->clock, steps), action};
}

/* Goes on to `end` or to the end of the branch, and returns where it stopped. */
static struct action *connect_from(struct action *action, const struct action *end,
                                   struct flowed_links links) {
    for (; action < end && action->stage != &branch_end_stage; action++) {
        const struct stage *stage = action->stage;
        if (stage->type->role == ROLE_BRANCH)
            action = connect_from(action + 1, end, links);
        else if (flow_steps_of(stage))
            connect_flow(action, &links);
        else if (stage->changes)
            links.clock = flow_clock_after_smearing(links.clock);
        else if (stage->output)
            action->flow.clock = links.clock;
    }
    return action;
}

void flow_connect(struct action *actions, size_t count, const struct field_file *input) {
    connect_from(actions, actions + count,
                 (struct flowed_links){flow_clock_of_history(input->history), NULL});
}
