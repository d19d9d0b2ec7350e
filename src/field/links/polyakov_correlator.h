/* The correlator of the Polyakov loops P = Tr / Nc that wind around time:
 *
 *     C(r) = the mean over the sites x of a slice and the axes j of Re P(x) conj(P(x + r j)),
 *
 * for r from 0 to half of the shortest spatial extent. */
#pragma once

#include "field/slab.h"

size_t correlator_distances(const struct lattice *lattice);
size_t correlator_scratch_bytes(const struct lattice *lattice);

/* `lines` is one slice of a link field. The series has one row, with C for each distance. */
bool correlate_lines(struct slab *slab, const void *lines, const struct series *series);
