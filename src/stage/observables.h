/* The measurements of the links that several stages make. Each adds to consecutive totals. */
#pragma once

#include "stage/slab.h"

/* The slices beyond a slab's own that each reads. */
enum { PLAQUETTE_REACH = 1, CLOVER_REACH = 2 };

/* PLAQUETTE_SUMS totals. */
bool measure_plaquette(struct slab *slab, size_t first_total);

struct plaquette {
    double total, spatial, temporal;
};

/* Over the plaquettes that exist. File headers count the missing ones as 0, as if it were periodic. */
struct plaquette mean_plaquette(const struct sum *totals, const struct lattice *lattice,
                                enum boundary boundary);

/* CLOVER_SUMS totals. */
bool measure_clover(struct slab *slab, size_t first_total);

/* The mean Re Tr / Nc of the links, from the total SURVEY_TRACE. */
double mean_link_trace(struct sum total, const struct lattice *lattice);
