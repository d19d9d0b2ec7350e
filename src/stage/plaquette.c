/* <plaquette> */
#include "stage/observables.h"
#include "stage/parameters.h"
#include "stage/report.h"

static bool read_plaquette(struct stage *stage, struct failure *failure) {
    (void)failure;
    parameter_label(stage);
    stage->reach_ahead = PLAQUETTE_REACH;
    stage->sum_count = PLAQUETTE_SUMS;
    return true;
}

static bool run_plaquette(struct action *action, struct slab *slab) {
    return measure_plaquette(slab, action->first_sum);
}

static void log_plaquette(const struct action *action, struct report *report) {
    struct plaquette mean =
        mean_plaquette(report->totals + action->first_sum, report->lattice, report->boundary);
    report_begin(report, action, "plaquette");
    report_real(report, "total", mean.total);
    report_real(report, "spatial", mean.spatial);
    report_real(report, "temporal", mean.temporal);
}

const struct stage_type plaquette_type = {
    .name = "plaquette",
    .role = ROLE_READS,
    .read = read_plaquette,
    .run = run_plaquette,
    .log = log_plaquette,
};
