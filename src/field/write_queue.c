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

void outbox_open(struct outbox *outbox, const struct device *device, struct worker *writer, char *memory,
                 size_t slot_bytes) {
    outbox->device = device;
    outbox->writer = writer;
    outbox->slot_bytes = slot_bytes;
    for (size_t i = 0; i < OUTBOX_SLOTS; i++)
        outbox->slots[i] = (struct outbox_slot){
            .outbox = outbox, .memory = memory + i * slot_bytes, .ticket = worker_last_ticket(writer)};
}

static bool is_sound(const struct outbox *outbox, struct failure *failure) {
    return !outbox->failed || fail(failure, outbox->failure.kind, "%s", outbox->failure.message);
}

void *outbox_claim(struct outbox *outbox, struct failure *failure) {
    const struct outbox_slot *slot = &outbox->slots[outbox->next];
    worker_wait(outbox->writer, slot->ticket);
    return is_sound(outbox, failure) ? slot->memory : NULL;
}

static bool write_piece(void *context, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    const struct parcel *parcel = context;
    const struct output *output = parcel->output;
    int slices_before = parcel->first_time - output->writer->fields[parcel->field].first_time;
    offset += (uint64_t)slices_before * output_slice_bytes(output, parcel->field);
    return field_writer_write(output->writer, parcel->field, offset, bytes, piece, failure);
}

static void deliver(void *context) {
    struct outbox_slot *slot = context;
    struct outbox *outbox = slot->outbox;
    if (outbox->failed)
        return;
    struct parcel *parcel = &slot->parcel;
    struct field_writer *writer = parcel->output->writer;
    struct checksum *checksum = &writer->checksums[parcel->field];
    *checksum = checksum_join(writer->fields[parcel->field].encoding.checksum, *checksum, slot->checksum);

    size_t bytes = (size_t)parcel->time_count * output_slice_bytes(parcel->output, parcel->field);
    struct transfer transfer = {write_piece, parcel, writer->in_order};
    bool rests = parcel->last_for_now && outbox->saves_descriptors;
    outbox->failed = !outbox->device->drain(slot->memory, bytes, transfer, &outbox->failure) ||
                     (rests && !field_writer_rest(writer, &outbox->failure));
}

bool outbox_send(struct outbox *outbox, struct parcel parcel, struct failure *failure) {
    struct outbox_slot *slot = &outbox->slots[outbox->next];
    const struct output *output = parcel.output;
    uint64_t sites = slice_sites(&output->lattice);
    slot->parcel = parcel;
    slot->checksum = outbox->device->checksum(slot->memory, output->writer->fields[parcel.field].encoding,
                                              output->lattice.colors, (uint64_t)parcel.first_time * sites,
                                              (uint64_t)parcel.time_count * sites);
    if (!outbox->device->wait(failure))
        return false;
    slot->ticket = worker_submit(outbox->writer, deliver, slot);
    outbox->next = (outbox->next + 1) % OUTBOX_SLOTS;
    return true;
}

bool outbox_finish(struct outbox *outbox, struct failure *failure) {
    for (int i = 0; outbox->writer && i < OUTBOX_SLOTS; i++)
        worker_wait(outbox->writer, outbox->slots[i].ticket);
    return is_sound(outbox, failure);
}
