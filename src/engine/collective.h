/* What the ranks tell each other in the middle of an action: its sums, and device memory. */
#pragma once

#include "engine/config_run.h"

/* Collective. Every rank adds what all have in their journals, in the order of the ranks, which is that of
 * time. */
bool share_totals(struct config_run *run);

/* As in struct slab_services. */
struct sum *gather_sums(const struct sum *own, size_t *count);
void exchange_memory(struct slab *slab, const void *out, int to, void *in, int from, size_t bytes);
