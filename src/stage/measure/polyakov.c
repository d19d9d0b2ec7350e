/* <polyakov>. The lines along t are the state of a sequential pass, so their product has one order however
 * the lattice is cut. */
#include "field/links/polyakov_correlator.h"
#include "field/record_builder.h"
#include "job/parameters.h"

#include <math.h>

static const char *const directions[] = {"x", "y", "z", "t", NULL};

struct polyakov {
    int direction;
    bool has_correlator;
};

struct polyakov_series {
    struct series loop, correlator;
};

static int direction_of(const struct action *action) {
    return ((const struct polyakov *)action->stage->parameters)->direction;
}

static bool has_correlator(const struct action *action) {
    return ((const struct polyakov *)action->stage->parameters)->has_correlator;
}

static bool read_polyakov(struct stage *stage, struct failure *failure) {
    struct polyakov *settings = stage->parameters;
    settings->direction = parameter_keyword(stage, "direction", directions, TIME);
    settings->has_correlator = parameter_added_switch(stage, "correlator");
    stage->winds_around_time = settings->direction == TIME;
    stage->averages_all_slices = true;
    if (settings->has_correlator && settings->direction != TIME)
        return element_fail(stage->element, failure, "has a correlator only for direction=\"t\"");
    return read_label_only(stage, failure);
}

static bool launch_polyakov(struct action *action, struct slab *slab, long index) {
    (void)index;
    const struct polyakov_series *series = action->data;
    int mu = direction_of(action);
    const void *links = slab->in[CURRENT_LINKS].along[mu];
    if (mu != TIME) {
        slab->kernels->polyakov_space(slab->grid, links, mu, slab_slices(slab, 0), slab->sums);
        slab_add_sums(slab, &series->loop, 0);
        return true;
    }
    slab->kernels->polyakov_time(slab->grid, slab->state, slab->times.first == 0, links, slab_slices(slab, 0),
                                 slab->sums);
    if (slab->times.end < slab->grid->lattice.extent[TIME])
        return true;
    series_add(slab->totals, &series->loop, 0, slab->sums, 1);
    return !has_correlator(action) || correlate_lines(slab, slab->state, &series->correlator);
}

/* Spatial smearing leaves the lines along t as they are, so one state serves any number of measurements. */
static const struct action *same_measurement(const struct action *action) {
    if (direction_of(action) != TIME)
        return NULL;
    const struct action *earlier = action->last_alike;
    while (earlier && (direction_of(earlier) != TIME || (has_correlator(action) && !has_correlator(earlier))))
        earlier = earlier->last_alike;
    bool is_same = earlier && (earlier->last_smearing == action->last_smearing ||
                               !((earlier->call->changed | action->call->changed) & TIME_LINKS));
    return is_same ? earlier : NULL;
}

static bool prepare_polyakov(struct action *action, const struct preparation *given,
                             struct failure *failure) {
    (void)failure;
    struct polyakov_series *series = action->data;
    size_t distances = has_correlator(action) ? correlator_distances(&given->input->lattice) : 0;
    action->log_records += distances;
    const struct action *same = same_measurement(action);
    if (same) {
        *series = *(const struct polyakov_series *)same->data;
        return true;
    }
    int mu = direction_of(action);
    series->loop = action_reserve(action, (struct series){.rows = 1, .width = COMPLEX_SUMS});
    series->correlator = action_reserve(action, (struct series){.rows = 1, .width = distances});
    action_add_pass(action,
                    (struct pass){.reads = 1U << mu, .has_results = true, .is_sequential = mu == TIME},
                    launch_polyakov);
    return true;
}

static struct workspace polyakov_workspace(const struct action *action, const struct slab_shape *shape) {
    return (struct workspace){
        .state = direction_of(action) == TIME ? shape->grid->link_slice_bytes : 0,
        .scratch = has_correlator(action) ? correlator_scratch_bytes(&shape->grid->lattice) : 0};
}

static void log_polyakov(const struct action *action, struct record_builder *builder) {
    const struct polyakov_series *series = action->data;
    const struct lattice *lattice = builder->lattice;
    int mu = direction_of(action);
    double norm = (double)lattice_sites(lattice) / lattice->extent[mu] * lattice->colors;
    double re = series_value(builder->totals, &series->loop, 0, COMPLEX_RE) / norm;
    double im = series_value(builder->totals, &series->loop, 0, COMPLEX_IM) / norm;
    record_begin(builder, action, "polyakov");
    record_axis(builder, "direction", json_string(directions[mu]));
    record_real(builder, "re", re);
    record_real(builder, "im", im);
    record_real(builder, "abs", hypot(re, im));
    for (size_t r = 0; has_correlator(action) && r < series->correlator.width; r++) {
        record_begin(builder, action, "polyakov-correlator");
        record_axis(builder, "r", json_integer((json_int_t)r));
        record_real(builder, "value", series_value(builder->totals, &series->correlator, 0, r));
    }
}

const struct stage_type polyakov_type = {
    .name = "polyakov",
    .parameter_bytes = sizeof(struct polyakov),
    .action_bytes = sizeof(struct polyakov_series),
    .read = read_polyakov,
    .prepare = prepare_polyakov,
    .workspace = polyakov_workspace,
    .log = log_polyakov,
};
