/* <norm>: the sum of squared moduli over all fields of a source. */
#include "field/source/batch.h"
#include "job/parameters.h"

static bool read_norm(struct stage *stage, struct failure *failure) {
    source_set_of(stage->source)->is_squared = true;
    return read_label_only(stage, failure);
}

static bool apply_norm(struct action *action, struct slab *slab) {
    sum_inner_product(action, slab, action->source->batch.vectors);
    return true;
}

static void log_norm(const struct action *action, struct record_builder *builder) {
    record_begin(builder, action, "norm");
    record_real(builder, "norm2", inner_product_total(action, builder, COMPLEX_RE));
}

const struct stage_type norm_type = {
    .name = "norm",
    .role = ROLE_ON_SOURCE,
    .action_bytes = sizeof(struct series),
    .read = read_norm,
    .prepare = prepare_inner_product,
    .apply = apply_norm,
    .log = log_norm,
};
