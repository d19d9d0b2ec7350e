#include "engine/publish.h"

#include "base/clock.h"
#include "base/stop.h"
#include "engine/ranks.h"
#include "field/record_builder.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Well within the usual limit of 1024 descriptors, with two configurations under way. */
enum { MAX_OPEN_OUTPUTS = 128 };

static struct sink *sink_number(const struct config_run *run, size_t number) {
    return run->list.writing[number]->sink;
}

static void join_temporary(struct sink *sink) {
    char path[PATH_MAX] = "";
    if (ranks_index() == 0)
        snprintf(path, sizeof path, "%s", sink->temporary);
    ranks_broadcast(path, sizeof path);
    if (ranks_index() != 0)
        sink_join(sink, path);
}

bool outputs_create(struct config_run *run) {
    size_t count = run->list.output_count;
    run->writes.saves_descriptors = count > MAX_OPEN_OUTPUTS;
    for (size_t i = 0; i < count && ranks_index() == 0 && keep_going(&run->failure); i++)
        if (!sink_create(sink_number(run, i), &run->failure))
            break;
    if (!config_run_agree(run))
        return false;
    for (size_t i = 0; i < count && ranks_count() > 1; i++)
        join_temporary(sink_number(run, i));
    return true;
}

/* Every rank's bytes are on disk before rank 0 seals them. */
static bool collect_outputs(struct config_run *run) {
    size_t count = run->list.output_count;
    write_queue_finish(&run->writes, &run->failure);
    if (ranks_count() == 1)
        return !run->failure.kind;
    for (size_t i = 0; i < count && !run->failure.kind; i++)
        sink_rest(sink_number(run, i), &run->failure);
    if (!config_run_agree(run))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct sink *sink = sink_number(run, i);
        for (int part = 0; part < sink->part_count; part++)
            join_checksum_over_ranks(sink->checksums[part].kind, &sink->checksums[part].sum);
    }
    return true;
}

static bool seal_actions(const struct config_run *run, const struct record_builder *builder) {
    size_t sealed = 0;
    for (const struct action *action = run->list.actions; action < run->list.actions + run->list.count;
         action++) {
        /* Syncing thousands of files takes longer than a signal can wait. */
        if ((action->sink && sealed++ > 0 && !keep_going(builder->failure)) ||
            (action->stage->type->seal && !action->stage->type->seal(action, builder)))
            return false;
    }
    return true;
}

static json_t *input_record(const struct config_run *run) {
    const struct field_file *input = run->input;
    const int *extent = input->lattice.extent;
    return json_pack("{ss so ss s[iiii] si ss ss sf}", "event", "input", "path",
                     json_string_nocheck(run->task.path), "format", input->format, "dims", extent[0],
                     extent[1], extent[2], extent[TIME], "colors", input->lattice.colors, "checksum",
                     verdict_name(run->verdict), "boundary", boundary_name(run->boundary), "link_trace",
                     config_run_link_trace(run));
}

/* Completes the outputs, and makes the records. */
static bool conclude_actions(struct config_run *run, const struct outcome *outcome) {
    struct file_checksum input = {.kind = run->input->fields->encoding.checksum, .sum = run->input_checksum};
    struct record_builder builder = {.input = run->input,
                                     .lattice = &run->input->lattice,
                                     .boundary = run->boundary,
                                     .ancestry = ancestry_through(input, &run->input->ancestry),
                                     .totals = &run->totals,
                                     .failure = &run->failure,
                                     .records = outcome->records,
                                     .keys = outcome->series_keys};
    seal_actions(run, &builder);
    json_array_append_new(outcome->records, input_record(run));
    for (size_t i = 0; i < run->list.count && !run->failure.kind; i++) {
        const struct action *action = &run->list.actions[i];
        if (action->stage->type->log)
            action->stage->type->log(action, &builder);
    }
    return !run->failure.kind;
}

/* A file that cannot tell who made it may still be the one that a killed run has published and not logged. */
static bool may_replace(const struct config_run *run, const struct sink *output) {
    const struct task *task = &run->task;
    return task->may_replace &&
           (task->may_replace(task->context, output->path, run->input_checksum) || sink_is_duplicate(output));
}

/* Only now is the input's checksum known for certain. A signal ends the reading of a file, which says nothing
 * about it. */
static bool outputs_have_room(struct config_run *run) {
    for (size_t i = 0; run->task.may_replace && !run->task.replace && i < run->list.output_count; i++) {
        const struct sink *output = sink_number(run, i);
        if (access(output->path, F_OK) == 0 && !may_replace(run, output))
            return keep_going(&run->failure) &&
                   fail(&run->failure, FAILURE_DATA,
                        "%s: the output exists, and this job did not make it from this configuration; give "
                        "--overwrite to replace it",
                        output->path);
    }
    return true;
}

/* Tries first and looks afterwards, since another task of this job may publish the same file any moment. */
static bool publish(struct config_run *run, struct sink *output) {
    struct failure refusal = {0};
    if (sink_publish(output, run->task.replace, &refusal))
        return true;
    if (refusal.kind == FAILURE_DATA && may_replace(run, output))
        return sink_publish(output, true, &run->failure);
    return keep_going(&run->failure) && fail(&run->failure, refusal.kind, "%s", refusal.message);
}

/* Standard output comes last, since only a file can be taken back. That is done so that the same command can
 * be given again, and so only where it would not replace them: a file that has taken another's place is all
 * that is left of both, and another task may have logged it. */
static void publish_outputs(struct config_run *run) {
    struct sink *stream = NULL;
    size_t done = 0;
    for (; done < run->list.output_count; done++) {
        struct sink *output = sink_number(run, done);
        if (output->in_order)
            stream = output;
        else if (!publish(run, output))
            break;
    }
    if (stream && !run->failure.kind)
        sink_publish(stream, false, &run->failure);
    bool takes_back = run->failure.kind && !run->task.replace && !run->task.may_replace;
    for (size_t i = 0; i < done && takes_back; i++)
        sink_withdraw(sink_number(run, i));
}

static void add_seconds(json_t *by_stage, const char *name, double seconds) {
    json_object_set_new(by_stage, name,
                        json_real(json_real_value(json_object_get(by_stage, name)) + seconds));
}

static json_t *stage_seconds(const struct config_run *run) {
    json_t *by_stage = json_object();
    for (size_t i = 0; i < run->list.count; i++) {
        const struct action *action = &run->list.actions[i];
        add_seconds(by_stage, action->stage->type->name, action->seconds);
        if (action->between_steps_seconds > 0)
            add_seconds(by_stage, "measurements-between-steps", action->between_steps_seconds);
    }
    return by_stage;
}

void publish_results(struct config_run *run) {
    struct outcome outcome = {.records = json_array(), .series_keys = json_object()};
    if (collect_outputs(run) && ranks_index() == 0 && conclude_actions(run, &outcome) &&
        outputs_have_room(run))
        publish_outputs(run);
    if (!config_run_agree(run))
        json_array_clear(outcome.records);
    outcome.failure = run->failure;
    outcome.stage_seconds = stage_seconds(run);
    outcome.seconds = clock_seconds() - run->start_time;
    outcome.input_bytes = run->input ? run->input->bytes : 0;
    outcome.input_checksum = run->input_checksum;

    struct task task = run->task;
    config_run_destroy(run);
    task.done(task.context, &outcome);
    json_decref(outcome.records);
    json_decref(outcome.series_keys);
    json_decref(outcome.stage_seconds);
}
