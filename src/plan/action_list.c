#include "plan/action_list.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/paths.h"
#include "stage/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const struct stage_type input_type = {.name = "input"};
static const struct stage input_stage = {.type = &input_type};
static const struct call input_call = {.stage = &input_stage};

struct drafting {
    struct source_listing listing; /* first, so that each points to the other */
    struct action_list *list;
};

static char *fill_path(struct source_listing *listing, const struct call *call, const char *pattern) {
    listing->values.number[PLACEHOLDER_STEP] = call->link_steps;
    listing->values.number[PLACEHOLDER_SOURCE_STEP] = call->source_steps;
    return placeholders_fill(pattern, &listing->values, listing->failure);
}

static bool add_action(struct drafting *drafting, const struct call *call, struct source *source, int field) {
    struct action_list *list = drafting->list;
    const struct stage *stage = call->stage;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity;
        list->actions = reallocate(list->actions, list->capacity, sizeof *list->actions);
    }
    struct action *action = &list->actions[list->count++];
    *action = (struct action){.call = call, .stage = stage, .source = source, .field = field};
    action->data = stage->type->action_bytes ? allocate(1, stage->type->action_bytes) : NULL;
    if (!stage->output)
        return true;
    list->output_count++;
    drafting->listing.values.number[PLACEHOLDER_FIELD] = field;
    action->path = fill_path(&drafting->listing, call, stage->output);
    return action->path;
}

/* An output with {field} in its path is an action for each of the source's `fields`. */
static int action_count(const struct call *call, int fields) {
    return call->stage->placeholders >> PLACEHOLDER_FIELD & 1 ? fields : 1;
}

static bool add_source(struct source_listing *listing, const struct call *call, struct source *source,
                       int fields) {
    struct drafting *drafting = (struct drafting *)listing;
    size_t first = drafting->list->count, child_count = 0;
    add_action(drafting, call, source, 0);
    for (size_t i = 1; i <= call->child_count; i++)
        child_count += (size_t)action_count(call + i, fields);
    if (first + child_count > MAX_CALLS)
        return element_fail(
            call->stage->element, listing->failure,
            "makes the job longer than the limit of %d stages, counted for every source; divide "
            "the sources among several jobs",
            MAX_CALLS);
    for (size_t i = 1; i <= call->child_count; i++)
        for (int field = 0; field < action_count(call + i, fields); field++)
            if (!add_action(drafting, call + i, source, field))
                return false;
    drafting->list->actions[first].child_count = child_count;
    return true;
}

static bool add_call(struct drafting *drafting, const struct call *call) {
    struct source_listing *listing = &drafting->listing;
    struct action_list *list = drafting->list;
    const struct stage *stage = call->stage;
    listing->values.number[PLACEHOLDER_SOURCE] = listing->count;
    char *path = stage->input ? fill_path(listing, call, stage->input) : NULL;
    if (stage->input && !path)
        return false;
    if (path) {
        list->inputs = (char **)reallocate((void *)list->inputs, list->input_count + 1, sizeof path);
        list->inputs[list->input_count++] = path;
    }
    listing->path = path;
    return stage->type->list_sources ? stage->type->list_sources(call, listing)
                                     : add_action(drafting, call, NULL, 0);
}

/* The last actions on the way to some links that smeared them: of any element, and of each. */
struct smearings {
    struct action *last, *by_row[MAX_STAGE_TYPES];
};

/* Goes on to `end` or to the end of the branch, and returns where it stopped. */
static struct action *link_actions(struct action *action, const struct action *end,
                                   struct smearings smearings, struct action **last_by_row) {
    for (; action < end && action->stage != &branch_end_stage; action++) {
        size_t row = stage_type_row(action->stage->type);
        action->last_alike = last_by_row[row];
        action->last_smearing = smearings.last;
        action->last_smearing_alike = smearings.by_row[row];
        last_by_row[row] = action;
        if (action->stage->changes && !action->stage->transforms_gauge)
            smearings.last = smearings.by_row[row] = action;
        if (action->stage->type->role == ROLE_BRANCH)
            action = link_actions(action + 1, end, smearings, last_by_row);
    }
    return action;
}

