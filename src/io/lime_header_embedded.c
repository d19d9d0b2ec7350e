#include "io/lime_header.h"

#include "io/bytes.h"

enum { FLAGS_OFFSET = 6, LENGTH_OFFSET = 8, BEGINS_MESSAGE = 0x80, ENDS_MESSAGE = 0x40 };

struct lime_header lime_header_decode(unsigned char bytes[LIME_HEADER_BYTES]) {
    struct lime_header header = {.begins_message = bytes[FLAGS_OFFSET] & BEGINS_MESSAGE,
                                 .ends_message = bytes[FLAGS_OFFSET] & ENDS_MESSAGE,
                                 .bytes = load_unsigned(bytes + LENGTH_OFFSET, 8, true)};
    memcpy(header.type, bytes + LIME_TYPE_OFFSET, LIME_TYPE_BYTES);
    return header;
}

void lime_header_encode(const struct lime_header *header, unsigned char bytes[LIME_HEADER_BYTES]) {
    memset(bytes, 0, LIME_HEADER_BYTES);
    memcpy(bytes, LIME_SIGNATURE, sizeof LIME_SIGNATURE);
    bytes[FLAGS_OFFSET] =
        (header->begins_message ? BEGINS_MESSAGE : 0) | (header->ends_message ? ENDS_MESSAGE : 0);
    store_unsigned(bytes + LENGTH_OFFSET, 8, true, header->bytes);
    memcpy(bytes + LIME_TYPE_OFFSET, header->type, strlen(header->type) + 1);
}
