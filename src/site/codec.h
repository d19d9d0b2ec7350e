/* Between raw payloads and link fields, with the checks that backend.h promises. */
#pragma once

#include "site/place.h"
#include "site/raw.h"

/* Branches once on the encoding, so that the loops over lanes and reals have none. */
#define WITH_CONSTANT_ENCODING(encoding, statement)                                                          \
    EACH(form, 4)                                                                                            \
        if (form == 2 * ((encoding).precision == PRECISION_DOUBLE) + (encoding).big_endian) {                \
            struct encoding constant = (encoding);                                                           \
            constant.precision = form / 2 ? PRECISION_DOUBLE : PRECISION_SINGLE;                             \
            constant.big_endian = form % 2;                                                                  \
            statement;                                                                                       \
        }

/* Where a site's vector lies in raw memory, in complex numbers. */
struct raw_place {
    uint64_t site[LANES];
    int offset, stride;
};

SITE_FN struct raw_place raw_place_of(const struct place *at, int vectors_per_site) {
    struct raw_place where;
    EACH_LANE(l)
        where.site[l] = site_in_range(at, l) * (uint64_t)(vectors_per_site * NC);
    where.offset = 0;
    where.stride = 1;
    return where;
}

SITE_FN uint64_t raw_index(const struct raw_place *where, int l, int j) {
    return where->site[l] + (uint64_t)(where->offset + j * where->stride);
}

SITE_FN void read_lanes(vector *v, const void *raw, struct encoding encoding, const struct raw_place *where) {
    EACH_LANE(l)
        EACH(j, NC) {
            struct raw_complex number = raw_get_complex(raw, raw_index(where, l, j), encoding);
            lane_set(&v->c[j].re, l, (real)number.re);
            lane_set(&v->c[j].im, l, (real)number.im);
        }
}

SITE_FN void write_lanes(void *raw, struct encoding encoding, const struct raw_place *where,
                         const struct place *at, const vector *v) {
    EACH_LANE(l)
        if (is_site(at, l))
            EACH(j, NC)
                raw_set_complex(raw, raw_index(where, l, j), encoding, (double)lane_get(v->c[j].re, l),
                                (double)lane_get(v->c[j].im, l));
}

SITE_FN void raw_vector_read(vector *v, const void *raw, struct encoding encoding,
                             const struct raw_place *where){
    WITH_CONSTANT_ENCODING(encoding, read_lanes(v, raw, constant, where))}

SITE_FN void raw_vector_write(void *raw, struct encoding encoding, const struct raw_place *where,
                              const struct place *at, const vector *v) {
    WITH_CONSTANT_ENCODING(encoding, write_lanes(raw, constant, where, at, v))
}

struct link_codec_task {
    struct links links;
    void *raw;
    struct encoding encoding;
    unsigned directions, negated;
};

SITE_FN mask is_small(cplx z) {
    return modulus2(z) <= (real)(UNITARITY_TOLERANCE * UNITARITY_TOLERANCE);
}

SITE_FN mask are_close(vector a, lane factor, vector b) {
    vector difference = vector_add_scaled(a, -factor, b);
    mask close = is_small(difference.c[0]);
    EACH(j, NC - 1)
        close = close & is_small(difference.c[j + 1]);
    return close;
}

SITE_FN mask has_orthonormal_rows(group g) {
    mask good = is_small(cplx_of(length2(g.row[0]) - 1, lane_of(0)));
#if NC == 3
    good = good & is_small(cplx_of(length2(g.row[1]) - 1, lane_of(0))) & is_small(inner(g.row[0], g.row[1]));
#endif
    return good;
}

