#include "report/ledger.h"

#include "base/memory.h"
#include "job/name_number.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct ledger ledger_create(void) {
    return (struct ledger){.catalogue = catalogue_create(),
                           .logs = json_array(),
                           .runs = json_array(),
                           .mingled = json_array(),
                           .jobs = json_object(),
                           .lost = json_object()};
}

static void entry_free(struct entry *entry) {
    free(entry->job);
    free(entry->path);
    free(entry->folder);
    free(entry->folder_id);
    free(entry->checksum);
    free(entry->error);
    free(entry->samples);
    json_decref(entry->possible_folders);
    json_decref(entry->lattice);
}

void ledger_destroy(struct ledger *ledger) {
    for (size_t i = 0; i < ledger->count; i++)
        entry_free(&ledger->entries[i]);
    free(ledger->entries);
    catalogue_destroy(&ledger->catalogue);
    json_decref(ledger->logs);
    json_decref(ledger->runs);
    json_decref(ledger->mingled);
    json_decref(ledger->jobs);
    json_decref(ledger->lost);
}

/* Blocks of one shard in one log are in the order of time. Others may have been put together by `cat`. */
bool entry_is_later(const struct entry *a, const struct entry *b) {
    if (a->began && b->began && a->began != b->began)
        return a->began > b->began;
    bool in_order = a->log == b->log && a->shard == b->shard && a->shard >= 0;
    if (!in_order && a->changed && b->changed && a->changed != b->changed)
        return a->changed > b->changed;
    return a > b;
}

bool entry_matches(const struct entry *entry, const char *pattern) {
    char *resolved = text_format("%s/%s", entry->folder ? entry->folder : "", entry->name);
    bool matches = fnmatch(pattern, entry->name, 0) == 0 || fnmatch(pattern, entry->path, 0) == 0 ||
                   fnmatch(pattern, resolved, 0) == 0;
    free(resolved);
    return matches;
}

/* By the text alone, since logs are read far from where they were written. */
char *resolve_folder(const char *directory, const char *path) {
    char *parts = text_format("%s/%.*s", *path == '/' ? "" : directory, (int)(basename(path) - path), path);
    char *folder = allocate(strlen(parts) + 2, 1), *end = folder;
    for (char *rest = parts; rest;) {
        const char *part = strsep(&rest, "/");
        char *last = strrchr(folder, '/');
        if (strcmp(part, "..") == 0 && last && strcmp(last, "/..") != 0) {
            end = last;
            *end = '\0';
        } else if (*part && strcmp(part, ".") != 0) {
            end = stpcpy(stpcpy(end, "/"), part);
        }
    }
    free(parts);
    return folder;
}

struct reading {
    struct ledger *ledger;
    size_t log;
    bool is_stream;
    json_t *runs; /* indices, by `run` */
};

static size_t run_of(struct reading *reading, const json_t *start) {
    json_t *runs = reading->ledger->runs;
    size_t run = lookup_claim(reading->runs, text_copy(record_text(start, "run")), json_array_size(runs));
    if (run == json_array_size(runs))
        json_array_append_new(runs, json_array());
    return run;
}

/* A pipe or a staged copy has one path for many configurations, which --name tells apart. */
static char *named_path(const json_t *done) {
    const char *path = record_text(done, "config"), *name = record_text(done, "name");
    return *name ? text_format("%.*s%s", (int)(basename(path) - path), path, name) : text_copy(path);
}

static void take_possible_starts(struct reading *reading, struct entry *entry, const json_t *starts) {
    json_t *folders = json_object(), *start;
    size_t index;
    json_array_foreach(starts, index, start) {
        size_t run = run_of(reading, start);
        if (index == 0)
            entry->run = run;
        else
            json_array_append_new(reading->ledger->mingled,
                                  json_pack("[II]", (json_int_t)entry->run, (json_int_t)run));
        char *folder = resolve_folder(record_text(start, "directory"), entry->path);
        json_object_set_new(folders, folder, json_null());
        free(folder);
    }
    entry->possible_folders = json_array();
    for (void *next = json_object_iter(folders); next; next = json_object_iter_next(folders, next))
        json_array_append_new(entry->possible_folders, json_string(json_object_iter_key(next)));
    if (json_object_size(folders) == 1 || *entry->path == '/')
        entry->folder = resolve_folder(record_text(json_array_get(starts, 0), "directory"), entry->path);
    json_decref(folders);
}

