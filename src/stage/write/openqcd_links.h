/* What <write-gauge> does besides for openQCD's format.
 *
 * openQCD takes its links as they are stored: for SU(3) matrices to double precision, and without an
 * antiperiodic sign, which its Dirac operator brings itself. A stored slice draws on two slices in site order
 * (io/openqcd.h), so a slot holds all links of its times and of the next, and gives the stored slices one
 * further on. Like that no slice is read behind, and a pipe will do as the input. */
#pragma once

#include "field/action.h"

/* Fails for a boundary that the format's header cannot be computed for. */
bool openqcd_takes_boundary(const struct action *action, enum boundary boundary, const char *input,
                            struct failure *failure);

size_t openqcd_scratch_bytes(const struct slab_shape *shape);

/* Makes the encoded slices of `times` and the next, at `raw`, into links as openQCD takes them. Those of the
 * `rounded` directions have been through single precision. */
bool openqcd_restore_links(const struct action *action, struct slab *slab, char *raw, struct time_range times,
                           unsigned rounded);

/* The `reorder` of its write requests. */
bool openqcd_reorder(struct write_queue *queue, const struct write_request *request, const char *slot);
