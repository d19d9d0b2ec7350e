/* Chroma's file of eigenvectors, a "map object on disk" of QDP++. All is big-endian. A string is its length
 * in 4 bytes and its text, and a position 8 zero bytes and an offset in 8.
 *
 *     the magic string, the version in 4 bytes, the XML string, the position of the index
 *     for each vector on each slice: its numbers in site order, and their CRC-32
 *     the index: its length in 4 bytes, its entries, and the CRC-32 of both
 *
 * An entry is a string of the slice's and the vector's number, in 4 bytes each, and the position of that
 * record. */
#pragma once

#define MOD_MAGIC "XXXXQDPLazyDiskMapObjFileXXXX"

enum {
    MOD_VERSION = 1,
    MOD_WORD = 4,
    MOD_POSITION = 16,
    MOD_KEY = 2 * MOD_WORD,
    MOD_ENTRY = MOD_WORD + MOD_KEY + MOD_POSITION
};

/* Ours have these tags besides Chroma's. */
#define MOD_CHECKSUM_TAG "smearctl-checksum"
#define MOD_WEIGHTS_TAG "smearctl-weights-crc" /* follows <Weights>, and covers that element */
#define MOD_INPUT_TAG "smearctl-input"
