#include "batch/conflicts.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/stop.h"
#include "field/transfers.h"
#include "job/placeholders.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The files that a run must leave alone, and those that it writes. */
struct registry {
    const struct batch *batch;
    struct map *folders;
    struct map *kept;         /* resolved path, or device and inode -> what the file is, in words */
    struct map *outputs;      /* resolved path -> size_t: the position of its configuration */
    char *pattern_folder;     /* the resolved folder before the first wildcard of <input files>, or NULL */
    const char *pattern_rest; /* what follows it */
    struct lattice *lattices; /* of each configuration, as far as its paths depend on that */
};

/* A file's resolved path and, if it is to be had, its inode, which links of both kinds share. */
struct location {
    char *path;
    char inode[48];
};

static void note_inode(struct location *location, const struct stat *status) {
    if (!S_ISCHR(status->st_mode)) /* a terminal or /dev/null can be shared */
        snprintf(location->inode, sizeof location->inode, "%jx:%jx", (uintmax_t)status->st_dev,
                 (uintmax_t)status->st_ino);
}

/* "-" is `stream`. Only the shard that `owns` the file looks up its inode. */
static struct location locate(struct registry *registry, const char *path, int stream, bool owns) {
    bool is_stream = is_standard_stream(path);
    struct location location = {.path = is_stream ? text_format("stream %d", stream)
                                                  : path_resolved(registry->folders, path)};
    struct stat status;
    if (owns && (is_stream ? fstat(stream, &status) : stat(location.path, &status)) == 0 &&
        !S_ISSOCK(status.st_mode))
        note_inode(&location, &status);
    return location;
}

static void keep(struct registry *registry, struct location location, const char *role, const char *path) {
    char *words = text_format("%s %s", role, path);
    map_put_text(registry->kept, location.path, words);
    if (*location.inode)
        map_put_text(registry->kept, location.inode, words);
    free(words);
    free(location.path);
}

static void keep_input(struct registry *registry, const char *role, const char *path) {
    if (path)
        keep(registry, locate(registry, path, STDIN_FILENO, true), role, path);
}

static bool spares_kept(const struct registry *registry, const struct location *location, const char *role,
                        const char *path, struct failure *failure) {
    const char *kept = map_find(registry->kept, location->path);
    kept = kept ? kept : map_find(registry->kept, location->inode);
    return !kept ||
           fail(failure, FAILURE_USAGE, "%s %s is also %s, which is never overwritten; choose another path",
                role, path, kept);
}

static void split_pattern(struct registry *registry, const char *pattern) {
    const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?[\\"));
    registry->pattern_rest = slash ? slash + 1 : pattern;
    char *inside = text_format("%.*s*", (int)(registry->pattern_rest - pattern), pattern);
    registry->pattern_folder = path_resolved(registry->folders, inside);
    strchr(registry->pattern_folder, '\0')[-1] = '\0';
    free(inside);
}

static bool escapes_pattern(const struct registry *registry, const struct location *location,
                            const char *role, const char *path, struct failure *failure) {
    if (!registry->pattern_folder || is_standard_stream(path))
        return true;
    const char *pattern = registry->batch->plan->input_pattern;
    size_t length = strlen(registry->pattern_folder);
    bool matches = fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) == 0 && !strstr(path, "..");
    if (strncmp(location->path, registry->pattern_folder, length) == 0)
        matches |= fnmatch(registry->pattern_rest, location->path + length, FNM_PATHNAME | FNM_PERIOD) == 0;
    return !matches || fail(failure, FAILURE_USAGE,
                            "%s %s matches <input files=\"%s\">, so the next run would take it for a "
                            "configuration; write it to another folder, or narrow the pattern",
                            role, path, pattern);
}

