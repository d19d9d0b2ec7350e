#include "plan/requirements.h"

#include "base/memory.h"
#include "field/links/observables.h"
#include "field/links/smearing.h"
#include "plan/flow_chain.h"
#include "plan/log_size.h"
#include "stage/source/source.h"

#include <stdlib.h>
#include <sys/param.h>

static size_t largest_site_bytes(const struct action *action) {
    const struct output *output = action->output;
    size_t bytes = action->staged_site_bytes;
    for (int i = 0; output && i < output->field_count; i++)
        bytes = MAX(bytes, site_bytes(&output->writer->fields[i].encoding, output->lattice.colors));
    return bytes;
}

static void add_source_needs(struct requirements *needs, const struct action *action) {
    const struct source *source = action->source;
    struct source_needs *own = source->set->on_slice ? &needs->on_slice : &needs->in_volume;
    own->site_bytes = MAX(own->site_bytes, largest_site_bytes(action));
    needs->file_order |= action->output && action->output->writer->in_order &&
                         action->output->field_count > 1 && source->time_count * source->record_count > 1;
    /* An output may ask for one batch, so the source is counted again with it. */
    if (action->stage->type->role != ROLE_SOURCE && !(action->output && source->is_one_batch))
        return;
    own->keeps_unsmeared |= source->set->keeps_unsmeared;
    int vectors = 0;
    for (int record = 0; record < source->record_count; record++) {
        own->record_vectors = MAX(own->record_vectors, source_record_vectors(source, record));
        vectors += source_record_vectors(source, record);
    }
    own->vectors = MAX(own->vectors, vectors);
    own->record_vectors = MAX(own->record_vectors, source->is_one_batch ? vectors : 0);
    for (int t = source->first_time; t < source->first_time + source->time_count; t++)
        needs->holds_source[t] = true;
}

static void add_needs(struct requirements *needs, struct action *action) {
    action->first_sum = needs->sum_count;
    needs->sum_count += action->sum_count;
    needs->mixes_slices |= action->stage->mixes_slices;
    needs->halo_ahead = MAX(needs->halo_ahead, action->reach_ahead);
    needs->halo_behind = MAX(needs->halo_behind, action->stage->reach_behind);
    needs->line |= action->stage->needs_line;
    needs->raw |= action->reads_raw;
    if (action->source)
        add_source_needs(needs, action);
    else
        needs->gauge_site_bytes = MAX(needs->gauge_site_bytes, largest_site_bytes(action));
}

static struct demand join_demands(struct demand a, struct demand b) {
    return (struct demand){MAX(a.slices, b.slices), MAX(a.ahead, b.ahead)};
}

/* Goes backwards, since what an action must smear is what those after it use. */
static void find_demands(struct action_list *list, bool streams) {
    struct demand *after_branch = allocate(list->count, sizeof *after_branch);
    size_t depth = 0;
    struct demand demand = {DEMAND_NOTHING, 0};
    for (size_t i = list->count; i-- > 0;) {
        struct action *action = &list->actions[i];
        enum stage_role role = action->stage->type->role;
        if (role == ROLE_BRANCH_END) {
            after_branch[depth++] = demand;
            demand = (struct demand){DEMAND_NOTHING, 0};
        } else if (role == ROLE_BRANCH) {
            demand = join_demands(demand, after_branch[--depth]);
        } else if (role == ROLE_SOURCE) {
            demand = join_demands(demand, (struct demand){DEMAND_SOURCE_SLICES, 0});
        } else if (role == ROLE_READS || (action->stage->mixes_slices && demand.slices != DEMAND_NOTHING)) {
            demand = join_demands(demand, (struct demand){DEMAND_ALL, streams ? action->reach_ahead : 0});
        }
        action->demand = demand;
    }
    free(after_branch);
}

/* Beside the current links, a branch holds on to those that were changed inside it. */
static void count_fields(const struct action_list *list, struct requirements *needs) {
    struct level {
        unsigned changed;
        int fields;
    } *levels = allocate(list->count + 1, sizeof *levels);
    struct level *level = levels;
    *level = (struct level){ALL_LINKS, DIRECTIONS};
    needs->field_count = DIRECTIONS;
    for (const struct action *action = list->actions; action < list->actions + list->count; action++) {
        enum stage_role role = action->stage->type->role;
        if (role == ROLE_BRANCH) {
            level[1] = (struct level){0, level->fields};
            level++;
            needs->branch_depth = MAX(needs->branch_depth, (int)(level - levels));
        } else if (role == ROLE_BRANCH_END) {
            level--;
        } else if (!action_is_idle(action)) {
            level->fields += direction_count(action->stage->changes & ~level->changed);
            level->changed |= action->stage->changes;
            needs->field_count = MAX(needs->field_count, level->fields + action->spare_fields);
        }
    }
    free(levels);
}

bool action_list_prepare(struct action_list *list, const struct preparation *given,
                         struct requirements *needs, struct failure *failure) {
    const struct field_file *input = given->input;
    *needs =
        (struct requirements){.halo_ahead = input->plaquette.present ? PLAQUETTE_REACH : 0,
                              .holds_source = allocate((size_t)input->lattice.extent[TIME], sizeof(bool)),
                              .sum_count = INPUT_SUMS};
    struct log_size size = {0};
    flow_connect(list->actions, list->count, input);
    for (struct action *action = list->actions; action < list->actions + list->count; action++) {
        const struct stage_type *type = action->stage->type;
        action->record_count = action->stage->record_count;
        if ((type->prepare && !type->prepare(action, given, failure)) ||
            !log_size_add(&size, action->stage, (struct log_size){action->sum_count, action->record_count},
                          failure))
            return false;
        add_needs(needs, action);
    }
    find_demands(list, !needs->mixes_slices);
    count_fields(list, needs);
    return true;
}
