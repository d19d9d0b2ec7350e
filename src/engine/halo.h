/* The halos of resident slabs under --split. Before a pass, each neighbour gets one message with the slices
 * that the pass reads there and that it does not have yet. Every call is collective. */
#pragma once

#include "engine/config_run.h"
#include "engine/mailbox.h"
#include "field/pool.h"

struct halo {
    struct config_run *run;
    struct slab *slab;
    struct time_range own;
    struct mailbox mailbox;
    int valid[SIDES][MAX_FIELDS]; /* how many slices of each field's halo are up to date */

    /* The exchange under way. */
    struct message messages[SIDES];
    int slice_counts[SIDES];
    struct halo_slice {
        char *from, *to; /* where the sender has it, and where the receiver puts it */
    } slices[SIDES][FIELD_NAMES * MESSAGE_DEPTH];
};

/* NULL if the schedule has no halos. A failure is the run's. */
struct halo *halo_create(struct config_run *run, struct slab *slab);
void halo_destroy(struct halo *halo);

/* The slab has the pass's fields. Sends what the pass needs, and says whether that is under way: the slab's
 * interior can be worked on meanwhile, and the rest after halo_finish. */
bool halo_start(struct halo *halo, const struct field_pool *pool, const struct pass *pass,
                bool *is_under_way);
void halo_finish(struct halo *halo);
