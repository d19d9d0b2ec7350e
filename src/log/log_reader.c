#include "log/log_reader.h"

#include "base/memory.h"
#include "base/paths.h"
#include "log/log_runs.h"
#include "log/record_refill.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct log_input {
    struct log_reader public;
    char *path, *line;
    size_t line_capacity;
    FILE *file;
    struct log_runs *runs;
    json_t *records, *done;
    json_t *earlier; /* the records of the block before, to be filled again */
    enum log_detail detail;
};

const char *record_text(const json_t *record, const char *key) {
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

json_int_t record_count(const json_t *record, const char *key) {
    json_int_t count = json_integer_value(json_object_get(record, key));
    return count > 0 && count <= INT_MAX ? count : 0;
}

bool record_is(const json_t *record, const char *event) {
    return strcmp(record_text(record, "event"), event) == 0;
}

struct log_reader *log_reader_open(const char *path, off_t offset, enum log_detail detail,
                                   struct failure *failure) {
    struct log_input *reader = allocate(1, sizeof *reader);
    *reader = (struct log_input){.public = {.starts = json_array(), .jobs = json_object()},
                                 .path = text_copy(path),
                                 .file = is_standard_stream(path) ? stdin : fopen(path, "re"),
                                 .runs = log_runs_create(offset == 0),
                                 .records = json_array(),
                                 .earlier = json_array(),
                                 .detail = detail};
    if (reader->file && (offset == 0 || fseeko(reader->file, offset, SEEK_SET) == 0))
        return &reader->public;
    fail_errno(failure, "%s: cannot read the log", path);
    log_reader_close(&reader->public);
    return NULL;
}

static void lose_records(struct log_input *reader) {
    reader->public.lost_lines += json_array_size(reader->records);
    json_array_clear(reader->records);
}

static bool take_start(struct log_input *reader, json_t *start, struct failure *failure) {
    lose_records(reader);
    json_t *job = json_object_get(start, "job");
    if (job && !json_object_get(reader->public.jobs, record_text(start, "fingerprint")))
        json_object_set(reader->public.jobs, record_text(start, "fingerprint"), job);
    json_object_del(start, "job");
    json_array_append_new(reader->public.starts, start);
    log_runs_add(reader->runs, start);
    return json_integer_value(json_object_get(start, "log_version")) <= LOG_VERSION ||
           fail(failure, FAILURE_DATA, "%s: the log is of a later version; use a newer smearctl",
                reader->path);
}

/* An `input`, or a record of another configuration, shows that the records before it broke off. */
static void take_record(struct log_input *reader, json_t *record) {
    const json_t *first = json_array_get(reader->records, 0);
    if (record_is(record, "input") ||
        strcmp(record_text(first, "config"), record_text(record, "config")) != 0)
        lose_records(reader);
    if (record_is(record, "done"))
        reader->done = record;
    else
        json_array_append_new(reader->records, record);
}

static bool is_left_unread(const struct log_input *reader) {
    static const char opening[] = "{\"event\":\"", *const needed[] = {"start\"", "input\"", "output\"",
                                                                      "done\""};
    bool is_left = reader->detail == LOG_FILES_ONLY && strncmp(reader->line, opening, strlen(opening)) == 0;
    for (size_t i = 0; is_left && i < COUNT_OF(needed); i++)
        is_left = strncmp(reader->line + strlen(opening), needed[i], strlen(needed[i])) != 0;
    return is_left;
}

/* NULL unless the line is JSON. */
static json_t *parse_line(struct log_input *reader, size_t length) {
    size_t place = json_array_size(reader->records);
    json_t *record = json_array_get(reader->earlier, place);
    record = record_refill(record, reader->line, length) ? json_incref(record)
                                                         : json_loadb(reader->line, length, 0, NULL);
    json_array_set_new(reader->earlier, place, json_null());
    return record;
}

bool log_reader_next(struct log_reader *public, struct log_block *block, struct failure *failure) {
    struct log_input *reader = (struct log_input *)public;
    json_array_append_new(reader->records, reader->done);
    json_decref(reader->earlier);
    reader->earlier = reader->records;
    reader->records = json_array();
    reader->done = NULL;
    for (ssize_t length; (length = getline(&reader->line, &reader->line_capacity, reader->file)) > 0;) {
        if (is_left_unread(reader))
            continue;
        json_t *record = parse_line(reader, (size_t)length);
        if (!*record_text(record, "event")) {
            public->lost_lines += strspn(reader->line, " \t\r\n") < (size_t)length;
            json_decref(record);
        } else if (!record_is(record, "start")) {
            take_record(reader, record);
        } else if (!take_start(reader, record, failure)) {
            return false;
        }
        if (reader->done) {
            *block = (struct log_block){.records = reader->records, .done = reader->done};
            log_runs_attribute(reader->runs, block);
            return true;
        }
    }
    lose_records(reader);
    return ferror(reader->file) && fail_errno(failure, "%s: cannot read the log", reader->path);
}

void log_reader_close(struct log_reader *public) {
    struct log_input *reader = (struct log_input *)public;
    if (reader->file && reader->file != stdin)
        fclose(reader->file);
    json_decref(public->starts);
    json_decref(public->jobs);
    log_runs_destroy(reader->runs);
    json_decref(reader->records);
    json_decref(reader->done);
    json_decref(reader->earlier);
    free(reader->line);
    free(reader->path);
    free(reader);
}
