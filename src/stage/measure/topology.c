/* <topology>: the charge and the energy density. */
#include "field/links/clover.h"
#include "field/record_builder.h"
#include "job/parameters.h"

static bool read_topology(struct stage *stage, struct failure *failure) {
    parameter_label(stage);
    return parameter_clover(stage, stage->parameters, failure);
}

static bool launch_topology(struct action *action, struct slab *slab, long index) {
    (void)index;
    clover_measure(slab, action->data, 0, 0);
    return true;
}

static bool prepare_topology(struct action *action, const struct preparation *given,
                             struct failure *failure) {
    struct clover_series *series = action->data;
    series->settings = action->stage->parameters;
    action_add_pass(action, clover_pass(series->settings), launch_topology);
    return clover_reserve(series, action, given, 1, 1, failure);
}

static bool seal_topology(const struct action *action, const struct record_builder *builder) {
    const struct clover_settings *settings = action->stage->parameters;
    return bulk_suffices(action, settings->margin, 1, builder->input, builder->boundary, builder->failure);
}

static void log_topology(const struct action *action, struct record_builder *builder) {
    const struct clover_series *series = action->data;
    struct clover_values values =
        clover_values(series, 0, builder->totals, builder->lattice, builder->boundary);
    record_begin(builder, action, "topology");
    record_real(builder, "charge", values.charge);
    record_real(builder, "energy", values.energy);
    record_energy_parts(builder, values);
    if (series->settings->lists_slices) {
        record_begin(builder, action, "slices");
        record_slices(builder, series, 0);
    }
}

const struct stage_type topology_type = {
    .name = "topology",
    .parameter_bytes = sizeof(struct clover_settings),
    .action_bytes = sizeof(struct clover_series),
    .read = read_topology,
    .prepare = prepare_topology,
    .seal = seal_topology,
    .log = log_topology,
};
