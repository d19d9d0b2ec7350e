/* One link of a smear_pass, as backend.h defines it: staples, then a projection or an exponential. */
#pragma once

#include "site/exponential.h"
#include "site/path.h"
#include "site/project.h"
#include "site/staple.h"

enum { ANY_PLANES = 0 };

/* What a kernel is compiled for. Callers pass constants, so that the other cases vanish. */
struct smear_kind {
    enum blend blend;
    int planes; /* of every update, or ANY_PLANES */
    bool rectangles;
    int storage; /* reals per link of packed operands */
};

SITE_TABLE char rectangle_staples[6][6] = {"NNMnn", "NMMnm", "mNMMn", "nnMNN", "nMMNm", "mnMMN"};

/* `sum` is not read for the first plane. */
SITE_FN matrix add_staple_pair(matrix sum, bool first, const struct staple_plane *plane, int storage,
                               const struct place *at, struct hop ahead) {
    group upper = upper_staple(plane, storage, at, hop_here(), ahead);
    if (first)
        sum = completed(upper);
    else
        sum = add_group(sum, upper);
    return add_group(sum, lower_staple(plane, storage, at, hop_here(), ahead));
}

SITE_FN matrix staple_sum(const struct link_update *update, struct smear_kind kind, const struct place *at) {
    struct hop ahead = hop_along(at, update->mu, 1);
    matrix sum = matrix_diagonal(0);
    EACH(p, kind.planes)
        sum = add_staple_pair(sum, p == 0, &update->planes[p], kind.storage, at, ahead);
    int looped = kind.planes == ANY_PLANES ? update->plane_count : 0;
    ROLLED
    for (int p = 0; p < looped; p++)
        sum = add_staple_pair(sum, false, &update->planes[p], kind.storage, at, ahead);
    return sum;
}

SITE_FN matrix rectangle_sum(const struct link_update *update, const struct place *at) {
    matrix sum = matrix_diagonal(0);
    ROLLED
    for (int r = 0; r < 6 * update->plane_count; r++) {
        const struct staple_plane *plane = &update->planes[r / 6];
        sum = add_group(sum, path_product(rectangle_staples[r % 6], plane->along.field, plane->across.field,
                                          at, update->mu, plane->nu));
    }
    return sum;
}

/* A traceless Hermitian matrix is kept in a link field as its leading rows. */
SITE_FN matrix generator_from_rows(group rows) {
    matrix q;
    lane diagonal = lane_of(0);
    EACH(i, ROWS)
        EACH(j, NC) {
            if (j == i) {
                q.row[i].c[i] = cplx_of(rows.row[i].c[i].re, lane_of(0));
                diagonal += rows.row[i].c[i].re;
            } else if (j > i) {
                q.row[i].c[j] = rows.row[i].c[j];
                q.row[j].c[i] = conjugate(rows.row[i].c[j]);
            }
        }
    q.row[ROWS].c[ROWS] = cplx_of(-diagonal, lane_of(0));
    return q;
}

SITE_FN group flowed(const struct smear_pass *pass, const struct link_update *update, const struct place *at,
                     double weight, matrix staples, matrix link, mask *refused) {
    group rows = leading_rows(generator(full_product(staples, adjoint(link))));
    EACH(i, ROWS)
        rows.row[i] = vector_scaled(lane_of((real)weight), rows.row[i]);
    if (pass->memory_weight != 0) {
        group earlier = link_at(update->memory, at, hop_here());
        EACH(i, ROWS)
            rows.row[i] = vector_add_scaled(rows.row[i], lane_of((real)pass->memory_weight), earlier.row[i]);
    }
    matrix q = generator_from_rows(rows);
    if (pass->remembers)
        link_store(update->memory, at, leading_rows(q));
    /* Unlike a projection, this product would carry rounding errors on from step to step. */
    return orthonormal(product(exponential(q, refused), link));
}

SITE_FN void smear_link(const struct smear_pass *pass, const struct link_update *update,
                        struct smear_kind kind, const struct place *at) {
    matrix staples = staple_sum(update, kind, at);
    matrix link = operand_at(update->base, kind.storage, at, hop_here());
    mask refused;
    group result;
    if (kind.blend == BLEND_EXPONENTIAL) {
        double weight = pass->staple_weight;
        if (kind.rectangles) {
            staples = add_weighted(matrix_scaled(lane_of((real)weight), staples), pass->rectangle_weight,
                                   rectangle_sum(update, at));
            weight = 1;
        }
        result = flowed(pass, update, at, weight, staples, link, &refused);
    } else {
        matrix mixed =
            add_weighted(matrix_scaled(lane_of((real)pass->staple_weight), staples), pass->link_weight, link);
        result = project(mixed, kind.blend == BLEND_MAX_TRACE, &refused);
    }
    if (__builtin_expect(any_set(refused), 0)) {
        refuse_links(at, refused, update->mu);
        result = group_choose(refused, leading_rows(operand_at(update->base, kind.storage, at, hop_here())),
                              result);
    }
    operand_store(update->out, kind.storage, at, result);
}
