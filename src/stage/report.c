#include "stage/report.h"

#include "stage/source.h"

#include <math.h>

const char *verdict_name(enum checksum_verdict verdict) {
    static const char *const names[] = {"ok", "absent", "ignored"};
    return names[verdict];
}

double report_total(const struct report *report, const struct action *action, size_t index) {
    return sum_value(report->totals[action->first_sum + index]);
}

void report_begin(struct report *report, const struct action *action, const char *event) {
    report->action = action;
    report->record = json_pack("{ss}", "event", event);
    json_array_append_new(report->records, report->record);
    report_value(report, "label", json_copy(json_object_get(action->stage->resolved, "label")));
    report_integer(report, "step", action->step->link_steps);
    if (action->source) {
        report_integer(report, "source", action->source->index);
        report_integer(report, "source_step", action->step->source_steps);
    }
}

void report_real(struct report *report, const char *key, double value) {
    if (isfinite(value))
        report_value(report, key, json_real(value));
    else
        action_fail(
            report->action, report->failure,
            "measured a value of %s that is not finite: the field overflowed or vanished; check the smearing "
            "parameters",
            key);
}

void report_integer(struct report *report, const char *key, long value) {
    report_value(report, key, json_integer(value));
}

void report_value(struct report *report, const char *key, json_t *value) {
    json_object_set_new(report->record, key, value);
}
