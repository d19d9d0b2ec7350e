#include "field/eigen/phases.h"

#include "base/memory.h"
#include "field/transfers.h"

#include <math.h>
#include <stdlib.h>

static bool find_later_pivot(const struct search *search, int k, struct ritz_scratch scratch,
                             double complex *pivot) {
    struct slab *slab = search->laplacian.slab;
    size_t length = slice_sites(&slab->grid->lattice) * (size_t)slab->grid->lattice.colors, place = 0;
    double complex *vector = allocate(length, sizeof *vector);
    laplacian_encode(&search->laplacian, scratch.spare.data, plain_vectors(1),
                     columns_part(search->basis, k, 1), search->values + k, &(double complex){1});
    bool ok = drain_to_host(slab->device, vector, scratch.spare.data, length * sizeof *vector, slab->failure);
    while (place < length - 1 && cabs(vector[place]) < LEAST_PIVOT)
        place++;
    *pivot = vector[place];
    free(vector);
    return ok;
}

bool find_phases(const struct search *search, int first, int count, struct ritz_scratch scratch,
                 double complex *phases) {
    struct slab *slab = search->laplacian.slab;
    double complex *row = scratch.matrices;
    for (int k = 0; k < count; k++)
        slab->device->copy(row + k, columns_part(search->basis, first + k, 1).data, sizeof *row);
    if (!drain_to_host(slab->device, phases, row, (size_t)count * sizeof *row, slab->failure))
        return false;
    for (int k = 0; k < count; k++) {
        /* A column of even sites is longer by sqrt(2) than its part of the vector. */
        if (cabs(phases[k]) < 2 * LEAST_PIVOT && !find_later_pivot(search, first + k, scratch, &phases[k]))
            return false;
        phases[k] = conj(phases[k]) / cabs(phases[k]);
    }
    return true;
}
