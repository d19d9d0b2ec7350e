#include "engine/publish.h"

#include "base/clock.h"
#include "base/stop.h"
#include "engine/ranks.h"
#include "field/links/observables.h"
#include "field/record_builder.h"
#include "stage/write/write_gauge.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Well within the usual limit of 1024 descriptors, with two configurations under way. */
enum { MAX_OPEN_OUTPUTS = 128 };

static struct output *output_number(const struct config_run *run, size_t number) {
    return run->list.writing[number]->output;
}

static void join_temporary(struct field_writer *writer) {
    char path[PATH_MAX] = "";
    if (ranks_index() == 0)
        snprintf(path, sizeof path, "%s", field_writer_temporary(writer));
    ranks_broadcast(path, sizeof path);
    if (ranks_index() != 0)
        field_writer_join(writer, path);
}

bool outputs_create(struct config_run *run) {
    size_t count = run->list.output_count;
    run->writes.saves_descriptors = count > MAX_OPEN_OUTPUTS;
    for (size_t i = 0; i < count && ranks_index() == 0 && keep_going(&run->failure); i++)
        if (!field_writer_create(output_number(run, i)->writer, &run->failure))
            break;
    if (!config_run_agree(run))
        return false;
    for (size_t i = 0; i < count && ranks_count() > 1; i++)
        join_temporary(output_number(run, i)->writer);
    return true;
}

/* Every rank's bytes are on disk before rank 0 seals them. */
static bool collect_outputs(struct config_run *run) {
    size_t count = run->list.output_count;
    write_queue_finish(&run->writes, &run->failure);
    if (ranks_count() == 1)
        return !run->failure.kind;
    for (size_t i = 0; i < count && !run->failure.kind; i++)
        field_writer_rest(output_number(run, i)->writer, &run->failure);
    if (!config_run_agree(run))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct output *output = output_number(run, i);
        for (int field = 0; field < output->field_count; field++)
            join_checksum_over_ranks(output->writer->fields[field].encoding.checksum,
                                     &output->writer->checksums[field]);
    }
    return true;
}

static bool seal_outputs(struct config_run *run) {
    for (size_t i = 0; i < run->list.output_count; i++) {
        struct file_closing closing = {.ancestry = config_run_ancestry(run)};
        write_gauge_close(run->list.writing[i], run->totals.sums, &closing);
        /* Syncing thousands of files takes longer than a signal can wait. */
        if ((i > 0 && !keep_going(&run->failure)) ||
            !field_writer_seal(output_number(run, i)->writer, &closing, &run->failure))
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
                     mean_link_trace(run->totals.sums[INPUT_DECODED + DECODED_TRACE], &input->lattice));
}

static json_t *output_record(const struct output *output) {
    const struct field_writer *writer = output->writer;
    json_t *checksums = json_array();
    for (int i = 0; i < output->field_count; i++) {
        struct checksum sum = writer->checksums[i];
        json_array_append_new(checksums, writer->fields[i].encoding.checksum == CHECKSUM_NERSC
                                             ? json_sprintf("%08" PRIx32, sum.a)
                                             : json_sprintf("%08" PRIx32 " %08" PRIx32, sum.a, sum.b));
    }
    return json_pack("{ss so sI ss so}", "event", "output", "path", json_string_nocheck(output->path),
                     "bytes", (json_int_t)writer->bytes, "format", output->format, "checksums", checksums);
}

static bool make_records(struct config_run *run, json_t *records) {
    struct record_builder builder = {.lattice = &run->input->lattice,
                                     .boundary = run->boundary,
                                     .totals = run->totals.sums,
                                     .records = records,
                                     .failure = &run->failure};
    json_array_append_new(records, input_record(run));
    for (size_t i = 0; i < run->list.count && !run->failure.kind; i++) {
        const struct action *action = &run->list.actions[i];
        if (action->stage->type->log)
            action->stage->type->log(action, &builder);
        if (action->output)
            json_array_append_new(records, output_record(action->output));
    }
    return !run->failure.kind;
}

static bool may_replace(const struct config_run *run, const struct output *output) {
    const struct task *task = &run->task;
    return task->may_replace && task->may_replace(task->context, output->path, run->input_checksum);
}

/* Only now is the input's checksum known for certain. A signal ends the reading of a file, which says nothing
 * about it. */
static bool outputs_have_room(struct config_run *run) {
    for (size_t i = 0; run->task.may_replace && !run->task.replace && i < run->list.output_count; i++) {
        const struct output *output = output_number(run, i);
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
static bool publish(struct config_run *run, const struct output *output) {
    struct failure refusal = {0};
    if (field_writer_publish(output->writer, run->task.replace, &refusal))
        return true;
    if (refusal.kind == FAILURE_DATA && may_replace(run, output))
        return field_writer_publish(output->writer, true, &run->failure);
    return keep_going(&run->failure) && fail(&run->failure, refusal.kind, "%s", refusal.message);
}

/* Standard output comes last, since only a file can be taken back. That is done so that the same command can
 * be given again, and so only where it would not replace them: a file that has taken another's place is all
 * that is left of both, and another task may have logged it. */
static void publish_outputs(struct config_run *run) {
    const struct output *stream = NULL;
    size_t done = 0;
    for (; done < run->list.output_count; done++) {
        const struct output *output = output_number(run, done);
        if (output->writer->in_order)
            stream = output;
        else if (!publish(run, output))
            break;
    }
    if (stream && !run->failure.kind)
        field_writer_publish(stream->writer, false, &run->failure);
    bool takes_back = run->failure.kind && !run->task.replace && !run->task.may_replace;
    for (size_t i = 0; i < done && takes_back; i++)
        field_writer_withdraw(output_number(run, i)->writer);
}

static void add_seconds(json_t *by_stage, const char *name, double seconds) {
    json_object_set_new(by_stage, name,
                        json_real(json_real_value(json_object_get(by_stage, name)) + seconds));
}

static json_t *stage_seconds(const struct config_run *run) {
    json_t *by_stage = json_object();
    add_seconds(by_stage, "input", run->input_seconds);
    for (size_t i = 0; i < run->list.count; i++) {
        const struct action *action = &run->list.actions[i];
        add_seconds(by_stage, action->stage->type->name, action->seconds);
        if (action->measuring_seconds > 0)
            add_seconds(by_stage, "measurements-between-steps", action->measuring_seconds);
    }
    return by_stage;
}

void publish_results(struct config_run *run) {
    struct outcome outcome = {.records = json_array()};
    if (collect_outputs(run) && ranks_index() == 0 && seal_outputs(run) &&
        make_records(run, outcome.records) && outputs_have_room(run))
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
    json_decref(outcome.stage_seconds);
}
