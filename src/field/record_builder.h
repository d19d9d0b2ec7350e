/* Turning a configuration's totals into the records of its log. */
#pragma once

#include "base/sum.h"
#include "field/slab.h"
#include "field/stage.h"

struct record_builder {
    const struct lattice *lattice;
    enum boundary boundary;
    const struct sum *totals;
    json_t *records;
    struct failure *failure;
    const struct action *action; /* whose record is being made */
    json_t *record;
};

const char *verdict_name(enum checksum_verdict verdict);

/* The value of one of the action's totals. */
double action_total(const struct record_builder *builder, const struct action *action, size_t index);

/* Starts a measurement's record, with its label, step and source. */
void record_begin(struct record_builder *builder, const struct action *action, const char *event);

/* These set a field of the current record. A real that is not finite fails the configuration. */
void record_real(struct record_builder *builder, const char *key, double value);
void record_integer(struct record_builder *builder, const char *key, long value);
void record_value(struct record_builder *builder, const char *key, json_t *value);
