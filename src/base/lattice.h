/* The lattice, and how its fields are stored as bytes.
 *
 * Directions are x, y, z, t = 0..3. Site order has x fastest: n = x + Lx (y + Ly (z + Lz t)).
 * A gauge payload holds, per site, the links x, y, z, t; per link, its rows; per element, re and im. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline
#endif

enum { SPACE_DIRECTIONS = 3, TIME = 3, DIRECTIONS = 4 };

/* Sets of directions: bit mu stands for direction mu. */
enum { SPATIAL_LINKS = 7, TIME_LINKS = 8, ALL_LINKS = 15 };

/* The value is the size of one real in bytes. */
enum precision { PRECISION_SINGLE = 4, PRECISION_DOUBLE = 8 };

struct lattice {
    int extent[DIRECTIONS];
    int colors; /* 2 or 3 */
};

enum { MAX_COLORS = 3 };

/* Kernels index a slice with 32 bits. */
enum { MAX_SLICE_SITES = 1 << 26 };

PORTABLE uint64_t slice_sites(const struct lattice *lattice) {
    return (uint64_t)lattice->extent[0] * (uint64_t)lattice->extent[1] * (uint64_t)lattice->extent[2];
}

PORTABLE uint64_t lattice_sites(const struct lattice *lattice) {
    return slice_sites(lattice) * (uint64_t)lattice->extent[TIME];
}

enum checksum_kind {
    CHECKSUM_NONE,
    CHECKSUM_SCIDAC, /* a, b: XOR of each site's CRC-32, rotated left by n mod 29 and n mod 31 */
    CHECKSUM_MILC,   /* a, b: XOR of each 32-bit word i, rotated left by i mod 29 and i mod 31 */
    CHECKSUM_NERSC,  /* a: the sum of all 32-bit words */
};

struct checksum {
    uint32_t a, b;
};

PORTABLE bool checksums_equal(struct checksum one, struct checksum other) {
    return one.a == other.a && one.b == other.b;
}

/* The checksum of two disjoint parts of a payload, in either order. That of no part is {0, 0}. */
PORTABLE struct checksum checksum_join(enum checksum_kind kind, struct checksum one, struct checksum other) {
    struct checksum both = {kind == CHECKSUM_NERSC ? one.a + other.a : one.a ^ other.a, one.b ^ other.b};
    return both;
}

/* A payload in site order. */
struct encoding {
    enum precision precision;
    bool big_endian;
    enum checksum_kind checksum;
    int rows;        /* links only: rows stored of each, `colors` or `colors - 1` */
    int vectors;     /* fermions only: colour vectors per site, such as 4 for a Dirac field */
    bool propagator; /* fermions only: each `colors` vectors are the columns of a row-major matrix */
    int spins;       /* fermions only: 4 or 1 */
    bool is_matrix;  /* the vectors are no fermions, but the rows of one colour matrix */
};

PORTABLE size_t site_bytes(const struct encoding *encoding, int colors) {
    return (size_t)(DIRECTIONS * encoding->rows + encoding->vectors) * (size_t)colors * 2 *
           (size_t)encoding->precision;
}
