/* The phase convention of eigenvectors: colour 0 at the site (0, 0, 0) is real and positive. Where its
 * modulus is below LEAST_PIVOT, the first element in site order that reaches this takes its place. */
#pragma once

#include "field/eigen/search.h"

/* Above the errors of an element that is really 0, and far below all but one in 10^9 of the others. */
#define LEAST_PIVOT 1e-8

/* Of a search that is done: the factors for the vectors from `first` on, which are at most a block. */
bool find_phases(const struct search *search, int first, int count, struct ritz_scratch scratch,
                 double complex *phases);
