#include "log/log.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/stop.h"
#include "io/temporary.h"
#include "log/log_format.h"
#include "log/log_repair.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINE_BYTES = 1 << 28, LOCK_RETRY_MS = 2, STREAM_RETRY_MS = 200 };

struct log_file {
    struct log public;
    const struct log_syntax *syntax;
    int descriptor; /* -1 while there is no file */
    off_t end;      /* of the file, when it was last inspected or written */
    bool is_ragged; /* it did not end in a whole line and block then */
};

/* A log that cannot be had is a mistake of the command line; one that fails later stops the run. */
static bool fail_as(enum failure_kind kind, const struct log *log, const char *action,
                    struct failure *failure) {
    struct failure own = {0};
    fail_errno(&own, "%s: cannot %s the log", log->path, action);
    return fail(failure, own.kind == FAILURE_DATA ? kind : own.kind, "%s", own.message);
}

static struct log_file *log_file_create(const char *path, enum log_format format, int descriptor) {
    struct log_file *writer = allocate(1, sizeof *writer);
    *writer = (struct log_file){.public = {.path = text_copy(path), .is_stderr = descriptor == STDERR_FILENO},
                                .syntax = format == LOG_TSV ? &tsv_syntax : &jsonl_syntax,
                                .descriptor = descriptor};
    return writer;
}

struct log *log_on_stream(int descriptor, enum log_format format) {
    const char *name = descriptor == STDERR_FILENO ? "standard error" : "standard output";
    return &log_file_create(name, format, descriptor)->public;
}

/* Under the lock: makes sure that the file is a log, and finds where its whole blocks end. */
static bool inspect(struct log_file *writer, struct failure *failure) {
    struct log *log = &writer->public;
    off_t size = lseek(writer->descriptor, 0, SEEK_END);
    if (size == writer->end)
        return true;
    if (size == 0) {
        log->size = writer->end = 0;
        writer->is_ragged = false;
        return true;
    }
    char *text = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, writer->descriptor, 0);
    if (text == MAP_FAILED)
        return fail_as(FAILURE_USAGE, log, "read", failure);
    size_t searched = MIN((size_t)size, MOST_LINE_BYTES);
    const char *newline = memchr(text, '\n', searched);
    bool is_log = writer->syntax->begins_log(text, newline ? (size_t)(newline + 1 - text) : searched);
    if (is_log) {
        log->size = (off_t)log_finished_length(writer->syntax, text, (size_t)size);
        writer->end = size;
        writer->is_ragged = log->size < size || text[size - 1] != '\n';
    }
    munmap(text, (size_t)size);
    return is_log || fail(failure, FAILURE_USAGE,
                          "%s: the file exists and is not a %s log of smearctl; give --log another name",
                          log->path, writer->syntax->name);
}

/* Not flock, which GPFS keeps to one node; nor F_SETLK, which is lost when --resume closes the file. */
static bool set_lock(const struct log_file *writer, short type) {
    return fcntl(writer->descriptor, F_OFD_SETLK, &(struct flock){.l_type = type, .l_whence = SEEK_SET}) == 0;
}

/* Some cluster file systems have no locks; appending is then all that keeps writers apart. */
static bool take_lock(const struct log_file *writer, struct failure *failure) {
    while (!set_lock(writer, F_WRLCK) && (errno == EAGAIN || errno == EACCES)) {
        if (!keep_going(failure))
            return false;
        poll(NULL, 0, LOCK_RETRY_MS);
    }
    return true;
}

static bool can_create(const char *path) {
    char *folder = path_folder(path);
    bool can = is_writable_folder(folder);
    free(folder);
    return can;
}

static bool open_existing(struct log_file *writer, struct failure *failure) {
    struct log *log = &writer->public;
    struct stat status;
    if (stat(log->path, &status) != 0) {
        log->is_file = true;
        return (errno == ENOENT && *basename(log->path) && can_create(log->path)) ||
               fail_as(FAILURE_USAGE, log, "create", failure);
    }
    log->is_file = S_ISREG(status.st_mode);
    if (S_ISFIFO(status.st_mode))
        return true; /* opening it waits for a reader */
    writer->descriptor = open(log->path, (log->is_file ? O_RDWR : O_WRONLY) | O_APPEND | O_CLOEXEC);
    if (writer->descriptor < 0)
        return fail_as(FAILURE_USAGE, log, "open", failure);
    bool usable = !log->is_file || (take_lock(writer, failure) && inspect(writer, failure));
    log_unlock(log);
    return usable;
}

