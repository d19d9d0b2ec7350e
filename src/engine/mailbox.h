/* The buffers through which a rank's halos travel.
 *
 * Neighbours on one host write into each other's GPU memory, and their MPI message is empty: it says that the
 * data are there. Otherwise the data travel in the message, through pinned host memory, so any MPI will do.
 */
#pragma once

#include "backend.h"
#include "engine/ranks.h"

struct mailbox {
    const struct device *device;
    size_t message_bytes;
    char *own, *pinned;
    char *of_neighbour[SIDES]; /* NULL unless the two write to each other directly */
    int turn;
};

/* Both are collective. `bytes` are for MESSAGE_BUFFERS messages. To be closed even if it fails. */
bool mailbox_open(struct mailbox *mailbox, const struct device *device, size_t bytes,
                  struct failure *failure);
void mailbox_close(struct mailbox *mailbox);

/* Begins an exchange, and gives its buffers. The device must finish with those of the last exchange before
 * this one is posted. */
void mailbox_next(struct mailbox *mailbox, struct message messages[SIDES]);

/* Posts the messages, with `bytes` for each side. */
void mailbox_post(const struct mailbox *mailbox, const struct message messages[SIDES],
                  const size_t bytes[SIDES]);
