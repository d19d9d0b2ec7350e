#include "batch/batch.h"

#include "base/paths.h"
#include "batch/conflicts.h"
#include "engine/ranks.h"
#include "field/transfers.h"
#include "job/placeholders.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *batch_name(const struct batch *batch, size_t position) {
    const char *path = batch->ensemble.paths[position];
    if (is_standard_stream(path) || (batch->request->name && batch->ensemble.count == 1))
        return batch->request->name;
    return basename(path);
}

struct lattice batch_lattice(const struct batch *batch, size_t position) {
    const struct read_options *read = &batch->request->engine.read;
    const char *path = batch->ensemble.paths[position];
    struct lattice lattice = UNKNOWN_LATTICE;
    if (!batch->plan->splits_fields && !batch->plan->paths_need_extents)
        return lattice;
    if (names_pipe(path)) {
        memcpy(lattice.extent, read->extent, sizeof lattice.extent);
        return lattice;
    }
    struct field_file *file = field_file_open(path, FIELD_GAUGE, read, &(struct failure){0});
    lattice = file ? file->lattice : lattice;
    field_file_close(file);
    return lattice;
}

bool batch_files(const struct batch *batch, size_t position, struct plan_files *files,
                 struct failure *failure) {
    return plan_files(batch->plan, batch_name(batch, position), shard_at(position, batch->shard.count),
                      batch_lattice(batch, position), files, failure);
}

char *batch_log_path(const struct batch *batch, long shard) {
    const struct placeholder_values values = {.number[PLACEHOLDER_SHARD] = shard};
    return placeholders_fill(batch->log_pattern, &values, &(struct failure){0});
}

static bool read_log_pattern(struct batch *batch, struct failure *failure) {
    const struct job_text *job = &batch->request->job;
    const struct definitions definitions = {.count = job->definition_count, .texts = job->definitions};
    batch->log_pattern = placeholders_define(batch->request->log, definitions, true, failure);
    return (batch->log_pattern &&
            placeholders_check(batch->log_pattern, 1U << PLACEHOLDER_SHARD, &(unsigned){0}, failure)) ||
           fail_within(failure, "--log");
}

bool batch_has_work(const struct batch *batch, struct failure *failure) {
    if (batch->ensemble.count > 0)
        return true;
    if (batch->pattern)
        return fail(
            failure, FAILURE_USAGE,
            "no configuration matches <input files=\"%s\">; relative paths start at the working directory",
            batch->pattern);
    if (batch->list)
        return fail(failure, FAILURE_USAGE, "%s: the list names no configuration; write one path per line",
                    batch->list);
    return fail(
        failure, FAILURE_USAGE,
        "no configuration is named; give files after the job, --list FILE, or <input files=\"...\"/>");
}

/* Beside configurations that exist, a pattern without a match fails in its turn, like a missing file. */
static bool some_pattern_matches(const struct ensemble *ensemble, struct failure *failure) {
    return ensemble->count == 0 || ensemble->unmatched < ensemble->count ||
           fail(failure, FAILURE_USAGE,
                "no configuration matches %s; relative paths start at the working directory",
                ensemble->paths[0]);
}

static bool gather_ensemble(struct batch *batch, struct failure *failure) {
    const struct batch_request *request = batch->request;
    bool from_job = request->path_count == 0 && !request->list;
    batch->list = from_job ? batch->plan->input_list : request->list;
    batch->pattern = from_job ? batch->plan->input_pattern : NULL;
    for (size_t i = 0; i < request->path_count; i++)
        if (!ensemble_add(&batch->ensemble, request->paths[i], failure))
            return false;
    if (batch->pattern && is_standard_stream(batch->pattern))
        return ensemble_add(&batch->ensemble, batch->pattern, failure);
    return (!batch->pattern || ensemble_add_matches(&batch->ensemble, batch->pattern, failure)) &&
           (!batch->list || ensemble_add_list(&batch->ensemble, batch->list, failure)) &&
           some_pattern_matches(&batch->ensemble, failure);
}

