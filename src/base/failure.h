/* Errors as values. A function that can fail returns false (or NULL) and fills a `struct failure`.
 * A message names the file, the line or record, the cause and the remedy. It has no final full stop
 * or newline. Only src/cli turns a failure into an exit status. */
#pragma once

#include <stdbool.h>

enum failure_kind {
    FAILURE_NONE,
    FAILURE_DATA,    /* this configuration cannot be done; others can */
    FAILURE_USAGE,   /* the command line or the job is wrong */
    FAILURE_STOPPED, /* a signal, a full disk or a device fault; a later run can continue */
    FAILURE_PIPE,    /* the reader of our standard output went away */
};

struct failure {
    enum failure_kind kind;
    char message[2048];
};

/* Each of these returns false, so that a caller can write `return fail(...)`. */

/* Records a failure, unless one is recorded already: the first cause wins. */
bool fail(struct failure *failure, enum failure_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for a failed system call: appends the text of errno, and takes the kind from it. */
bool fail_errno(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "CONTEXT: " before the recorded message. */
bool fail_within(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