SITE_FN void decode_links_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct link_codec_task *codec = (const struct link_codec_task *)task;
    int rows = codec->encoding.rows;
    struct raw_place where = raw_place_of(at, DIRECTIONS * rows);
    ROLLED
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        matrix stored = matrix_diagonal(0);
        EACH(i, NC)
            if (i < rows) {
                where.offset = (mu * rows + i) * NC;
                raw_vector_read(&stored.row[i], codec->raw, codec->encoding, &where);
            }
        group link = leading_rows(stored);
        vector last = last_row(link);
        if (rows < NC)
            stored.row[ROWS] = last;
        mask unitary = has_orthonormal_rows(link);
        mask good = unitary & are_close(stored.row[ROWS], lane_of(1), last);
        if (mu == TIME) {
            /* Minus an SU(2) matrix is another. */
            mask negated = unitary & are_close(stored.row[ROWS], lane_of(-1), last) & (lane_of(NC) == 3);
            mask zero = trace(gram(stored)).re == 0;
            EACH(i, ROWS)
                link.row[i] = vector_scaled(choose(negated, lane_of(-1), lane_of(1)), link.row[i]);
            sums_add(partial, DECODED_NEGATED, choose(negated, lane_of(1), lane_of(0)));
            sums_add(partial, DECODED_ZERO, choose(zero, lane_of(1), lane_of(0)));
            good = good | negated | zero;
        }
        refuse_links(at, mask_not(good), mu);
        sums_add(partial, DECODED_TRACE, trace(stored).re);
        link_store(codec->links.along[mu], at, group_choose(good, link, group_unit()));
    }
}

SITE_FN void encode_links_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct link_codec_task *codec = (const struct link_codec_task *)task;
    struct raw_place where = raw_place_of(at, DIRECTIONS * NC);
    ROLLED
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (!(codec->directions >> mu & 1))
            continue;
        matrix link = matrix_scaled(lane_of(codec->negated >> mu & 1 ? -1 : 1),
                                    matrix_at(codec->links.along[mu], at, hop_here()));
        EACH(i, NC) {
            where.offset = (mu * NC + i) * NC;
            raw_vector_write(codec->raw, codec->encoding, &where, at, &link.row[i]);
        }
    }
}

struct matrix_codec_task {
    void *field, *raw;
    struct encoding encoding;
};

SITE_FN void decode_matrices_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct matrix_codec_task *codec = (const struct matrix_codec_task *)task;
    struct raw_place where = raw_place_of(at, NC);
    group rows = group_unit();
    EACH(i, ROWS) {
        where.offset = i * NC;
        if (codec->raw)
            raw_vector_read(&rows.row[i], codec->raw, codec->encoding, &where);
    }
    link_store(codec->field, at, rows);
}

SITE_FN void encode_matrices_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct matrix_codec_task *codec = (const struct matrix_codec_task *)task;
    struct raw_place where = raw_place_of(at, NC);
    matrix rows = matrix_at(codec->field, at, hop_here());
    EACH(i, NC) {
        where.offset = i * NC;
        raw_vector_write(codec->raw, codec->encoding, &where, at, &rows.row[i]);
    }
}

/* The link mu at the sites of `where`, with all rows as they are stored. */
SITE_FN matrix stored_link(const struct link_codec_task *codec, struct raw_place where, int mu) {
    matrix link = matrix_diagonal(0);
    EACH(i, NC) {
        where.offset = (mu * NC + i) * NC;
        raw_vector_read(&link.row[i], codec->raw, codec->encoding, &where);
    }
    return link;
}

/* Raw slices are no ring: the one after the range follows it. */
SITE_FN struct raw_place raw_place_ahead(struct raw_place where, const struct place *at, int mu) {
    const int *extent = at->layout->extent;
    int64_t stride = DIRECTIONS * NC * NC;
    for (int nu = 0; nu < mu; nu++)
        stride *= extent[nu];
    EACH_LANE(l)
        where.site[l] +=
            (uint64_t)(stride * (mu == TIME ? 1 : wrapped_step(coordinate(at, l, mu), 1, extent[mu])));
    return where;
}

SITE_FN void stored_links_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct link_codec_task *codec = (const struct link_codec_task *)task;
    struct raw_place here = raw_place_of(at, DIRECTIONS * NC);
    matrix links[DIRECTIONS];
    lane plaquettes = lane_of(0), traces = lane_of(0);
    ROLLED
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        links[mu] = stored_link(codec, here, mu);
        traces += trace(links[mu]).re;
        ROLLED
        for (int nu = 0; nu < mu; nu++) {
            matrix ways[2]; /* to the opposite corner */
            ROLLED
            for (int way = 0; way < 2; way++) {
                int first = way ? nu : mu, second = way ? mu : nu;
                ways[way] =
                    full_product(links[first], stored_link(codec, raw_place_ahead(here, at, first), second));
            }
            EACH(i, NC)
                plaquettes += inner(ways[0].row[i], ways[1].row[i]).re;
        }
    }
    sums_add(partial, STORED_PLAQUETTE, plaquettes);
    sums_add(partial, STORED_TRACE, traces);
}
