/* A source passes through the device in batches: some of its records on some of the slab's slices. No
 * result depends on how it is cut, since vectors are smeared independently and each record has its own
 * totals. */
#pragma once

#include "stage/source/source.h"

/* The `run` of <source>: makes or reads each batch, and runs the children on it. */
bool run_batches(struct action *action, struct slab *slab);

/* Vectors first .. first + count - 1. */
struct vectors vectors_part(const struct slab *slab, struct vectors vectors, int first, int count);

/* For a child that sums conj(a) b over the source: its `prepare`; its sum over the batch, where b is the
 * current vectors; and the result, COMPLEX_RE or COMPLEX_IM, over all the fields that they stand for. */
bool prepare_inner_product(struct action *action, const struct preparation *given, struct failure *failure);
void sum_inner_product(const struct action *action, struct slab *slab, struct vectors a);
double inner_product_total(const struct action *action, const struct record_builder *builder, size_t part);
