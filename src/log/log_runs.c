#include "log/log_runs.h"

#include "base/memory.h"
#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

/* More directories than this are not searched, which bounds the work for each block. */
enum { MOST_DIRECTORIES = 64 };

/* A job is {latest: its last start, open: a group by directory, owed: the sum of theirs, unplaced: how many
 * blocks no group was credited with}. A group is the runs of one directory that may still be writing:
 *   start             the latest of them
 *   owed              the blocks that they have yet to log
 *   paths, repeats    how often each path was logged, and the largest of these counts
 *   starts            how often each shard of each list was started
 *   passes            how often they can log one path
 *   expected, longest the configurations of each list's started shards, and the largest of these counts */
struct log_runs {
    bool from_beginning;
    json_int_t groups; /* so far */
    json_t *named;     /* starts, by their own `run` */
    json_t *jobs;      /* by fingerprint, of the runs that have no name */
    json_t *possible;  /* lent as `possible_starts` */
    json_t *latest;    /* of the starts that have no name */
};

struct log_runs *log_runs_create(bool from_beginning) {
    struct log_runs *runs = allocate(1, sizeof *runs);
    *runs = (struct log_runs){from_beginning, 0, json_object(), json_object(), json_array(), NULL};
    return runs;
}

void log_runs_destroy(struct log_runs *runs) {
    json_decref(runs->named);
    json_decref(runs->jobs);
    json_decref(runs->possible);
    json_decref(runs->latest);
    free(runs);
}

json_int_t start_share(const json_t *start) {
    json_int_t listed = record_count(start, "configurations"), shard = record_count(start, "shard"),
               shards = record_count(start, "shards");
    return shard < listed ? (listed - shard - 1) / (shards ? shards : 1) + 1 : 0;
}

static json_int_t count_of(const json_t *counts, const char *key) {
    return json_integer_value(json_object_get(counts, key));
}

static json_int_t add(json_t *counts, const char *key, json_int_t more) {
    json_int_t sum = count_of(counts, key) + more;
    json_object_set_new(counts, key, json_integer(sum));
    return sum;
}

/* Whether the count had to be raised. */
static bool raise_to(json_t *counts, const char *key, json_int_t least) {
    bool is_lower = count_of(counts, key) < least;
    if (is_lower)
        json_object_set_new(counts, key, json_integer(least));
    return is_lower;
}

static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void close_group(json_t *job, const char *directory) {
    add(job, "owed", -count_of(json_object_get(member(job, "open"), directory), "owed"));
    json_object_del(member(job, "open"), directory);
}

/* A run that was killed owes blocks for ever. It is over once a later one has taken its list to the end. */
static void close_if_completed(json_t *job, const char *directory) {
    json_t *group = json_object_get(member(job, "open"), directory);
    if (group && count_of(job, "unplaced") == 0 && count_of(group, "repeats") >= count_of(group, "passes") &&
        (json_int_t)json_object_size(member(group, "paths")) >= count_of(group, "longest"))
        close_group(job, directory);
}

static void join_group(json_t *group, json_t *start) {
    char *list =
        text_format("%lld %lld", record_count(start, "configurations"), record_count(start, "shards"));
    char *shard = text_format("%s %lld", list, record_count(start, "shard"));
    json_int_t times = add(member(group, "starts"), shard, 1);
    add(group, "passes", raise_to(member(group, "starts"), list, times));
    if (times == 1)
        raise_to(group, "longest", add(member(group, "expected"), list, start_share(start)));
    add(group, "owed", start_share(start));
    json_object_set(group, "start", start);
    free(shard);
    free(list);
}

