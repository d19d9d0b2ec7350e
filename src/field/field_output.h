/* What the stages that write field files share. */
#pragma once

#include "field/record_builder.h"
#include "io/field_writer.h"

/* Gives the action its sink. */
bool field_output_plan(struct action *action, const struct file_description *description,
                       struct failure *failure);

/* The same for one field that the stage itself makes, so that the history ends with it. Fills in what `given`
 * knows. */
bool field_output_plan_result(struct action *action, const struct preparation *given,
                              struct file_description description, struct failure *failure);

static inline const struct written_field *field_output_field(const struct action *action, int field) {
    return &field_writer_of(action->sink)->fields[field];
}

/* The write queue's slots together take a chunk, so that the next one need not wait for the disk. */
static inline int slices_per_slot(const struct slab_shape *shape) {
    return (shape->chunk + WRITE_SLOTS - 1) / WRITE_SLOTS;
}

size_t field_output_slice_bytes(const struct action *action, int field, const struct lattice *lattice);

/* For the slot that was claimed, at `raw`, which holds these slices of the field. */
struct write_request field_output_request(const struct action *action, const struct slab *slab, int field,
                                          const void *raw, struct time_range times, bool is_last);
/* Sends that request. */
bool field_output_send(const struct action *action, struct slab *slab, int field, const void *raw,
                       struct time_range times, bool is_last);

void field_output_log(const struct action *action, struct record_builder *builder, const char *format);
