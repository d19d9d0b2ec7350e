/* One link of a smear_pass, as backend.h defines it: staples, then a projection or an exponential. */
#pragma once

#include "site/exponential.h"
#include "site/force.h"
#include "site/project.h"

SITE_FN algebra carried_exponent(const struct smear_pass *pass, const struct link_update *update,
                                 const struct place *at, algebra force) {
    algebra exponent = force, kept = force;
    if (update->memory_in) {
        algebra earlier = algebra_at(update->memory_in, at, hop_here());
        kept = exponent = algebra_add(force, pass->memory_weight, earlier);
        if (pass->embedded[0] != 0)
            kept = algebra_add(algebra_scaled(pass->embedded[0], exponent), pass->embedded[1], earlier);
    }
    if (update->memory_out)
        algebra_store(update->memory_out, at, kept);
    return exponent;
}

SITE_FN void smear_link(const struct smear_pass *pass, const struct link_update *update,
                        struct smear_kind kind, const struct place *at, struct sharing sharing) {
    if (kind.blend == BLEND_PAIRS) {
        prepare_rectangles(pass, update, at);
        return;
    }
    mask refused;
    group result;
    if (is_projection(kind.blend)) {
        matrix staples =
            matrix_scaled(lane_of((real)pass->staple_weight), staple_sum(pass, update, kind, at, sharing));
        matrix link = operand_at(update->base, kind.storage, at, hop_here());
        result =
            project(add_weighted(staples, pass->link_weight, link), kind.blend == BLEND_MAX_TRACE, &refused);
    } else {
        matrix link;
        algebra exponent = link_force(pass, update, kind, at, sharing, &link);
        if (kind.blend != BLEND_EXPONENTIAL)
            exponent = carried_exponent(pass, update, at, exponent);
        if (kind.blend == BLEND_RECTANGLES && !update->out.field)
            return;
        result = product(exponential(hermitian_of(exponent), &refused), link);
        /* Unlike a projection, this product would carry rounding errors on from step to step. */
        if (!pass->is_within_step)
            result = orthonormal(result);
    }
    if (__builtin_expect(any_set(refused), 0)) {
        refuse_links(at, refused, update->mu);
        result = group_choose(refused, leading_rows(operand_at(update->base, kind.storage, at, hop_here())),
                              result);
    }
    operand_store(update->out, kind.storage, at, result);
}

struct step_error_task {
    struct links links, before, exponents;
};

SITE_FN void step_error_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct step_error_task *step = (const struct step_error_task *)task;
    lane squares = lane_of(0);
    ROLLED
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        mask too_large;
        group move =
            exponential(hermitian_of(algebra_at(step->exponents.along[mu], at, hop_here())), &too_large);
        matrix other = completed(product(move, matrix_at(step->before.along[mu], at, hop_here())));
        matrix difference = add_weighted(other, -1, matrix_at(step->links.along[mu], at, hop_here()));
        EACH(i, NC)
            squares += length2(difference.row[i]);
    }
    sums_add(partial, 0, squares);
}
