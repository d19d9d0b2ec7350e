#include "field/action.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

void action_add_pass(struct action *action, struct pass pass, launch_function *launch) {
    assert(pass.has_results != (pass.writes != 0));
    pass.launch = launch;
    if (pass.reach.behind && !pass.behind.next)
        pass.behind = (struct halo_fields){pass.reads, pass.reach.behind > 1 ? pass.reads : 0};
    if (pass.reach.ahead && !pass.ahead.next)
        pass.ahead = (struct halo_fields){pass.reads, pass.reach.ahead > 1 ? pass.reads : 0};
    action->cycle = reallocate(action->cycle, (size_t)action->cycle_length + 1, sizeof pass);
    action->cycle[action->cycle_length++] = pass;
    action->pass_count = action->cycle_length;
}

struct series action_reserve(struct action *action, struct series series) {
    series.first = action->first_sum + action->sum_count;
    action->sum_count += series.rows * series.width;
    return series;
}

bool action_fail(const struct action *action, struct failure *failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    struct failure placed = {0};
    element_fail(action->stage->element, &placed, "%s", text);
    free(text);
    return fail(failure, FAILURE_DATA, "%s", placed.message);
}
