/* Finding, among a block's records, the points of t^2 E that each t0 and w0 comes from. An ensemble's scales
 * are derived from its mean curve, and are not means themselves (report/scales.h). */
#pragma once

#include "log/log_reader.h"
#include "report/lookup.h"

struct flow_point {
    size_t id;        /* of t^2 E */
    double time, t2e; /* the value is that of the block being read */
    json_int_t step;
};

/* What t0 or w0 is found from. */
struct scale {
    bool is_w0;
    bool adapts; /* its steps, so that there are more of them than it logs */
    double reference;
    size_t earlier; /* the id of the same scale of the flow that this one continues, or NO_INDEX */
    size_t point_count;
    struct flow_point points[];
};

struct flow_reading {
    struct map *flow_ends; /* ids of scales, by their flow's last point */
    size_t point_count;
    struct flow_point *points; /* of the flow under way */
};

struct flow_reading flow_reading_begin(void);
void flow_reading_end(struct flow_reading *reading);

/* For a scale, the id of its flow's first point, since the inputs of one job can have different flow times.
 * NO_INDEX for any other key. */
size_t flow_reading_first_point(const struct flow_reading *reading, const json_t *record, const char *key);

/* Whether the key is a scale that is null because the flow time of the links is not known. */
bool lacks_flow_time(const json_t *record, const char *key);

/* Takes each number with its id. Makes `*scale` for a scale that has none. */
void flow_reading_take(struct flow_reading *reading, const json_t *record, const char *key, size_t id,
                       double number, struct scale **scale);
/* After the numbers of each record. */
void flow_reading_pass(struct flow_reading *reading, const json_t *record);
