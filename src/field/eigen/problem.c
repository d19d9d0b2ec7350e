#include "field/eigen/problem.h"

#include "base/memory.h"
#include "field/grids.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LEAST_GUARDS = 8, WIDTH_MULTIPLE = 4 };

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The n-th lowest of the values along one axis. */
static double axis_value(int n, int extent) {
    int momentum = (n + 1) / 2;
    return 2 - 2 * cos(2 * M_PI * momentum / extent);
}

/* A new array: the lowest eigenvalues of A on unit links, for one colour and in order. It has `least` or more
 * of them, or all. */
static double *free_spectrum(const int *extent, size_t least, size_t *count) {
    double *values = NULL;
    *count = 0;
    for (double bound = 0x1p-20; *count < least && bound < 32; bound *= 2) {
        free(values);
        values = NULL;
        *count = 0;
        for (int z = 0; z < extent[2] && axis_value(z, extent[2]) <= bound; z++)
            for (int y = 0; y < extent[1] && axis_value(y, extent[1]) <= bound; y++)
                for (int x = 0; x < extent[0]; x++) {
                    double value =
                        axis_value(x, extent[0]) + axis_value(y, extent[1]) + axis_value(z, extent[2]);
                    if (value > bound)
                        break;
                    values = grown(values, *count, sizeof *values);
                    values[(*count)++] = value;
                }
    }
    qsort(required(values), *count, sizeof *values, compare_reals);
    return values;
}

/* On smooth links the modes come in bunches around the levels of unit links. The guards take the rest of the
 * last bunch, and some of the next. */
static void choose_width(struct eigenproblem *problem, const struct lattice *lattice) {
    enum { LEVEL_ROOM = 256 };
    size_t known, colors = (size_t)lattice->colors, level_end = howmany((size_t)problem->count, colors);
    double *values = free_spectrum(lattice->extent, 2 * level_end + LEVEL_ROOM, &known);
    while (level_end < known && values[level_end] < values[level_end - 1] * (1 + 1e-9))
        level_end++;
    size_t guards = MAX((size_t)problem->count * 3 / 8, LEAST_GUARDS);
    size_t width = MAX((size_t)problem->count + guards, (level_end + 1) * colors);
    width = howmany(width, WIDTH_MULTIPLE) * WIDTH_MULTIPLE;
    problem->spread = values[MIN(width / colors, known - 1)];
    problem->width = (int)(2 * width > problem->rows ? problem->rows : width);
    free(values);
}

struct eigenproblem eigenproblem_of(const struct lattice *lattice, int count, double tolerance) {
    struct eigenproblem problem = {
        .count = count, .tolerance = tolerance, .rows = slice_sites(lattice) * (size_t)lattice->colors};
    choose_width(&problem, lattice);
    /* So few modes, of such a lattice, have h > 1 on any links. */
    const int *extent = lattice->extent;
    if (can_be_partitioned(lattice) && MIN(MIN(extent[0], extent[1]), extent[2]) > 2 &&
        8 * (size_t)problem.width <= problem.rows) {
        problem.partition = PARTITION_PARITY;
        problem.rows /= 2;
    }
    return problem;
}

double value_of_hopping(const struct eigenproblem *problem, double hopping) {
    return problem->partition == PARTITION_PARITY ? hopping * fabs(hopping) : hopping + HOPPING_BOUND;
}

double hopping_of_value(const struct eigenproblem *problem, double value) {
    return problem->partition == PARTITION_PARITY ? sqrt(fmax(value, 0)) : value - HOPPING_BOUND;
}

double laplacian_residual(const struct eigenproblem *problem, double value, double residual) {
    return problem->partition == PARTITION_PARITY ? residual / sqrt(2 * value) : residual;
}
