/* <plaquette> */
#include "field/links/observables.h"
#include "field/record_builder.h"
#include "job/parameters.h"

static bool read_plaquette(struct stage *stage, struct failure *failure) {
    (void)failure;
    parameter_label(stage);
    stage->reach_ahead = PLAQUETTE_REACH;
    stage->sum_count = PLAQUETTE_SUMS + EDGE_SUMS;
    return true;
}

static bool run_plaquette(struct action *action, struct slab *slab) {
    if (!measure_plaquette(slab, action->first_sum))
        return false;
    sum_edge_plaquettes(slab, action->first_sum + PLAQUETTE_SUMS);
    return true;
}

static void log_plaquette(const struct action *action, struct record_builder *builder) {
    struct plaquette mean =
        mean_plaquette(builder->totals + action->first_sum, builder->lattice, builder->boundary);
    record_begin(builder, action, "plaquette");
    record_real(builder, "total", mean.total);
    record_real(builder, "spatial", mean.spatial);
    record_real(builder, "temporal", mean.temporal);
}

const struct stage_type plaquette_type = {
    .name = "plaquette",
    .role = ROLE_READS,
    .read = read_plaquette,
    .run = run_plaquette,
    .log = log_plaquette,
};
