/* A source passes through the device in batches: some of its records on some of the slab's slices. No
 * result depends on how it is cut, since vectors are smeared independently and each record has its own
 * sums. */
#pragma once

#include "field/source/source.h"

/* The launch of <source>: makes or reads each batch, and applies the children to it. */
launch_function run_batches;

/* The counts of the largest batch, and its sites. */
struct vectors batch_shape(const struct source *source, const struct slab_shape *shape);
size_t batch_sites(const struct source *source, const struct slab_shape *shape);

/* The batch lies first in the scratch. Whoever works on it may ask for `bytes` more, and finds them after it.
 */
struct workspace batch_workspace(const struct source *source, const struct slab_shape *shape, size_t bytes);
void *batch_scratch(const struct source *source, const struct slab *slab);

/* Vectors first .. first + count - 1. */
struct vectors vectors_part(const struct slab *slab, struct vectors vectors, int first, int count);

/* For a child that sums conj(a) b over the source, and has a series as its data: its `prepare`; its sum over
 * the batch, where b is the current vectors; and the result, COMPLEX_RE or COMPLEX_IM, over all the fields
 * that they stand for. */
bool prepare_inner_product(struct action *action, const struct preparation *given, struct failure *failure);
void sum_inner_product(const struct action *action, struct slab *slab, struct vectors a);
double inner_product_total(const struct action *action, const struct record_builder *builder, size_t part);
