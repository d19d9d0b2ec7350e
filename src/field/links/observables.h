/* The mean plaquette and link trace, which stages and the checks of files share. */
#pragma once

#include "field/slab.h"

extern const struct pass plaquette_pass;

/* A mean on a Schroedinger-functional boundary needs the shares of the lattice's first and last slice too. */
enum { ALL_SLICES, FIRST_SLICE, LAST_SLICE, PLAQUETTE_ROWS };
void measure_plaquette_with_ends(struct slab *slab, const struct series *series);

struct plaquette {
    double total, spatial, temporal;
};

/* From a row, over the plaquettes of the lattice whose links are all in the file. */
struct plaquette mean_plaquette(const struct sum *row, const struct lattice *lattice, enum boundary boundary);

/* The mean Re Tr / Nc of the links, from their sum. */
double mean_link_trace(struct sum total, const struct lattice *lattice);
