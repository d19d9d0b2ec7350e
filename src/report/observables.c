#include "report/observables.h"

#include "base/memory.h"
#include "log/series_keys.h"

#include <math.h>
#include <string.h>

struct catalogue catalogue_create(void) {
    return (struct catalogue){.ids = map_create(), .texts = map_create(), .series = json_object()};
}

void catalogue_destroy(struct catalogue *catalogue) {
    for (size_t id = 0; id < catalogue->count; id++)
        free(catalogue->observables[id].scale);
    free(catalogue->observables);
    map_destroy(catalogue->ids);
    map_destroy(catalogue->texts);
    json_decref(catalogue->series);
}

void values_free(struct values *values) {
    free(values->numbers);
    free(values->ranges);
    *values = (struct values){0};
}

json_t *observable_name(const struct observable *observable) {
    json_t *name = required(json_loads(observable->record, 0, NULL));
    if (observable->index != NO_INDEX)
        json_object_set_new(name, "index", json_integer((json_int_t)observable->index));
    json_object_set_new(name, "key", json_string(observable->key));
    return name;
}

/* A block, while it is taken in. */
struct sampling {
    struct catalogue *catalogue;
    const char *job;
    const json_t *keys;
    struct map *occurrences; /* counts, by a record's text */
    struct flow_reading flows;
    size_t count;
    struct values values;
};

static void append_number(struct sampling *sampling, size_t id, double number) {
    struct values *values = &sampling->values;
    struct id_range *last = values->range_count ? &values->ranges[values->range_count - 1] : NULL;
    if (last && last->first_id + last->count == id) {
        last->count++;
    } else {
        values->ranges = grown(values->ranges, values->range_count, sizeof *values->ranges);
        values->ranges[values->range_count++] = (struct id_range){id, 1, sampling->count};
    }
    values->numbers = grown(values->numbers, sampling->count, sizeof number);
    values->numbers[sampling->count++] = number;
}

/* `name.record` is the catalogue's own copy, so its address stands for it. */
static void take_value(struct sampling *sampling, const json_t *record, struct observable name,
                       const json_t *value) {
    struct catalogue *catalogue = sampling->catalogue;
    if (!json_is_number(value) && !json_is_null(value))
        return;
    size_t flow = flow_reading_first_point(&sampling->flows, record, name.key);
    size_t id = lookup_number(catalogue->ids, text_format("%p %zx %zx %s %s", (const void *)name.record,
                                                          name.index + 1, flow + 1, sampling->job, name.key));
    if (id == catalogue->count) {
        name.key = map_intern(catalogue->texts, name.key);
        catalogue->observables = grown(catalogue->observables, catalogue->count, sizeof name);
        catalogue->observables[catalogue->count++] = name;
    }
    double number = json_is_number(value) ? json_number_value(value) : nan("");
    append_number(
        sampling, id,
        flow_reading_take(&sampling->flows, record, name.key, id, number, &catalogue->observables[id].scale));
}

/* Two branches can log the same axes. They are kept apart by `occurrence`, from 2 on. */
static const char *record_name(struct sampling *sampling, json_t *record) {
    json_t *name = json_pack("{ss}", "event", record_text(record, "event")), *value;
    const char *key;
    json_object_foreach(record, key, value) {
        if (series_key_kind(sampling->keys, record, key) != KEY_RESULT)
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
        if (series_key_kind(sampling->keys, record, key) != KEY_RESULT)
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

struct values catalogue_values(struct catalogue *catalogue, const char *job, const struct log_block *block) {
    struct sampling sampling = {.catalogue = catalogue,
                                .job = job,
                                .keys = series_keys_of(block->done),
                                .occurrences = map_create(),
                                .flows = flow_reading_begin()};
    for (size_t i = 0; i < json_array_size(block->records); i++) {
        json_t *record = json_array_get(block->records, i);
        if (series_keys_have(sampling.keys, record)) {
            note_series(&sampling, record);
            take_record(&sampling, record);
        }
    }
    map_destroy(sampling.occurrences);
    flow_reading_end(&sampling.flows);
    /* A copy, since shrinking in place would leave holes that no later block fits. */
    struct values values = sampling.values;
    values.numbers = allocate(sampling.count, sizeof(double));
    if (sampling.count > 0)
        memcpy(values.numbers, sampling.values.numbers, sampling.count * sizeof(double));
    free(sampling.values.numbers);
    return values;
}
