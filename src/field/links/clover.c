#include "field/links/clover.h"

#include "base/memory.h"
#include "field/record_builder.h"
#include "job/parameters.h"

#include <stdlib.h>
#include <sys/param.h>

static const char *const strength_names[] = {"clover", "rectangle", "three-loop", NULL};
static const struct clover_sum strengths[] = {
    {1, {{1, 1, 1}}},
    {3, {{1, 1, 5. / 3}, {1, 2, -1. / 6}, {2, 1, -1. / 6}}},
    {3, {{1, 1, 3. / 2}, {2, 2, -3. / 20}, {3, 3, 1. / 90}}},
};

/* A list of this many slices takes the memory of a log record. */
enum { SLICES_PER_RECORD = 8 };

static int longest_side(const struct clover_sum *strength) {
    return strength->terms[strength->count - 1].along;
}

bool parameter_clover(struct stage *stage, struct clover_settings *settings, struct failure *failure) {
    settings->strength = &strengths[parameter_added_keyword(stage, "field-strength", strength_names, 0)];
    settings->lists_slices = parameter_added_switch(stage, "slices");
    settings->margin.least = longest_side(settings->strength);
    return parameter_margin(stage, &settings->margin, failure);
}

/* The group n - 1 has the lines of n links. */
struct pass clover_pass(const struct clover_settings *settings) {
    int side = longest_side(settings->strength);
    struct pass pass = {.reads = ALL_LINKS,
                        .reach.ahead = 2 * side,
                        .ahead = {ALL_LINKS, side == 1 ? SPATIAL_LINKS : ALL_LINKS},
                        .has_results = true};
    for (int group = 1; group < side; group++)
        pass.temporaries |= fields_of(group, ALL_LINKS);
    return pass;
}

bool clover_reserve(struct clover_series *series, struct action *action, const struct preparation *given,
                    size_t rows, size_t lists, struct failure *failure) {
    size_t slices = series->settings->lists_slices ? (size_t)given->input->lattice.extent[TIME] : 0;
    series->totals = action_reserve(action, (struct series){.rows = rows, .width = CLOVER_ROW_SUMS});
    series->lists = action_reserve(
        action, (struct series){.rows = lists * slices, .width = CLOVER_SUMS, .is_by_slice = true});
    action->log_records += lists * howmany(slices, SLICES_PER_RECORD);
    return bulk_suffices(action, series->settings->margin, 1, given->input, given->boundary, failure);
}

/* The slices that enter each of the sums on a lattice with ends. */
static void find_counted(struct time_range counted[CLOVER_SUMS], const struct clover_settings *settings,
                         struct time_range bulk, enum boundary boundary, int extent) {
    counted[PLAQUETTE_SPATIAL] = bulk;
    counted[PLAQUETTE_TEMPORAL] = (struct time_range){bulk.first, bulk.end - 1};
    counted[CLOVER_CHARGE] = slices_inside(boundary, extent, longest_side(settings->strength));
    counted[CLOVER_SPATIAL_ENERGY] = counted[CLOVER_TEMPORAL_ENERGY] =
        range_overlap(bulk, counted[CLOVER_CHARGE]);
}

static void make_lines(struct slab *slab, struct links lines[MAX_LEAF_SIDE], int side) {
    lines[0] = slab->in[CURRENT_LINKS];
    for (int length = 2; length <= side; length++) {
        lines[length - 1] = slab->out[length - 1];
        for (int mu = 0; mu < DIRECTIONS; mu++)
            slab->kernels->extend_line(slab->grid, lines[length - 1].along[mu], lines[length - 2].along[mu],
                                       lines[0].along[mu], mu, length,
                                       slab_slices(slab, mu == TIME ? 2 * side - length : 2 * side));
    }
}

