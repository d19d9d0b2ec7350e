/* Numbers in a file's byte order, at any alignment. */
#pragma once

#include "base/lattice.h"

#include <string.h>

static inline uint64_t load_unsigned(const unsigned char *from, int bytes, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | from[big_endian ? i : bytes - 1 - i];
    return value;
}

static inline void store_unsigned(unsigned char *to, int bytes, bool big_endian, uint64_t value) {
    for (int i = 0; i < bytes; i++, value >>= 8)
        to[big_endian ? bytes - 1 - i : i] = (unsigned char)value;
}

static inline uint32_t load_word(const unsigned char *from, bool big_endian) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? word : __builtin_bswap32(word);
}

static inline double load_real(const unsigned char *from, enum precision precision, bool big_endian) {
    if (precision == PRECISION_SINGLE) {
        union {
            uint32_t bits;
            float value;
        } single = {load_word(from, big_endian)};
        return (double)single.value;
    }
    uint64_t first = load_word(from, big_endian), second = load_word(from + 4, big_endian);
    union {
        uint64_t bits;
        double value;
    } both = {big_endian ? first << 32 | second : second << 32 | first};
    return both.value;
}
