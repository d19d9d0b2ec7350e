#include "field/record_builder.h"

#include "stage/source/source.h"

#include <math.h>

const char *verdict_name(enum checksum_verdict verdict) {
    static const char *const names[] = {"ok", "absent", "ignored"};
    return names[verdict];
}

double action_total(const struct record_builder *builder, const struct action *action, size_t index) {
    return sum_value(builder->totals[action->first_sum + index]);
}

void record_begin(struct record_builder *builder, const struct action *action, const char *event) {
    builder->action = action;
    builder->record = json_pack("{ss}", "event", event);
    json_array_append_new(builder->records, builder->record);
    record_value(builder, "label", json_copy(json_object_get(action->stage->resolved, "label")));
    record_integer(builder, "step", action->step->link_steps);
    if (action->source) {
        record_integer(builder, "source", action->source->index);
        record_integer(builder, "source_step", action->step->source_steps);
    }
}

void record_real(struct record_builder *builder, const char *key, double value) {
    if (isfinite(value))
        record_value(builder, key, json_real(value));
    else
        action_fail(
            builder->action, builder->failure,
            "measured a value of %s that is not finite: the field overflowed or vanished; check the smearing "
            "parameters",
            key);
}

void record_integer(struct record_builder *builder, const char *key, long value) {
    record_value(builder, key, json_integer(value));
}

void record_value(struct record_builder *builder, const char *key, json_t *value) {
    json_object_set_new(builder->record, key, value);
}