static void take_results(struct ledger *ledger, struct entry *entry, const struct log_block *block) {
    const char *status = record_text(block->done, "status");
    if (strcmp(status, "ok") == 0 && !json_is_true(json_object_get(block->done, "measured_before"))) {
        const json_t *input = json_array_get(block->records, 0);
        entry->status = ENTRY_MEASURED;
        entry->lattice = json_pack("{sO?sO?}", "dims", json_object_get(input, "dims"), "colors",
                                   json_object_get(input, "colors"));
        entry->samples =
            catalogue_samples(&ledger->catalogue, entry->job, block->records, &entry->sample_count);
    } else if (strcmp(status, "failed") == 0) {
        entry->status = ENTRY_FAILED;
        entry->error = text_copy(record_text(block->done, "error"));
    }
}

static void take_block(struct reading *reading, const struct log_block *block) {
    struct ledger *ledger = reading->ledger;
    const json_t *done = block->done;
    if ((ledger->count & (ledger->count + 1)) == 0)
        ledger->entries = reallocate(ledger->entries, 2 * ledger->count + 1, sizeof(struct entry));
    const json_t *start = block->start ? block->start : json_array_get(block->possible_starts, 0);
    struct entry *entry = &ledger->entries[ledger->count++];
    *entry = (struct entry){
        .status = ENTRY_SKIPPED,
        .job = text_copy(record_text(*record_text(done, "fingerprint") ? done : start, "fingerprint")),
        .path = named_path(done),
        .folder_id = text_copy(record_text(done, "folder_id")),
        .checksum = text_copy(record_text(done, "input_checksum")),
        .changed = json_integer_value(json_object_get(done, "input_changed")),
        .began = json_integer_value(json_object_get(done, "began")),
        .shard = reading->is_stream ? -1 : record_count(start, "shard"),
        .log = reading->log,
        .run = block->start ? run_of(reading, block->start) : NO_INDEX,
        .home = NO_INDEX,
        .configuration = NO_INDEX};
    entry->name = basename(entry->path);
    if (block->possible_starts)
        take_possible_starts(reading, entry, block->possible_starts);
    else
        entry->folder = resolve_folder(record_text(start, "directory"), entry->path);
    take_results(ledger, entry, block);
}

static void take_starts(struct reading *reading, const json_t *starts) {
    struct ledger *ledger = reading->ledger;
    json_t *start;
    size_t index;
    json_array_foreach(starts, index, start) {
        size_t run = run_of(reading, start);
        json_array_append(json_array_get(ledger->runs, run), start);
        if (!json_object_get(ledger->jobs, record_text(start, "fingerprint")))
            json_object_set(ledger->jobs, record_text(start, "fingerprint"), json_object_get(start, "job"));
    }
}

bool ledger_read(struct ledger *ledger, const char *log, struct failure *failure) {
    struct log_reader *reader = log_reader_open(log, 0, failure);
    if (!reader)
        return false;
    char *name = text_as_utf8(log);
    struct reading reading = {ledger, json_array_size(ledger->logs), strcmp(log, "-") == 0, json_object()};
    json_array_append_new(ledger->logs, json_string(name));
    bool has_blocks = false;
    for (struct log_block block; log_reader_next(reader, &block, failure); has_blocks = true)
        take_block(&reading, &block);
    take_starts(&reading, reader->starts);
    /* A task that was killed at once leaves an empty log, or one torn line. */
    if (!has_blocks && json_array_size(reader->starts) == 0 && reader->lost_lines > 1)
        fail(failure, FAILURE_DATA,
             "%s is not a JSON Lines log of smearctl; `run` writes one unless it is given --log-format tsv",
             log);
    if (reader->lost_lines > 0)
        json_object_set_new(ledger->lost, name, json_integer((json_int_t)reader->lost_lines));
    free(name);
    json_decref(reading.runs);
    log_reader_close(reader);
    return failure->kind == FAILURE_NONE;
}
