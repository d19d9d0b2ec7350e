#include "report/flow_points.h"

#include "base/memory.h"
#include "field/links/flow_scale.h"

#include <stdlib.h>
#include <string.h>

struct flow_reading flow_reading_begin(void) {
    return (struct flow_reading){.flow_ends = map_create()};
}

void flow_reading_end(struct flow_reading *reading) {
    map_destroy(reading->flow_ends);
    free(reading->points);
}

static bool is_scale(const json_t *record, const char *key) {
    return (strcmp(key, "t0") == 0 || strcmp(key, "w0") == 0) && record_is(record, "scale");
}

size_t flow_reading_first_point(const struct flow_reading *reading, const json_t *record, const char *key) {
    return is_scale(record, key) && reading->point_count > 0 ? reading->points->id : NO_INDEX;
}

static char *end_key(const struct flow_point *point, const char *key) {
    return text_format("%.12g %lld %a %s", point->time, point->step, point->t2e, key);
}

/* A flow that continues another begins at the time, step and value at which that one ended. */
static struct scale *scale_create(const struct flow_reading *reading, const json_t *record, const char *key) {
    const json_t *reference = json_object_get(record, "reference");
    size_t count = reading->point_count;
    struct scale *scale = allocate(1, sizeof *scale + count * sizeof *scale->points);
    scale->is_w0 = strcmp(key, "w0") == 0;
    scale->adapts = json_object_get(record, "steps_taken");
    scale->reference = reference ? json_number_value(reference) : FLOW_REFERENCE;
    scale->earlier = count > 0 && reading->points->time > 0
                         ? lookup_find(reading->flow_ends, end_key(reading->points, key))
                         : NO_INDEX;
    for (; scale->point_count < count; scale->point_count++)
        scale->points[scale->point_count] = reading->points[scale->point_count];
    return scale;
}

bool lacks_flow_time(const json_t *record, const char *key) {
    return is_scale(record, key) && json_object_get(record, "reason");
}

void flow_reading_take(struct flow_reading *reading, const json_t *record, const char *key, size_t id,
                       double number, struct scale **scale) {
    if (strcmp(key, "t2e") == 0 && record_is(record, "flow")) {
        reading->points = grown(reading->points, reading->point_count, sizeof *reading->points);
        reading->points[reading->point_count++] = (struct flow_point){
            id, json_number_value(json_object_get(record, "time")), number, record_count(record, "step")};
    }
    if (!is_scale(record, key))
        return;
    if (!*scale)
        *scale = scale_create(reading, record, key);
    if (reading->point_count > 0 && !lacks_flow_time(record, key))
        lookup_set(reading->flow_ends, end_key(&reading->points[reading->point_count - 1], key), id);
}

void flow_reading_pass(struct flow_reading *reading, const json_t *record) {
    if (record_is(record, "scale"))
        reading->point_count = 0;
}
