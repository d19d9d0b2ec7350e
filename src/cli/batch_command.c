#include "cli/batch_command.h"

#include "base/memory.h"
#include "base/stop.h"
#include "cli/options.h"
#include "engine/ranks.h"

#include <stdlib.h>

static bool option_log_format(const char *text, void *value, struct failure *failure) {
    static const char *const names[] = {[LOG_JSONL] = "jsonl", [LOG_TSV] = "tsv", NULL};
    int index;
    if (!parse_keyword(text, names, &index, failure))
        return false;
    *(enum log_format *)value = (enum log_format)index;
    return true;
}

/* A second value would silently take the place of the first, and its work would be left undone. */
static bool option_text_once(const char *text, void *value, struct failure *failure) {
    return (!*(const char **)value || fail(failure, FAILURE_USAGE, "given twice; put all of it in one")) &&
           option_text(text, value, failure);
}

static struct words read_arguments(const struct batch_command *command, int argc, char **argv,
                                   struct batch_request *request, struct words *definitions) {
    struct engine_settings *engine = &request->engine;
    const struct command_option options[] = {
        {"stages", "XML", option_text_once, &request->job.stages, "the stages, in place of JOB.xml", 'e'},
        {"define", "NAME=VALUE", option_texts, definitions, "fill {NAME} in any attribute of the job", 'D'},
        {"list", "FILE", option_text_once, &request->list,
         "take configurations from a file, one path per line", 0},
        {"name", "NAME", option_text, &request->name,
         "{name} of a single configuration, or of standard input (-)", 0},
        {"device", "auto|cpu|gpu|gpu:N", option_device, engine,
         "auto, the default, takes a GPU if there is one", 0},
        {"threads", "N", option_threads, &engine->threads, "default: OMP_NUM_THREADS, else the affinity mask",
         0},
        {"precision", "single|double", option_precision, &request->precision,
         "of the arithmetic; overrides the job's", 0},
        {"memory", "SIZE", option_size, &engine->memory, "budget for fields, such as 512M or 20G", 0},
        {"log", "FILE", option_text, &request->log, "append the log to FILE, which may hold {shard}", 0},
        {"log-format", "jsonl|tsv", option_log_format, &request->log_format, "default: jsonl", 0},
        {"overwrite", NULL, option_flag, &request->overwrite, "replace outputs that exist", 0},
        {"resume", NULL, option_flag, &request->resume, "skip what the --log shows as finished", 0},
        {"shard", "I/N|slurm", option_text, &request->shard, "take every N-th configuration, from I = 0", 0},
        {"split", NULL, option_flag, &engine->split, "share each lattice among all MPI ranks", 0},
        OPTION_DIMS(&engine->read),
        OPTION_INPUT_FORMAT(&engine->read),
        {"ignore-checksum", NULL, option_flag, &engine->read.ignore_checksum,
         "accept a wrong checksum, and log that", 0},
        {"quiet", NULL, option_flag, &request->quiet, "show no progress", 'q'},
    };
    const struct syntax syntax = {"JOB.xml [CONFIG...]", 0,       ANY_NUMBER,       command->description,
                                  command->example,      options, COUNT_OF(options)};
    return parse_command_line(&syntax, argc, argv);
}

static bool take_operands(struct words operands, struct batch_request *request, struct failure *failure) {
    size_t job_words = request->job.stages ? 0 : 1;
    if (operands.count < job_words)
        return fail(failure, FAILURE_USAGE,
                    "no job is given; name a file such as JOB.xml, or give stages with -e");
    request->job.path = job_words ? operands.text[0] : NULL;
    request->paths = operands.text + job_words;
    request->path_count = operands.count - job_words;
    return true;
}

int batch_command_main(const struct batch_command *command, int argc, char **argv) {
    struct batch_request request = {.engine.gpu_index = -1};
    struct words definitions = {0}, operands = read_arguments(command, argc, argv, &request, &definitions);
    request.job.definitions = definitions.text;
    request.job.definition_count = definitions.count;
    struct batch batch = {0};
    struct failure failure = {0};
    if (take_operands(operands, &request, &failure) && batch_open(&batch, &request, &failure))
        command->act(&batch, &failure);
    /* A signal interrupts the reading of a job or list from a pipe, which is no mistake of the user's. */
    struct failure stop = {0};
    if (failure.kind == FAILURE_USAGE && !keep_going(&stop))
        failure = stop;
    /* Rank 0 speaks for all, and before MPI ends: a launcher kills the other ranks when one has failed. */
    if (ranks_index() != 0)
        failure.message[0] = '\0';
    int status = exit_status_of(&failure);
    batch_close(&batch);
    free(definitions.text);
    return status;
}
