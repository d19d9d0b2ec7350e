#include "io/opening.h"

#include "base/hash.h"
#include "base/paths.h"
#include "io/format.h"

#include <inttypes.h>
#include <sys/param.h>

enum { OPENING_BYTES = 256, MIDDLE_BYTES = 1024 };

static bool hash_part(struct byte_source *source, uint64_t offset, size_t count, uint64_t *hash) {
    unsigned char bytes[MIDDLE_BYTES];
    bool ok = byte_source_read(source, offset, count, bytes, &(struct failure){0});
    for (size_t i = 0; ok && i < count; i++)
        *hash = hash_byte(*hash, bytes[i]);
    return ok;
}

/* openQCD's header has the plaquette. An array has nothing but its numbers, and those of a boundary never
 * change. */
struct opening opening_of(const char *path) {
    struct opening opening = {""};
    if (file_change_time(path) == 0)
        return opening;
    struct byte_source source;
    uint64_t hash = HASH_START;
    if (byte_source_open(&source, path, &(struct failure){0}) &&
        byte_source_extend_head(&source, OPENING_BYTES, &(struct failure){0}) &&
        hash_part(&source, 0, MIN(OPENING_BYTES, source.bytes), &hash) &&
        (!npy_input.recognises(source.head, source.head_bytes) ||
         hash_part(&source, source.bytes / 2, MIN(MIDDLE_BYTES, source.bytes / 2), &hash)))
        snprintf(opening.text, sizeof opening.text, "%016" PRIx64, hash);
    byte_source_close(&source);
    return opening;
}
