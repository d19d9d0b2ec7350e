/* What a configuration's passes need, however the lattice is then cut: which of them are used, how far in
 * time they depend on each other, and how many fields they keep alive. */
#pragma once

#include "plan/action_list.h"

/* In a wavefront, each pass trails the reading of the input by some slices, its lag. It must not read what an
 * earlier pass has yet to make, nor write into a field where an earlier pass has yet to read. */
struct wavefront {
    int made; /* the lag of the last pass that made fields */
    int held; /* the passes so far read this many slices behind the input's newest */
};

/* The lag of the next pass. A wavefront begins as zeros. */
int wavefront_lag(struct wavefront *wavefront, const struct pass *pass);

/* The margin around a range on which the pass runs. `needed` is the margin of the fields before it, starting
 * from that of its action, and becomes the margin of those after it. */
struct reach pass_margin(struct reach *needed, const struct pass *pass);

struct requirements {
    size_t sum_count;
    int field_count;
    bool *is_wanted;              /* by time: whether an action with `times` works there; to be freed */
    long pass_count, full_passes; /* that are used; and those of them on all slices */
    bool mixes_slices;            /* some smearing reaches in time */
    bool needs_whole_lattice;     /* as in struct action, as are the next two */
    bool prefers_long_slabs, takes_products;
    bool whole_for_gauge; /* that is for the sake of a gauge transformation, and not of an output */
    bool writes_links, reads_raw;
    unsigned partitions;     /* of all actions */
    const char *smaller_job; /* of the last action that has one */

    /* For streaming. Beyond the time extent, they only say that it is exceeded. */
    struct reach margin; /* of the input */
    int smeared_margin;  /* the widest of any smearing, on both sides together */
    int held, raw_held;  /* as in a wavefront; the slices of the input's bytes that are held likewise */
    int overrun;         /* how far past the lattice's end a wavefront goes until its last pass is done */

    /* For exchanging halos. */
    struct reach halo;
    int raw_ahead;
    int message_slices; /* the most in a message, which takes up to MESSAGE_DEPTH slices of each field */
};

enum { MESSAGE_DEPTH = 2 };

/* Prepares the actions, and fills in their members that are the planner's. */
bool action_list_prepare(struct action_list *list, const struct preparation *given,
                         struct requirements *needs, struct failure *failure);
