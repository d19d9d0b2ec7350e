/* Reads a JSON Lines log as blocks: a configuration's records, up to its `done`.
 * Lines that are not records are passed over, and so are the records of a block that never ends. */
#pragma once

#include "base/failure.h"

#include <jansson.h>
#include <sys/types.h>

enum { LOG_VERSION = 1 };

/* Borrowed until the next call. */
struct log_block {
    /* Of the run that wrote the block, also if several runs shared the file; NULL if the log does not tell.
     * It has `run`, `fingerprint` and `directory`, even if the record itself was not read. */
    json_t *start;
    /* NULL unless runs in several directories may have written the block. Then an array with a `start` of
     * each; an empty one if they are too many to search. */
    json_t *possible_starts;
    json_t *records; /* an array: those before `done` */
    json_t *done;
};

struct log_reader {
    json_t *starts;    /* an array of the `start` records so far, without their `job` */
    json_t *jobs;      /* those, once for each fingerprint */
    size_t lost_lines; /* so far: torn, foreign, or of unfinished blocks */
};

/* Whether a block has all its records, or may lack those that are neither `input` nor `output`. */
enum log_detail { LOG_IN_FULL, LOG_FILES_ONLY };

/* Reads from `offset`, where a line begins. "-" is standard input. */
struct log_reader *log_reader_open(const char *path, off_t offset, enum log_detail detail,
                                   struct failure *failure);

/* False at the end, and after a failure: a file that cannot be read, or a log of a later version. */
bool log_reader_next(struct log_reader *reader, struct log_block *block, struct failure *failure);

void log_reader_close(struct log_reader *reader);

/* A record's string under `key`, or "". */
const char *record_text(const json_t *record, const char *key);
/* A record's integer under `key`; 0 unless it is from 0 to INT_MAX. */
json_int_t record_count(const json_t *record, const char *key);
/* Whether the record is of that `event`. */
bool record_is(const json_t *record, const char *event);
