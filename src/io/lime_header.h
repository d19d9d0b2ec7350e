/* The 144 bytes before each LIME record, made and read by c-lime or by the embedded code, with the
 * same results. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LIME_HEADER_BYTES = 144, LIME_TYPE_OFFSET = 16, LIME_TYPE_BYTES = 128, LIME_ALIGNMENT = 8 };

/* The magic number and the version. */
#define LIME_SIGNATURE "\x45\x67\x89\xab\x00\x01"
enum { LIME_MAGIC_BYTES = 4, LIME_SIGNATURE_BYTES = 6 };

struct lime_header {
    bool begins_message, ends_message; /* kept, but never relied on: in real files they mean nothing */
    uint64_t bytes;
    char type[LIME_TYPE_BYTES];
};

/* `bytes` begin with the signature, and end with a NUL. */
struct lime_header lime_header_decode(unsigned char bytes[LIME_HEADER_BYTES]);
void lime_header_encode(const struct lime_header *header, unsigned char bytes[LIME_HEADER_BYTES]);

static inline uint64_t lime_padding_after(uint64_t bytes) {
    return -bytes % LIME_ALIGNMENT;
}
