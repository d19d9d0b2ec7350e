#include "field/write_queue.h"

bool output_plan(struct output *output, const struct file_description *description, struct failure *failure) {
    output->format = description->format ? description->format : description->stored->solver_format;
    output->lattice = description->lattice;
    output->field_count = description->field_count;
    output->writer = field_writer_plan(output->path, description, failure);
    return output->writer;
}

size_t output_slice_bytes(const struct output *output, int field) {
    return slice_sites(&output->lattice) *
           site_bytes(&output->writer->fields[field].encoding, output->lattice.colors);
}

void write_queue_open(struct write_queue *writes, const struct device *device, struct worker *writer,
                      char *memory, size_t slot_bytes) {
    writes->device = device;
    writes->writer = writer;
    writes->slot_bytes = slot_bytes;
    for (size_t i = 0; i < WRITE_SLOTS; i++)
        writes->slots[i] = (struct write_slot){
            .writes = writes, .memory = memory + i * slot_bytes, .ticket = worker_last_ticket(writer)};
}

static bool is_sound(const struct write_queue *writes, struct failure *failure) {
    return !writes->failed || fail(failure, writes->failure.kind, "%s", writes->failure.message);
}

void *write_queue_claim(struct write_queue *writes, struct failure *failure) {
    const struct write_slot *slot = &writes->slots[writes->next];
    worker_wait(writes->writer, slot->ticket);
    return is_sound(writes, failure) ? slot->memory : NULL;
}

static bool write_piece(void *context, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    const struct write_request *request = context;
    const struct output *output = request->output;
    int slices_before = request->first_time - output->writer->fields[request->field].first_time;
    offset += (uint64_t)slices_before * output_slice_bytes(output, request->field);
    return field_writer_write(output->writer, request->field, offset, bytes, piece, failure);
}

static void deliver(void *context) {
    struct write_slot *slot = context;
    struct write_queue *writes = slot->writes;
    if (writes->failed)
        return;
    struct write_request *request = &slot->request;
    struct field_writer *writer = request->output->writer;
    struct checksum *checksum = &writer->checksums[request->field];
    *checksum = checksum_join(writer->fields[request->field].encoding.checksum, *checksum, slot->checksum);

    size_t bytes = (size_t)request->time_count * output_slice_bytes(request->output, request->field);
    struct transfer transfer = {write_piece, request, writer->in_order};
    bool rests = request->last_for_now && writes->saves_descriptors;
    writes->failed = !writes->device->drain(slot->memory, bytes, transfer, &writes->failure) ||
                     (rests && !field_writer_rest(writer, &writes->failure));
}

bool write_queue_send(struct write_queue *writes, struct write_request request, struct failure *failure) {
    struct write_slot *slot = &writes->slots[writes->next];
    const struct output *output = request.output;
    uint64_t sites = slice_sites(&output->lattice);
    slot->request = request;
    slot->checksum = writes->device->checksum(slot->memory, output->writer->fields[request.field].encoding,
                                              output->lattice.colors, (uint64_t)request.first_time * sites,
                                              (uint64_t)request.time_count * sites);
    if (!writes->device->wait(failure))
        return false;
    slot->ticket = worker_submit(writes->writer, deliver, slot);
    writes->next = (writes->next + 1) % WRITE_SLOTS;
    return true;
}

bool write_queue_finish(struct write_queue *writes, struct failure *failure) {
    for (int i = 0; writes->writer && i < WRITE_SLOTS; i++)
        worker_wait(writes->writer, writes->slots[i].ticket);
    return is_sound(writes, failure);
}
