#include "engine/header_values.h"

#include "field/links/observables.h"

#include <math.h>

/* What the links say that a header should state. `slack` allows for what the file does not hold. */
struct expectation {
    double value, slack;
};

static bool agrees(const struct config_run *run, struct stated_value stated, struct expectation expected) {
    /* The links were rounded to the job's precision. */
    double rounding = run->precision == PRECISION_SINGLE ? 2e-6 : 0;
    return !stated.present ||
           fabs(expected.value - stated.value) <= stated.tolerance + expected.slack + rounding;
}

static bool verify(struct config_run *run, const char *name, struct stated_value stated,
                   struct expectation expected, const char *advice) {
    return agrees(run, stated, expected) ||
           fail(&run->failure, FAILURE_DATA,
                "%s: its header states a %s of %.10g, but its links give %.10g: the file is damaged%s%s",
                run->input->path, name, stated.value, expected.value, advice ? "; or, " : "; fetch it again",
                advice ? advice : "");
}

/* In these sums, each slice's spatial plaquettes have the weight 1, and so have its temporal ones. */
struct slice_means {
    double all;
    struct plaquette first, last;
    int slices;
};

static struct slice_means slice_means_of(const struct config_run *run) {
    struct lattice lattice = run->input->lattice, slice = lattice;
    slice.extent[TIME] = 1;
    return (struct slice_means){
        2 * mean_plaquette(series_row(&run->totals, &run->plaquette, ALL_SLICES), &slice, BOUNDARY_PERIODIC)
                .total,
        mean_plaquette(series_row(&run->totals, &run->plaquette, FIRST_SLICE), &slice, BOUNDARY_PERIODIC),
        mean_plaquette(series_row(&run->totals, &run->plaquette, LAST_SLICE), &slice, BOUNDARY_PERIODIC),
        lattice.extent[TIME]};
}

/* openQCD closes the last temporal plaquettes with the boundary's links, and adds that boundary's spatial
 * plaquettes, which are 1. The file has neither those links nor their angles. */
static bool expect_with_sf_slice(struct config_run *run, struct slice_means means,
                                 struct expectation *expected) {
    /* The boundary's links differ from the best by a step of the background field, and by noise. */
    const double most_shortfall = 0.03;
    double largest;
    if (!largest_sf_plaquette(run->input, &largest, &run->failure))
        return false;
    double sum = means.all - means.last.temporal + largest - most_shortfall / 2 + 1;
    *expected = (struct expectation){sum / (2 * means.slices), most_shortfall / 2 / (2 * means.slices)};
    return true;
}

/* HiRep gives half the weight to the spatial plaquettes of both open ends. */
static struct expectation expect_weighted_open(struct slice_means means) {
    return (struct expectation){
        (means.all - (means.first.spatial + means.last.spatial) / 2) / (2 * (means.slices - 1)), 0};
}

/* HiRep leaves out the padding and both fixed slices. The temporal plaquettes at those have the weight c_t of
 * the run, which the file does not state. */
static struct expectation expect_weighted_sf(struct slice_means means, int counted_slices) {
    const double most_improvement = 0.25; /* |c_t - 1| */
    double sum = means.all - 2 * means.first.total - 1 - 2 * means.last.total;
    return (struct expectation){sum / (2 * counted_slices), 2 * most_improvement / (2 * counted_slices)};
}

static bool verify_plaquette(struct config_run *run) {
    const struct field_file *input = run->input;
    struct slice_means means = slice_means_of(run);
    struct expectation expected = {means.all / (2 * means.slices), 0};
    if (agrees(run, input->plaquette, expected))
        return true;
    if (input->plaquette_rule == PLAQUETTE_WITH_SF_SLICE && run->boundary != BOUNDARY_OPEN) {
        struct expectation of_sf;
        if (!expect_with_sf_slice(run, means, &of_sf))
            return false;
        if (agrees(run, input->plaquette, of_sf))
            run->boundary = boundary_ending_in_sf(&run->samples);
        if (run->boundary == BOUNDARY_SF || run->boundary == BOUNDARY_OPEN_SF)
            expected = of_sf;
    } else if (input->plaquette_rule == PLAQUETTE_WEIGHTING_ENDS && run->boundary == BOUNDARY_OPEN) {
        expected = expect_weighted_open(means);
    } else if (input->plaquette_rule == PLAQUETTE_WEIGHTING_ENDS && run->boundary == BOUNDARY_PADDED_SF) {
        /* The chirally rotated SF divides by all slices, and the plain one by two fewer. */
        expected = expect_weighted_sf(means, means.slices);
        if (!agrees(run, input->plaquette, expected))
            expected = expect_weighted_sf(means, means.slices - 2);
    }
    return verify(run, "plaquette", input->plaquette, expected, input->plaquette_advice);
}

bool stated_values_verify(struct config_run *run) {
    const struct field_file *input = run->input;
    double link_trace = config_run_link_trace(run);
    return verify_plaquette(run) &&
           verify(run, "link trace", input->link_trace, (struct expectation){link_trace, 0}, NULL);
}
