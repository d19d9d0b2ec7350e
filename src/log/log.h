/* Writing the log, a block of records at a time.
 *
 * A file gets each block in one write at its end, under a lock, so that processes can share it. The
 * unfinished block that a killed writer may have left is blanked out once the next is behind it
 * (log_repair.h). */
#pragma once

#include "base/failure.h"

#include <jansson.h>
#include <sys/types.h>

enum log_format { LOG_JSONL, LOG_TSV };

struct log {
    char *path;   /* or the name of a standard stream */
    bool is_file; /* a plain file, which can be read back */
    bool is_stderr;
    off_t size; /* of a file's whole blocks, while it is locked */
};

/* Changes nothing on disk. A file that is not a log of this format is FAILURE_USAGE. */
struct log *log_open(const char *path, enum log_format format, struct failure *failure);
struct log *log_on_stream(int descriptor, enum log_format format);

/* The first lock creates the file and its folders. */
bool log_lock(struct log *log, struct failure *failure);
void log_unlock(struct log *log);

/* Under the lock. A file gets all of the array `records` or none. */
bool log_append(struct log *log, json_t *records, struct failure *failure);

/* Reports what a network file system kept to itself until now. */
bool log_finish(struct log *log, struct failure *failure);
void log_destroy(struct log *log);
