/* What <flow> needs of the actions before it: the flow time of its links, and the curve that led there. */
#pragma once

#include "field/links/flow_clock.h"
#include "field/links/flow_scale.h"

struct action;
struct stage;

/* Of one flow on one configuration. An output of links has only the clock. */
struct flow_state {
    struct flow_clock clock;    /* at its start */
    struct action *earlier;     /* the flow whose curve it continues, or NULL */
    struct scale_search search; /* up to its end, once a later flow has needed that; else zeros */
};

/* NULL unless the stage is a <flow>. */
const struct flow_steps *flow_steps_of(const struct stage *stage);
