/* su2hmc's format, in its host's byte order: a word, the arrays u11 and u12 of complex doubles with the
 * indices mu, t, z, y, x, and the state of the random numbers. A link's first row is (u11, u12).
 * The word is the number of ranks in the C version, and a record length in the Fortran version. */
#include "base/memory.h"
#include "io/bytes.h"
#include "io/format.h"

#include <inttypes.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>

enum { HEADER_BYTES = 4, ELEMENT_BYTES = 16, ARRAYS = 2 * DIRECTIONS, SITE_BYTES = ARRAYS * ELEMENT_BYTES };
enum { MAX_RANKS = 1 << 16, SEED_BYTES = 8 };

static bool plausible(const unsigned char *head, bool big_endian) {
    uint32_t word = load_word(head, big_endian);
    if (word == 0 || (word > MAX_RANKS && word % SITE_BYTES != SEED_BYTES))
        return false;
    double largest = 0;
    for (int i = 0; i < 2 * SITE_BYTES; i += PRECISION_DOUBLE) {
        double size = fabs(load_real(head + HEADER_BYTES + i, PRECISION_DOUBLE, big_endian));
        if (!(size < 1.001))
            return false;
        largest = fmax(largest, size);
    }
    return largest > 1e-3;
}

static bool recognises(const unsigned char *head, size_t bytes) {
    return bytes >= HEADER_BYTES + 2 * SITE_BYTES && (plausible(head, false) || plausible(head, true));
}

/* From a name such as config.b170k1780mu0300j000s08t16.000596. */
static bool extents_in_name(const char *path, int *extent) {
    regex_t pattern;
    regmatch_t match[3];
    const char *name = basename(path);
    if (regcomp(&pattern, "[0-9]s([0-9]{1,6})t([0-9]{1,6})(\\.|$)", REG_EXTENDED) != 0)
        return false;
    bool found = regexec(&pattern, name, COUNT_OF(match), match, 0) == 0;
    regfree(&pattern);
    for (int mu = 0; found && mu < DIRECTIONS; mu++)
        extent[mu] = (int)strtol(name + match[mu == TIME ? 2 : 1].rm_so, NULL, 10);
    return found;
}

static bool gather(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure) {
    (void)field;
    unsigned char *run = allocate(count, ELEMENT_BYTES);
    bool ok = true;
    for (size_t array = 0; ok && array < ARRAYS; array++) {
        uint64_t first = array * lattice_sites(&file->lattice) + site;
        size_t element = array % DIRECTIONS * 2 + array / DIRECTIONS;
        ok = byte_source_read(&reader_of(file)->source, HEADER_BYTES + first * ELEMENT_BYTES,
                              count * ELEMENT_BYTES, run, failure);
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * SITE_BYTES + element * ELEMENT_BYTES, run + i * ELEMENT_BYTES, ELEMENT_BYTES);
    }
    free(run);
    return ok;
}

static bool open_su2hmc(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    struct byte_source *source = &reader->source;
    const int *extent = file->lattice.extent;
    file->format = "su2hmc";
    file->lattice.colors = 2;
    bool named = reader->options.extent[0] == 0 && extents_in_name(file->path, file->lattice.extent);
    struct encoding encoding = {.precision = PRECISION_DOUBLE,
                                .big_endian = !plausible(source->head, false),
                                .checksum = CHECKSUM_SCIDAC,
                                .rows = 1};
    if ((!named && !reader_given_extents(reader, &file->lattice, failure)) ||
        !reader_add_links(reader, encoding, HEADER_BYTES, failure))
        return false;
    reader->placements->gather = gather;
    uint64_t word = load_word(source->head, encoding.big_endian), links = reader->placements->bytes;
    bool fortran = word > MAX_RANKS || word == links + SEED_BYTES;
    uint64_t longest = HEADER_BYTES + links + (fortran ? 1 : word) * SEED_BYTES + HEADER_BYTES;
    if (!byte_source_spool(source, longest + 1, failure))
        return false;
    return (source->bytes >= HEADER_BYTES + links && source->bytes <= longest) ||
           fail(failure, FAILURE_DATA,
                "its %" PRIu64 " bytes do not fit an su2hmc file of %dx%dx%dx%d: it is truncated, or needs "
                "other --dims",
                source->bytes, extent[0], extent[1], extent[2], extent[3]);
}

const struct input_format su2hmc_input = {.recognises = recognises, .open = open_su2hmc};
