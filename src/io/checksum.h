/* The checksums that are computed on the host; those of whole payloads are the devices' work. */
#pragma once

#include "base/lattice.h"

/* In hexadecimal, as files and logs show it. */
struct checksum_text {
    char text[18];
};
struct checksum_text checksum_text(enum checksum_kind kind, struct checksum sum);

/* The share in a SciDAC checksum of the site with this number. */
struct checksum scidac_site_checksum(uint64_t site, const void *bytes, size_t count);

/* The share of `sites` consecutive sites of zeros, in a time that does not grow with their number. */
struct checksum scidac_zeros_checksum(uint64_t first_site, uint64_t sites, size_t bytes_per_site);

/* POSIX cksum, which ILDG catalogues hold, in pieces that may come in any order: XOR the shares of all
 * pieces, each told how many bytes follow it, and finish with the length of the whole. */
uint32_t cksum_share(const void *piece, size_t bytes, uint64_t bytes_after);
uint32_t cksum_finish(uint32_t shares, uint64_t bytes);

/* Likewise for zlib's CRC-32, which is just the XOR of the shares. */
uint32_t crc32_share(const void *piece, size_t bytes, bool is_first, uint64_t bytes_after);
