#include "report/fluctuations.h"

#include "base/lattice.h"
#include "base/memory.h"
#include "log/log_reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* factor <(x - centre)^power> */
static struct estimate moment(struct chain_ends chains, const struct estimate *x, double centre, int power,
                              double factor) {
    double *history = allocate(history_length(chains), sizeof *history);
    for (size_t i = 0; i < history_length(chains); i++)
        history[i] = factor * pow(x->history[i] - centre, power);
    return estimate_mean(chains, history);
}

/* A variance does not change, to first order, with the mean around which it is taken. */
static struct estimate scaled_variance(struct chain_ends chains, const struct estimate *x, double factor) {
    return moment(chains, x, x->average.mean, 2, factor);
}

static struct estimate binder_cumulant(struct chain_ends chains, const struct estimate *x) {
    struct estimate second = moment(chains, x, 0, 2, 1), fourth = moment(chains, x, 0, 4, 1);
    double square = second.average.mean, ratio = fourth.average.mean / (3 * square * square);
    struct estimate cumulant = estimate_function(
        chains, 1 - ratio, 2,
        (struct partial_derivative[]){{2 * ratio / square, &second}, {-1 / (3 * square * square), &fourth}});
    free(second.history);
    free(fourth.history);
    return cumulant;
}

/* The product of the extents, but for the one along `left_out`. */
static double volume_of(const json_t *dims, const char *left_out) {
    double volume = 1;
    for (size_t mu = 0; mu < DIRECTIONS; mu++)
        volume *= *left_out == "xyzt"[mu] ? 1 : json_number_value(json_array_get(dims, mu));
    return volume;
}

static bool is_row(const json_t *name, const char *event, const char *key) {
    return record_is(name, event) && strcmp(record_text(name, "key"), key) == 0;
}

void derive_fluctuations(struct derivation *derivation, const json_t *name, const struct estimate *measured) {
    struct chain_ends chains = derivation->chains;
    double volume = volume_of(derivation->dims, record_text(name, "direction"));
    if (volume <= 0)
        return;
    if (is_row(name, "plaquette", "total") || is_row(name, "polyakov", "abs"))
        derivation_add(derivation, name, "susceptibility", scaled_variance(chains, measured, volume));
    if (is_row(name, "polyakov", "abs"))
        derivation_add(derivation, name, "binder", binder_cumulant(chains, measured));
    if (is_row(name, "topology", "charge") || is_row(name, "flow", "charge"))
        derivation_add(derivation, name, "susceptibility", moment(chains, measured, 0, 2, 1 / volume));
}
