#include "run/conflicts.h"

#include "base/memory.h"
#include "base/stop.h"
#include "run/paths.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct survey {
    const struct batch *batch;
    json_t *folders;
    json_t *kept;             /* resolved path, or device and inode -> what the file is, in words */
    json_t *outputs;          /* resolved path -> position of its configuration */
    char *pattern_folder;     /* the resolved folder before the first wildcard of <input files>, or NULL */
    const char *pattern_rest; /* what follows it */
};

/* A file's resolved path and, if it is to be had, its inode, which links of both kinds share. */
struct identity {
    char *path;
    char inode[48];
};

static void identify_by_status(struct identity *identity, const struct stat *status) {
    if (!S_ISCHR(status->st_mode)) /* a terminal or /dev/null can be shared */
        snprintf(identity->inode, sizeof identity->inode, "%jx:%jx", (uintmax_t)status->st_dev,
                 (uintmax_t)status->st_ino);
}

/* "-" is `stream`. Asking the file system is left to the shard that `owns` the file. */
static struct identity identify(struct survey *survey, const char *path, int stream, bool owns) {
    bool is_stream = strcmp(path, "-") == 0;
    struct identity identity = {.path = is_stream ? text_format("stream %d", stream)
                                                  : path_resolved(survey->folders, path)};
    struct stat status;
    if (owns && (is_stream ? fstat(stream, &status) : stat(identity.path, &status)) == 0 &&
        !S_ISSOCK(status.st_mode))
        identify_by_status(&identity, &status);
    return identity;
}

static void keep(struct survey *survey, struct identity identity, const char *role, const char *path) {
    char *words = text_format("%s %s", role, path);
    json_t *description = json_string_nocheck(words);
    json_object_set_nocheck(survey->kept, identity.path, description);
    if (*identity.inode)
        json_object_set(survey->kept, identity.inode, description);
    json_decref(description);
    free(words);
    free(identity.path);
}

static void keep_input(struct survey *survey, const char *role, const char *path) {
    if (path)
        keep(survey, identify(survey, path, STDIN_FILENO, true), role, path);
}

static bool spares_kept(const struct survey *survey, const struct identity *identity, const char *role,
                        const char *path, struct failure *failure) {
    const json_t *kept = json_object_get(survey->kept, identity->path);
    kept = kept ? kept : json_object_get(survey->kept, identity->inode);
    return !kept ||
           fail(failure, FAILURE_USAGE, "%s %s is also %s, which is never overwritten; choose another path",
                role, path, json_string_value(kept));
}

static void split_pattern(struct survey *survey, const char *pattern) {
    const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?[\\"));
    survey->pattern_rest = slash ? slash + 1 : pattern;
    char *inside = text_format("%.*s*", (int)(survey->pattern_rest - pattern), pattern);
    survey->pattern_folder = path_resolved(survey->folders, inside);
    strchr(survey->pattern_folder, '\0')[-1] = '\0';
    free(inside);
}

static bool escapes_pattern(const struct survey *survey, const struct identity *identity, const char *role,
                            const char *path, struct failure *failure) {
    if (!survey->pattern_folder || strcmp(path, "-") == 0)
        return true;
    const char *pattern = survey->batch->plan->input_pattern;
    size_t length = strlen(survey->pattern_folder);
    bool matches = fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) == 0 && !strstr(path, "..");
    if (strncmp(identity->path, survey->pattern_folder, length) == 0)
        matches |= fnmatch(survey->pattern_rest, identity->path + length, FNM_PATHNAME | FNM_PERIOD) == 0;
    return !matches || fail(failure, FAILURE_USAGE,
                            "%s %s matches <input files=\"%s\">, so the next run would take it for a "
                            "configuration; write it "
                            "to another folder, or narrow the pattern",
                            role, path, pattern);
}

static bool admit_log(struct survey *survey, const char *path, int stream, bool owns,
                      struct failure *failure) {
    struct identity identity = identify(survey, path, stream, owns);
    const char *shown = strcmp(path, "-") == 0 ? "on the standard stream" : path;
    bool admitted = spares_kept(survey, &identity, "the log", shown, failure) &&
                    (!survey->batch->pattern || escapes_pattern(survey, &identity, "the log", path, failure));
    keep(survey, identity, "the log", shown);
    if (owns) { /* a link may lead to a log that has no inode yet */
        char *end = path_followed(path);
        keep(survey, identify(survey, end, stream, false), "the log", shown);
        free(end);
    }
    return admitted;
}

static bool admit_logs(struct survey *survey, struct failure *failure) {
    const struct batch *batch = survey->batch;
    if (!batch->log_pattern)
        return batch->plan->writes_stdout || admit_log(survey, "-", STDOUT_FILENO, true, failure);
    char *own = batch_log_path(batch, batch->shard.index);
    bool admitted = admit_log(survey, own, STDOUT_FILENO, true, failure);
    for (long i = 0; admitted && i < batch->shard.count && (size_t)i < batch->ensemble.count; i++) {
        char *path = batch_log_path(batch, i);
        admitted = strcmp(path, own) == 0 || admit_log(survey, path, STDOUT_FILENO, false, failure);
        free(path);
    }
    free(own);
    return admitted;
}

