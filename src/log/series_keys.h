/* What the keys of a block's measurements are. Its `done` record says so in `series`, by event:
 *
 *     {"wilson-loop": {"axes": ["label", "step", "r", "t"]}, "scale": {..., "constants": ["reference"]}}
 *
 * An axis tells which value a record is, a constant is the same on every configuration, and any other key is
 * a result. An event that is not named there is no measurement. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum key_kind { KEY_AXIS, KEY_CONSTANT, KEY_RESULT };

/* Adds a key of the record to `keys`, which begins as an empty object and becomes `series`. */
void series_keys_note(json_t *keys, const json_t *record, const char *key, enum key_kind kind);

/* The `series` of a block, also of one from a log of 0.1.0, which has none. */
const json_t *series_keys_of(const json_t *done);

/* Those of one record's event. */
struct event_keys {
    bool is_measurement;
    const json_t *of_kind[KEY_RESULT];
};

struct event_keys event_keys_of(const json_t *keys, const json_t *record);
enum key_kind event_key_kind(const struct event_keys *keys, const char *key);
