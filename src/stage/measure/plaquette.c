/* <plaquette> */
#include "field/links/observables.h"
#include "field/record_builder.h"
#include "job/parameters.h"

static bool launch_plaquette(struct action *action, struct slab *slab, long index) {
    (void)index;
    measure_plaquette_with_ends(slab, action->data);
    return true;
}

static bool prepare_plaquette(struct action *action, const struct preparation *given,
                              struct failure *failure) {
    (void)given, (void)failure;
    struct series *series = action->data;
    *series = action_reserve(action, (struct series){.rows = PLAQUETTE_ROWS, .width = PLAQUETTE_SUMS});
    action_add_pass(action, plaquette_pass, launch_plaquette);
    return true;
}

static void log_plaquette(const struct action *action, struct record_builder *builder) {
    struct plaquette mean = mean_plaquette(series_row(builder->totals, action->data, ALL_SLICES),
                                           builder->lattice, builder->boundary);
    record_begin(builder, action, "plaquette");
    record_real(builder, "total", mean.total);
    record_real(builder, "spatial", mean.spatial);
    record_real(builder, "temporal", mean.temporal);
}

const struct stage_type plaquette_type = {
    .name = "plaquette",
    .action_bytes = sizeof(struct series),
    .read = read_label_only,
    .prepare = prepare_plaquette,
    .log = log_plaquette,
};
