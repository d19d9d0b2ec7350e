/* 64-bit FNV-1a, for fingerprints and for the streams of noise. Results depend on it: it never changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_byte(uint64_t hash, unsigned char byte) {
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

/* With the final NUL, so that texts in a row stay apart. */
static inline uint64_t hash_text(uint64_t hash, const char *text) {
    for (size_t i = 0, length = strlen(text); i <= length; i++)
        hash = hash_byte(hash, (unsigned char)text[i]);
    return hash;
}

/* Lowest byte first, on any machine. */
static inline uint64_t hash_number(uint64_t hash, uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8)
        hash = hash_byte(hash, (unsigned char)(number >> shift));
    return hash;
}
