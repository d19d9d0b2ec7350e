#include "field/field_output.h"

#include "field/history.h"
#include "io/checksum.h"

#include <stdlib.h>

bool field_output_plan(struct action *action, const struct file_description *description,
                       struct failure *failure) {
    struct field_writer *writer = field_writer_plan(action->path, description, failure);
    action->sink = writer ? &writer->sink : NULL;
    return writer;
}

bool field_output_plan_result(struct action *action, const struct preparation *given,
                              struct file_description description, struct failure *failure) {
    char *history = history_text(&(struct history){.before = action->call->history, .stage = action->stage});
    description.field_count = 1;
    description.fingerprint = given->fingerprint;
    description.stages = history;
    description.input = given->input;
    bool planned = field_output_plan(action, &description, failure);
    free(history);
    return planned;
}

size_t field_output_slice_bytes(const struct action *action, int field, const struct lattice *lattice) {
    return slice_sites(lattice) * site_bytes(&field_output_field(action, field)->encoding, lattice->colors);
}

struct write_request field_output_request(const struct action *action, const struct slab *slab, int field,
                                          const void *raw, struct time_range times, bool is_last) {
    const struct lattice *lattice = &slab->grid->lattice;
    const struct written_field *written = field_output_field(action, field);
    size_t slice_bytes = field_output_slice_bytes(action, field, lattice),
           count = (size_t)range_length(times);
    return (struct write_request){.sink = action->sink,
                                  .part = field,
                                  .offset = (uint64_t)(times.first - written->first_time) * slice_bytes,
                                  .bytes = count * slice_bytes,
                                  .checksum =
                                      slab->device->checksum(raw, written->encoding, lattice->colors,
                                                             (uint64_t)times.first * slice_sites(lattice),
                                                             count * slice_sites(lattice)),
                                  .is_last = is_last};
}

bool field_output_send(const struct action *action, struct slab *slab, int field, const void *raw,
                       struct time_range times, bool is_last) {
    return write_queue_send(slab->writes, field_output_request(action, slab, field, raw, times, is_last),
                            slab->failure);
}

void field_output_log(const struct action *action, struct record_builder *builder, const char *format) {
    const struct sink *sink = action->sink;
    json_t *checksums = json_array();
    for (const struct file_checksum *part = sink->checksums; part < sink->checksums + sink->part_count;
         part++)
        json_array_append_new(checksums, json_string(checksum_text(part->kind, part->sum).text));
    json_array_append_new(builder->records,
                          json_pack("{ss so sI ss so}", "event", "output", "path",
                                    json_string_nocheck(sink->path), "bytes", (json_int_t)sink->bytes,
                                    "format", format, "checksums", checksums));
}
