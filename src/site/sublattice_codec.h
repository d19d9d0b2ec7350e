/* Between fields on a grid and the `struct sublattices` of a larger one in raw memory. */
#pragma once

#include "site/codec.h"

struct sublattice_task {
    void *field, *raw;
    struct sublattices parts;
};

struct scatter_task {
    struct sublattice_task codec;
    struct encoding encoding;
    bool is_encoded, adds;
    struct slice_factors factors; /* none if they count 0 */
};

/* With `is_by_site`, a site's numbers are adjacent, as in a file. */
SITE_FN struct raw_place sublattice_place(const struct place *at, struct sublattices parts, int numbers,
                                          bool is_by_site) {
    const int *extent = at->layout->extent;
    int part = parts.first + at->nth % parts.count;
    int x_step = parts.partition == PARTITION_NONE ? 1 : 2,
        step = parts.partition == PARTITION_CORNERS ? 2 : 1;
    int sites = at->layout->volume * x_step * step * step;
    uint64_t before = (uint64_t)(at->nth / parts.count) * (uint64_t)sites * (uint64_t)numbers;
    struct raw_place where;
    EACH_LANE(l) {
        int y = step * coordinate(at, l, 1) + (part >> 1 & 1), z = step * coordinate(at, l, 2) + (part >> 2);
        int x = x_step * at->x + ((parts.partition == PARTITION_PARITY ? part + y + z : part) & 1);
        where.site[l] = before + (uint64_t)(x + x_step * extent[0] * (y + step * extent[1] * z)) *
                                     (uint64_t)(is_by_site ? numbers : 1);
    }
    where.offset = 0;
    where.stride = is_by_site ? 1 : sites;
    return where;
}

SITE_FN struct encoding host_doubles(void) {
    const struct encoding plain = {PRECISION_DOUBLE, false, CHECKSUM_NONE, 0, 1, false, 1, false};
    return plain;
}

SITE_FN vector plain_vector(const void *raw, const struct raw_place *where) {
    vector value = vector_zero();
    read_lanes(&value, raw, host_doubles(), where);
    return value;
}

SITE_FN vector with_factor(const struct slice_factors *factors, const struct place *at, vector value) {
    if (factors->re.count == 0)
        return value;
    return vector_times(cplx_of(lane_of((real)slice_value(&factors->re, at->nth)),
                                lane_of((real)slice_value(&factors->im, at->nth))),
                        value);
}

SITE_FN void gather_matrices_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct sublattice_task *codec = (const struct sublattice_task *)task;
    struct raw_place where = sublattice_place(at, codec->parts, ROWS * NC, false);
    group rows;
    EACH(i, ROWS) {
        where.offset = i * NC * where.stride;
        rows.row[i] = plain_vector(codec->raw, &where);
    }
    link_store(codec->field, at, rows);
}

SITE_FN void gather_vectors_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct sublattice_task *codec = (const struct sublattice_task *)task;
    struct raw_place where = sublattice_place(at, codec->parts, NC, false);
    vector_store(codec->field, at, plain_vector(codec->raw, &where));
}

SITE_FN void scatter_matrices_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct sublattice_task *codec = (const struct sublattice_task *)task;
    struct raw_place where = sublattice_place(at, codec->parts, ROWS * NC, false);
    group rows = link_at(codec->field, at, hop_here());
    EACH(i, ROWS) {
        where.offset = i * NC * where.stride;
        write_lanes(codec->raw, host_doubles(), &where, at, &rows.row[i]);
    }
}

/* The sum is taken in double, whatever the field's precision. */
SITE_FN void add_lanes(void *raw, const struct raw_place *where, const struct place *at, vector value) {
    EACH_LANE(l)
        if (is_site(at, l))
            EACH(j, NC) {
                struct raw_complex old = raw_get_complex(raw, raw_index(where, l, j), host_doubles());
                raw_set_complex(raw, raw_index(where, l, j), host_doubles(),
                                old.re + (double)lane_get(value.c[j].re, l),
                                old.im + (double)lane_get(value.c[j].im, l));
            }
}

SITE_FN void scatter_vectors_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct scatter_task *scatter = (const struct scatter_task *)task;
    const struct sublattice_task *codec = &scatter->codec;
    struct raw_place where = sublattice_place(at, codec->parts, NC, scatter->is_encoded);
    vector value = with_factor(&scatter->factors, at, vector_at(codec->field, at, hop_here()));
    if (scatter->adds)
        add_lanes(codec->raw, &where, at, value);
    else
        raw_vector_write(codec->raw, scatter->is_encoded ? scatter->encoding : host_doubles(), &where, at,
                         &value);
    sums_add(partial, 0, length2(value));
}
