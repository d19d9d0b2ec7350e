#include "report/observables.h"

#include "base/memory.h"
#include "log/log_reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fields that say which measurement a record is. Every other number in it is a result. */
static const char *const indices[] = {"event", "label", "step", "source", "source_step", "direction",
                                      "time",  "r",     "t",    "r2",     "sites",       "reference"};
static const char *const bookkeeping_events[] = {"input", "output", "source-file"};

static bool among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

struct catalogue catalogue_create(void) {
    return (struct catalogue){json_array(), json_array(), json_object()};
}

void catalogue_destroy(struct catalogue *catalogue) {
    json_decref(catalogue->names);
    json_decref(catalogue->flows);
    json_decref(catalogue->ids);
}

struct sampling {
    struct catalogue *catalogue;
    json_t *occurrences; /* by the text of a measurement's indices */
    json_t *flow;        /* under way */
    json_t *flow_ends;   /* flows, by the place at which they ended */
    char *place;         /* of the last `flow` record: its time and step */
    struct sample *samples;
    size_t count;
};

/* Takes one result of `measurement`, whose indices read `text`. */
static void take_value(struct sampling *sampling, json_t *measurement, const char *text, const char *key,
                       const json_t *value) {
    struct catalogue *catalogue = sampling->catalogue;
    bool is_scale = record_is(measurement, "scale") && (strcmp(key, "t0") == 0 || strcmp(key, "w0") == 0);
    char *full_text = text_format("%s %s", text, key);
    json_t *id = json_object_get(catalogue->ids, full_text);
    if (!id) {
        id = json_integer((json_int_t)json_array_size(catalogue->names));
        json_object_set_new(catalogue->ids, full_text, id);
        json_t *name = json_copy(measurement);
        json_object_set_new(name, "key", json_string(key));
        json_array_append_new(catalogue->names, name);
        json_array_append(catalogue->flows, is_scale ? sampling->flow : json_null());
    }
    free(full_text);
    if (record_is(measurement, "flow") && strcmp(key, "t2e") == 0)
        json_array_append(json_object_get(sampling->flow, "points"), id);
    if (is_scale)
        json_object_set(sampling->flow, key, id);
    sampling->samples[sampling->count++] = (struct sample){
        (size_t)json_integer_value(id), json_is_number(value) ? json_number_value(value) : nan("")};
}

/* Two branches can log the same indices. They are kept apart by `occurrence`, from 2 on. */
static char *count_occurrence(struct sampling *sampling, json_t *measurement) {
    char *text = json_dumps(measurement, JSON_COMPACT);
    json_int_t occurrence = json_integer_value(json_object_get(sampling->occurrences, text)) + 1;
    json_object_set_new(sampling->occurrences, text, json_integer(occurrence));
    if (occurrence == 1)
        return text;
    free(text);
    json_object_set_new(measurement, "occurrence", json_integer(occurrence));
    return json_dumps(measurement, JSON_COMPACT);
}

static json_t *flow_create(void) {
    return json_pack("{s[]}", "points");
}

/* A flow that continues another begins at the time and step at which that one ended. */
static void follow_flow(struct sampling *sampling, const json_t *record) {
    double time = json_number_value(json_object_get(record, "time"));
    bool is_first = !sampling->place;
    free(sampling->place);
    sampling->place = text_format("%.12g %lld", time, record_count(record, "step"));
    json_t *earlier = json_object_get(sampling->flow_ends, sampling->place);
    if (is_first && time > 0 && earlier)
        json_object_set(sampling->flow, "earlier", earlier);
}

static void take_record(struct sampling *sampling, json_t *record, const char *job) {
    if (record_is(record, "flow"))
        follow_flow(sampling, record);
    json_t *measurement = json_object(), *value;
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        if ((value = json_object_get(record, indices[i])))
            json_object_set(measurement, indices[i], value);
    char *own = count_occurrence(sampling, measurement), *text = text_format("%s %s", job, own);
    const char *key;
    json_object_foreach(record, key, value) {
        if ((json_is_number(value) || json_is_null(value)) && !among(key, indices, COUNT_OF(indices)))
            take_value(sampling, measurement, text, key, value);
    }
    if (record_is(record, "scale")) {
        if (sampling->place)
            json_object_set(sampling->flow_ends, sampling->place, sampling->flow);
        json_decref(sampling->flow);
        sampling->flow = flow_create();
        free(sampling->place);
        sampling->place = NULL;
    }
    free(text);
    free(own);
    json_decref(measurement);
}

struct sample *catalogue_samples(struct catalogue *catalogue, const char *job, const json_t *records,
                                 size_t *count) {
    size_t fields = 0;
    for (size_t i = 0; i < json_array_size(records); i++)
        fields += json_object_size(json_array_get(records, i));
    struct sampling sampling = {.catalogue = catalogue,
                                .occurrences = json_object(),
                                .flow = flow_create(),
                                .flow_ends = json_object(),
                                .samples = allocate(fields, sizeof(struct sample))};
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (!among(record_text(record, "event"), bookkeeping_events, COUNT_OF(bookkeeping_events)))
            take_record(&sampling, record, job);
    }
    json_decref(sampling.occurrences);
    json_decref(sampling.flow);
    json_decref(sampling.flow_ends);
    free(sampling.place);
    *count = sampling.count;
    return reallocate(sampling.samples, sampling.count, sizeof *sampling.samples);
}
