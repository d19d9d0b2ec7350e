#include "plan/action_list.h"

#include "base/hash.h"
#include "base/memory.h"
#include "field/source/stored.h"
#include "job/placeholders.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

struct drafting {
    struct action_list *list;
    struct placeholder_values values;
    bool is_rehearsal; /* no file that belongs to one configuration is opened */
    int colors;
    long source_count;
    uint64_t hash;
    struct failure *failure;
};

static char *fill_path(struct drafting *drafting, const struct step *step, const char *pattern) {
    drafting->values.number[PLACEHOLDER_STEP] = step->link_steps;
    drafting->values.number[PLACEHOLDER_SOURCE_STEP] = step->source_steps;
    return placeholders_fill(pattern, &drafting->values, drafting->failure);
}

static bool add_action(struct drafting *drafting, const struct step *step, struct source *source, int field) {
    struct action_list *list = drafting->list;
    const struct stage *stage = step->stage;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity;
        list->actions = reallocate(list->actions, list->capacity, sizeof *list->actions);
    }
    struct action *action = &list->actions[list->count++];
    *action = (struct action){.step = step,
                              .stage = stage,
                              .source = source,
                              .field = field,
                              .reach_ahead = stage->reach_ahead,
                              .spare_fields = stage->spare_fields,
                              .sum_count = stage->sum_count};
    if (!stage->output)
        return true;
    list->output_count++;
    action->output = allocate(1, sizeof *action->output);
    drafting->values.number[PLACEHOLDER_FIELD] = field;
    action->output->path = fill_path(drafting, step, stage->output);
    return action->output->path;
}

/* An output with {field} in its path is an action for each of the source's `fields`. */
static int action_count(const struct step *step, int fields) {
    return step->stage->placeholders >> PLACEHOLDER_FIELD & 1 ? fields : 1;
}

static bool add_source(struct drafting *drafting, const struct step *step, const int *at, const char *path,
                       int fields) {
    size_t first = drafting->list->count, child_count = 0;
    for (size_t i = 1; i <= step->child_count; i++)
        child_count += (size_t)action_count(step + i, fields);
    if (first + child_count >= MAX_STEPS)
        return element_fail(
            step->stage->element, drafting->failure,
            "makes the job longer than the limit of %d stages, counted for every source; divide "
            "the sources among several jobs",
            MAX_STEPS);
    struct source *source = allocate(1, sizeof *source);
    *source = (struct source){
        .set = source_set_of(step->stage), .step = step, .index = drafting->source_count++, .path = path};
    if (source_is_noise(source->set))
        source->noise_stream =
            hash_number(hash_text(HASH_START, drafting->values.name), (uint64_t)source->index);
    drafting->values.number[PLACEHOLDER_SOURCE] = source->index;
    for (int mu = 0; at && mu < DIRECTIONS; mu++) {
        drafting->values.number[PLACEHOLDER_X + mu] = source->at[mu] = at[mu];
        drafting->hash = hash_number(drafting->hash, (uint64_t)at[mu]);
    }
    for (size_t i = 0; i <= step->child_count; i++)
        for (int field = 0; field < action_count(step + i, fields); field++)
            if (!add_action(drafting, step + i, source, field))
                return false;
    drafting->list->actions[first].child_count = child_count;
    return true;
}

static const char *add_input(struct drafting *drafting, const struct step *step) {
    struct action_list *list = drafting->list;
    drafting->values.number[PLACEHOLDER_SOURCE] = drafting->source_count;
    char *path = fill_path(drafting, step, step->stage->input);
    if (path) {
        list->inputs = (char **)reallocate((void *)list->inputs, list->input_count + 1, sizeof path);
        list->inputs[list->input_count++] = path;
    }
    return path;
}

static bool add_sources_at(struct drafting *drafting, const struct step *step, struct positions positions,
                           const char *path) {
    const struct source_set *set = source_set_of(step->stage);
    int fields = source_set_fields(set, drafting->colors);
    if (set->kind == SOURCE_FILE && !drafting->is_rehearsal) {
        struct stored_summary stored = source_file_summary(path);
        drafting->hash = hash_number(drafting->hash, stored.identity);
        fields = stored.field_count;
    }
    for (size_t i = 0; i < MAX(positions.count, 1); i++)
        for (long copy = 0; copy < set->count; copy++)
            if (!add_source(drafting, step, positions.count ? positions.at[i] : NULL, path, fields))
                return false;
    return true;
}

