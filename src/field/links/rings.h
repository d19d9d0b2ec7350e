/* Updates that can share work. The upper staples of two links that leave a site both go along the far sides
 * of their plaquette, whose product need be taken only once.
 *
 * A ring is three or four consecutive updates, each of which has a plane in common with every other. Its
 * first plane is the one with the next member, for which it also makes the upper staple. Its second is the
 * one with the member before, from which it gets that staple. In a ring of four, the third plane is with the
 * member opposite, and shares nothing. Rings are for the blends that sum whole staples, with equal weights.
 */
#pragma once

#include "backend.h"

/* The pass with its planes in that order, if all its updates are in rings; otherwise as it is. */
struct smear_pass arranged_in_rings(const struct smear_pass *pass);
