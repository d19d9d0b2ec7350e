/* HiRep's format, which is big-endian: Nc, the extents t, x, y, z and the mean Re Tr / Nc of the plaquettes;
 * then all sites, z fastest, each with U_mu(n) for mu = t, x, y, z in double precision.
 *
 * An SU(2) link is a matrix, or a quaternion q that stands for the first row (q0 + i q3, -q2 + i q1).
 * With a four-fermion interaction, two real auxiliary fields follow each site's links. */
#include "io/bytes.h"
#include "io/position.h"
#include "io/slice_cache.h"

#include <math.h>

enum { EXTENTS_OFFSET = 4, PLAQUETTE_OFFSET = 20, HEADER_BYTES = 28 };
enum { REAL_BYTES = PRECISION_DOUBLE, QUATERNION_REALS = 4, AUXILIARY_BYTES = 2 * REAL_BYTES };
enum { MAX_STATED_COLORS = 64, SIGN_BIT = 0x80 };

static double real_at(const unsigned char *reals, int index) {
    return load_real(reals + index * REAL_BYTES, PRECISION_DOUBLE, true);
}

/* Time comes first, in the header and at a site. */
static int stored_direction(int mu) {
    return (mu + 1) % DIRECTIONS;
}

static bool recognises(const unsigned char *head, size_t bytes) {
    bool plausible = bytes >= HEADER_BYTES && load_word(head, true) >= 2 &&
                     load_word(head, true) <= MAX_STATED_COLORS &&
                     isfinite(real_at(head + PLAQUETTE_OFFSET, 0));
    for (int i = 0; plausible && i < DIRECTIONS; i++) {
        uint32_t extent = load_word(head + EXTENTS_OFFSET + 4 * i, true);
        plausible = extent >= 2 && extent <= MAX_EXTENT;
    }
    return plausible;
}

/* Whether the first link goes on with the second row (-b*, a*). The length of the file would tell too, but
 * not if it is truncated. */
static bool stores_su2_matrices(const struct byte_source *source) {
    if (source->head_bytes < HEADER_BYTES + 2 * QUATERNION_REALS * REAL_BYTES)
        return false;
    const unsigned char *u = source->head + HEADER_BYTES;
    return fabs(real_at(u, 4) + real_at(u, 2)) + fabs(real_at(u, 5) - real_at(u, 3)) +
               fabs(real_at(u, 6) - real_at(u, 0)) + fabs(real_at(u, 7) + real_at(u, 1)) <
           1e-4;
}

static void row_of_quaternion(unsigned char *row, const unsigned char *quaternion) {
    static const int component[QUATERNION_REALS] = {0, 3, 2, 1};
    for (int i = 0; i < QUATERNION_REALS; i++)
        memcpy(row + i * REAL_BYTES, quaternion + component[i] * REAL_BYTES, REAL_BYTES);
    row[2 * REAL_BYTES] ^= SIGN_BIT;
}

static bool gather(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure) {
    struct reader *reader = reader_of(file);
    const struct lattice *lattice = &file->lattice;
    const struct encoding *encoding = &file->fields[field].encoding;
    int t = (int)(site / slice_sites(lattice));
    if (!slice_cache_load(reader, t, failure))
        return false;
    const unsigned char *slice = ((const struct slice_cache *)reader->state)->links[t % 2];
    size_t link_bytes = site_bytes(encoding, lattice->colors) / DIRECTIONS;
    size_t stride = reader->placements->bytes / lattice_sites(lattice);
#pragma omp parallel for num_threads(reordering_threads()) if (count >= LEAST_SHARED_SITES)
    for (size_t i = 0; i < count; i++) {
        int at[DIRECTIONS];
        site_position(lattice, site + i, at);
        size_t place = 0;
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
            place = place * (size_t)lattice->extent[mu] + (size_t)at[mu];
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const unsigned char *stored = slice + place * stride + (size_t)stored_direction(mu) * link_bytes;
            unsigned char *link = to + (i * DIRECTIONS + (size_t)mu) * link_bytes;
            if (encoding->rows == 1)
                row_of_quaternion(link, stored);
            else
                memcpy(link, stored, link_bytes);
        }
    }
    return true;
}

static bool open_hirep(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    struct byte_source *source = &reader->source;
    int colors = file->lattice.colors = (int)load_word(source->head, true);
    if (colors > MAX_COLORS)
        return fail(failure, FAILURE_DATA,
                    "is a HiRep file with %d colours; only SU(2) and SU(3) are supported", colors);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        file->lattice.extent[mu] =
            (int)load_word(source->head + EXTENTS_OFFSET + 4 * stored_direction(mu), true);
    struct encoding encoding = {.precision = PRECISION_DOUBLE,
                                .big_endian = true,
                                .checksum = CHECKSUM_SCIDAC,
                                .rows = colors == 2 && !stores_su2_matrices(source) ? 1 : colors};
    if (!reader_add_links(reader, encoding, HEADER_BYTES, failure) ||
        !byte_source_spool(source, 2 * reader->placements->bytes, failure))
        return false;
    struct payload_place *links = reader->placements;
    if (colors == 3 && source->bytes == HEADER_BYTES + links->bytes / 2)
        return fail(
            failure, FAILURE_DATA,
            "has the length of a HiRep file of SO(3), which is not supported; if it should hold SU(3), it "
            "is truncated");
    uint64_t with_auxiliaries = links->bytes + lattice_sites(&file->lattice) * AUXILIARY_BYTES;
    if (source->bytes == HEADER_BYTES + with_auxiliaries)
        links->bytes = with_auxiliaries;
    links->gather = gather;
    slice_cache_create(reader);
    file->format = "hirep";
    file->plaquette = (struct stated_value){true, real_at(source->head + PLAQUETTE_OFFSET, 0), 1e-6};
    file->plaquette_rule = PLAQUETTE_WEIGHTING_ENDS;
    file->plaquette_advice =
        "HiRep weighted its plaquettes for twisted boundaries or an anisotropy, which are "
        "not supported";
    return true;
}

const struct input_format hirep_input = {.recognises = recognises,
                                         .open = open_hirep,
                                         .finish = reader_expect_end,
                                         .release = slice_cache_release};
