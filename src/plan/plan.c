#include "plan/plan.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/paths.h"
#include "job/placeholders.h"
#include "plan/action_list.h"
#include "plan/log_size.h"
#include "plan/stability.h"
#include "plan/unroll.h"
#include "stage/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The one child of <job> that is no stage. */
static bool is_input(const struct element *element) {
    return strcmp(element->name, "input") == 0;
}

static bool read_children(struct stage *parent, json_t *resolved, struct failure *failure);

static bool read_stage(struct stage *stage, const struct stage *parent, struct failure *failure) {
    enum stage_role around = parent->type ? parent->type->role : ROLE_BRANCH;
    stage->type = stage_type_named(stage->element->name);
    stage->source = around == ROLE_SOURCE ? parent : parent->source;
    stage->precision = parent->precision;
    stage->log_records = stage->type->log != NULL;
    stage->parameters = allocate(1, MAX(stage->type->parameter_bytes, 1));
    stage->resolved = json_pack("{ss}", "stage", stage->type->name);
    if (stage->type->read && !stage->type->read(stage, failure))
        return false;
    if (stage->element->child_count == 0)
        return true;
    json_t *children = json_array();
    json_object_set_new(stage->resolved, "stages", children);
    return read_children(stage, children, failure);
}

static bool read_children(struct stage *parent, json_t *resolved, struct failure *failure) {
    const struct element *element = parent->element;
    parent->children = allocate(element->child_count, sizeof *parent->children);
    for (size_t i = 0; i < element->child_count; i++) {
        if (is_input(&element->children[i]))
            continue;
        struct stage *stage = &parent->children[parent->child_count++];
        stage->element = &element->children[i];
        if (!read_stage(stage, parent, failure))
            return false;
        json_array_append(resolved, stage->resolved);
    }
    return true;
}

static void free_children(struct stage *parent) {
    for (size_t i = 0; i < parent->child_count; i++) {
        struct stage *stage = &parent->children[i];
        if (stage->type->release)
            stage->type->release(stage);
        free_children(stage);
        free(stage->parameters);
        free(stage->form_factor);
        json_decref(stage->resolved);
        json_decref(stage->fingerprinted);
    }
    free(parent->children);
}

static bool read_input(struct plan *plan, const struct element *input, struct failure *failure) {
    plan->input_pattern = element_text(input, "files");
    plan->input_list = element_text(input, "list");
    return !plan->input_pattern != !plan->input_list ||
           element_fail(input, failure, "needs one of files (a pattern) or list (a file of paths)");
}

static bool read_job(struct plan *plan, enum precision precision, struct failure *failure) {
    static const char *const precisions[] = {"double", "single", NULL};
    const struct element *job = plan->document;
    long reconstruct = 12;
    if (!element_integer(job, "reconstruct", 8, 18, &reconstruct, failure))
        return false;
    plan->reconstruct = (int)reconstruct;
    if (!precision)
        precision = element_keyword(job, "precision", precisions, 0) ? PRECISION_SINGLE : PRECISION_DOUBLE;
    plan->precision = precision;
    for (size_t i = 0; i < job->child_count; i++)
        if (is_input(&job->children[i]) && !read_input(plan, &job->children[i], failure))
            return false;
    plan->root = (struct stage){.element = job, .precision = precision};
    plan->resolved = json_array();
    return read_children(&plan->root, plan->resolved, failure);
}

/* What depends on the sources and the lattice is counted again for each configuration. */
static bool check_log_size(const struct plan *plan, struct failure *failure) {
    struct log_size size = {0};
    for (size_t i = 0; i < plan->call_count; i++) {
        const struct stage *stage = plan->calls[i].stage;
        if (!log_size_add(&size, stage, (struct log_size){stage->sum_count, stage->log_records}, failure))
            return false;
    }
    return true;
}

static uint64_t hash_stages(uint64_t hash, const struct stage *parent) {
    hash = hash_number(hash, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct stage *stage = &parent->children[i];
        const char *name = NULL;
        const json_t *value = NULL;
        json_object_foreach(stage->resolved, name, value) {
            if (strcmp(name, "stages") == 0 || json_is_object(value) || names_output(stage, name))
                continue;
            if (json_object_get(stage->fingerprinted, name))
                value = json_object_get(stage->fingerprinted, name);
            char *text = json_is_string(value) ? text_copy(json_string_value(value))
                                               : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
            hash = hash_text(hash_text(hash, name), text);
            free(text);
        }
        hash = hash_stages(hash, stage);
    }
    return hash;
}

