#include "io/byte_source.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/stop.h"
#include "io/stream.h"
#include "io/write_at.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16 };

bool byte_source_open(struct byte_source *source, const char *path, struct failure *failure) {
    /* Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to signals. */
    *source = (struct byte_source){.descriptor = is_standard_stream(path)
                                                     ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                     : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return fail_errno(failure, "cannot open");
    if (S_ISDIR(status.st_mode))
        return fail(failure, FAILURE_DATA, "is a folder; name the files in it");
    if (isatty(source->descriptor))
        return fail(failure, FAILURE_DATA, "is a terminal; pipe a file in, or name one");
    source->is_pipe = !S_ISREG(status.st_mode) || lseek(source->descriptor, 0, SEEK_CUR) != 0;
    if (source->is_pipe) {
        stream_widen(source->descriptor);
    } else {
        source->bytes = (uint64_t)status.st_size;
        source->opened = status;
    }
    return true;
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool byte_source_is_unchanged(const struct byte_source *source, bool vouches, struct failure *failure) {
    const struct stat *then = &source->opened;
    struct stat now;
    if (!S_ISREG(then->st_mode))
        return true;
    if (fstat(source->descriptor, &now) != 0)
        return fail_errno(failure, "cannot tell whether it changed while it was being read");
    bool is_explained = vouches || now.st_nlink != then->st_nlink || now.st_mode != then->st_mode;
    return (now.st_size == then->st_size && same_time(now.st_mtim, then->st_mtim) &&
            (is_explained || same_time(now.st_ctim, then->st_ctim))) ||
           fail(failure, FAILURE_DATA, "changed while it was being read; try again when it is whole");
}

void byte_source_close(struct byte_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    free(source->head);
}

static bool read_file(int descriptor, uint64_t offset, size_t bytes, char *to, size_t *got,
                      struct failure *failure) {
    for (*got = 0; *got < bytes;) {
        if (!keep_going(failure))
            return false;
        ssize_t count = pread(descriptor, to + *got, bytes - *got, (off_t)(offset + *got));
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(failure, "cannot read at byte %" PRIu64, offset + *got);
    }
    return true;
}

static bool take(struct byte_source *source, void *to, size_t bytes, size_t *got, struct failure *failure) {
    bool ok = stream_read(source->descriptor, to, bytes, got, failure);
    source->bytes += *got;
    return ok;
}

/* Takes a pipe's bytes up to `limit`, and puts them at their own offsets in `copy` unless that is -1. */
static bool pass_on(struct byte_source *source, uint64_t limit, int copy, struct failure *failure) {
    char piece[READ_BYTES];
    for (size_t got = 1; got > 0 && source->bytes < limit;) {
        uint64_t offset = source->bytes;
        if (!take(source, piece, limit - offset < sizeof piece ? limit - offset : sizeof piece, &got,
                  failure))
            return false;
        if (copy >= 0 && !write_at(copy, offset, piece, got))
            return fail_errno(failure, "cannot copy the stream to TMPDIR");
    }
    return true;
}

bool byte_source_advance(struct byte_source *source, uint64_t offset, struct failure *failure) {
    return !source->is_pipe || pass_on(source, offset, -1, failure);
}

static bool fail_truncated(const struct byte_source *source, uint64_t needed, struct failure *failure) {
    return fail(failure, FAILURE_DATA,
                "truncated: it ends after %" PRIu64 " bytes, but its headers call for %" PRIu64
                "; copy or write it again",
                source->bytes, needed);
}

bool byte_source_require(struct byte_source *source, uint64_t offset, struct failure *failure) {
    return byte_source_advance(source, offset, failure) &&
           (source->bytes >= offset || fail_truncated(source, offset, failure));
}

bool byte_source_read_some(struct byte_source *source, uint64_t offset, size_t bytes, void *to, size_t *got,
                           struct failure *failure) {
    if (!source->is_pipe)
        return read_file(source->descriptor, offset, bytes, to, got, failure);
    *got = 0;
    if (offset < source->head_bytes) {
        *got = bytes < source->head_bytes - offset ? bytes : source->head_bytes - offset;
        memcpy(to, source->head + offset, *got);
    }
    if (*got == bytes)
        return true;
    if (offset + *got < source->bytes)
        return fail(failure, FAILURE_DATA, "cannot go back to byte %" PRIu64 " of a pipe; use a file",
                    offset);
    size_t more = 0;
    bool ok = byte_source_advance(source, offset, failure) &&
              (source->bytes < offset || take(source, (char *)to + *got, bytes - *got, &more, failure));
    *got += more;
    return ok;
}

bool byte_source_read(struct byte_source *source, uint64_t offset, size_t bytes, void *to,
                      struct failure *failure) {
    size_t got;
    if (!byte_source_read_some(source, offset, bytes, to, &got, failure))
        return false;
    if (got < bytes && !source->is_pipe && offset + bytes <= source->bytes)
        return fail(failure, FAILURE_DATA, "truncated while it was being read; try again when it is whole");
    return got == bytes || fail_truncated(source, offset + bytes, failure);
}

bool byte_source_extend_head(struct byte_source *source, size_t bytes, struct failure *failure) {
    size_t had = source->head_bytes, got = 0;
    if (bytes <= had)
        return true;
    source->head = reallocate(source->head, bytes, 1);
    bool ok = byte_source_read_some(source, had, bytes - had, source->head + had, &got, failure);
    source->head_bytes += got;
    return ok;
}

bool byte_source_spool(struct byte_source *source, uint64_t limit, struct failure *failure) {
    if (!source->is_pipe)
        return true;
    const char *folder = getenv("TMPDIR");
    char *name = text_format("%s/smearctl-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int copy = mkostemp(name, O_CLOEXEC);
    bool ok = (copy >= 0 && unlink(name) == 0 && write_at(copy, 0, source->head, source->head_bytes)) ||
              fail_errno(failure, "cannot copy the stream to %s (set TMPDIR)", name);
    free(name);
    ok = ok && pass_on(source, limit, copy, failure);
    close(source->descriptor);
    source->descriptor = copy;
    source->is_pipe = false;
    return ok;
}
