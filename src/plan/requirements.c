#include "plan/requirements.h"

#include "base/memory.h"
#include "field/pool.h"
#include "plan/log_size.h"

#include <stdlib.h>
#include <sys/param.h>

int wavefront_lag(struct wavefront *wavefront, const struct pass *pass) {
    int lag = wavefront->made + pass->reach.ahead;
    if (pass->writes || pass->temporaries)
        lag = MAX(lag, wavefront->held + (pass->temporaries ? pass->reach.ahead : 0));
    if (pass->writes)
        wavefront->made = lag;
    wavefront->held = MAX(wavefront->held, lag + pass->reach.behind);
    return lag;
}

struct reach pass_margin(struct reach *needed, const struct pass *pass) {
    if (pass->has_results)
        return (struct reach){0, 0};
    *needed = (struct reach){needed->behind - pass->reach.behind, needed->ahead - pass->reach.ahead};
    return *needed;
}

static struct reach wider(struct reach a, struct reach b) {
    return (struct reach){MAX(a.behind, b.behind), MAX(a.ahead, b.ahead)};
}

static void find_last_reads(struct action *action) {
    const field_set lasting = fields_of(CURRENT_LINKS, ALL_LINKS) | fields_of(KEPT_LINKS, ALL_LINKS);
    field_set alive = lasting;
    for (int i = action->cycle_length; i-- > 0;) {
        struct pass *pass = &action->cycle[i];
        pass->last_reads = (pass->reads | pass->writes) & ~alive;
        alive = (alive & ~pass->writes) | pass->reads | lasting;
    }
}

/* All passes of an action together. */
struct all_passes {
    unsigned reads, writes; /* of the current links */
    bool has_results;
    struct reach of_results; /* the widest */
    long behind, ahead;      /* of the other passes, added up */
};

static struct all_passes summarize(const struct action *action) {
    struct all_passes all = {0};
    for (int i = 0; i < MIN(action->cycle_length, action->pass_count); i++) {
        const struct pass *pass = &action->cycle[i];
        long turns = pass->has_results ? 0 : howmany(action->pass_count - i, action->cycle_length);
        all.reads |= pass->reads & ALL_LINKS;
        all.writes |= pass->writes & ALL_LINKS;
        all.has_results |= pass->has_results;
        all.of_results = pass->has_results ? wider(all.of_results, pass->reach) : all.of_results;
        all.behind += turns * pass->reach.behind;
        all.ahead += turns * pass->reach.ahead;
    }
    return all;
}

/* What the actions from some point on use of the current links. */
struct demand {
    unsigned somewhere, everywhere; /* directions */
    struct reach margin;
};

/* Turns the demand after the action into that before it. */
static void find_use(struct action *action, struct demand *demand, int extent) {
    struct all_passes all = summarize(action);
    bool is_input = !action->stage->element;
    action->is_idle = !is_input && !all.has_results && !(all.writes & demand->somewhere);
    if (action->is_idle)
        return;
    action->is_partial =
        !is_input && !all.has_results && !all.behind && !all.ahead && !(all.writes & demand->everywhere);
    bool is_everywhere = !action->is_partial && range_length(action->times) == 0;
    struct reach after = wider(demand->margin, all.of_results);
    if (action->goes_back)
        after = (struct reach){extent + 1, extent + 1};
    action->margin = (struct reach){(int)MIN(after.behind + all.behind, extent + 1),
                                    (int)MIN(after.ahead + all.ahead, extent + 1)};
    *demand =
        (struct demand){(demand->somewhere & ~all.writes) | all.reads,
                        (demand->everywhere & ~all.writes) | (is_everywhere ? all.reads : 0), action->margin};
}

/* Goes backwards, since what an action must make is what those after it use. */
static void find_uses(struct action_list *list, int extent) {
    struct demand demand = {0}, after_branch[MAX_BRANCH_DEPTH] = {0}, *after = after_branch;
    for (size_t i = list->count; i-- > 0;) {
        struct action *action = &list->actions[i];
        enum stage_role role = action->stage->type->role;
        if (role == ROLE_BRANCH_END) {
            *after++ = demand;
            demand = (struct demand){0};
        } else if (role == ROLE_BRANCH) {
            after--;
            demand =
                (struct demand){demand.somewhere | after->somewhere, demand.everywhere | after->everywhere,
                                wider(demand.margin, after->margin)};
        } else if (role != ROLE_ON_SOURCE) {
            find_use(action, &demand, extent);
        }
    }
}

