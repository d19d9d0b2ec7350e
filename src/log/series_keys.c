#include "log/series_keys.h"

#include "base/memory.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

static const char *const lists[] = {[KEY_AXIS] = "axes", [KEY_CONSTANT] = "constants"};

static const char *event_of(const json_t *record) {
    const char *event = json_string_value(json_object_get(record, "event"));
    return event ? event : "";
}

struct event_keys event_keys_of(const json_t *keys, const json_t *record) {
    const json_t *of_event = json_object_get(keys, event_of(record));
    return (struct event_keys){
        of_event != NULL,
        {json_object_get(of_event, lists[KEY_AXIS]), json_object_get(of_event, lists[KEY_CONSTANT])}};
}

enum key_kind event_key_kind(const struct event_keys *keys, const char *key) {
    for (enum key_kind kind = 0; kind < KEY_RESULT; kind++)
        for (size_t i = 0, count = json_array_size(keys->of_kind[kind]); i < count; i++) {
            const char *listed = json_string_value(json_array_get(keys->of_kind[kind], i));
            if (listed && *listed == *key && strcmp(listed, key) == 0)
                return kind;
        }
    return KEY_RESULT;
}

static json_t *member(json_t *object, const char *key, json_t *(*create)(void)) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, create());
    return json_object_get(object, key);
}

/* The log and the rows of `report` have these beside the axes. */
static bool is_reserved(const char *key) {
    static const char *const names[] = {"event", "config",  "index", "occurrence", "key",    "mean",
                                        "error", "tau_int", "count", "short",      "history"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(key, names[i]) == 0)
            return true;
    return false;
}

void series_keys_note(json_t *keys, const json_t *record, const char *key, enum key_kind kind) {
    struct event_keys known = event_keys_of(keys, record);
    if (event_key_kind(&known, key) == kind)
        return;
    assert(!is_reserved(key));
    json_array_append_new(member(member(keys, event_of(record), json_object), lists[kind], json_array),
                          json_string(key));
}

/* What 0.1.0 would have written. This never changes. */
#define OF_LINKS "\"axes\":[\"label\",\"step\""
#define OF_SOURCE OF_LINKS ",\"source\",\"source_step\""
static const char first_release[] =
    "{\"plaquette\":{" OF_LINKS "]},\"polyakov\":{" OF_LINKS ",\"direction\"]},\"topology\":{" OF_LINKS "]},"
    "\"flow\":{" OF_LINKS ",\"time\"]},\"scale\":{" OF_LINKS "],\"constants\":[\"reference\"]},"
    "\"wilson-loop\":{" OF_LINKS ",\"r\",\"t\"]},\"norm\":{" OF_SOURCE "]},\"overlap\":{" OF_SOURCE "]},"
    "\"radius\":{" OF_SOURCE "]},\"profile\":{" OF_SOURCE ",\"r2\"],\"constants\":[\"sites\"]}}";

static json_t *first_release_keys;

static void parse_first_release(void) {
    first_release_keys = required(json_loads(first_release, 0, NULL));
}

const json_t *series_keys_of(const json_t *done) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const json_t *keys = json_object_get(done, "series");
    if (keys)
        return keys;
    pthread_once(&once, parse_first_release);
    return first_release_keys;
}
