#include "field/links/flow_clock.h"

#include "job/parameters.h"

#include <libxml/parser.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const flow_actions[] = {"wilson", "symanzik", "zeuthen", NULL};

struct flow_clock flow_clock_after_smearing(struct flow_clock clock) {
    return clock.running ? (struct flow_clock){.origin = ORIGIN_FLOWED} : clock;
}

bool flow_clock_goes_on(struct flow_clock clock, const struct flow_steps *flow) {
    return clock.running && clock.kind.gauge_action == flow->kind.gauge_action &&
           clock.kind.anisotropy == flow->kind.anisotropy &&
           (isnan(flow->start) || flow->start == clock.time);
}

struct flow_clock flow_clock_at_start(struct flow_clock clock, const struct flow_steps *flow) {
    if (!isnan(flow->start))
        clock = (struct flow_clock){.time = flow->start};
    else if (!flow_clock_goes_on(clock, flow))
        clock = flow_clock_after_smearing(clock);
    clock.running = true;
    clock.kind = flow->kind;
    return clock;
}

struct flow_clock flow_clock_at_end(struct flow_clock clock, const struct flow_steps *flow) {
    if (flow->count == 0)
        return clock;
    clock = flow_clock_at_start(clock, flow);
    clock.time = flow_time(clock, flow, flow->count);
    return clock;
}

double flow_time(struct flow_clock at_start, const struct flow_steps *flow, long steps) {
    char text[32];
    snprintf(text, sizeof text, "%.15g",
             at_start.time + (steps < flow->count ? (double)steps * flow->size : flow->duration));
    return strtod(text, NULL);
}

/* Reading a history. Whatever is missing or not understood leaves the clock unknown. */

static const struct flow_clock unknown_clock = {.origin = ORIGIN_UNKNOWN};

/* Bounds the work on a history whose <repeat> elements no job could have run. */
enum { MAX_HISTORY_VISITS = 8000000 };

struct replay {
    struct flow_clock clock;
    long visits;
};

static bool is_named(const xmlNode *node, const char *name) {
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static const xmlNode *child_named(const xmlNode *parent, const char *name) {
    const xmlNode *child = parent ? parent->children : NULL;
    while (child && !is_named(child, name))
        child = child->next;
    return child;
}

/* NULL if it is absent. */
static const char *attribute_text(const xmlNode *node, const char *name) {
    const xmlAttr *attribute = xmlHasProp(node, (const xmlChar *)name);
    if (!attribute)
        return NULL;
    return attribute->children && attribute->children->content ? (const char *)attribute->children->content
                                                               : "";
}

/* NaN unless it is a finite number, and not negative. */
static double attribute_number(const xmlNode *node, const char *name) {
    const char *text = attribute_text(node, name);
    char *end = NULL;
    double value = text ? strtod(text, &end) : 0;
    return end != text && !*end && isfinite(value) && value >= 0 ? value : nan("");
}

static struct flow_clock replay_flow(struct flow_clock clock, const xmlNode *node) {
    const char *action = attribute_text(node, "action");
    struct flow_steps flow = {
        .kind.anisotropy = attribute_text(node, "anisotropy") ? attribute_number(node, "anisotropy") : 1,
        .duration = attribute_number(node, "time"),
        .start = attribute_number(node, "start")};
    flow.size = attribute_text(node, "interval") ? flow.duration : attribute_number(node, "step");
    double count = round(flow.duration / flow.size);
    enum flow_action *named = &flow.kind.gauge_action;
    while (action && flow_actions[*named] && strcmp(action, flow_actions[*named]) != 0)
        ++*named;
    if (!flow_actions[*named] || isnan(flow.kind.anisotropy) || !(count <= MAX_SMEARING_STEPS) ||
        (attribute_text(node, "start") && isnan(flow.start)))
        return unknown_clock;
    flow.count = (long)count;
    flow.duration = count * flow.size;
    return flow_clock_at_end(clock, &flow);
}

static void replay_stages(struct replay *replay, const xmlNode *parent) {
    replay->visits++;
    for (const xmlNode *node = parent->children; node; node = node->next) {
        replay->visits++;
        if (is_named(node, "flow")) {
            replay->clock = replay_flow(replay->clock, node);
        } else if (is_named(node, "repeat")) {
            double times = attribute_number(node, "times");
            for (long turn = 0; (double)turn < times && replay->visits <= MAX_HISTORY_VISITS; turn++)
                replay_stages(replay, node);
            if (isnan(times) || replay->visits > MAX_HISTORY_VISITS)
                replay->clock = unknown_clock;
        } else if (node->type == XML_ELEMENT_NODE && !is_named(node, "gauge-fix")) {
            replay->clock = flow_clock_after_smearing(replay->clock);
        }
    }
}

/* `generation` is a <smearctl>, or NULL if it was left out. The parser limits the depth. */
static void replay_generation(struct replay *replay, const xmlNode *generation) {
    const xmlNode *previous = child_named(generation, "previous");
    const xmlNode *stages = child_named(generation, "stages");
    if (child_named(generation, "unflowed")) {
        replay->clock = (struct flow_clock){0};
        return;
    }
    if (previous)
        replay_generation(replay, child_named(previous, "smearctl"));
    if (stages)
        replay_stages(replay, stages);
    else
        replay->clock = unknown_clock;
}

struct flow_clock flow_clock_of_history(const char *history) {
    struct replay replay = {0};
    if (!history)
        return replay.clock;
    xmlDoc *document = xmlReadMemory(history, (int)strlen(history), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    replay_generation(&replay, document ? xmlDocGetRootElement(document) : NULL);
    xmlFreeDoc(document);
    return replay.clock;
}
