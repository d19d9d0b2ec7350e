/* A pass: one loop over the sites of some time slices. A stage says what each of its passes reads and writes,
 * and the scheduler decides when it runs and on which slices, finds it its fields, and fills their halos.
 *
 * Link fields are named by a group and a direction. Group 0 is the current links. The other groups are the
 * stage's own, and last until no later pass of its cycle reads them. To write a field makes a new one, so a
 * pass can read the field that it replaces. The last group is that of `keeps_links`. */
#pragma once

#include "base/lattice.h"

struct action;
struct slab;

enum { CURRENT_LINKS = 0, KEPT_LINKS = 15, FIELD_GROUPS, FIELD_NAMES = FIELD_GROUPS * DIRECTIONS };

/* Bit DIRECTIONS * group + mu. So a set of directions is also a set of the current links. */
typedef uint64_t field_set;

static inline field_set fields_of(int group, unsigned directions) {
    return (field_set)directions << DIRECTIONS * group;
}

/* Numbers of time slices before and after a range. */
struct reach {
    int behind, ahead;
};

/* The fields that are read on the slice next to the range, and on those further out, as far as the reach. */
struct halo_fields {
    field_set next, further;
};

/* Works on the slab's times, which are not empty. `index` counts the action's passes from 0. Fails into the
 * slab's failure. */
typedef bool launch_function(struct action *action, struct slab *slab, long index);

struct pass {
    field_set reads, writes;
    field_set temporaries; /* scratch fields, for the launch's slices and `reach.ahead` more */
    struct reach reach;
    struct halo_fields behind, ahead; /* optional, to shorten messages; by default all that it reads */
    bool reads_raw;                   /* the input's bytes, as far ahead as it reads links */

    /* A pass either has results or `writes`. With results, it adds to series or writes outputs, and is given
     * every slice once, in the order of time. Otherwise it is given the slices that later passes need. */
    bool has_results;
    bool is_sequential;    /* each slice goes on from the `state` that the one before left, on any rank */
    bool keeps_links;      /* the current links that it reads stay as KEPT_LINKS, until its action ends */
    bool is_between_steps; /* its time is logged apart from that of the stage's smearing */

    launch_function *launch;
    field_set last_reads; /* found by the planner: the stage's own fields that end with this pass */
};