static bool add_sources(struct drafting *drafting, const struct step *step) {
    const struct source_set *set = source_set_of(step->stage);
    if (source_is_noise(set) && !drafting->values.name)
        return element_fail(step->stage->element, drafting->failure,
                            "draws its noise by the configuration's name; give it one with --name");
    const char *path = step->stage->input ? add_input(drafting, step) : NULL;
    if (step->stage->input && !path)
        return false;
    if (!set->on_slice || set->positions.count)
        return add_sources_at(drafting, step, set->positions, path);
    if (drafting->is_rehearsal)
        return true;
    struct positions positions = {0};
    bool ok = positions_read(path, &positions, drafting->failure) &&
              add_sources_at(drafting, step, positions, path);
    free(positions.at);
    return ok;
}

static int compare_paths(const void *one, const void *other) {
    const struct action *a = *(const struct action *const *)one;
    const struct action *b = *(const struct action *const *)other;
    int order = strcmp(a->output->path, b->output->path);
    return order ? order : (a > b) - (a < b);
}

static bool refuse_shared_path(const struct action *first, const struct action *second,
                               struct failure *failure) {
    const struct element *element = second->stage->element;
    if (strcmp(second->output->path, "-") == 0)
        return element_fail(element, failure,
                            "would write a second file to standard output, which takes one");
    if (first->stage != second->stage)
        return element_fail(element, failure,
                            "would write %s, as line %ld does; give each output its own path",
                            second->output->path, first->stage->element->line);
    const char *placeholder = first->source != second->source ? "{source}"
                              : first->source                 ? "{source_step}"
                                                              : "{step}";
    return element_fail(element, failure,
                        "would write %s more than once; tell its outputs apart, as by %s in the path",
                        second->output->path, placeholder);
}

/* A new array. */
static const struct action **writing_actions(const struct action_list *list) {
    const struct action **writing =
        (const struct action **)allocate(list->output_count, sizeof(struct action *));
    for (size_t i = 0, count = 0; i < list->count; i++)
        if (list->actions[i].output)
            writing[count++] = &list->actions[i];
    return writing;
}

static bool check_paths_differ(const struct action_list *list, struct failure *failure) {
    const struct action **writers = writing_actions(list);
    size_t count = list->output_count;
    qsort((void *)writers, count, sizeof(struct action *), compare_paths);
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++)
        if (strcmp(writers[i - 1]->output->path, writers[i]->output->path) == 0)
            ok = refuse_shared_path(writers[i - 1], writers[i], failure);
    free((void *)writers);
    return ok;
}

static bool draft(struct drafting *drafting, const struct plan *plan) {
    struct action_list *list = drafting->list;
    *list = (struct action_list){.actions = allocate(plan->step_count, sizeof *list->actions),
                                 .capacity = plan->step_count};
    drafting->hash = hash_text(HASH_START, plan->fingerprint);
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count;
         step += 1 + step->child_count)
        if (!(step->stage->type->role == ROLE_SOURCE ? add_sources(drafting, step)
                                                     : add_action(drafting, step, NULL, 0)))
            return false;
    if (plan->has_noise)
        drafting->hash = hash_text(drafting->hash, drafting->values.name);
    snprintf(list->fingerprint, sizeof list->fingerprint, "%016" PRIx64, drafting->hash);
    list->writing = writing_actions(list);
    return check_paths_differ(list, drafting->failure);
}

bool action_list_create(struct action_list *list, const struct plan *plan, const char *name, long shard,
                        int colors, struct failure *failure) {
    struct drafting drafting = {.list = list,
                                .values = {.name = name, .number[PLACEHOLDER_SHARD] = shard},
                                .colors = colors,
                                .failure = failure};
    return draft(&drafting, plan);
}

bool action_list_try(const struct plan *plan, struct failure *failure) {
    struct action_list list;
    struct drafting drafting = {.list = &list,
                                .values.name = "NAME.1234",
                                .is_rehearsal = true,
                                .colors = MAX_COLORS,
                                .failure = failure};
    bool ok = draft(&drafting, plan);
    action_list_destroy(&list);
    return ok;
}

void action_list_destroy(struct action_list *list) {
    for (struct action *action = list->actions; action < list->actions + list->count; action++) {
        if (action->stage->type->role == ROLE_SOURCE) {
            source_release(action->source);
            free(action->source);
        }
        if (action->output) {
            field_writer_destroy(action->output->writer);
            free(action->output->selections);
            free(action->output->path);
            free(action->output);
        }
    }
    for (size_t i = 0; i < list->input_count; i++)
        free(list->inputs[i]);
    free((void *)list->inputs);
    free((void *)list->writing);
    free(list->actions);
    *list = (struct action_list){0};
}
