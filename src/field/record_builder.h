/* Turning a configuration's series into the records of its log.
 *
 * A measurement's record has axes, which say which value it is, and results, which `report` averages. The
 * builder notes which keys are which (log/series_keys.h), so nothing else needs a list of them. */
#pragma once

#include "field/action.h"

struct record_builder {
    const struct field_file *input;
    const struct lattice *lattice;
    enum boundary boundary;
    struct ancestry ancestry; /* of the outputs: the input's checksum comes first */
    const struct totals *totals;
    struct failure *failure;

    json_t *records, *keys;
    const struct action *action; /* whose record is being made */
    json_t *record;
};

/* Of what the action writes. */
static inline struct ancestry output_ancestry(const struct action *action,
                                              const struct record_builder *builder) {
    return action->call->is_regauged ? ancestry_regauged(builder->ancestry) : builder->ancestry;
}

const char *verdict_name(enum checksum_verdict verdict);

/* Starts a measurement's record, with the axes `label`, `step` and, inside <source>, `source` and
 * `source_step`. */
void record_begin(struct record_builder *builder, const struct action *action, const char *event);

/* These set a key of the current record, and take the value. A constant is the same on every configuration.
 */
void record_axis(struct record_builder *builder, const char *key, json_t *value);
void record_constant(struct record_builder *builder, const char *key, json_t *value);
void record_value(struct record_builder *builder, const char *key, json_t *value);

/* A result, or a list of them. One that is not finite fails the configuration. */
void record_real(struct record_builder *builder, const char *key, double value);
void record_list(struct record_builder *builder, const char *key, const double *values, size_t count);
