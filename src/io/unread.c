#include "io/unread.h"

#include "base/memory.h"
#include "io/bytes.h"
#include "io/field_file.h"

#define MILC_PROPAGATOR(kind)                                                                                \
    "is a " kind " propagator in MILC's own format, which is not read; have MILC save it as SciDAC"

static const struct {
    size_t offset;
    const char *text, *description;
} signatures[] = {
    {0, "\x1f\x8b", "is compressed with gzip; pipe it in through zcat"},
    {0, "\x28\xb5\x2f\xfd", "is compressed with zstd; pipe it in through zstdcat"},
    {0, "\xfd\x37zXZ", "is compressed with xz; pipe it in through xzcat"},
    {0, "BZh", "is compressed with bzip2; pipe it in through bzcat"},
    {0, "\x04\x22\x4d\x18", "is compressed with lz4; pipe it in through lz4cat"},
    {0, "PK\x03\x04", "is a zip archive; unpack it"},
    {257, "ustar", "is a tar archive; unpack it"},
    {0, "version https://git-lfs", "is a Git LFS pointer; fetch the file with git lfs pull"},
    {0, "\x89HDF\r\n\x1a\n", "is an HDF5 file, which is not read; have its writer save ILDG or SciDAC"},
    {0, "20103\n", "is a MILC gauge field in ASCII, which is not read; have MILC save it with save_serial"},
};

/* In either byte order. */
static const struct {
    uint32_t number;
    const char *description;
} magic_numbers[] = {
    {12781, MILC_PROPAGATOR("Wilson")},
    {48291, MILC_PROPAGATOR("Wilson")},
    {23209, MILC_PROPAGATOR("staggered")},
    {230201, MILC_PROPAGATOR("staggered")},
    {0x71626434, "is a propagator or another field in MILC's Fermilab format, of which only links are read; "
                 "have MILC save it as SciDAC"},
};

/* These have a second set of four sizes where an exported field has its plaquette. */
static bool is_openqcd_part(const unsigned char *head, size_t bytes) {
    enum { SIZES = 2 * DIRECTIONS };
    bool plausible = bytes >= 4 * SIZES;
    for (int i = 0; plausible && i < SIZES; i++)
        plausible = load_word(head + 4 * i, false) >= 1 && load_word(head + 4 * i, false) <= MAX_EXTENT;
    return plausible;
}

const char *unread_format(const unsigned char *head, size_t bytes) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        size_t offset = signatures[i].offset, length = strlen(signatures[i].text);
        if (bytes >= offset + length && memcmp(head + offset, signatures[i].text, length) == 0)
            return signatures[i].description;
    }
    for (size_t i = 0; bytes >= 4 && i < COUNT_OF(magic_numbers); i++)
        if (load_word(head, true) == magic_numbers[i].number ||
            load_word(head, false) == magic_numbers[i].number)
            return magic_numbers[i].description;
    if (is_openqcd_part(head, bytes))
        return "begins like one part of a field that openQCD saved by blocks or by processes, which is not "
               "read; "
               "have openQCD export it as one file";
    return NULL;
}
