/* The table of kernels, and those of its entries that only run a site function over a range of slices.
 *
 * A back end includes this last, once per variant, having defined
 *   OVER_SITES(function, sum_count, grid, slices, task, sums)
 *   grid_create, grid_destroy, take_fault, smear, take_hopping_step, wuppertal_scratch_bytes, wuppertal
 *   KERNELS, the name that the table is to have. */
#pragma once

#include "base/memory.h"
#include "site/clover.h"
#include "site/codec.h"
#include "site/gauge.h"
#include "site/loops.h"
#include "site/noise.h"
#include "site/smear.h"
#include "site/sources.h"
#include "site/sublattice_codec.h"
#include "site/vector_codec.h"

static void decode_links(struct grid *grid, struct links links, const void *raw, struct encoding encoding,
                         struct slices slices, struct sum *sums) {
    struct link_codec_task task = {links, (void *)raw, encoding, ALL_LINKS, 0};
    OVER_SITES(decode_links_site, DECODED_SUMS, grid, slices, task, sums);
}

static void encode_links(struct grid *grid, void *raw, struct encoding encoding, struct links links,
                         unsigned directions, unsigned negated, struct slices slices) {
    struct link_codec_task task = {links, raw, encoding, directions, negated};
    OVER_SITES(encode_links_site, 0, grid, slices, task, NULL);
}

static void measure_stored_links(struct grid *grid, const void *raw, struct encoding encoding, int count,
                                 struct sum *sums) {
    struct link_codec_task task = {{{NULL}}, (void *)raw, encoding, ALL_LINKS, 0};
    struct slices slices = {0, count, count + 1};
    OVER_SITES(stored_links_site, STORED_SUMS, grid, slices, task, sums);
}

static void random_links(struct grid *grid, struct links links, struct noise noise, double bias,
                         struct slices slices) {
    struct random_links_task task = {links, noise, bias};
    OVER_SITES(random_links_site, 0, grid, slices, task, NULL);
}

static void plaquette(struct grid *grid, struct links links, struct slices slices, struct sum *sums) {
    OVER_SITES(plaquette_site, PLAQUETTE_SUMS, grid, slices, links, sums);
}

static int period(const struct grid *grid, struct slices slices, int mu) {
    return mu == TIME ? slices.ring : grid->lattice.extent[mu];
}

static void measure_clover(struct grid *grid, const struct links lines[MAX_LEAF_SIDE],
                           const struct clover_sum *strength, struct slices slices, struct sum *sums) {
    struct clover_task task = {{lines[0], lines[1], lines[2]}, *strength, {{0}}};
    for (int side = 1; side <= MAX_LEAF_SIDE; side++)
        for (int mu = 0; mu < DIRECTIONS; mu++)
            task.spans[side - 1][mu] = side % period(grid, slices, mu);
    if (strength->count == 1)
        OVER_SITES(clover_site, CLOVER_SUMS, grid, slices, task, sums);
    else
        OVER_SITES(improved_clover_site, CLOVER_SUMS, grid, slices, task, sums);
}

static void step_error(struct grid *grid, struct links links, struct links before, struct links exponents,
                       struct slices slices, struct sum *sums) {
    struct step_error_task task = {links, before, exponents};
    OVER_SITES(step_error_site, 1, grid, slices, task, sums);
}

static void polyakov_time(struct grid *grid, void *line, bool start, const void *time_links,
                          struct slices slices, struct sum *sums) {
    struct line_task task = {line,         line,        time_links, TIME, slices.first % slices.ring,
                             slices.count, slices.ring, start};
    struct slices first = {0, 1, slices.ring};
    OVER_SITES(polyakov_time_site, COMPLEX_SUMS, grid, first, task, sums);
}

static void polyakov_space(struct grid *grid, const void *field, int mu, struct slices slices,
                           struct sum *sums) {
    int extent = grid->lattice.extent[mu];
    struct line_task task = {NULL, NULL, field, mu, 0, extent, extent, true};
    OVER_SITES(polyakov_space_site, COMPLEX_SUMS, grid, slices, task, sums);
}

static void extend_line(struct grid *grid, void *line, const void *shorter, const void *field, int mu,
                        int length, struct slices slices) {
    int extent = period(grid, slices, mu);
    struct line_task task = {line, shorter, field, mu, (length - 1) % extent, 1, extent, length == 1};
    OVER_SITES(line_site, 0, grid, slices, task, NULL);
}