static bool refuse(bool condition, const char *message, struct failure *failure) {
    return !condition || fail(failure, FAILURE_USAGE, "%s", message);
}

static bool stdin_usable(const struct batch *batch, struct failure *failure) {
    const struct batch_request *request = batch->request;
    size_t uses = 0;
    for (size_t i = 0; i < batch->ensemble.count; i++)
        uses += is_standard_stream(batch->ensemble.paths[i]);
    size_t named = uses ? uses : batch->ensemble.count;
    return refuse(uses > 1, "standard input (-) holds one configuration; name it once", failure) &&
           refuse(uses && request->engine.split, "--split cannot read standard input; give a file",
                  failure) &&
           refuse(uses && batch->plan->needs_name && !request->name,
                  "the job uses {name}, {number} or noise, and standard input has no name; give --name NAME",
                  failure) &&
           refuse(request->name && named > 1,
                  "--name is the name of one configuration, that on standard input; leave it out", failure);
}

static bool stdout_usable(const struct batch *batch, struct failure *failure) {
    const struct batch_request *request = batch->request;
    return !batch->plan->writes_stdout ||
           (refuse(batch->ensemble.count > 1,
                   "standard output (file=\"-\") takes one configuration; write files such as out/{name}",
                   failure) &&
            refuse(request->engine.split, "--split cannot write to standard output; name a file", failure) &&
            refuse(request->resume, "--resume cannot continue standard output; name a file", failure) &&
            refuse(request->log && is_standard_stream(request->log),
                   "standard output cannot take both a field and the log; give --log FILE", failure));
}

static bool open_log(struct batch *batch, struct failure *failure) {
    const struct batch_request *request = batch->request;
    if (request->log && !is_standard_stream(request->log)) {
        char *path = batch_log_path(batch, batch->shard.index);
        batch->log = log_open(path, request->log_format, failure);
        free(path);
    } else {
        batch->log =
            log_on_stream(batch->plan->writes_stdout ? STDERR_FILENO : STDOUT_FILENO, request->log_format);
    }
    return batch->log &&
           refuse(request->resume && (!batch->log->is_file || request->log_format != LOG_JSONL),
                  "--resume needs the JSON Lines log of the earlier run; give --log FILE", failure);
}

/* Each rank expands the patterns itself, and a file may appear in between. */
static bool ranks_see_one_ensemble(const struct batch *batch, struct failure *failure) {
    size_t count = batch->ensemble.count;
    ranks_broadcast(&count, sizeof count);
    return refuse(count != batch->ensemble.count,
                  "the ranks see different configurations; keep them on a file system that all nodes share",
                  failure);
}

bool batch_open(struct batch *batch, const struct batch_request *request, struct failure *failure) {
    *batch = (struct batch){.request = request, .shard = {0, 1}};
    struct engine_settings settings = request->engine;
    if ((request->shard && !shard_parse(request->shard, settings.split, &batch->shard, failure)) ||
        !(batch->plan = plan_create(&request->job, request->precision, failure)) ||
        (request->log && !read_log_pattern(batch, failure)))
        return false;
    /* The device starts while the rest is checked. */
    settings.shard = batch->shard.index;
    if (!(batch->engine = engine_create(batch->plan, &settings, failure)))
        return false;
    gather_ensemble(batch, failure);
    if (ranks_see_one_ensemble(batch, failure) && !failure->kind && ranks_index() == 0 &&
        stdin_usable(batch, failure) && stdout_usable(batch, failure) && free_of_conflicts(batch, failure))
        open_log(batch, failure);
    return ranks_agree(failure);
}

void batch_close(struct batch *batch) {
    if (batch->log)
        log_destroy(batch->log);
    if (batch->engine)
        engine_destroy(batch->engine);
    if (batch->plan)
        plan_destroy(batch->plan);
    ensemble_free(&batch->ensemble);
    free(batch->log_pattern);
}
