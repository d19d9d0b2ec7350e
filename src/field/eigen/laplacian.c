#include "field/eigen/laplacian.h"

#include <math.h>
#include <sys/param.h>

enum { EVEN, ODD };

static const struct sublattices whole_grid_slices = {PARTITION_NONE, 0, 1};

/* The operator in one precision, on a block of vectors. */
struct block {
    struct grid *grid;
    struct links links;
    bool is_even_odd;
    int count;
    char *vectors, *other;
};

static int link_slices(const struct eigenproblem *problem) {
    return problem->partition == PARTITION_PARITY ? 2 : 1;
}

static size_t direction_bytes(const struct eigenproblem *problem, const struct slab_shape *shape,
                              enum precision precision) {
    return device_aligned((size_t)link_slices(problem) *
                          grid_of(shape->grids, problem->partition, precision)->link_slice_bytes);
}

size_t laplacian_links_bytes(const struct eigenproblem *problem, const struct slab_shape *shape) {
    return SPACE_DIRECTIONS * (direction_bytes(problem, shape, PRECISION_SINGLE) +
                               direction_bytes(problem, shape, PRECISION_DOUBLE));
}

/* Enough to fill the device, and few enough for the filter to stay in its cache. */
int laplacian_block(const struct eigenproblem *problem, const struct slab_shape *shape) {
    const size_t least = 8, bytes = shape->device->is_gpu ? 24 << 20 : 1 << 20;
    size_t fitting = bytes / (2 * problem->rows * sizeof(float complex)) / 4 * 4;
    return (int)MIN(MIN(MAX(fitting, least), MOST_SLICE_VALUES), (size_t)problem->width);
}

static size_t block_bytes(const struct eigenproblem *problem, const struct slab_shape *shape) {
    size_t vector_bytes =
        MAX(grid_of(shape->grids, problem->partition, PRECISION_SINGLE)->vector_slice_bytes,
            grid_of(shape->grids, problem->partition, PRECISION_DOUBLE)->vector_slice_bytes);
    return device_aligned((size_t)laplacian_block(problem, shape) * vector_bytes);
}

size_t laplacian_work_bytes(const struct eigenproblem *problem, const struct slab_shape *shape) {
    return MAX(2 * block_bytes(problem, shape),
               device_aligned(scattered_matrix_bytes(&shape->grid->lattice)));
}

static struct block block_of(const struct laplacian *laplacian, enum precision precision, int count) {
    const struct eigenproblem *problem = laplacian->problem;
    const struct slab_shape *shape = &laplacian->slab->shape;
    struct block block = {.grid = grid_of(shape->grids, problem->partition, precision),
                          .is_even_odd = problem->partition == PARTITION_PARITY,
                          .count = count,
                          .vectors = laplacian->work,
                          .other = laplacian->work + block_bytes(problem, shape)};
    char *links = laplacian->links;
    if (precision == PRECISION_DOUBLE)
        links += SPACE_DIRECTIONS * direction_bytes(problem, shape, PRECISION_SINGLE);
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        block.links.along[mu] = links + (size_t)mu * direction_bytes(problem, shape, precision);
    return block;
}

void laplacian_load(const struct laplacian *laplacian, int time) {
    struct slab *slab = laplacian->slab;
    struct sublattices parts = {laplacian->problem->partition, 0, link_slices(laplacian->problem)};
    struct block blocks[] = {block_of(laplacian, PRECISION_SINGLE, 0),
                             block_of(laplacian, PRECISION_DOUBLE, 0)};
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        slab->kernels->scatter_matrices(slab->grid, laplacian->work, slab->in[CURRENT_LINKS].along[mu],
                                        slab_places(slab, (struct time_range){time, time + 1}));
        for (const struct block *block = blocks; block < blocks + 2; block++)
            block->grid->kernels->gather_matrices(block->grid, block->links.along[mu], parts.count,
                                                  laplacian->work, parts);
    }
}

static struct block take_columns(const struct laplacian *laplacian, enum precision precision,
                                 struct columns columns) {
    struct block block = block_of(laplacian, precision, columns.count);
    block.grid->kernels->gather_vectors(block.grid, block.vectors, block.count, columns.data,
                                        whole_grid_slices);
    return block;
}

static void give_columns(const struct block *block, struct columns columns, bool adds,
                         const struct slice_factors *factors, struct sum *norms) {
    block->grid->kernels->scatter_vectors(block->grid, columns.data, NULL, whole_grid_slices, adds,
                                          block->vectors, block->count, factors, norms);
}

