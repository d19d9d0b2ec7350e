/* The two forms of a log, as writing and repairing need to know them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum log_line { LINE_FOREIGN, LINE_WITHIN_BLOCK, LINE_ENDS_BLOCK };

/* A `line` has its newline, unless it is torn. */
struct log_syntax {
    const char *name;
    const char *header; /* before the first record */
    char blank;         /* a run of these means nothing to any reader */
    void (*print)(FILE *stream, const json_t *block);
    bool (*begins_log)(const char *line, size_t length);
    enum log_line (*classify)(const char *line, size_t length);
};

extern const struct log_syntax jsonl_syntax, tsv_syntax;
