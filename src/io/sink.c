#include "io/sink.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/pieces.h"
#include "base/stop.h"
#include "io/byte_source.h"
#include "io/stream.h"
#include "io/temporary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void sink_init(struct sink *sink, const char *path) {
    *sink = (struct sink){.path = text_copy(path),
                          .in_order = is_standard_stream(path),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .descriptor = -1};
}

bool fail_in_sink(const struct sink *sink, struct failure *failure) {
    return fail_within(failure, "%s", sink->in_order ? "standard output" : sink->path);
}

bool sink_create(struct sink *sink, struct failure *failure) {
    if (sink->in_order) {
        stream_widen(STDOUT_FILENO);
        return true;
    }
    if (!sink->temporary)
        sink->temporary = temporary_create(sink->path, sink->bytes, failure);
    sink->owns_temporary = sink->temporary != NULL;
    return sink->owns_temporary || fail_in_sink(sink, failure);
}

void sink_join(struct sink *sink, const char *temporary) {
    sink->temporary = text_copy(temporary);
}

void sink_reserve(struct sink *sink, const atomic_bool *is_enough) {
    int descriptor = open_for_write_at(sink->temporary);
    if (descriptor < 0)
        return;
    sink->reserved = reserve_pages(descriptor, sink->bytes, is_enough);
    close(descriptor);
}

bool sink_put(struct sink *sink, uint64_t offset, const void *from, size_t bytes, struct failure *failure) {
    if (sink->reserved.start && offset + bytes <= sink->reserved.bytes) {
        memcpy(sink->reserved.start + offset, from, bytes);
        return true;
    }
    pthread_mutex_lock(&sink->lock);
    /* Never created again: if the temporary was removed, a new one would lack the earlier pieces. */
    if (sink->descriptor < 0)
        sink->descriptor = open_for_write_at(sink->temporary);
    int descriptor = sink->descriptor;
    pthread_mutex_unlock(&sink->lock);
    return (descriptor >= 0 && write_at(descriptor, offset, from, bytes)) ||
           fail_errno(failure, "cannot write");
}

bool sink_rest(struct sink *sink, struct failure *failure) {
    release_pages(&sink->reserved);
    if (sink->descriptor < 0)
        return true;
    bool ok = fsync(sink->descriptor) == 0 || fail_errno(failure, "cannot sync");
    /* Network file systems report some write errors only here. */
    ok = (close(sink->descriptor) == 0 || fail_errno(failure, "cannot close")) && ok;
    sink->descriptor = -1;
    return ok || fail_in_sink(sink, failure);
}

struct comparison {
    struct byte_source files[2];
    char *pieces[2];
};

static bool compare_piece(void *context, size_t offset, size_t bytes, struct failure *failure) {
    struct comparison *both = context;
    return keep_going(failure) &&
           byte_source_read(&both->files[0], offset, bytes, both->pieces[0], failure) &&
           byte_source_read(&both->files[1], offset, bytes, both->pieces[1], failure) &&
           (memcmp(both->pieces[0], both->pieces[1], bytes) == 0 || fail(failure, FAILURE_DATA, "differs"));
}

bool sink_is_duplicate(const struct sink *sink) {
    struct stat status;
    if (sink->in_order || lstat(sink->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size != sink->bytes)
        return false;
    struct failure failure = {0};
    struct comparison both;
    for (int i = 0; i < 2; i++) {
        byte_source_open(&both.files[i], i ? sink->temporary : sink->path, &failure);
        both.pieces[i] = allocate(PIECE_BYTES, 1);
    }
    bool same = !failure.kind && for_each_piece(sink->bytes, 1, compare_piece, &both, &failure);
    for (int i = 0; i < 2; i++) {
        byte_source_close(&both.files[i]);
        free(both.pieces[i]);
    }
    return same;
}

bool sink_publish(struct sink *sink, bool replace, struct failure *failure) {
    if (sink->in_order)
        return sink->end_stream(sink, failure) || fail_in_sink(sink, failure);
    lstat(sink->temporary, &sink->published);
    if (!temporary_publish(sink->temporary, sink->path, replace, failure))
        return fail_in_sink(sink, failure);
    sink->owns_temporary = false;
    return true;
}

void sink_withdraw(const struct sink *sink) {
    struct stat now;
    if (!sink->in_order && lstat(sink->path, &now) == 0 && now.st_ino == sink->published.st_ino &&
        now.st_dev == sink->published.st_dev)
        unlink(sink->path);
}

void sink_destroy(struct sink *sink) {
    if (!sink)
        return;
    release_pages(&sink->reserved);
    if (sink->descriptor >= 0)
        close(sink->descriptor);
    if (sink->owns_temporary)
        unlink(sink->temporary);
    free(sink->path);
    free(sink->temporary);
    free(sink->checksums);
    sink->release(sink);
}
