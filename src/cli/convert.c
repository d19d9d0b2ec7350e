/* smearctl convert: a job of one <write-gauge>. */
#include "base/memory.h"
#include "base/paths.h"
#include "cli/inline_job.h"
#include "cli/options.h"
#include "io/field_writer.h"

#include <stdlib.h>
#include <string.h>

static bool option_format(const char *text, void *value, struct failure *failure) {
    const char *const *formats = gauge_format_names();
    int index;
    if (!parse_keyword(text, formats, &index, failure))
        return false;
    *(const char **)value = formats[index];
    return true;
}

static void convert(struct inline_job *job, const char *format, enum precision precision) {
    /* Asked here, so that a refusal does not speak of a job that the user never wrote. */
    if (!gauge_format_accepts(format, job->name, &job->file->lattice, precision, &job->failure))
        return;
    /* The path comes in as the configuration's name, so that no character of it is markup. */
    char *stages = text_format("<write-gauge file='%s' format='%s' precision='%s'/>",
                               is_standard_stream(job->name) ? "-" : "{name}", format,
                               precision == PRECISION_SINGLE ? "single" : "double");
    job->stages = stages;
    inline_job_run(job);
    json_decref(job->records);
    free(stages);
}

int command_convert(int argc, char **argv) {
    struct read_options read = {0};
    struct inline_job job = {0};
    const char *format = gauge_format_names()[0];
    enum precision precision = 0;
    const struct command_option options[] = {
        {"format", "F", option_format, &format,
         "of the output: ildg (the default), nersc, milc, openqcd or npy", 0},
        {"precision", "P", option_precision, &precision,
         "single or double; by default the input's, double for openqcd", 0},
        {"overwrite", NULL, option_flag, &job.replace, "replace an existing output", 0},
        OPTION_DIMS(&read),
        OPTION_INPUT_FORMAT(&read),
        OPTION_IGNORE_CHECKSUM(&read),
    };
    const struct syntax syntax = {
        "IN OUT",
        2,
        2,
        "Verifies a gauge file, and writes its links in another format or precision.\n"
        "'-' is standard input or output.",
        "smearctl convert conf.100 conf.100.nersc --format nersc",
        options,
        COUNT_OF(options)};
    const char **paths = parse_command_line(&syntax, argc, argv).text;

    job.name = paths[1];
    if (output_allowed(paths[1], paths[0], job.replace, &job.failure))
        job.file = field_file_open(paths[0], FIELD_GAUGE, &read, &job.failure);
    if (job.file)
        convert(&job, format, gauge_format_precision(format, precision, job.file));
    field_file_close(job.file);
    return exit_status_of(&job.failure);
}
