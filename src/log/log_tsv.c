/* One value per row. No cell is empty, for awk and gnuplot take a run of blanks for one separator, and
 * `value` holds only numbers, so that pandas reads the column as such; words go in `text`. */
#include "base/memory.h"
#include "log/json_text.h"
#include "log/log_format.h"
#include "log/log_reader.h"
#include "log/series_keys.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char header[] =
    "config\tevent\tlabel\tstep\tsource\tkey\tvalue\tsource_step\tdirection\ttime\tr\tt\tr2\ttext\n";

/* The columns before `key` and after `value`. They are fixed; any other axis goes into the key. */
static const char *const leading[] = {"config", "event", "label", "step", "source", NULL};
static const char *const trailing[] = {"source_step", "direction", "time", "r", "t", "r2", NULL};

static bool is_among(const char *key, const char *const *keys) {
    while (*keys && strcmp(key, *keys) != 0)
        keys++;
    return *keys != NULL;
}

static bool has_column(const char *key) {
    return is_among(key, leading) || is_among(key, trailing);
}

static bool is_decimal(const char *text) {
    char *end;
    strtod(text, &end);
    return *end == '\0' && text[strspn(text, "+-.0123456789eE")] == '\0';
}

/* Whether a spreadsheet would evaluate the text, or pandas or R would read it as missing. Quotes prevent
 * neither, and an apostrophe before it does; so one that is there already needs another. */
static bool needs_apostrophe(const char *text) {
    static const char *const missing[] = {"NA",  "N/A",  "n/a",  "<NA>", "#N/A",   "#N/A N/A", "#NA", "NaN",
                                          "nan", "NULL", "null", "None", "1.#IND", "1.#QNAN",  NULL};
    const char *start = text + strspn(text, " ");
    bool is_formula = *start && strchr("=+-@", *start) && start[1] && !is_decimal(start);
    return is_formula || is_among(start, missing) || *text == '\'';
}

static void print_text(FILE *stream, const char *bytes) {
    static const char separators[] = "\t\n\r";
    char *text = text_as_utf8(bytes);
    const char *quote = "";
    if (needs_apostrophe(text))
        fputc('\'', stream);
    else if (*text == '\0' || *text == '"' || *text == '#')
        quote = "\"";
    fputs(quote, stream);
    for (const char *next = text; *next; next++) {
        const char *separator = strchr(separators, *next);
        if (separator)
            fprintf(stream, "\\%c", "tnr"[separator - separators]);
        else
            fprintf(stream, "%s%c", *next == '"' ? quote : "", *next);
    }
    fputs(quote, stream);
    free(text);
}

static void print_cell(FILE *stream, json_t *value, char end) {
    if (json_is_number(value) || json_is_boolean(value))
        json_print(stream, value);
    else if (json_is_string(value))
        print_text(stream, json_string_value(value));
    else
        fputs("NA", stream);
    fputc(end, stream);
}

/* A record, sorted by what its keys are. */
struct tsv_record {
    FILE *stream;
    json_t *cells; /* by column */
    char *axes;    /* those without a column: "[dx=1,dy=0]", or "" */
};

static void print_row(const struct tsv_record *record, const char *key, json_t *value) {
    FILE *stream = record->stream;
    for (const char *const *column = leading; *column; column++)
        print_cell(stream, json_object_get(record->cells, *column), '\t');
    print_text(stream, key);
    fputc('\t', stream);
    print_cell(stream, json_is_number(value) ? value : NULL, '\t');
    for (const char *const *column = trailing; *column; column++)
        print_cell(stream, json_object_get(record->cells, *column), '\t');
    print_cell(stream, json_is_number(value) ? NULL : value, '\n');
}

/* The members of arrays and objects get keys such as "dims.0". Takes `key`. */
static void print_rows(const struct tsv_record *record, char *key, json_t *value) {
    size_t index;
    const char *name;
    json_t *member;
    if (json_is_array(value))
        json_array_foreach(value, index, member)
            print_rows(record, text_format("%s.%zu", key, index), member);
    else if (json_is_object(value))
        json_object_foreach(value, name, member) print_rows(record, text_format("%s.%s", key, name), member);
    else
        print_row(record, key, value);
    free(key);
}

/* A measurement's result is a row even if a column has its name. */
static bool is_place(const json_t *keys, const json_t *record, const char *key) {
    if (strcmp(key, "event") == 0 || strcmp(key, "config") == 0)
        return true;
    struct event_keys known = event_keys_of(keys, record);
    return known.is_measurement ? event_key_kind(&known, key) == KEY_AXIS : has_column(key);
}

static struct tsv_record tsv_record_create(FILE *stream, const json_t *keys, json_t *record) {
    struct tsv_record own = {stream, json_object(), NULL};
    size_t length, count = 0;
    FILE *axes = required(open_memstream(&own.axes, &length));
    const char *key;
    json_t *value;
    json_object_foreach(record, key, value) {
        if (!is_place(keys, record, key))
            continue;
        if (has_column(key) && !json_is_array(value)) {
            json_object_set(own.cells, key, value);
            continue;
        }
        fprintf(axes, "%c%s=", count++ ? ',' : '[', key);
        if (json_is_string(value))
            fputs(json_string_value(value), axes);
        else
            json_print(axes, value);
    }
    fputs(count ? "]" : "", axes);
    fclose(axes);
    required(own.axes);
    return own;
}

/* The row of `status` comes last, and marks the end of a block. */
static void print_record(FILE *stream, const json_t *keys, json_t *record) {
    struct tsv_record own = tsv_record_create(stream, keys, record);
    bool is_done = record_is(record, "done");
    const char *key;
    json_t *value;
    json_object_foreach(record, key, value) {
        if (!is_place(keys, record, key) && !(is_done && (!strcmp(key, "status") || !strcmp(key, "series"))))
            print_rows(&own, text_format("%s%s", key, own.axes), value);
    }
    if (is_done)
        print_row(&own, "status", json_object_get(record, "status"));
    json_decref(own.cells);
    free(own.axes);
}

static void print(FILE *stream, const json_t *block) {
    const json_t *keys = series_keys_of(json_array_get(block, json_array_size(block) - 1));
    for (size_t i = 0; i < json_array_size(block); i++)
        if (!record_is(json_array_get(block, i), "start"))
            print_record(stream, keys, json_array_get(block, i));
}

static bool begins_log(const char *line, size_t length) {
    return memcmp(line, header, MIN(length, strlen(header))) == 0;
}

static enum log_line classify(const char *line, size_t length) {
    static const char last_row[] = "\tdone\tNA\tNA\tNA\tstatus\t";
    if (line[length - 1] != '\n')
        return LINE_WITHIN_BLOCK;
    if (begins_log(line, length) || memmem(line, length, last_row, strlen(last_row)))
        return LINE_ENDS_BLOCK;
    return memchr(line, '\t', length) ? LINE_WITHIN_BLOCK : LINE_FOREIGN;
}

const struct log_syntax tsv_syntax = {"TSV", header, '\n', print, begins_log, classify};
