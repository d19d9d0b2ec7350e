/* A sink: an output that is planned, written, sealed and published, whatever it holds.
 *
 * Its size is known from the start, and its payload has parts, whose pieces may come in any order, from
 * several threads and processes. Nothing bears the final name before sink_publish. Standard output ("-")
 * takes pieces in file order, and is not complete before that either. */
#pragma once

#include "base/failure.h"
#include "io/ancestry.h"
#include "io/write_at.h"

#include <pthread.h>
#include <sys/stat.h>

struct sink {
    /* Set by the writer that plans it, after sink_init. */
    uint64_t bytes, allocated_bytes; /* apparent size, and size without the holes */
    int part_count;
    struct file_checksum *checksums; /* of each part, as far as it is written */
    /* `offset` counts the bytes of the part. */
    bool (*write)(struct sink *sink, int part, uint64_t offset, size_t bytes, const void *from,
                  struct failure *failure);
    bool (*end_stream)(struct sink *sink, struct failure *failure);
    void (*release)(struct sink *sink);

    char *path;
    bool in_order; /* it is standard output: pieces come from one thread at a time */
    char *temporary;
    bool owns_temporary;
    struct stat published;
    pthread_mutex_t lock; /* of the descriptor */
    int descriptor;
    struct reserved_pages reserved;
};

void sink_init(struct sink *sink, const char *path);

/* Creates the folders and the temporary file, unless that is done, and removes stale ones. Other processes
 * join by its name. */
bool sink_create(struct sink *sink, struct failure *failure);
void sink_join(struct sink *sink, const char *temporary);

/* For a created sink without holes: reserve_pages (write_at.h). */
void sink_reserve(struct sink *sink, const atomic_bool *is_enough);

/* For writers: bytes at their place in the temporary file. */
bool sink_put(struct sink *sink, uint64_t offset, const void *from, size_t bytes, struct failure *failure);

/* Syncs what this process wrote and gives up the descriptor; a later write takes a new one. */
bool sink_rest(struct sink *sink, struct failure *failure);

/* The creator only, once the writer has sealed it. */
bool sink_is_duplicate(const struct sink *sink); /* a file of its name has the very same bytes */
bool sink_publish(struct sink *sink, bool replace, struct failure *failure);

/* Removes a published file, unless another has taken its name since. */
void sink_withdraw(const struct sink *sink);

/* In the creator, removes an unpublished temporary. Passes over NULL. */
void sink_destroy(struct sink *sink);

/* Puts the output's name before the failure. */
bool fail_in_sink(const struct sink *sink, struct failure *failure);
