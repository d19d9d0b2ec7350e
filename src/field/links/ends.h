/* The ends of a lattice that is not periodic in time, and the margin that means keep from them. What is left
 * between the two margins is the bulk. */
#pragma once

#include "field/action.h"

static inline bool has_ends(enum boundary boundary) {
    return boundary != BOUNDARY_PERIODIC && boundary != BOUNDARY_ANTIPERIODIC;
}

struct margin {
    long given; /* or negative: a quarter of the slices, and at least `least` */
    int least;
};

bool parameter_margin(struct stage *stage, struct margin *margin, struct failure *failure);

/* The slices that are at least `distance` from either end. A pipe shows its ends only after it is measured,
 * so these two take any lattice to have some. */
struct time_range slices_inside(enum boundary boundary, int extent, long distance);
struct time_range bulk_slices(struct margin margin, enum boundary boundary, int extent);

/* Fails if the input has ends, and fewer than `needed` slices in its bulk. For `prepare` and, since a pipe's
 * boundary is known only then, for `seal`. */
bool bulk_suffices(const struct action *action, struct margin margin, int needed,
                   const struct field_file *input, enum boundary boundary, struct failure *failure);
