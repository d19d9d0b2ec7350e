#include "report/ledger.h"

#include "base/memory.h"
#include "job/name_number.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <stdlib.h>
#include <string.h>

struct ledger ledger_create(void) {
    return (struct ledger){.catalogue = catalogue_create(),
                           .places = json_object(),
                           .starts = json_object(),
                           .lost = json_object()};
}

static void configuration_free(struct configuration *configuration) {
    free(configuration->job);
    free(configuration->path);
    free(configuration->folder);
    free(configuration->error);
    free(configuration->samples);
    json_decref(configuration->lattice);
}

void ledger_destroy(struct ledger *ledger) {
    for (size_t i = 0; i < ledger->count; i++)
        configuration_free(&ledger->configurations[i]);
    free(ledger->configurations);
    catalogue_destroy(&ledger->catalogue);
    json_decref(ledger->places);
    json_decref(ledger->starts);
    json_decref(ledger->lost);
}

/* By the text alone, since logs are read far from where they were written. */
static char *resolve_folder(const char *directory, const char *path, const char *name) {
    char *parts = text_format("%s/%.*s", *path == '/' ? "" : directory, (int)(name - path), path);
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

static struct configuration identify(const struct log_block *block) {
    const char *job = record_text(block->done, "fingerprint"), *path = record_text(block->done, "config");
    if (strcmp(path, "-") == 0 && *record_text(block->done, "name"))
        path = record_text(block->done, "name");
    struct configuration configuration = {
        .job = text_copy(*job ? job : record_text(block->start, "fingerprint")), .path = text_copy(path)};
    configuration.name = basename(configuration.path);
    configuration.folder =
        resolve_folder(record_text(block->start, "directory"), configuration.path, configuration.name);
    size_t digits;
    const char *number = name_number(configuration.name, &digits);
    configuration.number = digits ? strtol(number, NULL, 10) : -1;
    return configuration;
}

static struct configuration *entry_of(struct ledger *ledger, const struct log_block *block) {
    struct configuration named = identify(block);
    char *key = text_format("%s %s/%s", named.job, named.folder, named.name);
    const json_t *known = json_object_get(ledger->places, key);
    size_t place = known ? (size_t)json_integer_value(known) : ledger->count++;
    if (known) {
        configuration_free(&named);
    } else {
        if ((place & (place + 1)) == 0)
            ledger->configurations = reallocate(ledger->configurations, 2 * place + 1, sizeof named);
        ledger->configurations[place] = named;
        json_object_set_new(ledger->places, key, json_integer((json_int_t)place));
    }
    free(key);
    return &ledger->configurations[place];
}

static void take_block(struct ledger *ledger, const struct log_block *block) {
    struct configuration *entry = entry_of(ledger, block);
    const char *status = record_text(block->done, "status");
    if (strcmp(status, "ok") == 0 && !json_is_true(json_object_get(block->done, "measured_before"))) {
        const json_t *input = json_array_get(block->records, 0);
        entry->standing = STANDING_MEASURED;
        entry->measurings++;
        json_decref(entry->lattice);
        entry->lattice = json_pack("{sO?sO?}", "dims", json_object_get(input, "dims"), "colors",
                                   json_object_get(input, "colors"));
        free(entry->samples);
        entry->samples =
            catalogue_samples(&ledger->catalogue, entry->job, block->records, &entry->sample_count);
    } else if (strcmp(status, "failed") == 0 && entry->standing != STANDING_MEASURED) {
        entry->standing = STANDING_FAILED;
        free(entry->error);
        entry->error = text_copy(record_text(block->done, "error"));
    }
}

static void take_starts(struct ledger *ledger, const json_t *starts) {
    for (size_t i = 0; i < json_array_size(starts); i++) {
        json_t *start = json_array_get(starts, i);
        const char *job = record_text(start, "fingerprint");
        if (!json_object_get(ledger->starts, job))
            json_object_set_new(ledger->starts, job, json_array());
        json_array_append(json_object_get(ledger->starts, job), start);
    }
}

bool ledger_read(struct ledger *ledger, const char *log, struct failure *failure) {
    struct log_reader *reader = log_reader_open(log, 0, failure);
    if (!reader)
        return false;
    bool has_blocks = false;
    for (struct log_block block; log_reader_next(reader, &block, failure); has_blocks = true)
        take_block(ledger, &block);
    take_starts(ledger, reader->starts);
    /* A task that was killed at once leaves an empty log, or one torn line. */
    if (!has_blocks && json_array_size(reader->starts) == 0 && reader->lost_lines > 1)
        fail(failure, FAILURE_DATA,
             "%s is not a JSON Lines log of smearctl; `run` writes one unless it is given --log-format tsv",
             log);
    if (reader->lost_lines > 0) {
        char *name = text_as_utf8(log);
        json_object_set_new(ledger->lost, name, json_integer((json_int_t)reader->lost_lines));
        free(name);
    }
    log_reader_close(reader);
    return failure->kind == FAILURE_NONE;
}
