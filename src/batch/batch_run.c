#include "batch/batch_run.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/stop.h"
#include "batch/conflicts.h"
#include "batch/identity.h"
#include "batch/progress.h"
#include "batch/resume.h"
#include "engine/ranks.h"
#include "io/field_writer.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Rank 0 decides, logs and tells; the other ranks follow its decisions. */
struct run {
    const struct batch *batch;
    pthread_mutex_t mutex; /* for all below, and the log: the engine calls back on threads of its own */
    struct resume *resume; /* or NULL */
    struct progress progress;
    bool announced;
    size_t usage_failures;
    struct failure ending; /* why no further configuration is begun */
};

struct item {
    struct run *run;
    struct turn turn;
    json_int_t outdated_block; /* for resume_news */
};

enum decision { DECISION_END, DECISION_SKIP, DECISION_REFUSE, DECISION_COMPUTE };

static bool lock_log(struct run *run) {
    struct failure failure = {0};
    if (log_lock(run->batch->log, &failure) && (!run->resume || resume_catch_up(run->resume, &failure)))
        return true;
    log_unlock(run->batch->log);
    return fail(&run->ending, failure.kind == FAILURE_DATA ? FAILURE_STOPPED : failure.kind, "%s",
                failure.message);
}

/* Takes `block`. */
static bool append_and_unlock(struct run *run, json_t *block) {
    progress_hide(&run->progress);
    bool appended = log_append(run->batch->log, block, &run->ending);
    log_unlock(run->batch->log);
    json_decref(block);
    return appended;
}

/* Logs `start`, once. It names the device, so this is called late: a GPU starts in the background. */
static bool announce(struct run *run) {
    if (run->announced)
        return true;
    const struct device *device = run->ending.kind ? NULL : engine_device(run->batch->engine, &run->ending);
    json_t *start =
        device ? start_block(run->batch, device) : NULL; /* may wait for SLURM, so before the lock */
    run->announced = start && lock_log(run) && append_and_unlock(run, json_incref(start));
    json_decref(start);
    if (run->announced)
        progress_announce(&run->progress, device, run->batch->shard);
    return run->announced;
}

static void record_skip(struct run *run, const struct item *item) {
    if (announce(run) && lock_log(run) &&
        append_and_unlock(run, skipped_block(run->batch->plan, &item->turn)))
        progress_skipped(&run->progress, item->turn.path);
}

/* The outcome's block, less what the log has already: a resumed run logs nothing twice. */
static json_t *block_of_news(struct run *run, const struct item *item, const struct outcome *outcome) {
    json_t *block = outcome_block(run->batch->plan, &item->turn, outcome);
    if (run->batch->request->log_format == LOG_JSONL)
        note_outputs(block);
    enum news news =
        run->resume ? resume_news(run->resume, &item->turn, item->outdated_block, block) : NEWS_ALL;
    if (news == NEWS_ALL)
        return block;
    json_t *rest = news == NEWS_OUTPUTS ? outputs_block(block) : skipped_block(run->batch->plan, &item->turn);
    json_decref(block);
    return rest;
}

static void record_outcome(struct run *run, const struct item *item, const struct outcome *outcome) {
    const struct failure *failure = &outcome->failure;
    if (!announce(run))
        return;
    if (failure->kind == FAILURE_STOPPED || failure->kind == FAILURE_PIPE) {
        fail(&run->ending, failure->kind, "%s", failure->message);
        return;
    }
    if (!lock_log(run))
        return;
    bool logged = append_and_unlock(run, block_of_news(run, item, outcome));
    run->usage_failures += failure->kind == FAILURE_USAGE;
    if (failure->kind)
        progress_failed(&run->progress, item->turn.path, failure);
    else if (logged)
        progress_ok(&run->progress, item->turn.path, outcome->seconds);
}

/* Unlocks. If the log has failed, stops the engine, whose current configuration could not be logged. */
static void leave_callback(struct run *run) {
    if (run->ending.kind == FAILURE_PIPE || run->ending.kind == FAILURE_STOPPED)
        stop_request(SIGTERM);
    pthread_mutex_unlock(&run->mutex);
}

static void on_done(void *context, const struct outcome *outcome) {
    const struct item *item = context;
    if (ranks_index() != 0)
        return;
    pthread_mutex_lock(&item->run->mutex);
    record_outcome(item->run, item, outcome);
    leave_callback(item->run);
}

static void on_progress(void *context, double fraction) {
    const struct item *item = context;
    /* Computing does not wait for a slow log. */
    if (ranks_index() != 0 || pthread_mutex_trylock(&item->run->mutex) != 0)
        return;
    if (fraction > 0 && announce(item->run))
        progress_advance(&item->run->progress, item->turn.path, fraction);
    leave_callback(item->run);
}

static bool may_replace(void *context, const char *output, struct checksum input) {
    const struct item *item = context;
    pthread_mutex_lock(&item->run->mutex);
    bool may = resume_may_replace(item->run->resume, &item->turn, output, &input);
    pthread_mutex_unlock(&item->run->mutex);
    return may;
}

static bool outputs_have_room(struct run *run, const struct item *item, const struct plan_files *files,
                              struct failure *failure) {
    for (size_t i = 0; i < files->output_count && !failure->kind; i++) {
        const char *path = files->outputs[i];
        /* Existence is tested before ownership, since a requeued task's predecessor may still publish it. */
        if (output_has_room(path, run->batch->request->overwrite, &(struct failure){0}))
            continue;
        bool is_ours = run->resume && resume_may_replace(run->resume, &item->turn, path, NULL);
        if (!is_ours && run->resume && resume_is_of_other_folder(run->resume, &item->turn, path))
            return fail(failure, FAILURE_DATA,
                        "%s: the output exists, and was made when %s led to another folder; choose another "
                        "path for this ensemble's outputs, or give --overwrite to replace it",
                        path, item->turn.path);
        output_has_room(path, is_ours, failure);
    }
    return !failure->kind;
}

