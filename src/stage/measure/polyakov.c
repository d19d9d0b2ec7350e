/* <polyakov>. The lines along t are the state of a sequential pass, so their product has one order however
 * the lattice is cut. */
#include "field/record_builder.h"
#include "job/parameters.h"

#include <math.h>

static const char *const directions[] = {"x", "y", "z", "t", NULL};

static int direction_of(const struct action *action) {
    return *(const int *)action->stage->parameters;
}

static bool read_polyakov(struct stage *stage, struct failure *failure) {
    int *direction = stage->parameters;
    *direction = parameter_keyword(stage, "direction", directions, TIME);
    stage->winds_around_time = *direction == TIME;
    stage->averages_all_slices = true;
    return read_label_only(stage, failure);
}

static bool launch_polyakov(struct action *action, struct slab *slab, long index) {
    (void)index;
    int mu = direction_of(action);
    const void *links = slab->in[CURRENT_LINKS].along[mu];
    if (mu != TIME) {
        slab->kernels->polyakov_space(slab->grid, links, mu, slab_slices(slab, 0), slab->sums);
        slab_add_sums(slab, action->data, 0);
        return true;
    }
    slab->kernels->polyakov_time(slab->grid, slab->state, slab->times.first == 0, links, slab_slices(slab, 0),
                                 slab->sums);
    if (slab->times.end == slab->grid->lattice.extent[TIME])
        series_add(slab->totals, action->data, 0, slab->sums, 1);
    return true;
}

/* Spatial smearing leaves the lines along t as they are, so one state serves any number of measurements. */
static const struct action *same_measurement(const struct action *action) {
    if (direction_of(action) != TIME)
        return NULL;
    const struct action *earlier = action->last_alike;
    while (earlier && direction_of(earlier) != TIME)
        earlier = earlier->last_alike;
    bool is_same = earlier && (earlier->last_smearing == action->last_smearing ||
                               !((earlier->call->changed | action->call->changed) & TIME_LINKS));
    return is_same ? earlier : NULL;
}

static bool prepare_polyakov(struct action *action, const struct preparation *given,
                             struct failure *failure) {
    (void)given, (void)failure;
    struct series *series = action->data;
    const struct action *same = same_measurement(action);
    if (same) {
        *series = *(const struct series *)same->data;
        return true;
    }
    int mu = direction_of(action);
    *series = action_reserve(action, (struct series){.rows = 1, .width = COMPLEX_SUMS});
    action_add_pass(action,
                    (struct pass){.reads = 1U << mu, .has_results = true, .is_sequential = mu == TIME},
                    launch_polyakov);
    return true;
}

static struct workspace polyakov_workspace(const struct action *action, const struct slab_shape *shape) {
    return (struct workspace){.state = direction_of(action) == TIME ? shape->grid->link_slice_bytes : 0};
}

static void log_polyakov(const struct action *action, struct record_builder *builder) {
    const struct lattice *lattice = builder->lattice;
    int mu = direction_of(action);
    double norm = (double)lattice_sites(lattice) / lattice->extent[mu] * lattice->colors;
    double re = series_value(builder->totals, action->data, 0, COMPLEX_RE) / norm;
    double im = series_value(builder->totals, action->data, 0, COMPLEX_IM) / norm;
    record_begin(builder, action, "polyakov");
    record_axis(builder, "direction", json_string(directions[mu]));
    record_real(builder, "re", re);
    record_real(builder, "im", im);
    record_real(builder, "abs", hypot(re, im));
}

const struct stage_type polyakov_type = {
    .name = "polyakov",
    .parameter_bytes = sizeof(int),
    .action_bytes = sizeof(struct series),
    .read = read_polyakov,
    .prepare = prepare_polyakov,
    .workspace = polyakov_workspace,
    .log = log_polyakov,
};
