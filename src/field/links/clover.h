/* What <topology> and <flow> measure: the energy and the charge from a field strength, and the plaquette.
 *
 * On a lattice with ends, the field strength is zero on the slices where its loops would leave the lattice.
 * The charge sums all other slices; means are over the bulk (ends.h). */
#pragma once

#include "field/links/ends.h"

struct clover_settings {
    const struct clover_sum *strength;
    struct margin margin; /* its `least` is the longest side of a loop */
    bool lists_slices;
};

/* Reads `field-strength`, `margin` and `slices`. */
bool parameter_clover(struct stage *stage, struct clover_settings *settings, struct failure *failure);

/* It reads no slice behind its own, so that a pipe will do. */
struct pass clover_pass(const struct clover_settings *settings);

/* A row has the sums for a periodic lattice, and then those for one with ends. */
enum { CLOVER_ROW_SUMS = 2 * CLOVER_SUMS };

struct clover_series {
    const struct clover_settings *settings;
    struct series totals, lists;
};

/* For `rows` measurements, of which `lists` may be listed by slice. */
bool clover_reserve(struct clover_series *series, struct action *action, const struct preparation *given,
                    size_t rows, size_t lists, struct failure *failure);

/* Into a row and, unless it is negative, a list. */
void clover_measure(struct slab *slab, const struct clover_series *series, size_t row, long list);

struct clover_values {
    double plaquette, energy, spatial_energy, temporal_energy, charge;
};

struct clover_values clover_values(const struct clover_series *series, size_t row,
                                   const struct totals *totals, const struct lattice *lattice,
                                   enum boundary boundary);

/* Add to the current record: the two parts of the energy; and a list's `energy`, `charge` and `action`. */
void record_energy_parts(struct record_builder *builder, struct clover_values values);
void record_slices(struct record_builder *builder, const struct clover_series *series, size_t list);
