/* <topology>: the clover charge and energy density. */
#include "field/links/observables.h"
#include "field/record_builder.h"
#include "job/parameters.h"

static bool read_topology(struct stage *stage, struct failure *failure) {
    (void)failure;
    parameter_label(stage);
    stage->uses_time_links = true;
    stage->reach_ahead = CLOVER_REACH;
    stage->sum_count = CLOVER_SUMS;
    return true;
}

static bool run_topology(struct action *action, struct slab *slab) {
    return measure_clover(slab, action->first_sum);
}

static void log_topology(const struct action *action, struct record_builder *builder) {
    record_begin(builder, action, "topology");
    record_real(builder, "charge", action_total(builder, action, CLOVER_CHARGE));
    record_real(builder, "energy",
                action_total(builder, action, CLOVER_ENERGY) / (double)lattice_sites(builder->lattice));
}

const struct stage_type topology_type = {
    .name = "topology",
    .role = ROLE_READS,
    .read = read_topology,
    .run = run_topology,
    .log = log_topology,
};