static void set_factor(struct slice_factors *factors, int k, double complex factor) {
    factors->re.of[k] = creal(factor);
    factors->im.of[k] = cimag(factor);
    factors->re.count = factors->im.count = k + 1;
}

void laplacian_randomize(const struct laplacian *laplacian, struct columns columns, int first) {
    struct block block = block_of(laplacian, PRECISION_DOUBLE, columns.count);
    struct slice_factors norm;
    set_factor(&norm, 0, 1 / sqrt((double)columns.rows));
    block.grid->kernels->noise_source(block.grid, (struct vectors){block.vectors, 1, block.count},
                                      (struct noise){.first_time = first},
                                      (struct noise_pattern){.roots = 4});
    give_columns(&block, columns, false, &norm, NULL);
}

static void hop_to_odd_sites(const struct block *block) {
    block->grid->kernels->hop(block->grid, &(struct hopping_step){.links = block->links,
                                                                  .parity = ODD,
                                                                  .count = block->count,
                                                                  .to = block->other,
                                                                  .from = block->vectors,
                                                                  .hop = {1, {1}}});
}

/* Each vector is multiplied by its own factor. */
static void multiply(struct block *block, const struct linear_factor *factors) {
    struct hopping_step step = {
        .links = block->links, .count = block->count, .self = block->vectors, .hop.count = block->count};
    for (int k = 0; k < block->count; k++) {
        step.hop.of[k] = factors[k].scale;
        set_factor(&step.own, k,
                   factors[k].shift + (block->is_even_odd ? 0 : HOPPING_BOUND * factors[k].scale));
    }
    if (block->is_even_odd) {
        hop_to_odd_sites(block);
    } else {
        char *result = block->other;
        block->other = block->vectors;
        block->vectors = result;
    }
    step.parity = block->is_even_odd ? EVEN : ALL_PARITIES;
    step.from = block->other;
    step.to = block->vectors;
    block->grid->kernels->hop(block->grid, &step);
}

void laplacian_apply(const struct laplacian *laplacian, struct columns out, struct columns in,
                     const double *values, double *norms) {
    struct block block = take_columns(laplacian, PRECISION_DOUBLE, in);
    struct linear_factor factors[MOST_SLICE_VALUES];
    struct sum squares[MOST_SLICE_VALUES];
    for (int k = 0; k < block.count; k++)
        factors[k] = (struct linear_factor){1, values ? -values[k] : 0};
    multiply(&block, factors);
    give_columns(&block, out, false, NULL, norms ? squares : NULL);
    for (int k = 0; norms && k < block.count; k++)
        norms[k] = sqrt(sum_value(squares[k]));
}

void laplacian_filter(const struct laplacian *laplacian, struct columns columns, struct columns residuals,
                      const double *values, struct chebyshev filter) {
    struct block block = take_columns(laplacian, PRECISION_SINGLE, residuals);
    struct linear_factor factors[MOST_SLICE_VALUES];
    struct slice_factors weights;
    double growth[MOST_SLICE_VALUES] = {0};
    for (int k = 0; k < block.count; k++) {
        growth[k] = exp(chebyshev_rate(filter.cut, values[k]));
        set_factor(&weights, k, chebyshev_weight(filter, growth[k]));
    }
    for (int n = 1; n < filter.degree; n++) {
        double complex turn = chebyshev_turn(filter.degree, n);
        for (int k = 0; k < block.count; k++)
            factors[k] = chebyshev_factor(filter.cut, growth[k], turn);
        multiply(&block, factors);
    }
    give_columns(&block, columns, true, &weights, NULL);
}

void laplacian_encode(const struct laplacian *laplacian, void *raw, struct encoding encoding,
                      struct columns columns, const double *values, const double complex *phases) {
    struct block block = take_columns(laplacian, PRECISION_DOUBLE, columns);
    int parts = link_slices(laplacian->problem);
    if (block.is_even_odd)
        hop_to_odd_sites(&block);
    for (int part = 0; part < parts; part++) {
        struct slice_factors factors;
        for (int k = 0; k < block.count; k++)
            set_factor(&factors, k, phases[k] / sqrt(parts * (part == ODD ? values[k] : 1)));
        block.grid->kernels->scatter_vectors(
            block.grid, raw, &encoding, (struct sublattices){laplacian->problem->partition, part, 1}, false,
            part == ODD ? block.other : block.vectors, block.count, &factors, NULL);
    }
}
