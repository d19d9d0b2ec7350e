/* Between raw payloads and vector fields, and the sizes of the numbers in those. */
#pragma once

#include "site/codec.h"

/* Its sums are the SITE_COUNTS. A number counts as not finite beyond `largest`. */
struct vector_codec_task {
    struct vectors vectors;
    void *raw;
    struct encoding encoding;
    real least, largest;
    bool has_order;
    struct vector_order order;
};

/* What the numbers of a site have shown so far. */
struct sizes {
    mask finite, zero, faint;
};

SITE_FN struct sizes no_sizes(void) {
    mask all = lane_of(0) < 1;
    struct sizes sizes = {all, all, all};
    return sizes;
}

SITE_FN void note_size(struct sizes *sizes, const struct vector_codec_task *codec, lane number) {
    lane size = lane_abs(number);
    sizes->finite = sizes->finite & (size <= codec->largest);
    sizes->zero = sizes->zero & (size == 0);
    sizes->faint = sizes->faint & (size < codec->least);
}

SITE_FN void note_sizes(struct sizes *sizes, const struct vector_codec_task *codec, vector v) {
    EACH(j, NC) {
        note_size(sizes, codec, v.c[j].re);
        note_size(sizes, codec, v.c[j].im);
    }
}

SITE_FN void sums_sizes(struct partial_sums *partial, struct sizes sizes) {
    sums_add(partial, SITES_NOT_FINITE, choose(sizes.finite, lane_of(0), lane_of(1)));
    sums_add(partial, SITES_NOT_ZERO, choose(sizes.zero, lane_of(0), lane_of(1)));
    sums_add(partial, SITES_NOT_FAINT, choose(sizes.faint, lane_of(0), lane_of(1)));
}

SITE_FN void count_sites_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct vector_codec_task *codec = (const struct vector_codec_task *)task;
    struct sizes sizes = no_sizes();
    ROLLED
    for (int v = 0; v < codec->vectors.count; v++)
        note_sizes(&sizes, codec, vector_at(vector_field(codec->vectors, at, v), at, hop_here()));
    sums_sizes(partial, sizes);
}

SITE_FN void point_at_vector(struct raw_place *where, struct encoding encoding, int v) {
    where->offset = encoding.propagator ? v / NC * NC * NC + v % NC : v * NC;
    where->stride = encoding.propagator ? NC : 1;
}

/* A site that is zero once it is rounded need not be zero in the file. */
SITE_FN mask is_stored_as_zero(const struct vector_codec_task *codec, const struct raw_place *where) {
    lane found = lane_of(0);
    EACH_LANE(l) {
        ROLLED
        for (int i = 0; i < 2 * NC * codec->encoding.vectors; i++)
            if (raw_get(codec->raw, 2 * where->site[l] + (uint64_t)i, codec->encoding) != 0)
                lane_set(&found, l, 1);
    }
    return found == 0;
}

SITE_FN void decode_vectors_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct vector_codec_task *codec = (const struct vector_codec_task *)task;
    struct raw_place where = raw_place_of(at, codec->encoding.vectors);
    struct sizes sizes = no_sizes();
    ROLLED
    for (int v = 0; v < codec->vectors.count; v++) {
        vector value = vector_zero();
        point_at_vector(&where, codec->encoding, v);
        raw_vector_read(&value, codec->raw, codec->encoding, &where);
        note_sizes(&sizes, codec, value);
        vector_store(vector_field(codec->vectors, at, v), at, value);
    }
    if (codec->encoding.precision > REAL_BYTES && any_set(sizes.zero))
        sizes.zero = is_stored_as_zero(codec, &where);
    sums_sizes(partial, sizes);
}

SITE_FN void encode_vectors_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct vector_codec_task *codec = (const struct vector_codec_task *)task;
    struct raw_place where = raw_place_of(at, codec->encoding.vectors);
    struct sizes sizes = no_sizes();
    ROLLED
    for (int stored = 0; stored < codec->encoding.vectors; stored++) {
        int v = codec->has_order ? codec->order.from[stored] : stored;
        vector value = vector_zero();
        if (v >= 0)
            value = vector_at(vector_field(codec->vectors, at, v), at, hop_here());
        note_sizes(&sizes, codec, value);
        point_at_vector(&where, codec->encoding, stored);
        raw_vector_write(codec->raw, codec->encoding, &where, at, &value);
    }
    sums_sizes(partial, sizes);
}
