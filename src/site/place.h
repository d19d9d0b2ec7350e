/* Where a site function stands, and how it reaches fields. Each target lays fields out in its own way,
 * behind the same names:
 *
 *   struct place                 LANES sites of one slice; `slice` is the stored slice, `nth` counts
 *                                from the start of the kernel's range
 *   struct hop                   a displacement from the place
 *   hop_here()
 *   hop_along(at, mu, n)         n sites along mu, for |n| up to the extent
 *   hop_in_rows(at, n, parity)   n sites along x where y + z has this parity, and none elsewhere
 *   hop_sum(a, b)                of hops along different directions
 *   link_at, link_store          an SU(Nc) link at a hop from the place, and at the place
 *   operand_at, operand_store    the same for a link_operand, whole; `storage` is a constant
 *   algebra_at, algebra_store    the same for an element of the algebra, which takes part of a link's room
 *   vector_at, vector_store      the same for a colour vector
 *   shared_forces                an element of the algebra for each plane, which a place's updates share:
 *                                shared_store, then shared_wait for all, then shared_at
 *   shared_staples               likewise a link for each direction: staple_store and staple_at
 *   coordinate(at, l, mu)        of lane l, in space
 *   is_site(at, l)               false for lanes that only fill a vector
 *   refuse_link(at, l, mu)       records a fault
 *
 * A site function has the type `site_function`. It adds its share of any sums to `partial`. */
#pragma once

#include "backend.h"
#include "site/algebra.h"

/* `storage` is the job's `reconstruct`: 18, 8, or this, for packed links that are like all others. */
enum { UNPACKED = 12 };

enum { LATTICE_PLANES = DIRECTIONS * SPACE_DIRECTIONS / 2 };

/* What an extent adds to coordinate + n to bring it back onto the lattice. */
SITE_FN int wrapped_step(int coordinate, int n, int extent) {
    return n + (n > 0 && coordinate + n >= extent ? -extent : n < 0 && coordinate + n < 0 ? extent : 0);
}

/* Faults are ordered by this key, and the least is kept. */
#define NO_FAULT UINT64_MAX

PORTABLE uint64_t fault_key(int slice, int volume, int site, int mu) {
    return ((uint64_t)slice * (uint64_t)volume + (uint64_t)site) * DIRECTIONS + (uint64_t)mu;
}

static inline bool fault_from_key(uint64_t key, const struct lattice *lattice, struct link_fault *fault) {
    if (key == NO_FAULT)
        return false;
    fault->direction = (int)(key % DIRECTIONS);
    key /= DIRECTIONS;
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        fault->position[mu] = (int)(key % (uint64_t)lattice->extent[mu]);
        key /= (uint64_t)lattice->extent[mu];
    }
    fault->slice = (int)key;
    return true;
}

#ifdef __CUDACC__
#include "site/place_gpu.h"
#else
#include "site/place_cpu.h"
#endif

struct partial_sums {
    double high[MAX_SLICE_SUMS][LANES], low[MAX_SLICE_SUMS][LANES];
};

typedef void site_function(const void *task, const struct place *at, struct partial_sums *partial);

SITE_FN void sums_add_one(struct partial_sums *partial, int which, int l, double term) {
    struct sum sum = {partial->high[which][l], partial->low[which][l]};
    sum = sum_add(sum, term);
    partial->high[which][l] = sum.high;
    partial->low[which][l] = sum.low;
}

SITE_FN void sums_add(struct partial_sums *partial, int which, lane term) {
    EACH_LANE(l)
        sums_add_one(partial, which, l, (double)lane_get(term, l));
}

SITE_FN void refuse_links(const struct place *at, mask refused, int mu) {
    if (__builtin_expect(any_set(refused), 0))
        EACH_LANE(l)
            if (mask_get(refused, l))
                refuse_link(at, l, mu);
}

SITE_FN matrix matrix_at(const void *field, const struct place *at, struct hop hop) {
    return completed(link_at(field, at, hop));
}

/* The number, in site order, of lane l within the kernel's range of slices. */
SITE_FN uint64_t site_in_range(const struct place *at, int l) {
    return (uint64_t)at->nth * (uint64_t)at->layout->volume + (uint64_t)site_in_slice(at, l);
}

/* Where vector v of a set begins. */
SITE_FN void *vector_field(struct vectors vectors, const struct place *at, int v) {
    return (char *)vectors.data + (size_t)v * (size_t)vectors.slices * at->layout->vector_slice_bytes;
}
