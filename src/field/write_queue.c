#include "field/write_queue.h"

#include <stdlib.h>

void write_queue_open(struct write_queue *queue, const struct device *device, struct worker *writer,
                      char *memory, size_t slot_bytes) {
    queue->device = device;
    queue->writer = writer;
    queue->slot_bytes = slot_bytes;
    for (size_t i = 0; i < WRITE_SLOTS; i++)
        queue->slots[i] = (struct write_slot){
            .queue = queue, .memory = memory + i * slot_bytes, .ticket = worker_last_ticket(writer)};
}

static bool is_sound(const struct write_queue *queue, struct failure *failure) {
    return !queue->failed || fail(failure, queue->failure.kind, "%s", queue->failure.message);
}

void *write_queue_claim(struct write_queue *queue, struct failure *failure) {
    const struct write_slot *slot = &queue->slots[queue->next];
    worker_wait(queue->writer, slot->ticket);
    return is_sound(queue, failure) ? slot->memory : NULL;
}

static bool write_piece(void *context, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    const struct write_request *request = context;
    return request->sink->write(request->sink, request->part, request->offset + offset, bytes, piece,
                                failure);
}

static void deliver(void *context) {
    struct write_slot *slot = context;
    struct write_queue *queue = slot->queue;
    if (queue->failed)
        return;
    struct write_request *request = &slot->request;
    struct file_checksum *checksum = &request->sink->checksums[request->part];
    checksum->sum = checksum_join(checksum->kind, checksum->sum, request->checksum);
    struct transfer transfer = {write_piece, request, request->sink->in_order};
    bool rests = request->is_last && queue->saves_descriptors;
    bool written = request->reorder
                       ? request->reorder(queue, request, slot->memory)
                       : queue->device->drain(slot->memory, request->bytes, transfer, &queue->failure);
    queue->failed = !written || (rests && !sink_rest(request->sink, &queue->failure));
}

bool write_queue_send(struct write_queue *queue, struct write_request request, struct failure *failure) {
    struct write_slot *slot = &queue->slots[queue->next];
    slot->request = request;
    if (!queue->device->wait(failure))
        return false;
    slot->ticket = worker_submit(queue->writer, deliver, slot);
    queue->next = (queue->next + 1) % WRITE_SLOTS;
    return true;
}

static void release_host_memory(struct write_queue *queue) {
    free(queue->host);
    queue->host = NULL;
    queue->host_bytes = 0;
}

void *write_queue_host_memory(struct write_queue *queue, size_t bytes) {
    if (bytes <= queue->host_bytes)
        return queue->host;
    release_host_memory(queue);
    queue->host = malloc(bytes);
    if (queue->host)
        queue->host_bytes = bytes;
    else
        fail(&queue->failure, FAILURE_DATA, "no memory to reorder %zu bytes of an output", bytes);
    return queue->host;
}

bool write_queue_finish(struct write_queue *queue, struct failure *failure) {
    for (int i = 0; queue->writer && i < WRITE_SLOTS; i++)
        worker_wait(queue->writer, queue->slots[i].ticket);
    release_host_memory(queue);
    return is_sound(queue, failure);
}
