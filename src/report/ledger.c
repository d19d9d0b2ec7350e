#include "report/ledger.h"

#include "base/memory.h"
#include "base/paths.h"
#include "log/json_text.h"
#include "log/log_runs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct ledger ledger_create(void) {
    return (struct ledger){.catalogue = catalogue_create(),
                           .texts = map_create(),
                           .measurements = map_create(),
                           .jobs = json_object()};
}

static void clear_measurement(struct measurement *measurement) {
    values_free(&measurement->values);
    json_decref(measurement->ignored_sources);
    measurement->ignored_sources = NULL;
    measurement->checksum_ignored = false;
}

void ledger_destroy(struct ledger *ledger) {
    for (size_t i = 0; i < ledger->count; i++) {
        struct entry *entry = &ledger->entries[i];
        free(entry->error);
        free((void *)entry->possible_folders.names);
        if (entry->measurement)
            clear_measurement(entry->measurement);
    }
    for (size_t i = 0; i < ledger->run_count; i++)
        free(ledger->runs[i].starts);
    free(ledger->entries);
    free(ledger->blocks);
    free(ledger->runs);
    free(ledger->mingled);
    free(ledger->logs);
    catalogue_destroy(&ledger->catalogue);
    map_destroy(ledger->measurements);
    map_destroy(ledger->texts);
    json_decref(ledger->jobs);
}

void folders_add(struct folders *folders, const char *name) {
    for (size_t i = 0; i < folders->count; i++)
        if (folders->names[i] == name)
            return;
    folders->names = (const char **)grown((void *)folders->names, folders->count, sizeof name);
    folders->names[folders->count++] = name;
}

