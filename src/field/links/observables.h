/* The measurements of the current links that several stages make. */
#pragma once

#include "field/slab.h"

/* The passes that measure them. The clover's pass serves for the plaquette too. */
extern const struct pass plaquette_pass, clover_pass;

/* Into a row of PLAQUETTE_SUMS. */
void measure_plaquette(struct slab *slab, const struct series *series, size_t row);

/* A mean on a Schroedinger-functional boundary needs the shares of the lattice's first and last slice too. */
enum { ALL_SLICES, FIRST_SLICE, LAST_SLICE, PLAQUETTE_ROWS };
void measure_plaquette_with_ends(struct slab *slab, const struct series *series);

struct plaquette {
    double total, spatial, temporal;
};

/* From a row, over the plaquettes of the lattice whose links are all in the file. */
struct plaquette mean_plaquette(const struct sum *row, const struct lattice *lattice, enum boundary boundary);

/* Into a row of CLOVER_SUMS, or by slice. It measures one slice further on than the slab's times, so that it
 * reads none behind them, and a pipe will do. */
void measure_clover(struct slab *slab, const struct series *series, size_t row);

/* The mean Re Tr / Nc of the links, from their sum. */
double mean_link_trace(struct sum total, const struct lattice *lattice);