void clover_measure(struct slab *slab, const struct clover_series *series, size_t row, long list) {
    const struct clover_settings *settings = series->settings;
    int side = longest_side(settings->strength), extent = slab->grid->lattice.extent[TIME];
    struct time_range times = {slab->times.first + side, slab->times.end + side}, counted[CLOVER_SUMS];
    struct links lines[MAX_LEAF_SIDE] = {0};
    make_lines(slab, lines, side);
    slab->kernels->clover(slab->grid, lines, settings->strength, slab_places(slab, times), slab->sums);

    find_counted(counted, settings, bulk_slices(settings->margin, slab->boundary, extent), slab->boundary,
                 extent);
    const struct sum *sums = slab->sums;
    for (int time = times.first; time < times.end; time++, sums += CLOVER_SUMS) {
        struct sum terms[CLOVER_ROW_SUMS] = {0};
        for (int i = 0; i < CLOVER_SUMS; i++) {
            terms[i] = sums[i];
            if (range_holds(counted[i], time % extent))
                terms[CLOVER_SUMS + i] = sums[i];
        }
        series_add(slab->totals, &series->totals, row, terms, 1);
        if (settings->lists_slices && list >= 0)
            series_add(slab->totals, &series->lists, (size_t)(list * extent + time % extent), sums, 1);
    }
}

struct clover_values clover_values(const struct clover_series *series, size_t row,
                                   const struct totals *totals, const struct lattice *lattice,
                                   enum boundary boundary) {
    const struct sum *sums = series_row(totals, &series->totals, row);
    int slices = lattice->extent[TIME], temporal_slices = slices;
    if (has_ends(boundary)) {
        sums += CLOVER_SUMS;
        slices = range_length(bulk_slices(series->settings->margin, boundary, slices));
        temporal_slices = slices - 1;
    }
    double sites = (double)slice_sites(lattice) * slices;
    double plaquettes = (double)slice_sites(lattice) * SPACE_DIRECTIONS * (slices + temporal_slices);
    return (struct clover_values){
        .plaquette = sum_value(sum_join(sums[PLAQUETTE_SPATIAL], sums[PLAQUETTE_TEMPORAL])) /
                     (plaquettes * lattice->colors),
        .energy = sum_value(sum_join(sums[CLOVER_SPATIAL_ENERGY], sums[CLOVER_TEMPORAL_ENERGY])) / sites,
        .spatial_energy = sum_value(sums[CLOVER_SPATIAL_ENERGY]) / sites,
        .temporal_energy = sum_value(sums[CLOVER_TEMPORAL_ENERGY]) / sites,
        .charge = sum_value(sums[CLOVER_CHARGE])};
}

void record_energy_parts(struct record_builder *builder, struct clover_values values) {
    record_real(builder, "energy_spatial", values.spatial_energy);
    record_real(builder, "energy_temporal", values.temporal_energy);
}

/* The sum of Nc - Re Tr over a slice's spatial or temporal plaquettes. */
static double plaquette_action(struct sum traces, const struct lattice *lattice) {
    return -sum_value(sum_add(traces, -(double)slice_sites(lattice) * SPACE_DIRECTIONS * lattice->colors));
}

void record_slices(struct record_builder *builder, const struct clover_series *series, size_t list) {
    const struct lattice *lattice = builder->lattice;
    int extent = lattice->extent[TIME];
    bool is_periodic = !has_ends(builder->boundary);
    struct time_range counted[CLOVER_SUMS];
    find_counted(counted, series->settings, slices_inside(builder->boundary, extent, 0), builder->boundary,
                 extent);
    double *energy = allocate((size_t)extent, 3 * sizeof(double));
    double *charge = energy + extent, *action = charge + extent;
    for (int t = 0; t < extent; t++) {
        const struct sum *sums =
            series_row(builder->totals, &series->lists, list * (size_t)extent + (size_t)t);
        if (is_periodic || range_holds(counted[CLOVER_CHARGE], t)) {
            energy[t] = sum_value(sum_join(sums[CLOVER_SPATIAL_ENERGY], sums[CLOVER_TEMPORAL_ENERGY]));
            charge[t] = sum_value(sums[CLOVER_CHARGE]);
        }
        /* The plaquettes between two slices, and those within each, count once for both. */
        if (is_periodic || range_holds(counted[PLAQUETTE_TEMPORAL], t)) {
            int next = (t + 1) % extent;
            const struct sum *ahead = sums + (next - t) * CLOVER_SUMS;
            double between = plaquette_action(sums[PLAQUETTE_TEMPORAL], lattice);
            action[t] += between + plaquette_action(sums[PLAQUETTE_SPATIAL], lattice);
            action[next] += between + plaquette_action(ahead[PLAQUETTE_SPATIAL], lattice);
        }
    }
    record_list(builder, "energy", energy, (size_t)extent);
    record_list(builder, "charge", charge, (size_t)extent);
    record_list(builder, "action", action, (size_t)extent);
    free(energy);
}
