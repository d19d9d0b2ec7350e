/* Putting links into openQCD's order, which the sink of that format expects of its payload.
 *
 * A stored slice has the size of a slice in site order. Stored slice t holds the links of slice t, except for
 * the time links of the even sites, which are those of slice t - 1. */
#pragma once

#include "base/lattice.h"

/* Two stored slices in host memory, by the parity of their time. */
struct openqcd_slices {
    const struct lattice *lattice;
    unsigned char *stored[2];
};

/* Takes any run of the bytes of slice t, in site order and the file's encoding, to their places in the stored
 * slices t and t + 1. Threads may bring different runs at once. */
void openqcd_scatter(const struct openqcd_slices *slices, int t, uint64_t offset, size_t bytes,
                     const unsigned char *from);
