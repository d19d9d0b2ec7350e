/* The measurements of the links that several stages make. Each adds to consecutive totals. */
#pragma once

#include "field/slab.h"

/* The slices beyond a slab's own that each reads. */
enum { PLAQUETTE_REACH = 1, CLOVER_REACH = 2 };

/* PLAQUETTE_SUMS totals. */
bool measure_plaquette(struct slab *slab, size_t first_total);

enum { FIRST_SLICE_PLAQUETTE = 0, LAST_SLICE_PLAQUETTE = PLAQUETTE_SUMS, EDGE_SUMS = 2 * PLAQUETTE_SUMS };

/* Right after measure_plaquette. EDGE_SUMS totals: the shares of the lattice's first and last slice. */
void sum_edge_plaquettes(struct slab *slab, size_t first_total);

struct plaquette {
    double total, spatial, temporal;
};

/* Over the plaquettes of the lattice whose links are all in the file. With an SF boundary, the EDGE_SUMS
 * totals must follow. */
struct plaquette mean_plaquette(const struct sum *totals, const struct lattice *lattice,
                                enum boundary boundary);

/* CLOVER_SUMS totals. */
bool measure_clover(struct slab *slab, size_t first_total);

/* The mean Re Tr / Nc of the links, from the total DECODED_TRACE. */
double mean_link_trace(struct sum total, const struct lattice *lattice);
