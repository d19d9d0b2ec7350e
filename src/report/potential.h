/* The static potential and the scale r0, from the Wilson loops W(r, t) of one stage.
 *
 *     effective potential   V(r, t) = ln [ W(r, t) / W(r, t + 1) ]
 *     force                 F = V(r + 1, t) - V(r, t), at the distance d with d^2 = r (r + 1)
 *     effective r0          the d at which d^2 F, linear in d^2, is 1.65
 *
 * Both rules for the force are exact for V = c + sigma r - e / r. V(r) and r0 are the plateaus in t of their
 * effective values: the later of the first two successive ones that agree, unless one after them disagrees.
 */
#pragma once

#include "report/derived.h"

/* The loops so far, with t fastest. It begins as zeros. */
struct loop_table {
    json_t *name; /* of the first */
    size_t after; /* the row of the last */
    size_t count, heights;
    struct estimate *loops;
};

/* Is given each measured row in turn, and then NULL for the name. Adds a stage's rows once its loops have
 * ended. */
void derive_potential(struct derivation *derivation, struct loop_table *table, json_t *name,
                      const struct estimate *measured);

/* Adds the axes of the derived events to a job's `series`, if it has Wilson loops. */
void note_potential_series(json_t *series);
