/* <topology>: the clover charge and energy density. */
#include "field/links/observables.h"
#include "field/record_builder.h"
#include "job/parameters.h"

static bool read_topology(struct stage *stage, struct failure *failure) {
    stage->uses_time_links = true;
    return read_label_only(stage, failure);
}

static bool launch_topology(struct action *action, struct slab *slab, long index) {
    (void)index;
    measure_clover(slab, action->data, 0);
    return true;
}

static bool prepare_topology(struct action *action, const struct preparation *given,
                             struct failure *failure) {
    (void)given, (void)failure;
    struct series *series = action->data;
    *series = action_reserve(action, (struct series){.rows = 1, .width = CLOVER_SUMS});
    action_add_pass(action, clover_pass, launch_topology);
    return true;
}

static void log_topology(const struct action *action, struct record_builder *builder) {
    const struct sum *sums = series_row(builder->totals, action->data, 0);
    record_begin(builder, action, "topology");
    record_real(builder, "charge", sum_value(sums[CLOVER_CHARGE]));
    record_real(builder, "energy", sum_value(sums[CLOVER_ENERGY]) / (double)lattice_sites(builder->lattice));
}

const struct stage_type topology_type = {
    .name = "topology",
    .action_bytes = sizeof(struct series),
    .read = read_topology,
    .prepare = prepare_topology,
    .log = log_topology,
};