static void wilson_loop(struct grid *grid, struct links lines, int r, int t, struct slices slices,
                        struct sum *sums) {
    struct wilson_task task = {lines, {0}};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        task.span[mu] = (mu == TIME ? t : r) % period(grid, slices, mu);
    OVER_SITES(wilson_site, 1, grid, slices, task, sums);
}

static void decode_matrices(struct grid *grid, void *field, const void *raw, struct encoding encoding,
                            struct slices slices) {
    struct matrix_codec_task task = {field, (void *)raw, encoding};
    OVER_SITES(decode_matrices_site, 0, grid, slices, task, NULL);
}

static void encode_matrices(struct grid *grid, void *raw, struct encoding encoding, const void *field,
                            struct slices slices) {
    struct matrix_codec_task task = {(void *)field, raw, encoding};
    OVER_SITES(encode_matrices_site, 0, grid, slices, task, NULL);
}

static void transform_links(struct grid *grid, struct links rotated, struct links links,
                            const void *transform, int directions, bool ends, struct slices slices) {
    struct transform_task task = {rotated, links, transform, directions, ends};
    OVER_SITES(transform_site, 0, grid, slices, task, NULL);
}

static void gauge_gradient(struct grid *grid, const struct gauge_fields *fields, struct slices slices,
                           struct sum *sums) {
    OVER_SITES(gauge_gradient_site, GRADIENT_SUMS, grid, slices, *fields, sums);
}

static void take_spectra(struct grid *grid, const struct gauge_fields *fields, struct slices slices,
                         struct sum *sums) {
    OVER_SITES(take_spectra_site, 1, grid, slices, *fields, sums);
}

static void gauge_curvature(struct grid *grid, const struct gauge_fields *fields,
                            const struct slice_values *beta, struct slices slices, struct sum *sums) {
    struct gauge_task task = {*fields, *beta, {0, {0}}};
    OVER_SITES(gauge_curvature_site, DIRECTION_SUMS, grid, slices, task, sums);
}

static void gauge_step(struct grid *grid, const struct gauge_fields *fields, const struct slice_values *beta,
                       const struct slice_values *step, struct slices slices) {
    struct gauge_task task = {*fields, *beta, *step};
    OVER_SITES(gauge_step_site, 0, grid, slices, task, NULL);
}

static struct slices first_slices(int count) {
    struct slices all = {0, count, count};
    return all;
}

static struct slices slices_of(struct vectors vectors) {
    return first_slices(vectors.slices);
}

static struct centred_task centred(struct vectors vectors, const int *centre) {
    struct centred_task task = {vectors, {0}, centre == NULL};
    for (int mu = 0; centre && mu < SPACE_DIRECTIONS; mu++)
        task.centre[mu] = centre[mu];
    return task;
}

static void unit_source(struct grid *grid, struct vectors vectors, const int *position, struct wall wall) {
    struct unit_task task = {centred(vectors, position), wall};
    OVER_SITES(unit_source_site, 0, grid, slices_of(vectors), task, NULL);
}

static void noise_source(struct grid *grid, struct vectors vectors, struct noise noise,
                         struct noise_pattern pattern) {
    struct noise_task task = {vectors, noise, pattern};
    OVER_SITES(noise_site, 0, grid, slices_of(vectors), task, NULL);
}

static enum conversion convert_vectors(struct grid *grid, struct vector_codec_task task, bool encode) {
    struct sum *counts = (struct sum *)allocate((size_t)task.vectors.slices, SITE_COUNTS * sizeof *counts);
    if (encode)
        OVER_SITES(encode_vectors_site, SITE_COUNTS, grid, slices_of(task.vectors), task, counts);
    else
        OVER_SITES(decode_vectors_site, SITE_COUNTS, grid, slices_of(task.vectors), task, counts);
    bool overflows = false, underflows = false;
    for (const struct sum *slice = counts; slice < counts + task.vectors.slices * SITE_COUNTS;
         slice += SITE_COUNTS) {
        overflows = overflows || slice[SITES_NOT_FINITE].high > 0;
        underflows = underflows || (slice[SITES_NOT_ZERO].high > 0 && slice[SITES_NOT_FAINT].high == 0);
    }
    free(counts);
    return overflows ? CONVERSION_OVERFLOWS : underflows ? CONVERSION_UNDERFLOWS : CONVERSION_OK;
}

static enum conversion decode_vectors(struct grid *grid, struct vectors vectors, const void *raw,
                                      struct encoding encoding) {
    real least = encoding.precision > REAL_BYTES ? (real)FLT_MIN : 0;
    struct vector_codec_task task = {vectors, (void *)raw, encoding, least, REAL_MAX, false, {{0}}};
    return convert_vectors(grid, task, false);
}