static bool written_once(struct survey *survey, const struct identity *identity, const char *path,
                         size_t position, struct failure *failure) {
    const json_t *earlier = json_object_get(survey->outputs, identity->path);
    if (!earlier) {
        json_object_set_new_nocheck(survey->outputs, identity->path, json_integer((json_int_t)position));
        return true;
    }
    size_t other = (size_t)json_integer_value(earlier);
    char *const *paths = survey->batch->ensemble.paths;
    if (other == position)
        return fail(
            failure, FAILURE_USAGE,
            "the job writes %s twice; tell the outputs apart, as with {source}, {step} or {source_step}",
            path);
    if (strcmp(paths[other], paths[position]) == 0)
        return fail(failure, FAILURE_USAGE,
                    "%s is named twice, and so %s would be written twice; name it once", paths[position],
                    path);
    return fail(failure, FAILURE_USAGE, "both %s and %s would write %s; %s", paths[other], paths[position],
                path,
                strcmp(basename(paths[other]), basename(paths[position])) == 0
                    ? "they have one name, so give them to separate runs with separate output folders"
                    : "put {name} in the output's path");
}

static bool admit_outputs(struct survey *survey, size_t position, const struct plan_files *files,
                          struct failure *failure) {
    const struct shard *shard = &survey->batch->shard;
    for (size_t i = 0; i < files->output_count && !failure->kind; i++) {
        const char *path = files->outputs[i];
        if (*basename(path) == '\0')
            return fail(failure, FAILURE_USAGE, "the output %s names a folder; name a file, as in %s{name}",
                        path, path);
        struct identity identity =
            identify(survey, path, STDOUT_FILENO, shard_at(position, shard->count) == shard->index);
        if (spares_kept(survey, &identity, "the output", path, failure) &&
            escapes_pattern(survey, &identity, "the output", path, failure))
            written_once(survey, &identity, path, position, failure);
        free(identity.path);
    }
    return !failure->kind;
}

static bool keep_job_inputs(struct survey *survey, size_t position, const struct plan_files *files,
                            struct failure *failure) {
    (void)position, (void)failure;
    for (size_t i = 0; i < files->input_count; i++)
        keep_input(survey, "the input", files->inputs[i]);
    return true;
}

typedef bool files_visitor(struct survey *, size_t position, const struct plan_files *, struct failure *);

/* A configuration whose own positions or source file is bad fails in its turn, and writes nothing. */
static bool visit_files(struct survey *survey, files_visitor *visit, struct failure *failure) {
    for (size_t i = 0; i < survey->batch->ensemble.count && !failure->kind && keep_going(failure); i++) {
        struct plan_files files;
        struct failure own = {0};
        if (batch_files(survey->batch, i, &files, &own))
            visit(survey, i, &files, failure);
        else if (own.kind != FAILURE_DATA)
            *failure = own;
        plan_files_free(&files);
    }
    return !failure->kind;
}

/* A job without configurations is tried on a name that its pattern would match. */
static bool admit_sample_outputs(struct survey *survey, struct failure *failure) {
    const struct plan *plan = survey->batch->plan;
    char *name = text_copy(plan->input_pattern ? basename(plan->input_pattern) : "conf.0");
    for (char *wildcard; (wildcard = strpbrk(name, "*?"));)
        *wildcard = '0';
    struct plan_files files;
    if (plan_files(plan, name, 0, &files, &(struct failure){0}))
        admit_outputs(survey, 0, &files, failure);
    plan_files_free(&files);
    free(name);
    return !failure->kind;
}

static bool names_differ(const struct batch *batch, struct failure *failure) {
    json_t *seen = json_object();
    for (size_t i = 0; i < batch->ensemble.count && !failure->kind; i++) {
        const char *name = batch_name(batch, i), *path = batch->ensemble.paths[i];
        const char *other = json_string_value(json_object_get(seen, name));
        if (other)
            fail(failure, FAILURE_USAGE,
                 "%s and %s have one name, so they would get the same noise; rename one, or give them to "
                 "separate "
                 "runs with different seeds",
                 other, path);
        json_object_set_new_nocheck(seen, name, json_string_nocheck(path));
    }
    json_decref(seen);
    return !failure->kind;
}

bool free_of_conflicts(const struct batch *batch, struct failure *failure) {
    struct survey survey = {batch, json_object(), json_object(), json_object(), NULL, NULL};
    if (batch->plan->input_pattern)
        split_pattern(&survey, batch->plan->input_pattern);
    keep_input(&survey, "the job", batch->request->job.path);
    keep_input(&survey, "the list", batch->list);
    for (size_t i = 0; i < batch->ensemble.count; i++)
        keep_input(&survey, "the input", batch->ensemble.paths[i]);
    bool clear = (!batch->plan->has_noise || names_differ(batch, failure)) &&
                 visit_files(&survey, keep_job_inputs, failure) && admit_logs(&survey, failure) &&
                 (batch->ensemble.count > 0 ? visit_files(&survey, admit_outputs, failure)
                                            : admit_sample_outputs(&survey, failure));
    free(survey.pattern_folder);
    json_decref(survey.outputs);
    json_decref(survey.kept);
    json_decref(survey.folders);
    return clear;
}

bool output_has_room(const char *path, bool overwrite, struct failure *failure) {
    struct stat status;
    if (strcmp(path, "-") == 0)
        return !isatty(STDOUT_FILENO) ||
               fail(failure, FAILURE_USAGE, "standard output is a terminal; redirect it to a file or a pipe");
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(failure, FAILURE_DATA,
                    "%s: the output exists and is not a plain file; name a file, or - for a pipe", path);
    return overwrite || lstat(path, &status) != 0 ||
           fail(failure, FAILURE_DATA, "%s: the output exists; give --overwrite to replace it", path);
}