struct log *log_open(const char *path, enum log_format format, struct failure *failure) {
    struct log_file *writer = log_file_create(path, format, -1);
    if (open_existing(writer, failure))
        return &writer->public;
    log_destroy(&writer->public);
    return NULL;
}

static bool open_new(struct log_file *writer, struct failure *failure) {
    const struct log *log = &writer->public;
    int flags = (log->is_file ? O_RDWR | O_CREAT : O_WRONLY | O_NONBLOCK) | O_APPEND | O_CLOEXEC;
    if (!create_folders_for(log->path, failure))
        return false;
    while ((writer->descriptor = open(log->path, flags, 0666)) < 0) {
        if (errno != ENXIO) /* a FIFO that has no reader yet */
            return fail_as(FAILURE_USAGE, log, "create", failure);
        if (!keep_going(failure))
            return false;
        poll(NULL, 0, STREAM_RETRY_MS);
    }
    return true;
}

bool log_lock(struct log *log, struct failure *failure) {
    struct log_file *writer = (struct log_file *)log;
    if (writer->descriptor < 0 && !open_new(writer, failure))
        return false;
    if (!log->is_file || (take_lock(writer, failure) && inspect(writer, failure)))
        return true;
    log_unlock(log);
    return false;
}

void log_unlock(struct log *log) {
    if (log->is_file)
        set_lock((struct log_file *)log, F_UNLCK);
}

/* Whole lines, and no more than a pipe that has room takes at once: a reader that stalls then cannot keep
 * us from stopping, and the lines of processes that share the pipe stay apart. */
static size_t stream_portion(const char *text, size_t length) {
    const char *newline = memrchr(text, '\n', MIN(length, PIPE_BUF));
    return newline ? (size_t)(newline + 1 - text) : MIN(length, PIPE_BUF);
}

/* Returns how much was written, which is less than `length` after a failure. */
static size_t write_all(const struct log_file *writer, const char *text, size_t length,
                        struct failure *failure) {
    struct stat status;
    bool is_plain = fstat(writer->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    struct pollfd room = {.fd = writer->descriptor, .events = POLLOUT};
    size_t done = 0;
    while (done < length) {
        ssize_t written = 0;
        if (poll(&room, 1, STREAM_RETRY_MS) > 0)
            written = write(writer->descriptor, text + done,
                            is_plain ? length - done : stream_portion(text + done, length - done));
        if (written < 0 && errno != EINTR && errno != EAGAIN) {
            fail_as(FAILURE_STOPPED, &writer->public, "write", failure);
            break;
        }
        if (written <= 0 && !keep_going(failure))
            break;
        done += (size_t)MAX(written, 0);
    }
    return done;
}

/* After `written` bytes went to the end of a file. They begin with a newline if `closes_line`. */
static void tidy_file(struct log_file *writer, size_t written, bool closes_line, bool is_whole) {
    off_t end = lseek(writer->descriptor, 0, SEEK_CUR), start = end - (off_t)written;
    if (closes_line)
        log_blank_unfinished(writer->descriptor, writer->syntax, start, start + 1);
    if (!is_whole)
        log_withdraw(writer->descriptor, writer->syntax, start, end);
    writer->is_ragged = !is_whole;
    writer->end = is_whole ? end : -1;
    if (is_whole)
        writer->public.size = end;
}

bool log_append(struct log *log, json_t *records, struct failure *failure) {
    struct log_file *writer = (struct log_file *)log;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return fail_as(FAILURE_STOPPED, log, "write", failure);
    bool lacks_header = (size_t)writer->end < strlen(writer->syntax->header);
    bool closes_line = writer->is_ragged && !lacks_header;
    fputs(lacks_header ? writer->syntax->header + writer->end : closes_line ? "\n" : "", stream);
    writer->syntax->print(stream, records);
    if (fclose(stream) != 0) {
        free(text);
        return fail_as(FAILURE_STOPPED, log, "write", failure);
    }
    size_t written = write_all(writer, text, length, failure);
    free(text);
    if (!log->is_file)
        writer->end += (off_t)written;
    else if (written > 0)
        tidy_file(writer, written, closes_line, written == length);
    return written == length;
}

bool log_finish(struct log *log, struct failure *failure) {
    struct log_file *writer = (struct log_file *)log;
    if (writer->descriptor <= STDERR_FILENO)
        return true;
    int result = close(writer->descriptor);
    writer->descriptor = -1;
    return result == 0 || fail_as(FAILURE_STOPPED, log, "write", failure);
}

void log_destroy(struct log *log) {
    log_finish(log, &(struct failure){0});
    free(log->path);
    free(log);
}
