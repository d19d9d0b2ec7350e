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

static void log_topology(const struct action *action, struct recorder *recorder) {
    record_begin(recorder, action, "topology");
    record_real(recorder, "charge", action_total(recorder, action, CLOVER_CHARGE));
    record_real(recorder, "energy",
                action_total(recorder, action, CLOVER_ENERGY) / (double)lattice_sites(recorder->lattice));
}

const struct stage_type topology_type = {
    .name = "topology",
    .role = ROLE_READS,
    .read = read_topology,
    .run = run_topology,
    .log = log_topology,
};
