/* <radius>: the width of a smeared point source, and its profile in shells of equal distance. */
#include "base/memory.h"
#include "field/source/batch.h"
#include "field/transfers.h"
#include "job/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

struct radius_series {
    struct series moments, shells;
};

static bool has_profile(const struct action *action) {
    return *(const bool *)action->stage->parameters;
}

static bool read_radius(struct stage *stage, struct failure *failure) {
    static const char *const switches[] = {"false", "true", NULL};
    if (source_set_of(stage->source)->kind != SOURCE_POINT)
        return element_fail(
            stage->element, failure,
            "needs a point source, from which to measure distances; use <source type=\"point\">");
    *(bool *)stage->parameters = parameter_keyword(stage, "profile", switches, false);
    parameter_label(stage);
    source_set_of(stage->source)->is_squared = true;
    stage->sum_count = MOMENT_SUMS;
    return true;
}

/* One for each squared distance up to the largest; not all of them hold sites. */
static size_t shell_count(const struct lattice *lattice) {
    size_t count = 1;
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        count += (size_t)(lattice->extent[mu] / 2) * (size_t)(lattice->extent[mu] / 2);
    return count;
}

static size_t shell_of(const struct lattice *lattice, const int *centre, size_t site) {
    size_t r2 = 0;
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        int extent = lattice->extent[mu];
        int distance = abs((int)(site % (size_t)extent) - centre[mu]);
        size_t nearest = (size_t)MIN(distance, extent - distance);
        r2 += nearest * nearest;
        site /= (size_t)extent;
    }
    return r2;
}

static bool prepare_radius(struct action *action, const struct preparation *given, struct failure *failure) {
    (void)failure;
    struct radius_series *series = action->data;
    size_t shells = has_profile(action) ? shell_count(&given->input->lattice) : 0;
    series->moments = action_reserve(action, (struct series){.rows = 1, .width = MOMENT_SUMS});
    series->shells = action_reserve(action, (struct series){.rows = 1, .width = shells});
    action->log_records += shells;
    return true;
}

static size_t profile_bytes(const struct lattice *lattice) {
    struct encoding encoding = plain_vectors(lattice->colors);
    return slice_sites(lattice) * site_bytes(&encoding, lattice->colors);
}

static struct workspace radius_workspace(const struct action *action, const struct slab_shape *shape) {
    return batch_workspace(action->source, shape,
                           has_profile(action) ? profile_bytes(&shape->grid->lattice) : 0);
}

static void bin_density(const struct action *action, struct slab *slab, const double *reals,
                        size_t per_site) {
    const struct lattice *lattice = &slab->grid->lattice;
    size_t count = shell_count(lattice);
    struct sum *shells = allocate(count, sizeof *shells);
    for (size_t site = 0; site < slice_sites(lattice); site++) {
        double density = 0;
        for (size_t i = site * per_site; i < (site + 1) * per_site; i++)
            density += reals[i] * reals[i];
        struct sum *shell = &shells[shell_of(lattice, action->source->at, site)];
        *shell = sum_add(*shell, density);
    }
    series_add(slab->totals, &((const struct radius_series *)action->data)->shells, 0, shells, 1);
    free(shells);
}

static bool measure_profile(const struct action *action, struct slab *slab) {
    const struct lattice *lattice = &slab->grid->lattice;
    void *raw = batch_scratch(action->source, slab);
    /* A field that is not finite shows in the moments. */
    slab->kernels->encode_vectors(slab->grid, raw, plain_vectors(lattice->colors),
                                  action->source->batch.vectors, NULL);
    double *reals = allocate(1, profile_bytes(lattice));
    bool ok = drain_to_host(slab->device, reals, raw, profile_bytes(lattice), slab->failure);
    if (ok)
        bin_density(action, slab, reals, profile_bytes(lattice) / slice_sites(lattice) / sizeof *reals);
    free(reals);
    return ok;
}

static bool apply_radius(struct action *action, struct slab *slab) {
    const struct radius_series *series = action->data;
    slab->kernels->moments(slab->grid, action->source->batch.vectors, action->source->at, slab->sums);
    series_add(slab->totals, &series->moments, 0, slab->sums, 1);
    return !has_profile(action) || measure_profile(action, slab);
}

/* The density is the mean over a shell's sites, of all fields: times `sites`, it adds up to the norm. */
static void log_profile(const struct action *action, struct record_builder *builder) {
    const struct radius_series *series = action->data;
    size_t count = series->shells.width;
    long *sites = allocate(count, sizeof *sites);
    for (size_t site = 0; site < slice_sites(builder->lattice); site++)
        sites[shell_of(builder->lattice, action->source->at, site)]++;
    for (size_t r2 = 0; r2 < count; r2++) {
        if (!sites[r2])
            continue;
        record_begin(builder, action, "profile");
        record_axis(builder, "r2", json_integer((json_int_t)r2));
        record_constant(builder, "sites", json_integer(sites[r2]));
        record_real(builder, "density",
                    series_value(builder->totals, &series->shells, 0, r2) * source_copies(action->source) /
                        (double)sites[r2]);
    }
    free(sites);
}

static void log_radius(const struct action *action, struct record_builder *builder) {
    const struct radius_series *series = action->data;
    const struct sum *sums = series_row(builder->totals, &series->moments, 0);
    record_begin(builder, action, "radius");
    record_real(builder, "rms", sqrt(sum_value(sums[MOMENT_DENSITY_R2]) / sum_value(sums[MOMENT_DENSITY])));
    record_real(builder, "rms_amplitude",
                sqrt(sum_value(sums[MOMENT_AMPLITUDE_R2]) / sum_value(sums[MOMENT_AMPLITUDE])));
    if (has_profile(action))
        log_profile(action, builder);
}

const struct stage_type radius_type = {
    .name = "radius",
    .role = ROLE_ON_SOURCE,
    .parameter_bytes = sizeof(bool),
    .action_bytes = sizeof(struct radius_series),
    .read = read_radius,
    .prepare = prepare_radius,
    .workspace = radius_workspace,
    .apply = apply_radius,
    .log = log_radius,
};
