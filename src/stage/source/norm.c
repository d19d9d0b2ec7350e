/* <norm>: the sum of squared moduli over all fields of a source. */
#include "field/source/batch.h"
#include "job/parameters.h"

static bool read_norm(struct stage *stage, struct failure *failure) {
    (void)failure;
    parameter_label(stage);
    source_set_of(stage->source)->is_squared = true;
    return true;
}

static bool run_norm(struct action *action, struct slab *slab) {
    sum_inner_product(action, slab, slab->batch.vectors);
    return true;
}

static void log_norm(const struct action *action, struct record_builder *builder) {
    record_begin(builder, action, "norm");
    record_real(builder, "norm2", inner_product_total(action, builder, COMPLEX_RE));
}

const struct stage_type norm_type = {
    .name = "norm",
    .role = ROLE_ON_SOURCE,
    .read = read_norm,
    .prepare = prepare_inner_product,
    .run = run_norm,
    .log = log_norm,
};
