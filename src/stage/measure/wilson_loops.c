/* <wilson-loops>: planar loops of r by t links, averaged over sites and the three spatial directions. */
#include "base/stop.h"
#include "field/record_builder.h"
#include "job/parameters.h"

#include <sys/param.h>

enum { MAX_LOOP_SIDE = 1024 };

struct loops {
    int max_r, max_t;
};

static bool read_loops(struct stage *stage, struct failure *failure) {
    long max_r = 0;
    long max_t = 0;
    if (!parameter_integer(stage, "max-r", 1, MAX_LOOP_SIDE, &max_r, failure) ||
        !parameter_integer(stage, "max-t", 1, MAX_LOOP_SIDE, &max_t, failure))
        return false;
    *(struct loops *)stage->parameters = (struct loops){(int)max_r, (int)max_t};
    parameter_label(stage);
    stage->uses_time_links = true;
    stage->reach_ahead = (int)max_t;
    stage->spare_fields = DIRECTIONS;
    stage->sum_count = stage->record_count = (size_t)(max_r * max_t);
    return true;
}

static bool prepare_loops(struct action *action, const struct preparation *given, struct failure *failure) {
    const struct loops *loops = action->stage->parameters;
    const int *extent = given->input->lattice.extent;
    int shortest = MIN(extent[0], MIN(extent[1], extent[2]));
    return (loops->max_r <= shortest && loops->max_t <= extent[TIME]) ||
           action_fail(action, failure,
                       "has loops larger than the %dx%dx%dx%d lattice; max-r can be at most %d, and max-t %d",
                       extent[0], extent[1], extent[2], extent[TIME], shortest, extent[TIME]);
}

static size_t loop_index(const struct loops *loops, int r, int t) {
    return (size_t)((r - 1) * loops->max_t + t - 1);
}

static bool run_loops(struct action *action, struct slab *slab) {
    const struct loops *loops = action->stage->parameters;
    const struct kernels *kernels = slab->kernels;
    struct slices own = slab_slices(slab, 0);
    struct links lines = slab_take_links(slab, ALL_LINKS);
    bool ok = slab_share(slab, slab->links, ALL_LINKS, 0, loops->max_t);
    for (int r = 1; ok && r <= loops->max_r; r++) {
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
            kernels->extend_line(slab->grid, lines.along[mu], slab->links.along[mu], mu, r,
                                 slab_slices(slab, loops->max_t));
        for (int t = 1; ok && t <= loops->max_t; t++) {
            kernels->extend_line(slab->grid, lines.along[TIME], slab->links.along[TIME], TIME, t, own);
            kernels->wilson_loop(slab->grid, lines, r, t, own, slab->sums);
            slab_add_sums(slab, action->first_sum + loop_index(loops, r, t), 1);
            ok = keep_going(slab->failure);
        }
    }
    slab_drop_links(slab, lines);
    return ok;
}

static void log_loops(const struct action *action, struct record_builder *builder) {
    const struct loops *loops = action->stage->parameters;
    double norm = (double)lattice_sites(builder->lattice) * SPACE_DIRECTIONS * builder->lattice->colors;
    for (int r = 1; r <= loops->max_r; r++)
        for (int t = 1; t <= loops->max_t; t++) {
            record_begin(builder, action, "wilson-loop");
            record_integer(builder, "r", r);
            record_integer(builder, "t", t);
            record_real(builder, "value", action_total(builder, action, loop_index(loops, r, t)) / norm);
        }
}

const struct stage_type wilson_loops_type = {
    .name = "wilson-loops",
    .role = ROLE_READS,
    .parameter_bytes = sizeof(struct loops),
    .read = read_loops,
    .prepare = prepare_loops,
    .run = run_loops,
    .log = log_loops,
};
