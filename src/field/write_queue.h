/* The way from the device into sinks. A stage encodes into one of two slots while the writer thread drains
 * the other. One queue serves one configuration. */
#pragma once

#include "backend.h"
#include "base/worker.h"
#include "io/sink.h"

#include <stdatomic.h>

enum { WRITE_SLOTS = 2 };

struct write_queue;

/* The first `bytes` of a slot, for a part of a sink. */
struct write_request {
    struct sink *sink;
    int part;
    uint64_t offset;
    size_t bytes;
    struct checksum checksum; /* their share of the part's */
    bool is_last;             /* the sink gets nothing more from this launch */
    /* NULL, or takes the slot to a sink that has another order. The writer thread calls it. */
    bool (*reorder)(struct write_queue *queue, const struct write_request *request, const char *slot);
};

struct write_queue {
    const struct device *device;
    struct worker *writer;
    bool saves_descriptors; /* there are too many sinks to keep them open */
    size_t slot_bytes;
    int next;
    struct write_slot {
        struct write_queue *queue;
        void *memory;
        uint64_t ticket;
        struct write_request request;
    } slots[WRITE_SLOTS];
    void *host; /* for reordering */
    size_t host_bytes;
    atomic_bool failed;
    struct failure failure; /* the writer thread's, until `failed` */
};

/* `memory` holds the slots, which earlier queues of this writer may still be draining. */
void write_queue_open(struct write_queue *queue, const struct device *device, struct worker *writer,
                      char *memory, size_t slot_bytes);

/* Waits for a free slot; NULL if writing has failed. */
void *write_queue_claim(struct write_queue *queue, struct failure *failure);
/* Waits for the device, and leaves the claimed slot to the writer thread. */
bool write_queue_send(struct write_queue *queue, struct write_request request, struct failure *failure);

/* For `reorder`: host memory, which is kept for the next request. NULL, with the queue's failure, if there is
 * none. */
void *write_queue_host_memory(struct write_queue *queue, size_t bytes);

/* Waits until all is written. Any thread may call it, once nothing more is sent. */
bool write_queue_finish(struct write_queue *queue, struct failure *failure);
