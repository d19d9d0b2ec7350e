#include "report/potential.h"

#include "base/memory.h"
#include "log/log_reader.h"

#include <math.h>
#include <stdlib.h>

/* Sommer's value of r^2 F(r) at r0. */
static const double force_at_r0 = 1.65;

/* In errors: what a number needs to count as not zero, and the most by which the two that begin a plateau
 * differ. */
static const double significant = 3, compatible = 1;

/* Smearing and the lattice distort the potential at r = 1. */
enum { FIRST_FORCE_DISTANCE = 2 };

static const char *const
    too_few_heights = "a plateau needs loops of three heights or more; raise max-t",
    *const lost_in_noise =
        "the loops are lost in their noise before a plateau; smear the links more, or add configurations",
    *const still_changing =
        "the effective value still changes at max-t; raise that, or smear the spatial links more",
    *const beyond_loops = "r^2 F stays below 1.65; raise max-r",
    *const too_coarse = "r^2 F is above 1.65 at r = 2.45 already; the lattice is too coarse";

/* For each height t, from 1 on: its estimate, or the reason that there is none. */
struct effective {
    struct estimate estimate;
    const char *reason;
};

static struct effective empty_for(const char *reason) {
    return (struct effective){no_estimate(), reason};
}

static struct effective effective_potential(struct chain_ends chains, const struct estimate *low,
                                            const struct estimate *high) {
    if (!is_positive(low, significant) || !is_positive(high, significant))
        return empty_for(lost_in_noise);
    return (struct effective){
        estimate_function(
            chains, log(low->average.mean / high->average.mean), 2,
            (struct partial_derivative[]){{1 / low->average.mean, low}, {-1 / high->average.mean, high}}),
        NULL};
}

/* From the potential at r - 1, r and r + 1. */
static struct effective interpolate_r0(struct chain_ends chains, double r,
                                       const struct estimate *const potential[3]) {
    double inner = r * (r - 1), outer = r * (r + 1);
    double below = inner * (potential[1]->average.mean - potential[0]->average.mean);
    double above = outer * (potential[2]->average.mean - potential[1]->average.mean);
    struct estimate rise =
        estimate_function(chains, above - below, 3,
                          (struct partial_derivative[]){
                              {inner, potential[0]}, {-inner - outer, potential[1]}, {outer, potential[2]}});
    bool is_rising = is_positive(&rise, significant);
    free(rise.history);
    if (!is_rising)
        return empty_for(lost_in_noise);
    double share = (force_at_r0 - below) / (above - below), r0 = sqrt(inner + share * (outer - inner));
    double slope = (inner - outer) / (2 * r0 * (above - below));
    double by_inner = slope * (1 - share) * inner, by_outer = slope * share * outer;
    return (struct effective){
        estimate_function(chains, r0, 3,
                          (struct partial_derivative[]){{-by_inner, potential[0]},
                                                        {by_inner - by_outer, potential[1]},
                                                        {by_outer, potential[2]}}),
        NULL};
}

/* The potentials at one height lie `stride` apart, from r = 1 on. */
static struct effective effective_r0(struct chain_ends chains, const struct effective *potentials,
                                     size_t stride, size_t distances) {
    for (size_t r = FIRST_FORCE_DISTANCE; r < distances; r++) {
        const struct effective *near = &potentials[(r - 1) * stride], *far = near + stride;
        if (near->reason || far->reason)
            return empty_for(lost_in_noise);
        if ((double)(r * (r + 1)) * (far->estimate.average.mean - near->estimate.average.mean) < force_at_r0)
            continue;
        if (r == FIRST_FORCE_DISTANCE)
            return empty_for(too_coarse);
        return interpolate_r0(
            chains, (double)r,
            (const struct estimate *const[]){&(near - stride)->estimate, &near->estimate, &far->estimate});
    }
    return empty_for(beyond_loops);
}

static bool agree(struct chain_ends chains, const struct estimate *a, const struct estimate *b,
                  double errors) {
    const double rounding = 1e-12;
    struct estimate difference = estimate_difference(chains, a, b);
    free(difference.history);
    return fabs(difference.average.mean) <= errors * difference.average.error + rounding;
}

static bool is_plateau(struct chain_ends chains, const struct effective *values, size_t count, size_t k) {
    bool holds = !values[k - 1].reason && !values[k].reason &&
                 agree(chains, &values[k - 1].estimate, &values[k].estimate, compatible);
    for (size_t later = k + 1; holds && later < count && !values[later].reason; later++)
        holds = agree(chains, &values[k].estimate, &values[later].estimate, significant);
    return holds;
}

