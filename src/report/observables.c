#include "report/observables.h"

#include "base/hash.h"
#include "base/memory.h"
#include "log/series_keys.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct catalogue catalogue_create(void) {
    return (struct catalogue){
        .ids = map_create(), .texts = map_create(), .shapes = map_create(), .series = json_object()};
}

void catalogue_destroy(struct catalogue *catalogue) {
    for (size_t id = 0; id < catalogue->count; id++)
        free(catalogue->observables[id].scale);
    free(catalogue->observables);
    for (size_t i = 0; i < map_count(catalogue->shapes); i++)
        free(catalogue->shape_ids[i].ranges);
    free(catalogue->shape_ids);
    map_destroy(catalogue->shapes);
    map_destroy(catalogue->ids);
    map_destroy(catalogue->texts);
    json_decref(catalogue->series);
}

void values_free(struct values *values) {
    free(values->numbers);
    *values = (struct values){0};
}

json_t *observable_name(const struct observable *observable) {
    json_t *name = required(json_loads(observable->record, 0, NULL));
    if (observable->index != NO_INDEX)
        json_object_set_new(name, "index", json_integer((json_int_t)observable->index));
    json_object_set_new(name, "key", json_string(observable->key));
    return name;
}

/* A block of a new shape, while its numbers get their ids. */
struct sampling {
    struct catalogue *catalogue;
    const char *job;
    const json_t *keys;
    struct event_keys event_keys; /* of the current record */
    struct map *occurrences;      /* counts, by a record's text */
    struct flow_reading flows;
    size_t count;
    struct id_ranges ids;
};

static bool is_value(const json_t *value) {
    return json_is_number(value) || json_is_null(value);
}

static double number_of(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : nan("");
}

static void append_id(struct sampling *sampling, size_t id) {
    struct id_ranges *ids = &sampling->ids;
    struct id_range *last = ids->count ? &ids->ranges[ids->count - 1] : NULL;
    if (last && last->first_id + last->count == id) {
        last->count++;
    } else {
        ids->ranges = grown(ids->ranges, ids->count, sizeof *ids->ranges);
        ids->ranges[ids->count++] = (struct id_range){id, 1, sampling->count};
    }
    sampling->count++;
}

/* `name.record` is the catalogue's own copy, so its address stands for it. */
static void take_value(struct sampling *sampling, const json_t *record, struct observable name,
                       const json_t *value) {
    struct catalogue *catalogue = sampling->catalogue;
    if (!is_value(value))
        return;
    size_t flow = flow_reading_first_point(&sampling->flows, record, name.key);
    size_t id = lookup_number(catalogue->ids, text_format("%p %zx %zx %s %s", (const void *)name.record,
                                                          name.index + 1, flow + 1, sampling->job, name.key));
    if (id == catalogue->count) {
        name.key = map_intern(catalogue->texts, name.key);
        catalogue->observables = grown(catalogue->observables, catalogue->count, sizeof name);
        catalogue->observables[catalogue->count++] = name;
    }
    append_id(sampling, id);
    flow_reading_take(&sampling->flows, record, name.key, id, number_of(value),
                      &catalogue->observables[id].scale);
}

/* Two branches can log the same axes. They are kept apart by `occurrence`, from 2 on. */
static const char *record_name(struct sampling *sampling, json_t *record) {
    json_t *name = json_pack("{ss}", "event", record_text(record, "event")), *value;
    const char *key;
    json_object_foreach(record, key, value) {
        if (event_key_kind(&sampling->event_keys, key) != KEY_RESULT)
            json_object_set(name, key, value);
    }
    char *text = required(json_dumps(name, JSON_COMPACT));
    size_t occurrence = lookup_count(sampling->occurrences, text_copy(text));
    if (occurrence > 1) {
        json_object_set_new(name, "occurrence", json_integer((json_int_t)occurrence));
        free(text);
        text = required(json_dumps(name, JSON_COMPACT));
    }
    const char *kept = map_intern(sampling->catalogue->texts, text);
    free(text);
    json_decref(name);
    return kept;
}

