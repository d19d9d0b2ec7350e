#include "log/log_reader.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct log_reader public;
    char *path, *line;
    size_t line_capacity;
    FILE *file;
    json_t *start_of_job; /* the latest, by fingerprint */
    json_t *records, *done;
};

const char *record_text(const json_t *record, const char *key) {
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

bool record_is(const json_t *record, const char *event) {
    return strcmp(record_text(record, "event"), event) == 0;
}

struct log_reader *log_reader_open(const char *path, off_t offset, struct failure *failure) {
    struct reader *reader = allocate(1, sizeof *reader);
    *reader = (struct reader){.public.starts = json_array(),
                              .path = text_copy(path),
                              .file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re"),
                              .start_of_job = json_object(),
                              .records = json_array()};
    if (reader->file && (offset == 0 || fseeko(reader->file, offset, SEEK_SET) == 0))
        return &reader->public;
    fail_errno(failure, "%s: cannot read the log", path);
    log_reader_close(&reader->public);
    return NULL;
}

static void lose_records(struct reader *reader) {
    reader->public.lost_lines += json_array_size(reader->records);
    json_array_clear(reader->records);
}

static bool take_start(struct reader *reader, json_t *start, struct failure *failure) {
    lose_records(reader);
    json_array_append_new(reader->public.starts, start);
    json_object_set(reader->start_of_job, record_text(start, "fingerprint"), start);
    return json_integer_value(json_object_get(start, "log_version")) <= LOG_VERSION ||
           fail(failure, FAILURE_DATA, "%s: the log is of a later version; use a newer smearctl",
                reader->path);
}

/* A block opens with `input` and is of one configuration, which exposes one that broke off before it. */
static void take_record(struct reader *reader, json_t *record) {
    const json_t *first = json_array_get(reader->records, 0);
    if (record_is(record, "input") ||
        strcmp(record_text(first, "config"), record_text(record, "config")) != 0)
        lose_records(reader);
    if (record_is(record, "done"))
        reader->done = record;
    else
        json_array_append_new(reader->records, record);
}

static json_t *start_in_force(const struct reader *reader) {
    const json_t *starts = reader->public.starts;
    json_t *start = json_object_get(reader->start_of_job, record_text(reader->done, "fingerprint"));
    return start ? start : json_array_get(starts, json_array_size(starts) - 1);
}

bool log_reader_next(struct log_reader *public, struct log_block *block, struct failure *failure) {
    struct reader *reader = (struct reader *)public;
    json_array_clear(reader->records);
    json_decref(reader->done);
    reader->done = NULL;
    for (ssize_t length; (length = getline(&reader->line, &reader->line_capacity, reader->file)) > 0;) {
        json_t *record = json_loadb(reader->line, (size_t)length, 0, NULL);
        if (!*record_text(record, "event")) {
            public->lost_lines += strspn(reader->line, " \t\r\n") < (size_t)length;
            json_decref(record);
        } else if (!record_is(record, "start")) {
            take_record(reader, record);
        } else if (!take_start(reader, record, failure)) {
            return false;
        }
        if (reader->done) {
            *block = (struct log_block){start_in_force(reader), reader->records, reader->done};
            return true;
        }
    }
    lose_records(reader);
    return ferror(reader->file) && fail_errno(failure, "%s: cannot read the log", reader->path);
}

void log_reader_close(struct log_reader *public) {
    struct reader *reader = (struct reader *)public;
    if (reader->file && reader->file != stdin)
        fclose(reader->file);
    json_decref(public->starts);
    json_decref(reader->start_of_job);
    json_decref(reader->records);
    json_decref(reader->done);
    free(reader->line);
    free(reader->path);
    free(reader);
}
