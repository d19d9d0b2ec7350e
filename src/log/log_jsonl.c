#include "log/json_text.h"
#include "log/log_format.h"
#include "log/log_reader.h"

#include <string.h>
#include <sys/param.h>

static void print(FILE *stream, const json_t *block) {
    for (size_t i = 0; i < json_array_size(block); i++) {
        json_print(stream, json_array_get(block, i));
        fputc('\n', stream);
    }
}

/* A repair may leave spaces before the first record. */
static size_t indentation(const char *line, size_t length) {
    size_t count = 0;
    while (count < length && line[count] == ' ')
        count++;
    return count;
}

static bool begins_log(const char *line, size_t length) {
    static const char opening[] = "{\"event\":\"start\",\"log_version\":";
    size_t indent = indentation(line, length);
    json_t *record = json_loadb(line, length, 0, NULL);
    bool begins = record ? record_is(record, "start") &&
                               json_integer_value(json_object_get(record, "log_version")) == LOG_VERSION
                         : memcmp(line + indent, opening, MIN(length - indent, strlen(opening))) == 0;
    json_decref(record);
    return begins;
}

static enum log_line classify(const char *line, size_t length) {
    json_t *record = json_loadb(line, length, 0, NULL);
    size_t indent = indentation(line, length);
    /* A node that crashes can leave zeros in place of what it wrote last. */
    bool is_ours = record ? *record_text(record, "event") != '\0'
                          : indent == length || line[indent] == '{' || line[indent] == '\0';
    bool ends = record_is(record, "done") || record_is(record, "start");
    json_decref(record);
    return ends ? LINE_ENDS_BLOCK : is_ours ? LINE_WITHIN_BLOCK : LINE_FOREIGN;
}

const struct log_syntax jsonl_syntax = {"JSON Lines", "", ' ', print, begins_log, classify};