static bool admit_log(struct registry *registry, const char *path, int stream, bool owns,
                      struct failure *failure) {
    struct location location = locate(registry, path, stream, owns);
    const char *shown = is_standard_stream(path) ? "on the standard stream" : path;
    bool admitted =
        spares_kept(registry, &location, "the log", shown, failure) &&
        (!registry->batch->pattern || escapes_pattern(registry, &location, "the log", path, failure));
    keep(registry, location, "the log", shown);
    if (owns) { /* a link may lead to a log that has no inode yet */
        char *end = path_followed(path);
        keep(registry, locate(registry, end, stream, false), "the log", shown);
        free(end);
    }
    return admitted;
}

static bool admit_logs(struct registry *registry, struct failure *failure) {
    const struct batch *batch = registry->batch;
    if (!batch->log_pattern)
        return batch->plan->writes_stdout || admit_log(registry, "-", STDOUT_FILENO, true, failure);
    char *own = batch_log_path(batch, batch->shard.index);
    bool admitted = admit_log(registry, own, STDOUT_FILENO, true, failure);
    for (long i = 0; admitted && i < batch->shard.count && (size_t)i < batch->ensemble.count; i++) {
        char *path = batch_log_path(batch, i);
        admitted = strcmp(path, own) == 0 || admit_log(registry, path, STDOUT_FILENO, false, failure);
        free(path);
    }
    free(own);
    return admitted;
}

