#include "job/flow_chain.h"

#include "io/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The links between two actions. */
struct flowed_links {
    struct flow_clock clock;
    struct action *last_flow;
    bool clock_is_lost; /* it rests on the input's history, which an output would drop without a trace */
};

static void connect_flow(struct action *action, struct flowed_links *links) {
    const struct flow_steps *steps = flow_steps_of(action->stage);
    action->flow =
        (struct flow_state){.clock = flow_clock_at_start(links->clock, steps),
                            .earlier = flow_clock_goes_on(links->clock, steps) ? links->last_flow : NULL};
    if (steps->count > 0)
        *links = (struct flowed_links){flow_clock_at_end(links->clock, steps), action,
                                       links->clock_is_lost && isnan(steps->start)};
}

/* Goes on to `end` or to the end of the branch, and returns where it stopped; NULL if it fails. */
static struct action *connect_from(struct action *action, const struct action *end, struct flowed_links links,
                                   struct failure *failure) {
    for (; action < end && action->stage != &branch_end_stage; action++) {
        const struct stage *stage = action->stage;
        if (stage->type->role == ROLE_BRANCH) {
            action = connect_from(action + 1, end, links, failure);
            if (!action)
                return NULL;
        } else if (flow_steps_of(stage)) {
            connect_flow(action, &links);
        } else if (stage->changes) {
            links.clock = flow_clock_after_smearing(links.clock);
        } else if (stage->output && !stage->source && links.clock_is_lost) {
            action_fail(action, failure,
                        "would lose the flow time of the links, since the input's history is too long to be "
                        "kept; state that time as the start of a <flow> before it");
            return NULL;
        }
    }
    return action;
}

static bool outputs_drop(const char *history) {
    char *written = history_compose(
        &(struct file_description){.fingerprint = "", .stages = "", .input_history = history});
    bool dropped = history && !strstr(written, "<previous");
    free(written);
    return dropped;
}

bool flow_connect(struct action *actions, size_t count, const struct field_file *input,
                  struct failure *failure) {
    bool dropped = outputs_drop(input->history);
    bool has_flow = false;
    for (size_t i = 0; i < count; i++)
        has_flow |= flow_steps_of(actions[i].stage) != NULL;
    if (!has_flow && !dropped)
        return true;
    struct flow_clock clock = flow_clock_of_history(input->history);
    bool is_unflowed = !clock.running && clock.origin == ORIGIN_UNFLOWED;
    return connect_from(actions, actions + count, (struct flowed_links){clock, NULL, dropped && !is_unflowed},
                        failure);
}
