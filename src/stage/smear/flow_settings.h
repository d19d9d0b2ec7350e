/* The attributes of <flow>. */
#pragma once

#include "field/links/clover.h"
#include "field/links/flow_clock.h"
#include "field/links/stout_step.h"

struct flow {
    struct flow_steps steps;
    long every;       /* steps between log records */
    double tolerance; /* 0 if the steps are fixed */
    double reference;
    struct stout_step force; /* of a step of size 1 */
    struct clover_settings clover;
};

bool read_flow(struct stage *stage, struct failure *failure);

/* Of the Runge-Kutta scheme. */
double largest_stable_step(const struct flow *flow);

/* The number of log records at or before a step, the first aside. The last step is always logged. */
static inline size_t records_until(const struct flow *flow, long step) {
    return (size_t)((step + flow->every - 1) / flow->every);
}
