#include "io/checksum.h"

#include "base/memory.h"
#include "site/raw.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct checksum_text checksum_text(enum checksum_kind kind, struct checksum sum) {
    struct checksum_text shown;
    snprintf(shown.text, sizeof shown.text, "%08x %08x", sum.a, sum.b);
    if (kind == CHECKSUM_NERSC)
        shown.text[8] = '\0';
    return shown;
}

struct checksum scidac_site_checksum(uint64_t site, const void *bytes, size_t count) {
    return rotated_pair(libdeflate_crc32(0, bytes, count), site);
}

/* Two periods of equal sites hold each rotation twice, and cancel. */
static uint32_t fold_equal_sites(uint32_t crc, uint64_t first_site, uint64_t sites, uint64_t period) {
    uint32_t sum = 0;
    for (uint64_t i = 0; i < sites % (2 * period); i++)
        sum ^= rotated(crc, (first_site + i) % period);
    return sum;
}

struct checksum scidac_zeros_checksum(uint64_t first_site, uint64_t sites, size_t bytes_per_site) {
    void *site = allocate(bytes_per_site, 1);
    uint32_t crc = libdeflate_crc32(0, site, bytes_per_site);
    free(site);
    return (struct checksum){fold_equal_sites(crc, first_site, sites, CHECKSUM_PERIOD_A),
                             fold_equal_sites(crc, first_site, sites, CHECKSUM_PERIOD_B)};
}

/* cksum divides by the same polynomial as zlib's CRC, but takes each byte's bits in the other order.
 * So libdeflate's fast CRC serves, on mirrored bytes. */

static inline uint64_t mirror_each_byte(uint64_t bits) {
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
}

static uint32_t mirrored(uint32_t bits) {
    return __builtin_bswap32((uint32_t)mirror_each_byte(bits));
}

/* The message times x^32, modulo the polynomial. */
static uint32_t remainder_of(const unsigned char *message, size_t bytes) {
    uint64_t block[1024];
    uint32_t crc = UINT32_MAX; /* undoes the inversion that zlib's CRC starts with */
    for (size_t done = 0; done < bytes; done += sizeof block) {
        size_t count = bytes - done < sizeof block ? bytes - done : sizeof block, words = (count + 7) / 8;
        block[words - 1] = 0;
        memcpy(block, message + done, count);
        for (size_t i = 0; i < words; i++)
            block[i] = mirror_each_byte(block[i]);
        crc = libdeflate_crc32(crc, block, count);
    }
    return mirrored(~crc);
}

static uint32_t multiply(uint32_t a, uint32_t b) {
    const uint32_t polynomial = 0x04c11db7;
    uint32_t product = 0;
    for (int bit = 31; bit >= 0; bit--)
        product = product << 1 ^ (product >> 31) * polynomial ^ (b >> bit & 1) * a;
    return product;
}

static uint32_t followed_by_zeros(uint32_t remainder, uint64_t bytes) {
    for (uint32_t power = 1 << 8; bytes > 0; bytes >>= 1, power = multiply(power, power))
        if (bytes & 1)
            remainder = multiply(remainder, power);
    return remainder;
}

uint32_t cksum_share(const void *piece, size_t bytes, uint64_t bytes_after) {
    return followed_by_zeros(remainder_of(piece, bytes), bytes_after);
}

uint32_t cksum_finish(uint32_t shares, uint64_t bytes) {
    unsigned char length[sizeof bytes] = {0};
    size_t count = 0;
    for (; bytes > 0; bytes >>= 8)
        length[count++] = (unsigned char)bytes;
    return ~(followed_by_zeros(shares, count) ^ remainder_of(length, count));
}

/* The first share has the inversion that the CRC starts with, and the last the one that it ends with. */
uint32_t crc32_share(const void *piece, size_t bytes, bool is_first, uint64_t bytes_after) {
    uint32_t crc = libdeflate_crc32(is_first ? 0 : UINT32_MAX, piece, bytes);
    return bytes_after ? mirrored(followed_by_zeros(mirrored(~crc), bytes_after)) : crc;
}