static void summarize(struct plan *plan) {
    bool follows_extents = false;
    for (size_t i = 0; i < plan->call_count; i++) {
        const struct stage *stage = plan->calls[i].stage;
        plan->writes_stdout |= stage->output && is_standard_stream(stage->output);
        plan->has_noise |= stage->draws_noise;
        plan->splits_fields |= stage->placeholders >> PLACEHOLDER_FIELD & 1;
        follows_extents |= stage->sources_need_lattice;
        plan->paths_need_extents |= (stage->output && stage->source && stage->source->sources_need_lattice) ||
                                    (follows_extents && stage->placeholders >> PLACEHOLDER_SOURCE & 1);
        plan->needs_name |=
            plan->has_noise || stage->placeholders & (1U << PLACEHOLDER_NAME | 1U << PLACEHOLDER_NUMBER);
    }
    uint64_t hash = hash_number(hash_number(HASH_START, plan->precision), (uint64_t)plan->reconstruct);
    snprintf(plan->fingerprint, sizeof plan->fingerprint, "%016" PRIx64, hash_stages(hash, &plan->root));
}

/* Finds the faults that every configuration's list of actions would have. */
static bool check_any_configuration(const struct plan *plan, struct failure *failure) {
    struct action_list list;
    bool ok = action_list_create(&list, plan, (struct list_subject){"NAME.1234", 0, UNKNOWN_LATTICE, true},
                                 failure);
    action_list_destroy(&list);
    return ok;
}

struct plan *plan_create(const struct job_text *text, enum precision precision, struct failure *failure) {
    struct plan *plan = allocate(1, sizeof *plan);
    plan->document = document_read(text, failure);
    if (plan->document && read_job(plan, precision, failure) && plan_unroll(plan, failure) &&
        plan_check_stability(plan, failure) && check_log_size(plan, failure)) {
        summarize(plan);
        if (check_any_configuration(plan, failure))
            return plan;
    }
    plan_destroy(plan);
    return NULL;
}

void plan_destroy(struct plan *plan) {
    if (!plan)
        return;
    free(plan->histories);
    free(plan->calls);
    free_children(&plan->root);
    json_decref(plan->resolved);
    document_free(plan->document);
    free(plan);
}

static bool find_files(const struct plan *plan, struct list_subject subject, struct plan_files *files,
                       struct failure *failure) {
    *files = (struct plan_files){0};
    struct action_list list;
    bool ok = action_list_create(&list, plan, subject, failure);
    if (ok) {
        files->outputs = allocate(list.output_count, sizeof *files->outputs);
        for (size_t i = 0; i < list.output_count; i++)
            files->outputs[files->output_count++] = text_copy(list.writing[i]->path);
        files->inputs = allocate(list.input_count, sizeof *files->inputs);
        for (size_t i = 0; i < list.input_count; i++)
            files->inputs[files->input_count++] = text_copy(list.inputs[i]);
        memcpy(files->fingerprint, list.fingerprint, sizeof files->fingerprint);
    }
    action_list_destroy(&list);
    return ok;
}

bool plan_files(const struct plan *plan, const char *name, long shard, struct lattice lattice,
                struct plan_files *files, struct failure *failure) {
    return find_files(plan, (struct list_subject){name, shard, lattice, false}, files, failure);
}

bool plan_named_files(const struct plan *plan, const char *name, long shard, struct lattice lattice,
                      struct plan_files *files, struct failure *failure) {
    return find_files(plan, (struct list_subject){name, shard, lattice, true}, files, failure);
}

void plan_files_free(struct plan_files *files) {
    for (size_t i = 0; i < files->output_count; i++)
        free(files->outputs[i]);
    for (size_t i = 0; i < files->input_count; i++)
        free(files->inputs[i]);
    free((void *)files->outputs);
    free((void *)files->inputs);
    *files = (struct plan_files){0};
}