static void take_record(struct sampling *sampling, json_t *record) {
    const char *name = record_name(sampling, record), *key;
    json_t *value;
    json_object_foreach(record, key, value) {
        if (event_key_kind(&sampling->event_keys, key) != KEY_RESULT)
            continue;
        take_value(sampling, record, (struct observable){name, key, NO_INDEX, NULL}, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            take_value(sampling, record, (struct observable){name, key, i, NULL}, json_array_get(value, i));
    }
    flow_reading_pass(&sampling->flows, record);
}

static void note_series(const struct sampling *sampling, const json_t *record) {
    json_t *all = sampling->catalogue->series;
    const char *event = record_text(record, "event");
    if (!json_object_get(all, sampling->job))
        json_object_set_new(all, sampling->job, json_object());
    json_t *own = json_object_get(all, sampling->job);
    if (!json_object_get(own, event))
        json_object_set_new(own, event, json_deep_copy(json_object_get(sampling->keys, event)));
}

static struct id_ranges find_ids(struct catalogue *catalogue, const char *job,
                                 const struct log_block *block) {
    struct sampling sampling = {.catalogue = catalogue,
                                .job = job,
                                .keys = series_keys_of(block->done),
                                .occurrences = map_create(),
                                .flows = flow_reading_begin()};
    for (size_t i = 0; i < json_array_size(block->records); i++) {
        json_t *record = json_array_get(block->records, i);
        sampling.event_keys = event_keys_of(sampling.keys, record);
        if (sampling.event_keys.is_measurement) {
            note_series(&sampling, record);
            take_record(&sampling, record);
        }
    }
    map_destroy(sampling.occurrences);
    flow_reading_end(&sampling.flows);
    return sampling.ids;
}

/* A block's numbers, and its shape: a hash of all that decides their ids. */
struct block_numbers {
    uint64_t shape;
    size_t count;
    double *numbers;
};

static uint64_t hash_axis(uint64_t hash, const json_t *value) {
    hash = hash_byte(hash, (unsigned char)json_typeof(value));
    if (json_is_string(value))
        return hash_text(hash, json_string_value(value));
    if (json_is_integer(value))
        return hash_number(hash, (uint64_t)json_integer_value(value));
    if (json_is_real(value))
        return hash_number(hash, (union {
                                     double real;
                                     uint64_t bits;
                                 }){json_real_value(value)}
                                     .bits);
    char *text = required(json_dumps(value, JSON_ENCODE_ANY));
    hash = hash_text(hash, text);
    free(text);
    return hash;
}

static void collect_value(struct block_numbers *block, const json_t *record, const char *key,
                          const json_t *value) {
    block->shape = hash_byte(block->shape, is_value(value));
    if (!is_value(value))
        return;
    block->numbers = grown(block->numbers, block->count, sizeof *block->numbers);
    block->numbers[block->count++] =
        json_is_null(value) && lacks_flow_time(record, key) ? HUGE_VAL : number_of(value);
}

static void collect_record(struct block_numbers *block, const struct event_keys *keys, json_t *record) {
    const char *key;
    json_t *value;
    block->shape = hash_text(block->shape, record_text(record, "event"));
    json_object_foreach(record, key, value) {
        block->shape = hash_text(block->shape, key);
        if (event_key_kind(keys, key) != KEY_RESULT) {
            block->shape = hash_axis(hash_byte(block->shape, '='), value);
            continue;
        }
        collect_value(block, record, key, value);
        for (size_t i = 0; json_is_array(value) && i < json_array_size(value); i++)
            collect_value(block, record, key, json_array_get(value, i));
    }
}

struct values catalogue_values(struct catalogue *catalogue, const char *job, const struct log_block *block) {
    struct block_numbers found = {.shape = hash_text(HASH_START, job)};
    const json_t *series = series_keys_of(block->done);
    for (size_t i = 0; i < json_array_size(block->records); i++) {
        json_t *record = json_array_get(block->records, i);
        struct event_keys keys = event_keys_of(series, record);
        if (keys.is_measurement)
            collect_record(&found, &keys, record);
    }
    size_t known = map_count(catalogue->shapes);
    size_t shape = lookup_number(catalogue->shapes, text_format("%zx %" PRIx64, found.count, found.shape));
    if (shape == known) {
        catalogue->shape_ids = grown(catalogue->shape_ids, known, sizeof *catalogue->shape_ids);
        catalogue->shape_ids[shape] = find_ids(catalogue, job, block);
    }
    /* A copy, since shrinking in place would leave holes that no later block fits. */
    struct values values = {allocate(found.count, sizeof(double)), found.count,
                            catalogue->shape_ids[shape].count, catalogue->shape_ids[shape].ranges};
    if (found.count > 0)
        memcpy(values.numbers, found.numbers, found.count * sizeof(double));
    free(found.numbers);
    return values;
}
