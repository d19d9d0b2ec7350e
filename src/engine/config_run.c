#include "engine/config_run.h"

#include "engine/ranks.h"
#include "field/transfers.h"
#include "stage/source/source.h"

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

static bool files_may_verify(const struct visit *visit, struct failure *failure) {
    const struct agenda *agenda = &visit->agenda;
    for (const struct action *action = agenda->actions; action < agenda->actions + agenda->count; action++)
        if (action->stage->type->role == ROLE_SOURCE && action->source->file &&
            !field_file_may_verify(action->source->file, failure))
            return false;
    return field_file_may_verify(visit->input, failure);
}

/* A pipe shows its boundary only at its end. */
static bool suits_boundary(struct visit *visit, struct failure *failure) {
    return visit->input->is_pipe || !boundary_matters(&visit->agenda) ||
           (samples_complete(&visit->samples, visit->input, failure) &&
            boundary_suits(boundary_of_samples(&visit->samples), &visit->agenda, visit->input->path,
                           failure));
}

bool visit_open(struct visit *visit, const struct plan *plan, const struct engine_settings *settings) {
    const struct task *task = &visit->task;
    struct failure *failure = &visit->failure;
    visit->precision = plan->precision;
    if (!can_be_shared(task->path, failure))
        return false;
    visit->input =
        task->file ? task->file : field_file_open(task->path, FIELD_GAUGE, &settings->read, failure);
    struct setting setting = {visit->input, &settings->read, visit->agenda.fingerprint};
    return visit->input && suits_ranks(visit->input, failure) &&
           agenda_create(&visit->agenda, plan, task->name, settings->shard, visit->input->lattice.colors,
                         failure) &&
           agenda_prepare(&visit->agenda, &setting, &visit->needs, failure) &&
           files_may_verify(visit, failure) && suits_boundary(visit, failure);
}

void visit_destroy(struct visit *visit) {
    agenda_destroy(&visit->agenda);
    if (!visit->task.file)
        field_file_close(visit->input);
    free(visit->needs.holds_source);
    samples_destroy(&visit->samples);
    tally_destroy(&visit->tally);
    free(visit);
}

struct ancestry visit_ancestry(const struct visit *visit) {
    struct file_checksum input = {visit->input->fields->encoding.checksum, visit->input_checksum};
    return ancestry_through(input, &visit->input->ancestry);
}

bool visit_agree(struct visit *visit) {
    visit->failure_is_agreed = visit->failure_is_agreed || !ranks_agree(&visit->failure);
    return !visit->failure_is_agreed;
}

void join_checksum_over_ranks(enum checksum_kind kind, struct checksum *checksum) {
    struct checksum *parts = ranks_gather(checksum, sizeof *checksum);
    *checksum = parts[0];
    for (int rank = 1; rank < ranks_count(); rank++)
        *checksum = checksum_join(kind, *checksum, parts[rank]);
    free(parts);
}