static int compare_paths(const void *one, const void *other) {
    const struct action *a = *(const struct action *const *)one;
    const struct action *b = *(const struct action *const *)other;
    int order = strcmp(a->path, b->path);
    return order ? order : (a > b) - (a < b);
}

static bool refuse_shared_path(const struct action *first, const struct action *second,
                               struct failure *failure) {
    const struct element *element = second->stage->element;
    if (is_standard_stream(second->path))
        return element_fail(element, failure,
                            "would write a second file to standard output, which takes one");
    if (first->stage != second->stage)
        return element_fail(element, failure,
                            "would write %s, as line %ld does; give each output its own path", second->path,
                            first->stage->element->line);
    const char *placeholder = first->source != second->source ? "{source}"
                              : first->source                 ? "{source_step}"
                                                              : "{step}";
    return element_fail(element, failure,
                        "would write %s more than once; tell its outputs apart, as by %s in the path",
                        second->path, placeholder);
}

/* A new array. */
static const struct action **writing_actions(const struct action_list *list) {
    const struct action **writing =
        (const struct action **)allocate(list->output_count, sizeof(struct action *));
    for (size_t i = 0, count = 0; i < list->count; i++)
        if (list->actions[i].path)
            writing[count++] = &list->actions[i];
    return writing;
}

static bool check_paths_differ(const struct action_list *list, struct failure *failure) {
    const struct action **writers = writing_actions(list);
    size_t count = list->output_count;
    qsort((void *)writers, count, sizeof(struct action *), compare_paths);
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++)
        if (strcmp(writers[i - 1]->path, writers[i]->path) == 0)
            ok = refuse_shared_path(writers[i - 1], writers[i], failure);
    free((void *)writers);
    return ok;
}

bool action_list_create(struct action_list *list, const struct plan *plan, struct list_subject subject,
                        struct failure *failure) {
    size_t capacity = 1 + plan->call_count;
    *list = (struct action_list){.actions = allocate(capacity, sizeof *list->actions), .capacity = capacity};
    struct drafting drafting = {{.values = {.name = subject.name, .number[PLACEHOLDER_SHARD] = subject.shard},
                                 .lattice = subject.lattice,
                                 .opens_no_file = subject.opens_no_file,
                                 .hash = hash_text(HASH_START, plan->fingerprint),
                                 .failure = failure,
                                 .add = add_source},
                                list};
    add_action(&drafting, &input_call, NULL, 0);
    for (const struct call *call = plan->calls; call < plan->calls + plan->call_count;
         call += 1 + call->child_count)
        if (!add_call(&drafting, call))
            return false;
    uint64_t hash = plan->has_noise ? hash_text(drafting.listing.hash, subject.name) : drafting.listing.hash;
    snprintf(list->fingerprint, sizeof list->fingerprint, "%016" PRIx64, hash);
    link_actions(list->actions + 1, list->actions + list->count, (struct smearings){0},
                 (struct action *[MAX_STAGE_TYPES]){0});
    list->writing = writing_actions(list);
    return check_paths_differ(list, failure);
}

void action_list_destroy(struct action_list *list) {
    /* Backwards, since a sink refers to the file of its source. */
    for (size_t i = list->count; i-- > 0;) {
        struct action *action = &list->actions[i];
        sink_destroy(action->sink);
        if (action->stage->type->release_action)
            action->stage->type->release_action(action);
        free(action->cycle);
        free(action->path);
        free(action->data);
    }
    for (size_t i = 0; i < list->input_count; i++)
        free(list->inputs[i]);
    free((void *)list->inputs);
    free((void *)list->writing);
    free(list->actions);
    *list = (struct action_list){0};
}
