/* Fields on the GPU. Part of place.h.
 *
 * Sites are in site order, in bundles of 32, and a slice is padded to whole bundles. A site's item is
 * cut into the widest chunks that divide it, and a bundle holds the first chunk of its 32 sites, then
 * the second, and so on. So a warp reads whole cache lines, at constant offsets from one address.
 * With 18 reals per link, a slice of a link field is twice as long: the last rows follow the others.
 * A field's chunks are counted in 32 bits, which allows 32 GiB for each of the seven or more that a job
 * holds. */
#pragma once

#include <type_traits>

#if NC == 3
#include "site/eight_reals.h"
#endif

enum { BUNDLE = 32 };

/* Division of numbers below 2^31 by a multiplication. */
struct divider {
    uint32_t multiplier;
    int shift;
};

static inline struct divider divider_of(int divisor) {
    int shift = 0;
    while (1LL << shift < divisor)
        shift++;
    return {(uint32_t)((((1ULL << shift) - divisor) << 32) / divisor + 1), shift};
}

SITE_FN int divided(int number, struct divider by) {
    return (int)((__umulhi((uint32_t)number, by.multiplier) + (uint32_t)number) >> by.shift);
}

/* In time, the extent is the ring of the launch, and the stride that of link fields. */
struct layout {
    int extent[DIRECTIONS], stride[DIRECTIONS];
    int volume, padded_volume;
    struct divider by_extent[2];
    size_t vector_slice_bytes;
    unsigned long long *fault;
};

struct place {
    const struct layout *layout;
    int x, y, z, slice, nth;
    int site;
};

struct hop {
    int sites;
};

SITE_FN struct place place_of_site(const struct layout *layout, int site, int first, int nth) {
    int row = divided(site, layout->by_extent[0]), z = divided(row, layout->by_extent[1]);
    int slice = first + nth, ring = layout->extent[TIME];
    return {layout, site - row * layout->extent[0],      row - z * layout->extent[1],
            z,      slice < ring ? slice : slice - ring, nth,
            site};
}

SITE_FN int coordinate(const struct place *at, int, int mu) {
    int x = at->x, y = at->y, z = at->z, t = at->slice;
    int low = mu & 1 ? y : x, high = mu & 1 ? t : z;
    return mu & 2 ? high : low;
}

SITE_FN bool is_site(const struct place *, int) {
    return true;
}

SITE_FN int site_in_slice(const struct place *at, int) {
    return at->site;
}

SITE_FN struct hop hop_here(void) {
    return {0};
}

SITE_FN struct hop hop_along(const struct place *at, int mu, int n) {
    return {wrapped_step(coordinate(at, 0, mu), n, at->layout->extent[mu]) * at->layout->stride[mu]};
}

SITE_FN struct hop hop_in_rows(const struct place *at, int n, int parity) {
    return ((at->y + at->z) & 1) == parity ? hop_along(at, 0, n) : hop_here();
}

SITE_FN struct hop hop_sum(struct hop a, struct hop b) {
    return {a.sites + b.sites};
}

SITE_FN void refuse_link(const struct place *at, int, int mu) {
    atomicMin(at->layout->fault, fault_key(at->slice, at->layout->volume, at->site, mu));
}

typedef std::conditional_t<REAL_BYTES == 8, double2, float4> widest_chunk;

/* An item as its chunks, which lie STRIDE chunks apart. */
template <typename Item>
struct chunked {
    typedef std::conditional_t<sizeof(Item) % 16 == 0, widest_chunk, float2> chunk;
    enum { COUNT = sizeof(Item) / sizeof(chunk), REALS = sizeof(chunk) / sizeof(real) };

    template <int STRIDE>
    SITE_FN Item read(const chunk *from) {
        Item item;
        EACH(c, COUNT) {
            chunk part = from[c * STRIDE];
            EACH(i, REALS)
                ((real *)&item)[c * REALS + i] = ((real *)&part)[i];
        }
        return item;
    }

    template <int STRIDE>
    SITE_FN void write(chunk *to, Item item) {
        EACH(c, COUNT) {
            chunk part;
            EACH(i, REALS)
                ((real *)&part)[i] = ((real *)&item)[c * REALS + i];
            to[c * STRIDE] = part;
        }
    }

    /* ROOM is the number of chunks that the field has for each site. */
    template <int ROOM = COUNT>
    SITE_FN chunk *in_field(const void *field, unsigned index) {
        chunk *first = (chunk *)field + (index + (index & ~(BUNDLE - 1u)) * (ROOM - 1));
        __builtin_assume(__isGlobal(first));
        return first;
    }
};

