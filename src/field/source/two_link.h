/* Hops of two links never leave the sites that have the same parities of x, y and z. So two-link smearing is
 * plain smearing on each of these eight sublattices, with the links W_j(x) = U_j(x) U_j(x+j). */
#pragma once

#include "field/slab.h"

/* What the `wuppertal` kernel takes. */
struct smeared_fields {
    struct grid *grid;
    struct vectors vectors;
    struct links links;
    int first_slice;
    char *scratch;
};

/* For the sublattices of these vectors, and the kernel's own scratch. */
size_t two_link_scratch_bytes(const struct slab_shape *shape, enum precision precision,
                              struct vectors vectors);

/* Each slice becomes eight of the grid of PARTITION_CORNERS, in the scratch of `whole`; and back. */
struct smeared_fields enter_sublattices(const struct slab_shape *shape, enum precision precision,
                                        struct smeared_fields whole);
void leave_sublattices(struct smeared_fields corners, struct smeared_fields whole);
