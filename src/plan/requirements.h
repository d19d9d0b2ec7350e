/* An list fitted to a lattice: its actions prepared, and what they need of the engine. */
#pragma once

#include "field/slab.h"
#include "plan/action_list.h"

/* The first totals are the engine's own, about the input. */
enum { INPUT_DECODED = 0, INPUT_PLAQUETTE = DECODED_SUMS, INPUT_SUMS = INPUT_PLAQUETTE + PLAQUETTE_SUMS };

struct requirements {
    bool mixes_slices;
    bool file_order; /* an output takes several records in file order, and so the whole lattice at once */
    int halo_ahead, halo_behind;
    int field_count, branch_depth;
    bool line, raw;     /* those of `struct slab` */
    bool *holds_source; /* by time; to be freed */
    size_t sum_count;

    size_t gauge_site_bytes; /* of the largest encoding of links that is written */
    /* Of the sources on one slice, and of the others. */
    struct source_needs {
        int record_vectors, vectors; /* the most that a batch must hold, and the most in a source */
        bool keeps_unsmeared;
        size_t site_bytes; /* of the largest encoding that passes through the write queue */
    } on_slice, in_volume;
};

/* Also tells each action its totals, and the demand for its links. */
bool action_list_prepare(struct action_list *list, const struct preparation *given,
                         struct requirements *needs, struct failure *failure);
