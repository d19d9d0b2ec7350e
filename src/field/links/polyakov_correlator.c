#include "field/links/polyakov_correlator.h"

#include "base/memory.h"
#include "cpu/threads.h"
#include "field/transfers.h"

#include <complex.h>
#include <stdlib.h>
#include <sys/param.h>

struct correlation {
    const struct lattice *lattice;
    const double complex *loops; /* in site order */
    struct sum *by_distance;
};

size_t correlator_distances(const struct lattice *lattice) {
    return (size_t)MIN(MIN(lattice->extent[0], lattice->extent[1]), lattice->extent[2]) / 2 + 1;
}

size_t correlator_scratch_bytes(const struct lattice *lattice) {
    return slice_sites(lattice) * (size_t)(lattice->colors * lattice->colors) * sizeof(double complex);
}

/* In site order, a shift along an axis rotates each run of `period` sites. */
static struct sum add_shifted_products(struct sum sum, const double complex *loops, size_t sites,
                                       size_t period, size_t shift) {
    for (const double complex *run = loops; run < loops + sites; run += period)
        for (size_t i = 0; i < period; i++) {
            double complex other = run[i + shift < period ? i + shift : i + shift - period];
            sum = sum_add(sum, creal(run[i]) * creal(other) + cimag(run[i]) * cimag(other));
        }
    return sum;
}

static void correlate_at(void *context, long distance) {
    const struct correlation *correlation = context;
    size_t sites = slice_sites(correlation->lattice), stride = 1;
    struct sum sum = {0, 0};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        size_t period = stride * (size_t)correlation->lattice->extent[mu];
        sum = add_shifted_products(sum, correlation->loops, sites, period, (size_t)distance * stride);
        stride = period;
    }
    correlation->by_distance[distance].high = sum_value(sum) / (double)(SPACE_DIRECTIONS * sites);
}

bool correlate_lines(struct slab *slab, const void *lines, const struct series *series) {
    const struct lattice *lattice = &slab->grid->lattice;
    size_t colors = (size_t)lattice->colors, bytes = correlator_scratch_bytes(lattice);
    double complex *numbers = allocate(1, bytes);
    slab->kernels->encode_matrices(slab->grid, slab->scratch, plain_vectors(lattice->colors), lines,
                                   (struct slices){0, 1, 1});
    bool ok = drain_to_host(slab->device, numbers, slab->scratch, bytes, slab->failure);
    /* The traces take the place of the matrices. */
    for (size_t site = 0; site < slice_sites(lattice); site++) {
        double complex trace = 0;
        for (size_t i = 0; i < colors; i++)
            trace += numbers[(site * colors + i) * colors + i];
        numbers[site] = trace / (double)colors;
    }
    struct correlation correlation = {lattice, numbers, allocate(series->width, sizeof(struct sum))};
    share_out((long)series->width, true, correlate_at, &correlation);
    series_add(slab->totals, series, 0, correlation.by_distance, 1);
    free(correlation.by_distance);
    free(numbers);
    return ok;
}