static bool refuse_second_writer(const struct batch *batch, size_t other, size_t position, const char *path,
                                 struct failure *failure) {
    char *const *paths = batch->ensemble.paths;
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

static bool written_once(struct registry *registry, const struct location *location, const char *path,
                         size_t position, struct failure *failure) {
    const size_t *earlier = map_find(registry->outputs, location->path);
    if (earlier)
        return refuse_second_writer(registry->batch, *earlier, position, path, failure);
    *(size_t *)map_put(registry->outputs, location->path, sizeof position) = position;
    return true;
}

static bool is_own(const struct batch *batch, size_t position) {
    return shard_at(position, batch->shard.count) == batch->shard.index;
}

static bool admit_outputs(struct registry *registry, size_t position, const struct plan_files *files,
                          struct failure *failure) {
    for (size_t i = 0; i < files->output_count && !failure->kind; i++) {
        const char *path = files->outputs[i];
        if (*basename(path) == '\0')
            return fail(failure, FAILURE_USAGE, "the output %s names a folder; name a file, as in %s{name}",
                        path, path);
        struct location location = locate(registry, path, STDOUT_FILENO, is_own(registry->batch, position));
        if (spares_kept(registry, &location, "the output", path, failure) &&
            escapes_pattern(registry, &location, "the output", path, failure))
            written_once(registry, &location, path, position, failure);
        free(location.path);
    }
    return !failure->kind;
}

/* Nothing is opened for a configuration of another shard, so it is taken to have the lattice of the one
 * before. Where a pipe's paths stay unknown, nothing could keep them from replacing other files. */
static bool find_lattices(struct registry *registry, struct failure *failure) {
    const struct batch *batch = registry->batch;
    bool is_needed = batch->plan->paths_need_extents && (size_t)batch->shard.index < batch->ensemble.count;
    struct lattice lattice = is_needed ? batch_lattice(batch, (size_t)batch->shard.index) : UNKNOWN_LATTICE;
    for (size_t i = 0; i < batch->ensemble.count && keep_going(failure); i++) {
        const char *path = batch->ensemble.paths[i];
        bool is_opened = is_needed && is_own(batch, i);
        registry->lattices[i] = lattice = is_opened ? batch_lattice(batch, i) : lattice;
        if (is_opened && !lattice.extent[TIME] && batch->request->overwrite && names_pipe(path))
            return fail(failure, FAILURE_USAGE,
                        "%s is a pipe, and the outputs' paths depend on its extents; with --overwrite, state "
                        "them in --dims",
                        path);
    }
    return !failure->kind;
}

/* A configuration whose own positions or source file is bad has no files: it fails in its turn, and writes
 * nothing. */
static struct plan_files files_of(const struct registry *registry, size_t position, struct failure *failure) {
    const struct batch *batch = registry->batch;
    struct plan_files files;
    struct failure own = {0};
    if (!(is_own(batch, position) ? plan_files : plan_named_files)(
            batch->plan, batch_name(batch, position), shard_at(position, batch->shard.count),
            registry->lattices[position], &files, &own) &&
        own.kind != FAILURE_DATA)
        *failure = own;
    return files;
}

static bool keep_job_inputs(struct registry *registry, struct failure *failure) {
    const struct batch *batch = registry->batch;
    for (size_t i = 0; i < batch->ensemble.count && !failure->kind && keep_going(failure); i++) {
        struct plan_files files = files_of(registry, i, failure);
        for (size_t k = 0; k < files.input_count; k++)
            keep_input(registry, "the input", files.inputs[k]);
        plan_files_free(&files);
    }
    return !failure->kind;
}

static bool admit_all_outputs(struct registry *registry, struct failure *failure) {
    const struct batch *batch = registry->batch;
    for (size_t i = 0; i < batch->ensemble.count && !failure->kind && keep_going(failure); i++) {
        struct plan_files files = files_of(registry, i, failure);
        admit_outputs(registry, i, &files, failure);
        plan_files_free(&files);
    }
    return !failure->kind;
}

/* A new string, or NULL: an output's `pattern`, filled in with 0 for all coordinates and counters. Two
 * position files may hold different coordinates, so a pattern that has some gets the file's path added;
 * except under --overwrite, where a clash would go unnoticed. */
static char *stand_in_output(struct registry *registry, const char *pattern, const char *positions,
                             size_t position) {
    const struct batch *batch = registry->batch;
    const struct placeholder_values values = {.name = batch_name(batch, position),
                                              .number[PLACEHOLDER_SHARD] =
                                                  shard_at(position, batch->shard.count)};
    struct failure ignored = {0}; /* the configuration's own shard reports it */
    unsigned used = 0;
    placeholders_check(pattern, ~0U, &used, &ignored);
    bool may_differ = (used & COORDINATE_PLACEHOLDERS) && !batch->request->overwrite;
    char *path = placeholders_fill(pattern, &values, &ignored);
    char *file = placeholders_fill(may_differ ? positions : "", &values, &ignored);
    char *resolved = path && file ? path_resolved(registry->folders, path) : NULL;
    char *name = resolved ? text_format("%s\n%s", resolved, file) : NULL;
    free(resolved);
    free(file);
    free(path);
    return name;
}

static bool admit_pattern(struct registry *registry, const char *pattern, const char *positions,
                          struct failure *failure) {
    const struct batch *batch = registry->batch;
    struct map *writers = map_create(); /* stand-in -> size_t: the first position */
    for (size_t i = 0; i < batch->ensemble.count && !failure->kind; i++) {
        char *name = stand_in_output(registry, pattern, positions, i);
        const size_t *first = name ? map_find(writers, name) : NULL;
        if (name && !first)
            *(size_t *)map_put(writers, name, sizeof i) = i;
        else if (first && shard_at(*first, batch->shard.count) != shard_at(i, batch->shard.count))
            refuse_second_writer(batch, *first, i, pattern, failure);
        free(name);
    }
    map_destroy(writers);
    return !failure->kind;
}

/* Checks the outputs of sources, which no shard may see in full: a position file decides the coordinates of
 * its own, and the {source} of all later ones. `positions` is NULL outside a source, and "" in one without a
 * file. */
static bool admit_patterns(struct registry *registry, const json_t *stages, const char *positions,
                           struct failure *failure) {
    for (size_t i = 0; i < json_array_size(stages) && !failure->kind; i++) {
        const json_t *stage = json_array_get(stages, i);
        const char *own = json_string_value(json_object_get(stage, "positions"));
        if (!own && strcmp(json_string_value(json_object_get(stage, "stage")), "source") == 0)
            own = "";
        const char *pattern = json_string_value(json_object_get(stage, "file"));
        if (!positions || !pattern || admit_pattern(registry, pattern, positions, failure))
            admit_patterns(registry, json_object_get(stage, "stages"), own ? own : positions, failure);
    }
    return !failure->kind;
}

/* A job without configurations is tried on a name that its pattern would match. */
static bool admit_sample_outputs(struct registry *registry, struct failure *failure) {
    const struct plan *plan = registry->batch->plan;
    char *name = text_copy(plan->input_pattern ? basename(plan->input_pattern) : "conf.0");
    for (char *wildcard; (wildcard = strpbrk(name, "*?"));)
        *wildcard = '0';
    struct plan_files files;
    if (plan_files(plan, name, 0, UNKNOWN_LATTICE, &files, &(struct failure){0}))
        admit_outputs(registry, 0, &files, failure);
    plan_files_free(&files);
    free(name);
    return !failure->kind;
}

static bool names_differ(const struct batch *batch, struct failure *failure) {
    struct map *paths = map_create(); /* by name */
    for (size_t i = 0; i < batch->ensemble.count && !failure->kind; i++) {
        const char *name = batch_name(batch, i), *path = batch->ensemble.paths[i];
        const char *other = map_find(paths, name);
        if (other)
            fail(failure, FAILURE_USAGE,
                 "%s and %s have one name, so they would get the same noise or positions; rename one, or "
                 "give them to "
                 "separate runs with different seeds",
                 other, path);
        map_put_text(paths, name, path);
    }
    map_destroy(paths);
    return !failure->kind;
}

bool free_of_conflicts(const struct batch *batch, struct failure *failure) {
    struct registry registry = {batch,
                                map_create(),
                                map_create(),
                                map_create(),
                                NULL,
                                NULL,
                                allocate(batch->ensemble.count, sizeof(struct lattice))};
    if (batch->plan->input_pattern)
        split_pattern(&registry, batch->plan->input_pattern);
    keep_input(&registry, "the job", batch->request->job.path);
    keep_input(&registry, "the list", batch->list);
    for (size_t i = 0; i < batch->ensemble.count; i++)
        keep_input(&registry, "the input", batch->ensemble.paths[i]);
    bool clear = (!batch->plan->has_noise || names_differ(batch, failure)) &&
                 find_lattices(&registry, failure) && keep_job_inputs(&registry, failure) &&
                 admit_logs(&registry, failure) &&
                 (batch->ensemble.count > 0 ? admit_all_outputs(&registry, failure)
                                            : admit_sample_outputs(&registry, failure)) &&
                 (batch->shard.count == 1 || admit_patterns(&registry, batch->plan->resolved, NULL, failure));
    free(registry.pattern_folder);
    free(registry.lattices);
    map_destroy(registry.outputs);
    map_destroy(registry.kept);
    map_destroy(registry.folders);
    return clear;
}

/* A link such as /dev/stdout, which looks like a plain file when the stream is redirected to one. An output
 * would take the place of the link itself. */
static bool is_link_to_standard_stream(const char *path) {
    struct stat end, stream;
    if (lstat(path, &end) != 0 || !S_ISLNK(end.st_mode) || stat(path, &end) != 0)
        return false;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == end.st_dev && stream.st_ino == end.st_ino)
            return true;
    return false;
}

bool output_has_room(const char *path, bool overwrite, struct failure *failure) {
    struct stat status;
    if (is_standard_stream(path))
        return !isatty(STDOUT_FILENO) ||
               fail(failure, FAILURE_USAGE, "standard output is a terminal; redirect it to a file or a pipe");
    if (is_link_to_standard_stream(path))
        return fail(failure, FAILURE_USAGE,
                    "%s: the output is a link to a standard stream; name a file, or - for standard output",
                    path);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(failure, FAILURE_DATA,
                    "%s: the output exists and is not a plain file; name a file, or - for a pipe", path);
    return overwrite || lstat(path, &status) != 0 ||
           fail(failure, FAILURE_DATA, "%s: the output exists; give --overwrite to replace it", path);
}