static enum conversion encode_vectors(struct grid *grid, void *raw, struct encoding encoding,
                                      struct vectors vectors, const struct vector_order *order) {
    struct vector_codec_task task = {vectors, raw, encoding, 0, REAL_MAX, order != NULL, {{0}}};
    if (order)
        task.order = *order;
    if (encoding.precision < REAL_BYTES) {
        task.least = (real)FLT_MIN;
        task.largest = (real)FLT_MAX;
    }
    return convert_vectors(grid, task, true);
}

static void count_sites(struct grid *grid, struct vectors vectors, double least, struct sum *sums) {
    struct vector_codec_task task;
    memset(&task, 0, sizeof task);
    task.vectors = vectors;
    task.least = (real)least;
    task.largest = REAL_MAX;
    OVER_SITES(count_sites_site, SITE_COUNTS, grid, slices_of(vectors), task, sums);
}

static void gather_matrices(struct grid *grid, void *field, int slices, const void *raw,
                            struct sublattices from) {
    struct sublattice_task task = {field, (void *)raw, from};
    OVER_SITES(gather_matrices_site, 0, grid, first_slices(slices), task, NULL);
}

static void gather_vectors(struct grid *grid, void *field, int slices, const void *raw,
                           struct sublattices from) {
    struct sublattice_task task = {field, (void *)raw, from};
    OVER_SITES(gather_vectors_site, 0, grid, first_slices(slices), task, NULL);
}

static void scatter_matrices(struct grid *grid, void *raw, const void *field, struct slices slices) {
    struct sublattice_task task = {(void *)field, raw, {PARTITION_NONE, 0, 1}};
    OVER_SITES(scatter_matrices_site, 0, grid, slices, task, NULL);
}

static void scatter_vectors(struct grid *grid, void *raw, const struct encoding *encoding,
                            struct sublattices to, bool adds, const void *field, int slices,
                            const struct slice_factors *factors, struct sum *sums) {
    struct scatter_task task;
    memset(&task, 0, sizeof task);
    struct sublattice_task codec = {(void *)field, raw, to};
    task.codec = codec;
    task.adds = adds;
    task.is_encoded = encoding != NULL;
    if (encoding)
        task.encoding = *encoding;
    if (factors)
        task.factors = *factors;
    if (sums)
        OVER_SITES(scatter_vectors_site, 1, grid, first_slices(slices), task, sums);
    else
        OVER_SITES(scatter_vectors_site, 0, grid, first_slices(slices), task, NULL);
}

static void inner_product(struct grid *grid, struct vectors a, struct vectors b, struct sum *sums) {
    struct inner_product_task task = {a, b};
    OVER_SITES(inner_product_site, COMPLEX_SUMS, grid, slices_of(a), task, sums);
}

static void moments(struct grid *grid, struct vectors vectors, const int *centre, struct sum *sums) {
    struct centred_task task = centred(vectors, centre);
    OVER_SITES(moments_site, MOMENT_SUMS, grid, slices_of(vectors), task, sums);
}

extern const struct kernels KERNELS;
const struct kernels KERNELS = {
    .grid_create = grid_create,
    .grid_destroy = grid_destroy,
    .take_fault = take_fault,
    .decode_links = decode_links,
    .encode_links = encode_links,
    .measure_stored_links = measure_stored_links,
    .random_links = random_links,
    .smear = smear,
    .plaquette = plaquette,
    .clover = measure_clover,
    .step_error = step_error,
    .polyakov_time = polyakov_time,
    .polyakov_space = polyakov_space,
    .extend_line = extend_line,
    .wilson_loop = wilson_loop,
    .decode_matrices = decode_matrices,
    .encode_matrices = encode_matrices,
    .transform_links = transform_links,
    .gauge_gradient = gauge_gradient,
    .take_spectra = take_spectra,
    .gauge_curvature = gauge_curvature,
    .gauge_step = gauge_step,
    .unit_source = unit_source,
    .noise_source = noise_source,
    .decode_vectors = decode_vectors,
    .encode_vectors = encode_vectors,
    .count_sites = count_sites,
    .gather_matrices = gather_matrices,
    .gather_vectors = gather_vectors,
    .scatter_matrices = scatter_matrices,
    .scatter_vectors = scatter_vectors,
    .hop = take_hopping_step,
    .wuppertal_scratch_bytes = wuppertal_scratch_bytes,
    .wuppertal = wuppertal,
    .inner_product = inner_product,
    .moments = moments,
};
