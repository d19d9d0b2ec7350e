/* <polyakov>. A line along t is handed from slab to slab, so its product has one order however they fall. */
#include "field/record_builder.h"
#include "job/parameters.h"

#include <math.h>

static const char *const directions[] = {"x", "y", "z", "t", NULL};

static int direction_of(const struct action *action) {
    return *(const int *)action->stage->parameters;
}

static bool read_polyakov(struct stage *stage, struct failure *failure) {
    (void)failure;
    int *direction = stage->parameters;
    *direction = parameter_keyword(stage, "direction", directions, TIME);
    parameter_label(stage);
    stage->uses_time_links = stage->needs_line = *direction == TIME;
    stage->sum_count = COMPLEX_SUMS;
    return true;
}

static void extend_product(struct slab *slab) {
    if (slab->count)
        slab->kernels->polyakov_time(slab->grid, slab->line.product, slab->first_time == 0,
                                     slab->links.along[TIME], slab_slices(slab, 0), slab->line.trace);
}

static bool run_along_time(const struct action *action, struct slab *slab) {
    /* A streaming job never changes a time link, so one line serves all of its measurements. */
    if (!slab->line.current) {
        if (!slab->peers)
            extend_product(slab);
        else if (!slab->peers->relay(slab, slab->line.product, extend_product))
            return false;
        slab->line.current = slab->streams;
    }
    if (slab->count && slab->first_time + slab->count == slab->grid->lattice.extent[TIME])
        totals_add(slab->totals, action->first_sum, COMPLEX_SUMS, slab->line.trace, 1);
    return true;
}

static bool run_polyakov(struct action *action, struct slab *slab) {
    int mu = direction_of(action);
    if (mu == TIME)
        return run_along_time(action, slab);
    slab->kernels->polyakov_space(slab->grid, slab->links.along[mu], mu, slab_slices(slab, 0), slab->sums);
    slab_add_sums(slab, action->first_sum, COMPLEX_SUMS);
    return true;
}

static void log_polyakov(const struct action *action, struct record_builder *builder) {
    const struct lattice *lattice = builder->lattice;
    int mu = direction_of(action);
    double norm = (double)lattice_sites(lattice) / lattice->extent[mu] * lattice->colors;
    double re = action_total(builder, action, COMPLEX_RE) / norm;
    double im = action_total(builder, action, COMPLEX_IM) / norm;
    record_begin(builder, action, "polyakov");
    record_value(builder, "direction", json_string(directions[mu]));
    record_real(builder, "re", re);
    record_real(builder, "im", im);
    record_real(builder, "abs", hypot(re, im));
}

const struct stage_type polyakov_type = {
    .name = "polyakov",
    .role = ROLE_READS,
    .parameter_bytes = sizeof(int),
    .read = read_polyakov,
    .run = run_polyakov,
    .log = log_polyakov,
};
