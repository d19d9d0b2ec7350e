#include "io/stream.h"

#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 100, PIPE_BYTES = 1 << 20 };

void stream_widen(int descriptor) {
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}

/* A signal interrupts one thread only, so each waits with a timeout and checks for a stop. */
static bool await(int descriptor, short event, struct failure *failure) {
    struct pollfd watch = {.fd = descriptor, .events = event};
    while (keep_going(failure)) {
        int ready = poll(&watch, 1, PATIENCE_MILLISECONDS);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return fail_errno(failure, "cannot wait for the stream");
    }
    return false;
}

bool stream_read(int descriptor, void *to, size_t bytes, size_t *got, struct failure *failure) {
    for (*got = 0; *got < bytes;) {
        if (!await(descriptor, POLLIN, failure))
            return false;
        ssize_t count = read(descriptor, (char *)to + *got, bytes - *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR && errno != EAGAIN)
            return fail_errno(failure, "cannot read");
    }
    return true;
}

/* Other processes share the descriptor's flags, so O_NONBLOCK lasts for this one call. */
static ssize_t write_what_fits(int descriptor, const void *from, size_t bytes) {
    int flags = fcntl(descriptor, F_GETFL);
    fcntl(descriptor, F_SETFL, flags | O_NONBLOCK);
    ssize_t count = write(descriptor, from, bytes);
    int code = errno;
    fcntl(descriptor, F_SETFL, flags);
    errno = code;
    return count;
}

bool stream_write(int descriptor, const void *from, size_t bytes, struct failure *failure) {
    for (size_t done = 0; done < bytes;) {
        if (!await(descriptor, POLLOUT, failure))
            return false;
        ssize_t count = write_what_fits(descriptor, (const char *)from + done, bytes - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR && errno != EAGAIN)
            return fail_errno(failure, "cannot write");
    }
    return true;
}