static int message_slices(struct halo_fields fields) {
    return __builtin_popcountll(fields.next) + __builtin_popcountll(fields.further);
}

/* The number of live fields repeats after two cycles. */
static void add_passes(struct requirements *needs, const struct action *action, struct field_pool *pool) {
    for (long i = 0; i < 2L * action->cycle_length && (i < action->pass_count || action->goes_back); i++) {
        const struct pass *pass = action_pass(action, i);
        pool_begin_pass(pool, pass);
        pool_end_pass(pool, pass);
        needs->mixes_slices |= pass->writes && (pass->reach.behind || pass->reach.ahead);
        needs->halo = wider(needs->halo, pass->reach);
        needs->message_slices =
            MAX(needs->message_slices, MAX(message_slices(pass->behind), message_slices(pass->ahead)));
        needs->reads_raw |= pass->reads_raw;
        needs->raw_ahead = MAX(needs->raw_ahead, pass->reads_raw ? pass->reach.ahead : 0);
    }
}

static void add_lags(struct requirements *needs, const struct action *action, struct wavefront *wavefront,
                     int extent) {
    struct all_passes all = summarize(action);
    long count =
        all.behind || all.ahead ? action->pass_count : MIN(action->pass_count, 2L * action->cycle_length);
    struct reach needed = action->margin;
    for (long i = 0; i < count && wavefront->held <= extent; i++) {
        const struct pass *pass = action_pass(action, i);
        int lag = wavefront_lag(wavefront, pass), ahead = pass_margin(&needed, pass).ahead;
        needs->overrun = MAX(needs->overrun, lag + ahead);
        needs->raw_held = pass->reads_raw ? MAX(needs->raw_held, lag) : needs->raw_held;
    }
    needs->held = wavefront->held;
}

static void add_action(struct requirements *needs, const struct action *action) {
    needs->pass_count += action->pass_count + action->inner_steps;
    needs->needs_whole_lattice |= action->needs_whole_lattice;
    needs->whole_for_gauge |= action->needs_whole_lattice && action->stage->transforms_gauge;
    needs->partitions |= action->partitions;
    needs->smaller_job = action->smaller_job ? action->smaller_job : needs->smaller_job;
    needs->takes_products |= action->takes_products;
    needs->prefers_long_slabs |= action->prefers_long_slabs;
    needs->writes_links |= action->sink && !action->source;
    if (!action->is_partial && !range_length(action->times))
        needs->full_passes += action->pass_count;
    if (action->stage->changes && !action->is_partial)
        needs->smeared_margin = MAX(needs->smeared_margin, action->margin.behind + action->margin.ahead);
    for (int time = action->times.first; time < action->times.end; time++)
        needs->is_wanted[time] = true;
}

static void add_up(struct requirements *needs, const struct action_list *list, int extent) {
    struct field_pool pool = {0};
    struct wavefront wavefront = {0};
    for (const struct action *action = list->actions; action < list->actions + list->count; action++) {
        pool_follow_branch(&pool, action);
        if (action->is_idle)
            continue;
        add_action(needs, action);
        add_passes(needs, action, &pool);
        pool_end_action(&pool);
        add_lags(needs, action, &wavefront, extent);
    }
    needs->field_count = pool.count;
    needs->margin = list->actions->margin;
}

bool action_list_prepare(struct action_list *list, const struct preparation *given,
                         struct requirements *needs, struct failure *failure) {
    int extent = given->input->lattice.extent[TIME];
    *needs = (struct requirements){.is_wanted = allocate((size_t)extent, sizeof(bool))};
    struct log_size size = {0};
    for (struct action *action = list->actions; action < list->actions + list->count; action++) {
        const struct stage_type *type = action->stage->type;
        action->first_sum = needs->sum_count;
        action->log_records = action->stage->log_records;
        if ((type->prepare && !type->prepare(action, given, failure)) ||
            !log_size_add(&size, action->stage, (struct log_size){action->sum_count, action->log_records},
                          failure))
            return false;
        needs->sum_count += action->sum_count;
        find_last_reads(action);
    }
    find_uses(list, extent);
    add_up(needs, list, extent);
    return true;
}
