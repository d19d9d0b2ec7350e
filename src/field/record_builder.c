#include "field/record_builder.h"

#include "stage/source/source.h"

#include <math.h>

const char *verdict_name(enum checksum_verdict verdict) {
    static const char *const names[] = {"ok", "absent", "ignored"};
    return names[verdict];
}

double action_total(const struct recorder *recorder, const struct action *action, size_t index) {
    return sum_value(recorder->totals[action->first_sum + index]);
}

void record_begin(struct recorder *recorder, const struct action *action, const char *event) {
    recorder->action = action;
    recorder->record = json_pack("{ss}", "event", event);
    json_array_append_new(recorder->records, recorder->record);
    record_value(recorder, "label", json_copy(json_object_get(action->stage->resolved, "label")));
    record_integer(recorder, "step", action->step->link_steps);
    if (action->source) {
        record_integer(recorder, "source", action->source->index);
        record_integer(recorder, "source_step", action->step->source_steps);
    }
}

void record_real(struct recorder *recorder, const char *key, double value) {
    if (isfinite(value))
        record_value(recorder, key, json_real(value));
    else
        action_fail(
            recorder->action, recorder->failure,
            "measured a value of %s that is not finite: the field overflowed or vanished; check the smearing "
            "parameters",
            key);
}

void record_integer(struct recorder *recorder, const char *key, long value) {
    record_value(recorder, key, json_integer(value));
}

void record_value(struct recorder *recorder, const char *key, json_t *value) {
    json_object_set_new(recorder->record, key, value);
}
