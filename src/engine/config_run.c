#include "engine/config_run.h"

#include "engine/load.h"
#include "engine/ranks.h"
#include "field/links/observables.h"
#include "field/transfers.h"
#include "io/history.h"

#include <stdlib.h>

static bool suits_ranks(const struct field_file *input, struct failure *failure) {
    if (ranks_count() > input->lattice.extent[TIME])
        return fail(
            failure, FAILURE_DATA,
            "%s: there are more ranks (%d) than time slices (%d); --split gives each rank at least one "
            "slice, so start at most %d",
            input->path, ranks_count(), input->lattice.extent[TIME], input->lattice.extent[TIME]);
    return true;
}

/* Asked before opening, since all ranks but one would wait on the pipe for ever. */
static bool can_be_shared(const char *path, struct failure *failure) {
    return ranks_count() == 1 || !names_pipe(path) ||
           fail(failure, FAILURE_USAGE,
                "%s: under --split each rank reads its own bytes, so the input must be a "
                "file and not a pipe",
                path);
}

static bool files_may_verify(const struct config_run *run, struct failure *failure) {
    const struct action_list *list = &run->list;
    for (const struct action *action = list->actions; action < list->actions + list->count; action++)
        if (action->side_input && !field_file_may_verify(action->side_input->file, failure))
            return false;
    return field_file_may_verify(run->input, failure);
}

/* A pipe shows its boundary only at its end, unless its history states it. */
static bool find_boundary(struct config_run *run, struct failure *failure) {
    if (run->input->is_pipe) {
        run->boundary = history_says_open_sf(run->input->history) ? BOUNDARY_OPEN_SF : BOUNDARY_PERIODIC;
        return true;
    }
    if (!samples_complete(&run->samples, run->input, failure))
        return false;
    run->boundary = boundary_of_samples(&run->samples);
    return true;
}

bool config_run_open(struct config_run *run, const struct plan *plan,
                     const struct engine_settings *settings) {
    const struct task *task = &run->task;
    struct failure *failure = &run->failure;
    run->precision = plan->precision;
    if (!can_be_shared(task->path, failure))
        return false;
    run->input = task->file ? task->file : field_file_open(task->path, FIELD_GAUGE, &settings->read, failure);
    if (!run->input || !suits_ranks(run->input, failure) || !find_boundary(run, failure))
        return false;
    struct list_subject subject = {task->name, settings->shard, run->input->lattice, false};
    if (!action_list_create(&run->list, plan, subject, failure))
        return false;
    load_prepare(run);
    struct preparation given = {run->input, run->boundary, &settings->read, run->list.fingerprint};
    return action_list_prepare(&run->list, &given, &run->needs, failure) && files_may_verify(run, failure) &&
           boundary_suits(run->boundary, &run->list, run->input->path, failure);
}

void config_run_destroy(struct config_run *run) {
    action_list_destroy(&run->list);
    if (!run->task.file)
        field_file_close(run->input);
    free(run->needs.is_wanted);
    samples_destroy(&run->samples);
    totals_destroy(&run->totals);
    free(run);
}

double config_run_link_trace(const struct config_run *run) {
    return mean_link_trace(series_row(&run->totals, &run->decoded, 0)[DECODED_TRACE], &run->input->lattice);
}

bool config_run_agree(struct config_run *run) {
    run->failure_is_agreed = run->failure_is_agreed || !ranks_agree(&run->failure);
    return !run->failure_is_agreed;
}

void join_checksum_over_ranks(enum checksum_kind kind, struct checksum *checksum) {
    struct checksum *parts = ranks_gather(checksum, sizeof *checksum);
    *checksum = parts[0];
    for (int rank = 1; rank < ranks_count(); rank++)
        *checksum = checksum_join(kind, *checksum, parts[rank]);
    free(parts);
}
