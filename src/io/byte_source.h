/* The bytes of an input, by offset. A regular file is read anywhere, by any threads. A pipe is read
 * forwards only, except for its `head`: the first bytes, kept so that formats can look at them. */
#pragma once

#include "base/failure.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct byte_source {
    int descriptor;
    bool is_pipe;
    uint64_t bytes;     /* a file's size; what has been taken from a pipe */
    struct stat opened; /* a plain file as it was then; else zeros */
    unsigned char *head;
    size_t head_bytes;
};

/* "-" is standard input. The source needs closing after a failure too. */
bool byte_source_open(struct byte_source *source, const char *path, struct failure *failure);
void byte_source_close(struct byte_source *source);

/* Makes the head `bytes` long, or the whole of a shorter input. Only before the first read. */
bool byte_source_extend_head(struct byte_source *source, size_t bytes, struct failure *failure);

/* `*got` falls short of `bytes` only at the end of the input. */
bool byte_source_read_some(struct byte_source *source, uint64_t offset, size_t bytes, void *to, size_t *got,
                           struct failure *failure);
/* The same, but a short read is the failure of a truncated input. */
bool byte_source_read(struct byte_source *source, uint64_t offset, size_t bytes, void *to,
                      struct failure *failure);

/* Discards a pipe up to `offset` or its end, so that `source->bytes` tells whether the input gets there. */
bool byte_source_advance(struct byte_source *source, uint64_t offset, struct failure *failure);
/* The same, but an input that does not get there is truncated. */
bool byte_source_require(struct byte_source *source, uint64_t offset, struct failure *failure);

/* Fails if a plain file has been written since it was opened. A writer can set the time of writing back, so
 * unless a checksum `vouches` for the data, any change that its links or mode do not explain counts too. */
bool byte_source_is_unchanged(const struct byte_source *source, bool vouches, struct failure *failure);

/* Turns a pipe into a nameless file in TMPDIR, holding its head and what is left of its first `limit`
 * bytes. Does nothing to a file. */
bool byte_source_spool(struct byte_source *source, uint64_t limit, struct failure *failure);
