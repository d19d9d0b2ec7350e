/* Fourier acceleration: multiplies spectra (backend.h) by 1 / p^2, with p^2 = sum_mu 4 sin^2(p_mu / 2).
 *
 * In Landau gauge p includes time, but there is no transform along it. For each spatial momentum 1 / p^2 is a
 * recursion forwards through the slices and one backwards. So only one spectrum passes from rank to rank, and
 * open boundaries are as easy as periodic ones. */
#pragma once

#include "field/slab.h"

struct preconditioner {
    struct slab *slab;
    bool in_time;
    float *tables, *state; /* on the device */
};

size_t spectrum_bytes(const struct lattice *lattice);
size_t preconditioner_bytes(const struct lattice *lattice);

/* Failures are left in the slab. */
struct preconditioner preconditioner_create(struct slab *slab, bool in_time, void *memory);
/* If `in_time`, it is collective, and the spectra are those of the slab's times. */
void precondition(const struct preconditioner *preconditioner, float *spectra, int count);