static enum decision decide_with_files(struct run *run, struct item *item, const struct plan_files *files,
                                       struct failure *refusal) {
    memcpy(item->turn.fingerprint, files->fingerprint, sizeof files->fingerprint);
    for (size_t i = 0; i < files->output_count; i++)
        if (!is_standard_stream(files->outputs[i]))
            remove_stale_temporaries(files->outputs[i]);
    if (run->resume && resume_is_finished(run->resume, &item->turn, files, &item->outdated_block))
        return DECISION_SKIP;
    return outputs_have_room(run, item, files, refusal) ? DECISION_COMPUTE : DECISION_REFUSE;
}

static enum decision decide(struct run *run, struct item *item, size_t position, struct failure *refusal) {
    item->turn.changed = file_change_time(item->turn.path);
    item->turn.folder = folder_id_of(item->turn.path);
    /* A pipe can keep us waiting, so the run is announced first. */
    if (!keep_going(&run->ending) || (item->turn.changed == 0 && !announce(run)) || run->ending.kind)
        return DECISION_END;
    if (run->resume && !lock_log(run))
        return DECISION_END;
    log_unlock(run->batch->log);
    struct plan_files files;
    enum decision decision = batch_files(run->batch, position, &files, refusal)
                                 ? decide_with_files(run, item, &files, refusal)
                                 : DECISION_REFUSE;
    plan_files_free(&files);
    /* A read that a signal cut short is no fault of the file, and must not be logged as one. */
    return keep_going(&run->ending) ? decision : DECISION_END;
}

/* False if the run ends here. */
static bool take_turn(struct run *run, struct item *item, size_t position) {
    const struct batch *batch = run->batch;
    *item =
        (struct item){run, {.path = batch->ensemble.paths[position], .name = batch_name(batch, position)}, 0};
    struct outcome refusal = {0};
    pthread_mutex_lock(&run->mutex);
    enum decision decision =
        ranks_index() == 0 ? decide(run, item, position, &refusal.failure) : DECISION_END;
    pthread_mutex_unlock(&run->mutex);
    ranks_broadcast(&decision, sizeof decision);
    if (decision == DECISION_COMPUTE) {
        engine_run(batch->engine, &(struct task){.path = item->turn.path,
                                                 .name = item->turn.name,
                                                 .replace = batch->request->overwrite,
                                                 .may_replace = batch->request->resume ? may_replace : NULL,
                                                 .context = item,
                                                 .progress = on_progress,
                                                 .done = on_done});
        return true;
    }
    /* Earlier configurations are logged first. No engine thread runs after this, so no mutex is needed. */
    engine_flush(batch->engine);
    if (ranks_index() == 0 && decision == DECISION_SKIP)
        record_skip(run, item);
    if (ranks_index() == 0 && decision == DECISION_REFUSE)
        record_outcome(run, item, &refusal);
    return decision != DECISION_END;
}

static void conclude(struct run *run, struct failure *failure) {
    const struct progress *progress = &run->progress;
    announce(run); /* an empty shard, too, shows that it ran */
    log_finish(run->batch->log, &run->ending);
    progress_sum_up(&run->progress);
    if (run->ending.kind == FAILURE_STOPPED)
        fail(failure, FAILURE_STOPPED, "%s; %zu of %zu configurations are done%s", run->ending.message,
             progress->ok + progress->skipped, progress->total,
             run->batch->log->is_file && run->batch->request->log_format == LOG_JSONL
                 ? ", and --resume continues"
                 : "");
    else if (run->ending.kind)
        *failure = run->ending;
    else if (progress->failed > 0) /* a job that suits none of its configurations is wrong */
        failure->kind = run->usage_failures == progress->total ? FAILURE_USAGE : FAILURE_DATA;
}

bool batch_run(const struct batch *batch, struct failure *failure) {
    const struct batch_request *request = batch->request;
    size_t first = (size_t)batch->shard.index, stride = (size_t)batch->shard.count;
    size_t total = (batch->ensemble.count + stride - 1 - first) / stride;
    /* A log on standard error is not mixed with progress. */
    bool quiet = request->quiet || ranks_index() != 0 || batch->log->is_stderr;
    struct run run = {
        .batch = batch, .mutex = PTHREAD_MUTEX_INITIALIZER, .progress = progress_create(total, quiet)};
    if (request->resume && ranks_index() == 0)
        run.resume = resume_create(batch, &run.ending);
    /* Resuming reads the log at once, and so creates it, which is wrong if the device is unusable. */
    if (ranks_index() == 0 && (request->resume || request->engine.device == DEVICE_CPU))
        announce(&run);

    struct item *items = allocate(total, sizeof *items);
    for (size_t i = 0; i < total && take_turn(&run, &items[i], first + i * stride); i++)
        continue;
    engine_flush(batch->engine);
    if (ranks_index() == 0)
        conclude(&run, failure);
    ranks_broadcast(&failure->kind, sizeof failure->kind);

    free(items);
    if (run.resume)
        resume_destroy(run.resume);
    progress_destroy(&run.progress);
    return !failure->kind;
}
