/* Numbers in a file's byte order, at any alignment. */
#pragma once

#include "base/lattice.h"

#include <endian.h>
#include <string.h>

/* `bytes` is from 1 to 8. */
static inline uint64_t load_unsigned(const unsigned char *from, int bytes, bool big_endian) {
    uint64_t stored = 0;
    memcpy(&stored, from, (size_t)bytes);
    return big_endian ? be64toh(stored) >> (64 - 8 * bytes) : le64toh(stored);
}

static inline void store_unsigned(unsigned char *to, int bytes, bool big_endian, uint64_t value) {
    uint64_t stored = big_endian ? htobe64(value << (64 - 8 * bytes)) : htole64(value);
    memcpy(to, &stored, (size_t)bytes);
}

static inline uint32_t load_word(const unsigned char *from, bool big_endian) {
    uint32_t stored;
    memcpy(&stored, from, sizeof stored);
    return big_endian ? be32toh(stored) : le32toh(stored);
}

static inline double load_real(const unsigned char *from, enum precision precision, bool big_endian) {
    if (precision == PRECISION_SINGLE) {
        union {
            uint32_t bits;
            float value;
        } single = {load_word(from, big_endian)};
        return (double)single.value;
    }
    union {
        uint64_t bits;
        double value;
    } wide = {load_unsigned(from, sizeof wide, big_endian)};
    return wide.value;
}

static inline void store_double(unsigned char *to, bool big_endian, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    store_unsigned(to, sizeof bits, big_endian, bits);
}
