/* <wilson-loops>: planar loops of r by t links, averaged over sites and the three spatial directions. On a
 * lattice with ends, only the loops that lie within the bulk count. */
#include "base/stop.h"
#include "field/links/ends.h"
#include "field/record_builder.h"
#include "job/parameters.h"

#include <sys/param.h>

enum { MAX_LOOP_SIDE = 1024 };

/* The group of fields for the straight lines of links. */
enum { LINES = 1 };

/* The columns of the series. */
enum { ALL_LOOPS, LOOPS_IN_BULK, LOOP_SUMS };

struct loops {
    int max_r, max_t;
    struct margin margin;
};

static bool read_loops(struct stage *stage, struct failure *failure) {
    long max_r = 0;
    long max_t = 0;
    if (!parameter_integer(stage, "max-r", 1, MAX_LOOP_SIDE, &max_r, failure) ||
        !parameter_integer(stage, "max-t", 1, MAX_LOOP_SIDE, &max_t, failure))
        return false;
    struct loops *loops = stage->parameters;
    *loops = (struct loops){.max_r = (int)max_r, .max_t = (int)max_t};
    parameter_label(stage);
    stage->log_records = (size_t)(max_r * max_t);
    stage->sum_count = LOOP_SUMS * stage->log_records;
    return parameter_margin(stage, &loops->margin, failure);
}

/* The slices on which a loop in the bulk can begin. */
static struct time_range bulk_origins(const struct loops *loops, int t, const struct lattice *lattice,
                                      enum boundary boundary) {
    struct time_range bulk = bulk_slices(loops->margin, boundary, lattice->extent[TIME]);
    return (struct time_range){bulk.first, bulk.end - t};
}

static size_t loop_index(const struct loops *loops, int r, int t) {
    return (size_t)((r - 1) * loops->max_t + t - 1);
}

static void add_loops(struct action *action, struct slab *slab, int r, int t) {
    const struct loops *loops = action->stage->parameters;
    struct time_range origins = bulk_origins(loops, t, &slab->grid->lattice, slab->boundary);
    for (int time = slab->times.first; time < slab->times.end; time++) {
        struct sum sum = slab->sums[time - slab->times.first];
        struct sum terms[LOOP_SUMS] = {sum, range_holds(origins, time) ? sum : (struct sum){0}};
        series_add(slab->totals, action->data, loop_index(loops, r, t), terms, 1);
    }
}

static bool launch_loops(struct action *action, struct slab *slab, long index) {
    (void)index;
    const struct loops *loops = action->stage->parameters;
    const struct kernels *kernels = slab->kernels;
    struct slices own = slab_slices(slab, 0);
    struct links links = slab->in[CURRENT_LINKS], lines = slab->out[LINES];
    for (int r = 1; r <= loops->max_r; r++) {
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
            kernels->extend_line(slab->grid, lines.along[mu], lines.along[mu], links.along[mu], mu, r,
                                 slab_slices(slab, loops->max_t));
        for (int t = 1; t <= loops->max_t; t++) {
            kernels->extend_line(slab->grid, lines.along[TIME], lines.along[TIME], links.along[TIME], TIME, t,
                                 own);
            kernels->wilson_loop(slab->grid, lines, r, t, own, slab->sums);
            add_loops(action, slab, r, t);
            if (!keep_going(slab->failure))
                return false;
        }
    }
    return true;
}

static bool prepare_loops(struct action *action, const struct preparation *given, struct failure *failure) {
    const struct loops *loops = action->stage->parameters;
    const int *extent = given->input->lattice.extent;
    int shortest = MIN(extent[0], MIN(extent[1], extent[2]));
    if (loops->max_r > shortest || loops->max_t > extent[TIME])
        return action_fail(
            action, failure,
            "has loops larger than the %dx%dx%dx%d lattice; max-r can be at most %d, and max-t %d", extent[0],
            extent[1], extent[2], extent[TIME], shortest, extent[TIME]);
    struct series *series = action->data;
    *series = action_reserve(action, (struct series){.rows = action->stage->log_records, .width = LOOP_SUMS});
    struct pass pass = {
        .reads = ALL_LINKS,
        .temporaries = fields_of(LINES, ALL_LINKS),
        .reach.ahead = loops->max_t,
        .ahead = {loops->max_t > 1 ? ALL_LINKS : SPATIAL_LINKS, loops->max_t > 2 ? ALL_LINKS : SPATIAL_LINKS},
        .has_results = true};
    action->prefers_long_slabs = true;
    action_add_pass(action, pass, launch_loops);
    return bulk_suffices(action, loops->margin, loops->max_t + 1, given->input, given->boundary, failure);
}

static bool seal_loops(const struct action *action, const struct record_builder *builder) {
    const struct loops *loops = action->stage->parameters;
    return bulk_suffices(action, loops->margin, loops->max_t + 1, builder->input, builder->boundary,
                         builder->failure);
}

static double mean_loop(const struct action *action, const struct record_builder *builder, int r, int t) {
    const struct loops *loops = action->stage->parameters;
    const struct lattice *lattice = builder->lattice;
    bool in_bulk = has_ends(builder->boundary);
    int slices =
        in_bulk ? range_length(bulk_origins(loops, t, lattice, builder->boundary)) : lattice->extent[TIME];
    return series_value(builder->totals, action->data, loop_index(loops, r, t),
                        in_bulk ? LOOPS_IN_BULK : ALL_LOOPS) /
           ((double)slice_sites(lattice) * slices * SPACE_DIRECTIONS * lattice->colors);
}

static void log_loops(const struct action *action, struct record_builder *builder) {
    const struct loops *loops = action->stage->parameters;
    for (int r = 1; r <= loops->max_r; r++)
        for (int t = 1; t <= loops->max_t; t++) {
            record_begin(builder, action, "wilson-loop");
            record_axis(builder, "r", json_integer(r));
            record_axis(builder, "t", json_integer(t));
            record_real(builder, "value", mean_loop(action, builder, r, t));
        }
}

const struct stage_type wilson_loops_type = {
    .name = "wilson-loops",
    .parameter_bytes = sizeof(struct loops),
    .action_bytes = sizeof(struct series),
    .read = read_loops,
    .prepare = prepare_loops,
    .seal = seal_loops,
    .log = log_loops,
};
