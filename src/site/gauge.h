/* Gauge transformations, and the steps of gauge fixing. backend.h defines each. */
#pragma once

#include "site/exponential.h"
#include "site/place.h"

/* Only time is in doubt, so the spatial links are loaded together. */
SITE_FN bool has_direction(int directions, int mu) {
    return mu != TIME || directions == DIRECTIONS;
}

struct transform_task {
    struct links rotated, links;
    const void *transform;
    int directions;
    bool ends;
};

SITE_FN void transform_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct transform_task *given = (const struct transform_task *)task;
    group here = link_at(given->transform, at, hop_here());
    EACH(mu, DIRECTIONS)
        if (has_direction(given->directions, mu)) {
            group link = product(here, matrix_at(given->links.along[mu], at, hop_here()));
            if (mu != TIME || !given->ends)
                link = product(link, adjoint(matrix_at(given->transform, at, hop_along(at, mu, 1))));
            link_store(given->rotated.along[mu], at, link);
        }
}

struct gauge_task {
    struct gauge_fields fields;
    struct slice_values beta, step;
};

SITE_FN lane algebra_product(algebra a, algebra b) {
    return hermitian_trace(hermitian_of(a), hermitian_of(b));
}

struct spectral {
    float re, im;
} __attribute__((aligned(8)));

SITE_FN struct spectral *in_spectrum(float *spectra, const struct place *at, int l, int field) {
    size_t fields = (size_t)at->nth * (ABOVE_DIAGONAL + 1) + (size_t)field;
    return (struct spectral *)spectra + fields * (size_t)at->layout->volume + site_in_slice(at, l);
}

SITE_FN void gauge_gradient_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct gauge_fields *fields = (const struct gauge_fields *)task;
    matrix leaving = matrix_diagonal(0), arriving = leaving;
    algebra earlier = algebra_of(leaving), direction = earlier;
    if (fields->gradient) {
        earlier = algebra_at(fields->gradient, at, hop_here());
        direction = algebra_at(fields->direction, at, hop_here());
    }
    EACH(mu, DIRECTIONS)
        if (has_direction(fields->directions, mu)) {
            leaving = add_group(leaving, link_at(fields->rotated.along[mu], at, hop_here()));
            arriving = add_group(arriving, link_at(fields->rotated.along[mu], at, hop_along(at, mu, -1)));
        }
    algebra gradient = algebra_of(generator(add_weighted(leaving, -1, arriving)));
    sums_add(partial, GRADIENT_SQUARED, algebra_product(gradient, gradient));
    sums_add(partial, GRADIENT_TRACE, trace(leaving).re);
    sums_add(partial, GRADIENT_BY_EARLIER, algebra_product(gradient, earlier));
    sums_add(partial, GRADIENT_BY_DIRECTION, algebra_product(gradient, direction));
    if (!fields->gradient)
        return;
    algebra_store(fields->gradient, at, gradient);
    EACH_LANE(l)
        if (is_site(at, l))
            EACH(i, ABOVE_DIAGONAL + 1) {
                struct spectral value = {(float)lane_get(gradient.c[i].re, l),
                                         (float)lane_get(gradient.c[i].im, l)};
                *in_spectrum(fields->spectra, at, l, i) = value;
            }
}

SITE_FN void take_spectra_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct gauge_fields *fields = (const struct gauge_fields *)task;
    algebra taken = algebra_of(matrix_diagonal(0));
    EACH_LANE(l)
        EACH(i, ABOVE_DIAGONAL + 1) {
            struct spectral value = *in_spectrum(fields->spectra, at, l, i);
            lane_set(&taken.c[i].re, l, (real)value.re);
            lane_set(&taken.c[i].im, l, (real)value.im);
        }
    sums_add(partial, 0, algebra_product(taken, algebra_at(fields->gradient, at, hop_here())));
    algebra_store(fields->gradient, at, taken);
}

SITE_FN algebra next_direction(const struct gauge_task *task, const struct place *at, struct hop hop) {
    return algebra_add(algebra_at(task->fields.gradient, at, hop), slice_value(&task->beta, at->nth),
                       algebra_at(task->fields.direction, at, hop));
}

/* With a and b the direction at a link's two ends, it is Re Tr((a - b)^2 + [a, b]) W. */
SITE_FN void gauge_curvature_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct gauge_task *given = (const struct gauge_task *)task;
    algebra a = next_direction(given, at, hop_here());
    lane curvature = lane_of(0);
    EACH(mu, DIRECTIONS)
        if (has_direction(given->fields.directions, mu)) {
            algebra difference = algebra_add(a, -1, next_direction(given, at, hop_along(at, mu, 1)));
            matrix link = matrix_at(given->fields.rotated.along[mu], at, hop_here());
            matrix square = gram(hermitian_of(difference));
            EACH(i, NC)
                curvature += inner(square.row[i], link.row[i]).re;
            /* [a, b] = -[a, a - b], which does not cancel where the direction is smooth. */
            algebra half_commutator = loop_force(hermitian_of(a), hermitian_of(difference));
            curvature += 2 * algebra_product(half_commutator, algebra_of(generator(link)));
        }
    sums_add(partial, DIRECTION_CURVATURE, curvature);
    lane square = algebra_product(a, a);
    sums_add(partial, DIRECTION_SQUARED, square);
    sums_add(partial, DIRECTION_FOURTH, square * square);
}

SITE_FN void gauge_step_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct gauge_task *given = (const struct gauge_task *)task;
    double step = slice_value(&given->step, at->nth);
    algebra direction = algebra_of(matrix_diagonal(0));
    if (step != 0)
        direction = next_direction(given, at, hop_here());
    else
        algebra_store(given->fields.gradient, at, direction);
    algebra_store(given->fields.direction, at, direction);
    mask too_large;
    group turn = exponential(hermitian_of(algebra_scaled(-step, direction)), &too_large);
    link_store(given->fields.transform, at,
               orthonormal(product(turn, matrix_at(given->fields.transform, at, hop_here()))));
}
