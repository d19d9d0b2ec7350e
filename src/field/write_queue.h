/* The way from the device into the output files. A stage encodes into one of two slots while the writer
 * thread drains the other. One outbox serves one configuration. */
#pragma once

#include "backend.h"
#include "base/worker.h"
#include "io/field_writer.h"

#include <stdatomic.h>

enum { OUTBOX_SLOTS = 2 };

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
struct parcel {
    const struct output *output;
    int field, first_time, time_count;
    bool last_for_now; /* the file gets nothing more from this slab or batch */
};

struct outbox {
    const struct device *device;
    struct worker *writer;
    bool saves_descriptors; /* there are too many outputs to keep them open */
    size_t slot_bytes;
    int next;
    struct outbox_slot {
        struct outbox *outbox;
        void *memory;
        uint64_t ticket;
        struct parcel parcel;
        struct checksum checksum;
    } slots[OUTBOX_SLOTS];
    atomic_bool failed;
    struct failure failure; /* the writer thread's, until `failed` */
};

/* Lays out the file of an output that has only its path. */
bool output_plan(struct output *output, const struct file_description *description, struct failure *failure);
size_t output_slice_bytes(const struct output *output, int field);

/* `memory` holds the slots, which earlier outboxes of this writer may still be draining. */
void outbox_open(struct outbox *outbox, const struct device *device, struct worker *writer, char *memory,
                 size_t slot_bytes);

/* Waits for a free slot; NULL if writing has failed. It may also serve as scratch, and never be sent. */
void *outbox_claim(struct outbox *outbox, struct failure *failure);
/* Checksums the claimed slot, and leaves it to the writer thread. */
bool outbox_send(struct outbox *outbox, struct parcel parcel, struct failure *failure);

/* Waits until all is written. Any thread may call it, once nothing more is sent. */
bool outbox_finish(struct outbox *outbox, struct failure *failure);