void log_runs_add(struct log_runs *runs, json_t *start) {
    if (*record_text(start, "run")) {
        json_object_set(runs->named, record_text(start, "run"), start);
        return;
    }
    json_t *job = member(runs->jobs, record_text(start, "fingerprint")), *open = member(job, "open");
    const char *directory = record_text(start, "directory");
    close_if_completed(job, record_text(json_object_get(job, "latest"), "directory"));
    json_t *peer = json_object_get(json_object_get(open, directory), "start");
    json_object_set_new(start, "run",
                        peer ? json_string(record_text(peer, "run")) : json_sprintf("%lld", ++runs->groups));
    if (start_share(start) > 0) {
        join_group(member(open, directory), start);
        add(job, "owed", start_share(start));
    }
    json_object_set(job, "latest", start);
    json_decref(runs->latest);
    runs->latest = json_incref(start);
}

/* If the `start` lies before the part that is read, or is torn, the `done` stands in for it. */
static json_t *named_start(struct log_runs *runs, const json_t *done) {
    const char *run = record_text(done, "run");
    if (!json_object_get(runs->named, run))
        json_object_set_new(runs->named, run,
                            json_pack("{ss ss ss ss}", "event", "start", "run", run, "fingerprint",
                                      record_text(done, "fingerprint"), "directory",
                                      record_text(done, "directory")));
    return json_object_get(runs->named, run);
}

/* If every group has logged the path already, a list names it twice, and the path tells nothing. */
static void find_possible(json_t *possible, json_t *open, const char *path) {
    const char *directory;
    json_t *group;
    for (int strict = 1; strict >= 0 && json_array_size(possible) == 0; strict--)
        json_object_foreach(open, directory, group) {
            if (!strict || count_of(member(group, "paths"), path) < count_of(group, "passes"))
                json_array_append(possible, json_object_get(group, "start"));
        }
}

/* The only one of `possible` whose directory holds the very file that the block read, or NULL. */
static json_t *start_with_file(const json_t *possible, const json_t *done) {
    const char *config = record_text(done, "config");
    json_int_t changed = count_of(done, "input_changed");
    json_t *found = NULL, *start;
    size_t index, matches = 0;
    if (changed == 0 || *config == '/')
        return NULL;
    json_array_foreach(possible, index, start) {
        char *path = text_format("%s/%s", record_text(start, "directory"), config);
        if (file_change_time(path) == changed && matches++ == 0)
            found = start;
        free(path);
    }
    return matches == 1 ? found : NULL;
}

static void credit(json_t *job, const json_t *start, const char *path) {
    if (start) {
        const char *directory = record_text(start, "directory");
        json_t *group = member(member(job, "open"), directory);
        raise_to(group, "repeats", add(member(group, "paths"), path, 1));
        add(job, "owed", -1);
        if (add(group, "owed", -1) == 0)
            close_group(job, directory);
    }
    if (add(job, "unplaced", !start) >= count_of(job, "owed")) {
        json_object_clear(member(job, "open"));
        json_object_del(job, "owed");
        json_object_del(job, "unplaced");
    }
}

static void deduce(struct log_runs *runs, json_t *job, struct log_block *block) {
    const char *path = record_text(block->done, "config");
    if (json_object_size(member(job, "open")) <= MOST_DIRECTORIES)
        find_possible(runs->possible, member(job, "open"), path);
    block->start = json_array_size(runs->possible) == 1 ? json_array_get(runs->possible, 0)
                                                        : start_with_file(runs->possible, block->done);
    block->possible_starts = block->start ? NULL : runs->possible;
    credit(job, block->start, path);
}

void log_runs_attribute(struct log_runs *runs, struct log_block *block) {
    block->start = block->possible_starts = NULL;
    json_array_clear(runs->possible);
    if (*record_text(block->done, "run")) {
        block->start = named_start(runs, block->done);
    } else if (runs->from_beginning) {
        const char *fingerprint = record_text(block->done, "fingerprint");
        json_t *job = json_object_get(runs->jobs,
                                      *fingerprint ? fingerprint : record_text(runs->latest, "fingerprint"));
        if (json_object_size(json_object_get(job, "open")) > 0)
            deduce(runs, job, block);
        else
            block->start = json_object_get(job, "latest");
    }
}