template <typename Item>
SITE_FN Item item_at(const void *field, unsigned index) {
    return chunked<Item>::template read<BUNDLE>(chunked<Item>::in_field(field, index));
}

template <typename Item>
SITE_FN void item_store(void *field, unsigned index, Item item) {
    chunked<Item>::template write<BUNDLE>(chunked<Item>::in_field(field, index), item);
}

SITE_FN unsigned link_index(const struct place *at, struct hop hop) {
    return (unsigned)at->slice * at->layout->stride[TIME] + at->site + hop.sites;
}

SITE_FN unsigned vector_index(const struct place *at, struct hop hop) {
    return (unsigned)at->slice * at->layout->padded_volume + at->site + hop.sites;
}

SITE_FN group link_at(const void *field, const struct place *at, struct hop hop) {
    return item_at<group>(field, link_index(at, hop));
}

SITE_FN void link_store(void *field, const struct place *at, group link) {
    item_store(field, link_index(at, hop_here()), link);
}

SITE_FN vector vector_at(const void *field, const struct place *at, struct hop hop) {
    return item_at<vector>(field, vector_index(at, hop));
}

SITE_FN void vector_store(void *field, const struct place *at, vector value) {
    item_store(field, vector_index(at, hop_here()), value);
}

/* Packed parts keep the bundles of a two-row field, so that a slice stays where it is. */
template <typename Part>
SITE_FN auto *packed_part(const void *field, unsigned index) {
    return chunked<Part>::template in_field<sizeof(group) / sizeof(typename chunked<Part>::chunk)>(field,
                                                                                                   index);
}

SITE_FN algebra algebra_at(const void *field, const struct place *at, struct hop hop) {
    return chunked<algebra>::read<BUNDLE>(packed_part<algebra>(field, link_index(at, hop)));
}

SITE_FN void algebra_store(void *field, const struct place *at, algebra value) {
    chunked<algebra>::write<BUNDLE>(packed_part<algebra>(field, link_index(at, hop_here())), value);
}

/* For a block that works on one bundle. */
struct shared_forces {
    chunked<algebra>::chunk of[LATTICE_PLANES][chunked<algebra>::COUNT][BUNDLE];
};

SITE_FN void shared_store(shared_forces *shared, int plane, algebra force) {
    chunked<algebra>::write<BUNDLE>(&shared->of[plane][0][threadIdx.x], force);
}

SITE_FN void shared_wait(void) {
    __syncthreads();
}

SITE_FN algebra shared_at(const shared_forces *shared, int plane) {
    return chunked<algebra>::read<BUNDLE>(&shared->of[plane][0][threadIdx.x]);
}

struct shared_staples {
    chunked<group>::chunk of[DIRECTIONS][chunked<group>::COUNT][BUNDLE];
};

SITE_FN void staple_store(shared_staples *shared, int member, group staple) {
    chunked<group>::write<BUNDLE>(&shared->of[member][0][threadIdx.x], staple);
}

SITE_FN group staple_at(const shared_staples *shared, int member) {
    return chunked<group>::read<BUNDLE>(&shared->of[member][0][threadIdx.x]);
}

SITE_FN matrix operand_at(struct link_operand operand, int storage, const struct place *at, struct hop hop) {
#if NC == 3
    unsigned index = link_index(at, hop);
    if (storage == 8 && operand.packed)
        return completed(
            unpack_eight(chunked<eight_reals>::read<BUNDLE>(packed_part<eight_reals>(operand.field, index))));
    if (storage == 18 && operand.packed) {
        group rows = link_at(operand.field, at, hop);
        return {{rows.row[0], rows.row[1],
                 chunked<vector>::read<BUNDLE>(
                     packed_part<vector>(operand.field, index + at->layout->padded_volume))}};
    }
#endif
    return completed(link_at(operand.field, at, hop));
}

SITE_FN void operand_store(struct link_operand operand, int storage, const struct place *at, group link) {
#if NC == 3
    unsigned index = link_index(at, hop_here());
    if (storage == 8 && operand.packed)
        return chunked<eight_reals>::write<BUNDLE>(packed_part<eight_reals>(operand.field, index),
                                                   pack_eight(link));
    if (storage == 18 && operand.packed)
        chunked<vector>::write<BUNDLE>(packed_part<vector>(operand.field, index + at->layout->padded_volume),
                                       last_row(link));
#endif
    link_store(operand.field, at, link);
}
