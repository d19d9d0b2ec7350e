#include "field/record_builder.h"

#include "field/source/source.h"
#include "log/series_keys.h"

#include <math.h>

const char *verdict_name(enum checksum_verdict verdict) {
    static const char *const names[] = {"ok", "absent", "ignored"};
    return names[verdict];
}

void record_begin(struct record_builder *builder, const struct action *action, const char *event) {
    builder->action = action;
    builder->record = json_pack("{ss}", "event", event);
    json_array_append_new(builder->records, builder->record);
    const json_t *label = json_object_get(action->stage->resolved, "label");
    record_axis(builder, "label", json_string_nocheck(label ? json_string_value(label) : ""));
    record_axis(builder, "step", json_integer(action->call->link_steps));
    if (action->source) {
        record_axis(builder, "source", json_integer(action->source->index));
        record_axis(builder, "source_step", json_integer(action->call->source_steps));
    }
}

void record_value(struct record_builder *builder, const char *key, json_t *value) {
    json_object_set_new(builder->record, key, value);
}

void record_axis(struct record_builder *builder, const char *key, json_t *value) {
    series_keys_note(builder->keys, builder->record, key, KEY_AXIS);
    record_value(builder, key, value);
}

void record_constant(struct record_builder *builder, const char *key, json_t *value) {
    series_keys_note(builder->keys, builder->record, key, KEY_CONSTANT);
    record_value(builder, key, value);
}

static json_t *finite_real(struct record_builder *builder, const char *key, double value) {
    if (isfinite(value))
        return json_real(value);
    action_fail(
        builder->action, builder->failure,
        "measured a value of %s that is not finite: the field overflowed or vanished; check the smearing "
        "parameters",
        key);
    return json_null();
}

void record_real(struct record_builder *builder, const char *key, double value) {
    record_value(builder, key, finite_real(builder, key, value));
}

void record_list(struct record_builder *builder, const char *key, const double *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, finite_real(builder, key, values[i]));
    record_value(builder, key, list);
}
