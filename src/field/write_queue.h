/* The way from the device into the output files. A stage encodes into one of two slots while the writer
 * thread drains the other. One write queue serves one configuration. */
#pragma once

#include "backend.h"
#include "base/worker.h"
#include "io/field_writer.h"

#include <stdatomic.h>

enum { WRITE_SLOTS = 2 };

/* Which of a source's vectors a field of an output holds: `count` of them from `first` on. */
struct vector_selection {
    int first, count;
    bool has_order; /* or else in turn */
    struct vector_order order;
};

struct output {
    char *path;
    const char *format;
    struct field_writer *writer; /* from `prepare` on */
    struct lattice lattice;
    int field_count;
    struct vector_selection *selections; /* of a source, for each field */
};

/* Whole slices of one field of an output. */
struct write_request {
    const struct output *output;
    int field, first_time, time_count;
    bool last_for_now; /* the file gets nothing more from this slab or batch */
};

struct write_queue {
    const struct device *device;
    struct worker *writer;
    bool saves_descriptors; /* there are too many outputs to keep them open */
    size_t slot_bytes;
    int next;
    struct write_slot {
        struct write_queue *writes;
        void *memory;
        uint64_t ticket;
        struct write_request request;
        struct checksum checksum;
    } slots[WRITE_SLOTS];
    atomic_bool failed;
    struct failure failure; /* the writer thread's, until `failed` */
};

/* Lays out the file of an output that has only its path. */
bool output_plan(struct output *output, const struct file_description *description, struct failure *failure);
size_t output_slice_bytes(const struct output *output, int field);

/* `memory` holds the slots, which earlier outboxes of this writer may still be draining. */
void write_queue_open(struct write_queue *writes, const struct device *device, struct worker *writer,
                      char *memory, size_t slot_bytes);

/* Waits for a free slot; NULL if writing has failed. It may also serve as scratch, and never be sent. */
void *write_queue_claim(struct write_queue *writes, struct failure *failure);
/* Checksums the claimed slot, and leaves it to the writer thread. */
bool write_queue_send(struct write_queue *writes, struct write_request request, struct failure *failure);

/* Waits until all is written. Any thread may call it, once nothing more is sent. */
bool write_queue_finish(struct write_queue *writes, struct failure *failure);
