#include "engine/mailbox.h"

#include "base/size_text.h"
#include "plan/memory_plan.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void import_neighbours(struct mailbox *mailbox) {
    const struct device *device = mailbox->device;
    struct offer {
        char host[HOST_NAME_MAX + 1];
        bool is_exported;
        struct memory_handle handle;
    } own = {0};
    gethostname(own.host, HOST_NAME_MAX);
    own.is_exported = mailbox->own && device->export_memory(mailbox->own, &own.handle);
    struct offer *offers = ranks_gather(&own, sizeof own);
    for (enum side side = 0; own.is_exported && side < SIDES; side++) {
        const struct offer *offer = &offers[ranks_neighbour(side)];
        if (offer->is_exported && strcmp(offer->host, own.host) == 0)
            mailbox->of_neighbour[side] = device->import_memory(&offer->handle);
    }
    free(offers);
}

static void release_neighbour(struct mailbox *mailbox, enum side side) {
    if (mailbox->of_neighbour[side])
        mailbox->device->release_imported(mailbox->of_neighbour[side]);
    mailbox->of_neighbour[side] = NULL;
}

bool mailbox_open(struct mailbox *mailbox, const struct device *device, size_t bytes,
                  struct failure *failure) {
    *mailbox = (struct mailbox){.device = device,
                                .message_bytes = bytes / MESSAGE_BUFFERS,
                                .own = device->is_gpu ? device->allocate(bytes) : NULL};
    import_neighbours(mailbox);
    bool reaches[SIDES] = {mailbox->of_neighbour[BEHIND], mailbox->of_neighbour[AHEAD]};
    bool(*all)[SIDES] = ranks_gather(reaches, sizeof reaches);
    for (enum side side = 0; side < SIDES; side++)
        if (!all[ranks_neighbour(side)][!side])
            release_neighbour(mailbox, side);
    free(all);
    if (mailbox->of_neighbour[BEHIND] && mailbox->of_neighbour[AHEAD])
        return true;
    mailbox->pinned = device->allocate_pinned(bytes);
    return mailbox->pinned || fail(failure, FAILURE_DATA, "the host cannot give %s of memory for the halos",
                                   size_as_option(bytes).text);
}

void mailbox_close(struct mailbox *mailbox) {
    const struct device *device = mailbox->device;
    device->wait(&(struct failure){0});
    release_neighbour(mailbox, BEHIND);
    release_neighbour(mailbox, AHEAD);
    ranks_agree(&(struct failure){0}); /* that no neighbour still has this rank's memory */
    if (mailbox->own)
        device->release(mailbox->own);
    if (mailbox->pinned)
        device->release_pinned(mailbox->pinned);
}

static char *buffer(const struct mailbox *mailbox, char *memory, enum side side, int which) {
    return memory + (2 * (size_t)side + (size_t)which) * mailbox->message_bytes;
}

/* Direct buffers take turns, since a neighbour may write the next message while this rank unpacks the last.
 */
void mailbox_next(struct mailbox *mailbox, struct message messages[SIDES]) {
    mailbox->turn = !mailbox->turn;
    for (enum side side = 0; side < SIDES; side++) {
        char *receiver = mailbox->of_neighbour[!side];
        messages[side] = (struct message){.out = receiver ? buffer(mailbox, receiver, side, mailbox->turn)
                                                          : buffer(mailbox, mailbox->pinned, side, 0),
                                          .in = mailbox->of_neighbour[side]
                                                    ? buffer(mailbox, mailbox->own, side, mailbox->turn)
                                                    : buffer(mailbox, mailbox->pinned, side, 1)};
    }
}

void mailbox_post(const struct mailbox *mailbox, const struct message messages[SIDES],
                  const size_t bytes[SIDES]) {
    struct message posted[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++) {
        if (!mailbox->of_neighbour[!side])
            posted[side] = (struct message){.out = messages[side].out, .out_bytes = bytes[side]};
        if (!mailbox->of_neighbour[side]) {
            posted[side].in = messages[side].in;
            posted[side].in_bytes = bytes[side];
        }
    }
    ranks_post(posted);
}