/* Blocks of one shard in one log are in the order of time. Others may have been put together by `cat`. */
bool entry_is_later(const struct entry *a, const struct entry *b) {
    if (a->began && b->began && a->began != b->began)
        return a->began > b->began;
    bool in_order = a->log == b->log && a->shard == b->shard && a->shard >= 0;
    if (!in_order && a->changed && b->changed && a->changed != b->changed)
        return a->changed > b->changed;
    return a->last_block > b->last_block;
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

/* One log, while it is read. */
struct log_pass {
    struct ledger *ledger;
    size_t log;
    bool is_stream;
    struct map *runs;         /* indices, by `run` */
    struct map *last_entries; /* indices, by job and name */
};

/* Takes `text`. */
static const char *keep_text(struct ledger *ledger, char *text) {
    const char *kept = map_intern(ledger->texts, text);
    free(text);
    return kept;
}

static const char *keep_field(struct ledger *ledger, const json_t *record, const char *key) {
    return map_intern(ledger->texts, record_text(record, key));
}

static const char *keep_folder(struct ledger *ledger, const json_t *start, const char *path) {
    return keep_text(ledger, resolve_folder(record_text(start, "directory"), path));
}

static size_t run_of(struct log_pass *pass, const json_t *start) {
    struct ledger *ledger = pass->ledger;
    if (!start)
        return NO_INDEX;
    size_t run = lookup_claim(pass->runs, text_copy(record_text(start, "run")), ledger->run_count);
    if (run == ledger->run_count) {
        ledger->runs = grown(ledger->runs, ledger->run_count, sizeof *ledger->runs);
        ledger->runs[ledger->run_count++] = (struct logged_run){0};
    }
    return run;
}

/* A pipe or a staged copy has one path for many configurations, which --name tells apart. */
static char *named_path(const json_t *done) {
    const char *path = record_text(done, "config"), *name = record_text(done, "name");
    return *name ? text_format("%.*s%s", (int)(basename(path) - path), path, name) : text_copy(path);
}

static enum entry_status status_of(const json_t *done) {
    const char *status = record_text(done, "status");
    if (strcmp(status, "ok") == 0 && !json_is_true(json_object_get(done, "measured_before")))
        return ENTRY_MEASURED;
    return strcmp(status, "failed") == 0 ? ENTRY_FAILED : ENTRY_SKIPPED;
}

static void take_possible_starts(struct log_pass *pass, struct entry *entry, const json_t *starts) {
    struct ledger *ledger = pass->ledger;
    for (size_t i = 0; i < json_array_size(starts); i++) {
        folders_add(&entry->possible_folders, keep_folder(ledger, json_array_get(starts, i), entry->path));
        if (i == 0)
            continue;
        struct run_pair pair = {run_of(pass, json_array_get(starts, 0)),
                                run_of(pass, json_array_get(starts, i))};
        ledger->mingled = grown(ledger->mingled, ledger->mingled_count, sizeof pair);
        ledger->mingled[ledger->mingled_count++] = pair;
    }
    if (entry->possible_folders.count == 1 || *entry->path == '/')
        entry->folder = keep_folder(ledger, json_array_get(starts, 0), entry->path);
}

/* That of an ambiguous entry is its own. */
static struct measurement *measurement_for(struct ledger *ledger, const struct entry *entry,
                                           const json_t *input) {
    json_t *shape = json_pack("{sO?sO?}", "dims", json_object_get(input, "dims"), "colors",
                              json_object_get(input, "colors"));
    const char *lattice = keep_text(ledger, required(json_dumps(shape, JSON_COMPACT)));
    json_decref(shape);
    char *key = entry->folder ? text_format("%s\n%s/%s\n%s\n%s", entry->job, entry->folder, entry->name,
                                            entry->checksum, lattice)
                              : text_format("%zu", entry->last_block);
    struct measurement *measurement = map_put(ledger->measurements, key, sizeof *measurement);
    free(key);
    if (!measurement->lattice)
        *measurement = (struct measurement){.lattice = lattice, .entry = NO_INDEX};
    return measurement;
}

static struct entry entry_of(struct log_pass *pass, const struct log_block *block, const json_t *start) {
    struct ledger *ledger = pass->ledger;
    const json_t *done = block->done;
    struct entry entry = {
        .status = status_of(done),
        .job = keep_field(ledger, *record_text(done, "fingerprint") ? done : start, "fingerprint"),
        .path = keep_text(ledger, named_path(done)),
        .folder_id = keep_field(ledger, done, "folder_id"),
        .checksum = keep_field(ledger, done, "input_checksum"),
        .changed = json_integer_value(json_object_get(done, "input_changed")),
        .began = json_integer_value(json_object_get(done, "began")),
        .shard = pass->is_stream ? -1 : record_count(start, "shard"),
        .log = pass->log,
        .blocks = 1,
        .last_block = ledger->block_count,
        .home = NO_INDEX,
        .configuration = NO_INDEX};
    entry.name = basename(entry.path);
    if (block->possible_starts)
        take_possible_starts(pass, &entry, block->possible_starts);
    else
        entry.folder = keep_folder(ledger, start, entry.path);
    if (entry.status == ENTRY_MEASURED)
        entry.measurement = measurement_for(ledger, &entry, json_array_get(block->records, 0));
    if (entry.status == ENTRY_FAILED)
        entry.error = text_copy(record_text(done, "error"));
    return entry;
}

/* Equal texts of the ledger have one address. */
static bool repeats(const struct entry *entry, const struct entry *last) {
    return entry->status == last->status && entry->path == last->path && entry->folder &&
           entry->folder == last->folder && entry->folder_id == last->folder_id &&
           entry->checksum == last->checksum && entry->changed == last->changed &&
           entry->shard == last->shard && entry->measurement == last->measurement &&
           !entry->began == !last->began;
}

/* Takes `entry`, and returns the index of the one that stands for it. */
static size_t add_entry(struct log_pass *pass, struct entry entry) {
    struct ledger *ledger = pass->ledger;
    char *key = text_format("%s\n%s", entry.job, entry.name);
    size_t index = lookup_find(pass->last_entries, text_copy(key));
    if (index == NO_INDEX || !repeats(&entry, &ledger->entries[index])) {
        index = ledger->count;
        ledger->entries = grown(ledger->entries, ledger->count, sizeof entry);
        ledger->entries[ledger->count++] = entry;
    } else {
        struct entry *last = &ledger->entries[index];
        struct entry dropped = entry;
        if (entry_is_later(&entry, last)) {
            dropped = *last;
            *last = entry;
        }
        last->blocks += dropped.blocks;
        free(dropped.error);
        free((void *)dropped.possible_folders.names);
    }
    lookup_set(pass->last_entries, key, index);
    return index;
}

static void note_ignored_checksums(struct measurement *measurement, const struct log_block *block) {
    for (size_t i = 0; i < json_array_size(block->records); i++) {
        const json_t *record = json_array_get(block->records, i);
        if (strcmp(record_text(record, "checksum"), "ignored") != 0)
            continue;
        measurement->checksum_ignored |= record_is(record, "input");
        if (!record_is(record, "source-file"))
            continue;
        if (!measurement->ignored_sources)
            measurement->ignored_sources = json_array();
        json_array_append_new(measurement->ignored_sources, json_string(record_text(record, "path")));
    }
}

static void take_block(struct log_pass *pass, const struct log_block *block) {
    struct ledger *ledger = pass->ledger;
    const json_t *start = block->start ? block->start : json_array_get(block->possible_starts, 0);
    size_t run = run_of(pass, start);
    struct entry entry = entry_of(pass, block, start);
    struct measurement *measurement = entry.measurement;
    bool is_latest = measurement && (measurement->entry == NO_INDEX ||
                                     entry_is_later(&entry, &ledger->entries[measurement->entry]));
    size_t index = add_entry(pass, entry);
    if (is_latest) {
        clear_measurement(measurement);
        note_ignored_checksums(measurement, block);
        measurement->values = catalogue_values(&ledger->catalogue, entry.job, block);
        measurement->entry = index;
    }
    ledger->blocks = grown(ledger->blocks, ledger->block_count, sizeof *ledger->blocks);
    ledger->blocks[ledger->block_count++] = (struct logged_block){index, run};
}

static void take_start(struct log_pass *pass, const json_t *start) {
    struct ledger *ledger = pass->ledger;
    size_t index = run_of(pass, start);
    struct logged_run *run = &ledger->runs[index];
    run->starts = grown(run->starts, run->start_count, sizeof *run->starts);
    run->starts[run->start_count++] =
        (struct run_start){.job = keep_field(ledger, start, "fingerprint"),
                           .directory = keep_field(ledger, start, "directory"),
                           .list_fingerprint = keep_field(ledger, start, "list_fingerprint"),
                           .first_config = keep_field(ledger, start, "first_config"),
                           .configurations = record_count(start, "configurations"),
                           .shard = record_count(start, "shard"),
                           .shards = record_count(start, "shards"),
                           .share = start_share(start)};
}

bool ledger_read(struct ledger *ledger, const char *log, struct failure *failure) {
    struct log_reader *reader = log_reader_open(log, 0, LOG_IN_FULL, failure);
    if (!reader)
        return false;
    struct log_pass pass = {ledger, ledger->log_count, is_standard_stream(log), map_create(), map_create()};
    bool has_blocks = false;
    for (struct log_block block; log_reader_next(reader, &block, failure); has_blocks = true)
        take_block(&pass, &block);
    for (size_t i = 0; i < json_array_size(reader->starts); i++)
        take_start(&pass, json_array_get(reader->starts, i));
    json_object_update_missing(ledger->jobs, reader->jobs);
    /* A task that was killed at once leaves an empty log, or one torn line. */
    if (!has_blocks && json_array_size(reader->starts) == 0 && reader->lost_lines > 1)
        fail(failure, FAILURE_DATA,
             "%s is not a JSON Lines log of smearctl; `run` writes one unless it is given --log-format tsv",
             log);
    ledger->logs = grown(ledger->logs, ledger->log_count, sizeof *ledger->logs);
    ledger->logs[ledger->log_count++] =
        (struct logged_file){keep_text(ledger, text_as_utf8(log)), reader->lost_lines};
    map_destroy(pass.runs);
    map_destroy(pass.last_entries);
    log_reader_close(reader);
    return failure->kind == FAILURE_NONE;
}
