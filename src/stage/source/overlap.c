/* <overlap>: the inner product of the unsmeared source with the current one. */
#include "field/source/batch.h"
#include "job/parameters.h"

static bool read_overlap(struct stage *stage, struct failure *failure) {
    source_set_of(stage->source)->is_squared = true;
    source_set_of(stage->source)->keeps_unsmeared = true;
    return read_label_only(stage, failure);
}

static bool apply_overlap(struct action *action, struct slab *slab) {
    sum_inner_product(action, slab, action->source->batch.unsmeared);
    return true;
}

static void log_overlap(const struct action *action, struct record_builder *builder) {
    record_begin(builder, action, "overlap");
    record_real(builder, "re", inner_product_total(action, builder, COMPLEX_RE));
    record_real(builder, "im", inner_product_total(action, builder, COMPLEX_IM));
}

const struct stage_type overlap_type = {
    .name = "overlap",
    .role = ROLE_ON_SOURCE,
    .action_bytes = sizeof(struct series),
    .read = read_overlap,
    .prepare = prepare_inner_product,
    .apply = apply_overlap,
    .log = log_overlap,
};