/* What ended the last run of effective values. */
static const char *lack_of_plateau(const struct effective *values, size_t count) {
    if (count < 2)
        return too_few_heights;
    size_t end = count;
    while (end > 0 && values[end - 1].reason)
        end--;
    return end == count ? still_changing : values[end].reason;
}

/* `name` has the axis t, which it loses. */
static void add_plateau(struct derivation *derivation, json_t *name, const struct effective *values,
                        size_t count) {
    struct chain_ends chains = derivation->chains;
    for (size_t k = 0; k < count; k++) {
        json_object_set_new(name, "t", json_integer((json_int_t)k + 1));
        if (!values[k].reason)
            derivation_add(derivation, name, "effective", estimate_copy(chains, &values[k].estimate));
    }
    json_object_del(name, "t");
    size_t k = 1;
    while (k < count && !is_plateau(chains, values, count, k))
        k++;
    json_t *row = derivation_add(derivation, name, "value",
                                 k < count ? estimate_copy(chains, &values[k].estimate) : no_estimate());
    json_object_set_new(row, k < count ? "plateau_t" : "reason",
                        k < count ? json_integer((json_int_t)k + 1)
                                  : json_string(lack_of_plateau(values, count)));
}

static json_t *name_like(const json_t *loop, const char *event, size_t r) {
    json_t *name = json_deep_copy(loop);
    json_object_set_new(name, "event", json_string(event));
    if (r > 0)
        json_object_set_new(name, "r", json_integer((json_int_t)r));
    else
        json_object_del(name, "r");
    return name;
}

static void add_rows(struct derivation *derivation, const struct loop_table *table) {
    size_t distances = table->count / table->heights, count = table->heights - 1;
    /* The effective r0 follows the potentials, as if it were one more distance. */
    struct effective *values = allocate((distances + 1) * count, sizeof *values);
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < distances; i++) {
            const struct estimate *loop = &table->loops[i * table->heights + k];
            values[i * count + k] = effective_potential(derivation->chains, loop, loop + 1);
        }
        values[distances * count + k] = effective_r0(derivation->chains, values + k, count, distances);
    }
    for (size_t i = 0; i <= distances; i++) {
        json_t *name =
            i < distances ? name_like(table->name, "potential", i + 1) : name_like(table->name, "r0", 0);
        add_plateau(derivation, name, values + i * count, count);
        json_decref(name);
    }
    for (size_t i = 0; i < (distances + 1) * count; i++)
        free(values[i].estimate.history);
    free(values);
}

static void end_table(struct derivation *derivation, struct loop_table *table) {
    size_t after = derivation->after;
    derivation->after = table->after;
    if (table->count > 0)
        add_rows(derivation, table);
    derivation->after = after;
    for (size_t i = 0; i < table->count; i++)
        free(table->loops[i].history);
    free(table->loops);
    json_decref(table->name);
    table->loops = NULL;
    table->name = NULL;
    table->count = table->heights = 0;
}

static bool is_next_loop(const struct loop_table *table, const json_t *name) {
    size_t r = (size_t)record_count(name, "r"), t = (size_t)record_count(name, "t");
    if (!record_is(name, "wilson-loop"))
        return false;
    return (r == 1 && t == table->count + 1) || (table->count > 0 && r == table->count / table->heights + 1 &&
                                                 t == table->count % table->heights + 1);
}

void derive_potential(struct derivation *derivation, struct loop_table *table, json_t *name,
                      const struct estimate *measured) {
    if (!is_next_loop(table, name))
        end_table(derivation, table);
    if (!is_next_loop(table, name))
        return;
    table->name = table->name ? table->name : json_incref(name);
    table->after = derivation->after;
    table->heights += record_count(name, "r") == 1;
    table->loops = grown(table->loops, table->count, sizeof *table->loops);
    table->loops[table->count++] = estimate_copy(derivation->chains, measured);
}

void note_potential_series(json_t *series) {
    if (json_object_get(series, "wilson-loop"))
        json_object_update_new(series, json_pack("{s{s[ssss]} s{s[sss]}}", "potential", "axes", "label",
                                                 "step", "r", "t", "r0", "axes", "label", "step", "t"));
}
