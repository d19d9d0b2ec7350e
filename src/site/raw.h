/* Numbers as files store them: IEEE reals of either size and byte order, on a little-endian machine.
 * This header needs no variant, so the devices share it too. */
#pragma once

#include "base/lattice.h"

#include <string.h>

#ifdef __CUDACC__
#define RAW_FN static __device__ __forceinline__
#define ONE_ACCESS(bytes) alignas(bytes)
#else
#define RAW_FN static inline __attribute__((always_inline))
#define ONE_ACCESS(bytes)
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "smearctl needs a little-endian machine"
#endif

RAW_FN uint32_t swapped32(uint32_t word) {
#ifdef __CUDACC__
    return __byte_perm(word, 0, 0x0123);
#else
    return __builtin_bswap32(word);
#endif
}

RAW_FN uint64_t swapped64(uint64_t word) {
#ifdef __CUDACC__
    return (uint64_t)swapped32((uint32_t)word) << 32 | swapped32((uint32_t)(word >> 32));
#else
    return __builtin_bswap64(word);
#endif
}

RAW_FN double raw_get(const void *raw, uint64_t index, struct encoding encoding) {
    if (encoding.precision == PRECISION_DOUBLE) {
        uint64_t bits = ((const uint64_t *)raw)[index];
        bits = encoding.big_endian ? swapped64(bits) : bits;
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    uint32_t bits = ((const uint32_t *)raw)[index];
    bits = encoding.big_endian ? swapped32(bits) : bits;
    float value;
    memcpy(&value, &bits, sizeof value);
    return (double)value;
}

RAW_FN void raw_set(void *raw, uint64_t index, struct encoding encoding, double value) {
    if (encoding.precision == PRECISION_DOUBLE) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        ((uint64_t *)raw)[index] = encoding.big_endian ? swapped64(bits) : bits;
        return;
    }
    float rounded = (float)value;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    ((uint32_t *)raw)[index] = encoding.big_endian ? swapped32(bits) : bits;
}

/* A GPU moves both parts of a complex number at once. `index` counts complex numbers. */
struct raw_singles {
    ONE_ACCESS(8) uint32_t parts[2];
};

struct raw_doubles {
    ONE_ACCESS(16) uint64_t parts[2];
};

struct raw_complex {
    double re, im;
};

RAW_FN struct raw_complex complex_in(const void *parts, struct encoding encoding) {
    struct raw_complex value = {raw_get(parts, 0, encoding), raw_get(parts, 1, encoding)};
    return value;
}

RAW_FN struct raw_complex raw_get_complex(const void *raw, uint64_t index, struct encoding encoding) {
    if (encoding.precision == PRECISION_DOUBLE) {
        struct raw_doubles number = ((const struct raw_doubles *)raw)[index];
        return complex_in(number.parts, encoding);
    }
    struct raw_singles number = ((const struct raw_singles *)raw)[index];
    return complex_in(number.parts, encoding);
}

RAW_FN void raw_set_complex(void *raw, uint64_t index, struct encoding encoding, double re, double im) {
    struct raw_doubles doubles;
    struct raw_singles singles;
    void *parts = encoding.precision == PRECISION_DOUBLE ? (void *)doubles.parts : (void *)singles.parts;
    raw_set(parts, 0, encoding, re);
    raw_set(parts, 1, encoding, im);
    if (encoding.precision == PRECISION_DOUBLE)
        ((struct raw_doubles *)raw)[index] = doubles;
    else
        ((struct raw_singles *)raw)[index] = singles;
}

struct recoding {
    void *to;
    const void *from;
    struct encoding to_encoding, from_encoding;
    int colors;
};

/* Real number `index` of the last row that a link leaves out: the conjugated cofactor, in double. */
RAW_FN double omitted_real(const struct recoding *task, uint64_t link_start, int index) {
    int j = index / 2, imaginary = index % 2;
    if (task->colors == 2) {
        double other =
            raw_get(task->from, link_start + (uint64_t)(2 - 2 * j + imaginary), task->from_encoding);
        return j == imaginary ? -other : other;
    }
    double cofactor = 0;
    for (int term = 0; term < 2; term++) {
        uint64_t a = link_start + (uint64_t)(2 * ((j + 1 + term) % 3));
        uint64_t b = link_start + (uint64_t)(6 + 2 * ((j + 2 - term) % 3));
        double a_re = raw_get(task->from, a, task->from_encoding),
               a_im = raw_get(task->from, a + 1, task->from_encoding);
        double b_re = raw_get(task->from, b, task->from_encoding),
               b_im = raw_get(task->from, b + 1, task->from_encoding);
        cofactor += (term ? -1 : 1) * (imaginary ? -(a_re * b_im + a_im * b_re) : a_re * b_re - a_im * b_im);
    }
    return cofactor;
}

RAW_FN void recode_real(const struct recoding *task, uint64_t link, int index) {
    int stored = 2 * task->colors * task->from_encoding.rows, whole = 2 * task->colors * task->colors;
    uint64_t start = link * (uint64_t)stored;
    raw_set(task->to, link * (uint64_t)whole + (uint64_t)index, task->to_encoding,
            index < stored ? raw_get(task->from, start + (uint64_t)index, task->from_encoding)
                           : omitted_real(task, start, index - stored));
}

enum { CHECKSUM_PERIOD_A = 29, CHECKSUM_PERIOD_B = 31 };

RAW_FN uint32_t rotated(uint32_t word, uint64_t bits) {
    return word << bits | word >> (-bits & 31);
}

/* What item number n adds to a SciDAC or MILC checksum. */
RAW_FN struct checksum rotated_pair(uint32_t item, uint64_t n) {
    struct checksum pair = {rotated(item, n % CHECKSUM_PERIOD_A), rotated(item, n % CHECKSUM_PERIOD_B)};
    return pair;
}

/* What word number n of a payload adds to a MILC or NERSC checksum. */
RAW_FN struct checksum word_checksum(uint32_t stored, uint64_t n, struct encoding encoding) {
    uint32_t word = encoding.big_endian ? swapped32(stored) : stored;
    struct checksum plain = {word, 0};
    return encoding.checksum == CHECKSUM_MILC ? rotated_pair(word, n) : plain;
}
