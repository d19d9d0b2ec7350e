/* Noticing that a source has fallen below the numbers that the job can work with.
 *
 * Arithmetic rounds what falls below the least normal number to zero. That is lost in its other rounding only
 * while the largest number is a whole mantissa above. Each time slice of each record is judged by itself,
 * since the slices of a propagator differ by many orders of magnitude, and all of them are used. */
#pragma once

#include "field/source/source.h"

/* The least size of a slice's largest number, for smearing in this precision and for sums of squares. */
double least_to_smear(enum precision precision);
double least_to_square(void);

/* A new array: for each record of the batch, and within it for each slice, whether it is not all zeros. */
bool *find_occupied_slices(const struct action *action, struct slab *slab);

/* Fails if one of those slices has no number of size `least`. Frees `occupied`. */
bool check_underflow(const struct action *action, struct slab *slab, bool *occupied, double least,
                     const char *remedy);
