/* The flow time of links.
 *
 * A flow goes on from the time at which the last smearing of its links ended, if that was a flow of the
 * same action and anisotropy. Otherwise it starts at 0. Its times are those of the gradient flow, and so give
 * t0 and w0, only if no other flow has come before. */
#pragma once

#include <stdbool.h>

enum flow_action { FLOW_WILSON, FLOW_SYMANZIK, FLOW_ZEUTHEN };
/* By `enum flow_action`, and ending in NULL. */
extern const char *const flow_actions[];

struct flow_kind {
    enum flow_action gauge_action;
    double anisotropy;
};

/* What the clock needs to know of a <flow>. The steps of one that adapts are its logged intervals. */
struct flow_steps {
    struct flow_kind kind;
    long count;
    double size, duration; /* the last step may be shorter */
    double start;          /* the flow time that the job states for the links, or NaN */
};

/* All zeros for links that were never flowed. */
struct flow_clock {
    double time;
    bool running; /* the last smearing was a flow, of this: */
    struct flow_kind kind;
    enum flow_origin {
        ORIGIN_UNFLOWED, /* at time 0 the links had not been flowed */
        ORIGIN_FLOWED,   /* they had, and another action or other smearing has started the clock again */
        ORIGIN_UNKNOWN,  /* they may have been: the input's history is incomplete */
    } origin;
};

/* The clock of a file's links, from its history (io/history.h) or NULL. */
struct flow_clock flow_clock_of_history(const char *history);

static inline bool flow_clock_is_unflowed(struct flow_clock clock) {
    return !clock.running && clock.origin == ORIGIN_UNFLOWED;
}

struct flow_clock flow_clock_after_smearing(struct flow_clock clock);
struct flow_clock flow_clock_at_start(struct flow_clock clock, const struct flow_steps *flow);
struct flow_clock flow_clock_at_end(struct flow_clock clock, const struct flow_steps *flow);

/* Whether the flow goes on with the curve that ended at `clock`. */
bool flow_clock_goes_on(struct flow_clock clock, const struct flow_steps *flow);

/* The time after `steps` of the flow's steps. Rounded in decimal, so that three steps of 0.1 give 0.3. */
double flow_time(struct flow_clock at_start, const struct flow_steps *flow, long steps);
