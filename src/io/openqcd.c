/* openQCD's format, and DDalphaAMG's, which has the same header and size. Both are little-endian: the
 * extents t, x, y, z and the mean Re Tr of the plaquettes, then SU(3) links in double precision.
 *
 * openQCD stores the odd sites, z fastest, each with U_mu(n) and U_mu(n - mu) for mu = t, x, y, z.
 * DDalphaAMG stores all sites, x fastest, each with U_mu(n) for mu = t, z, y, x; its header has t, z, y, x.
 */
#include "io/openqcd.h"

#include "io/bytes.h"
#include "io/format.h"
#include "io/position.h"
#include "io/slice_cache.h"

#include <complex.h>
#include <math.h>
#include <sys/param.h>

enum { PLAQUETTE_OFFSET = 16, HEADER_BYTES = 24, LINK_BYTES = 144, SITE_BYTES = DIRECTIONS * LINK_BYTES };

/* With SF boundaries the header counts one slice more than it divides by, so it can pass 1. */
#define MAX_STATED_PLAQUETTE 1.251

struct order {
    const char *name, *plaquette_advice;
    int header_place[DIRECTIONS]; /* of each extent */
    /* The place of U_mu(at) among the links of the file. */
    uint64_t (*place)(const int *extent, const int *at, int mu);
    bool (*gather)(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure);
};

static uint64_t openqcd_place(const int *extent, const int *at, int mu) {
    int odd[DIRECTIONS] = {at[0], at[1], at[2], at[3]};
    bool backward = (at[0] + at[1] + at[2] + at[3]) % 2 == 0;
    if (backward)
        odd[mu] = odd[mu] + 1 < extent[mu] ? odd[mu] + 1 : 0;
    uint64_t site = (uint64_t)odd[TIME];
    for (int nu = 0; nu < SPACE_DIRECTIONS; nu++)
        site = site * (uint64_t)extent[nu] + (uint64_t)odd[nu];
    return site / 2 * 8 + (uint64_t)((mu + 1) % DIRECTIONS * 2 + backward);
}

static uint64_t ddalphaamg_place(const int *extent, const int *at, int mu) {
    uint64_t site = 0;
    for (int nu = TIME; nu >= 0; nu--)
        site = site * (uint64_t)extent[nu] + (uint64_t)at[nu];
    return site * DIRECTIONS + (uint64_t)(TIME - mu);
}

/* Slice t draws on the stored slices t and t + 1. The time extent is even, so their parities differ. */
static bool gather_openqcd(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                           struct failure *failure) {
    (void)field;
    struct reader *reader = reader_of(file);
    const struct slice_cache *cache = reader->state;
    const int *extent = file->lattice.extent;
    uint64_t slice_links = slice_sites(&file->lattice) * DIRECTIONS;
    int t = (int)(site / slice_sites(&file->lattice));
    if (!slice_cache_load(reader, t, failure) || !slice_cache_load(reader, (t + 1) % extent[TIME], failure))
        return false;
#pragma omp parallel for num_threads(reordering_threads()) if (count >= LEAST_SHARED_SITES)
    for (size_t i = 0; i < count; i++) {
        int at[DIRECTIONS];
        site_position(&file->lattice, site + i, at);
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            uint64_t place = openqcd_place(extent, at, mu);
            memcpy(to + i * SITE_BYTES + mu * LINK_BYTES,
                   cache->links[place / slice_links % 2] + place % slice_links * LINK_BYTES, LINK_BYTES);
        }
    }
    return true;
}

static bool gather_ddalphaamg(struct field_file *file, int field, uint64_t site, size_t count,
                              unsigned char *to, struct failure *failure) {
    (void)field;
    if (!byte_source_read(&reader_of(file)->source, HEADER_BYTES + site * SITE_BYTES, count * SITE_BYTES, to,
                          failure))
        return false;
    for (size_t i = 0; i < count; i++, to += SITE_BYTES) {
        unsigned char stored[DIRECTIONS][LINK_BYTES];
        memcpy(stored, to, SITE_BYTES);
        for (int mu = 0; mu < DIRECTIONS; mu++)
            memcpy(to + mu * LINK_BYTES, stored[TIME - mu], LINK_BYTES);
    }
    return true;
}

static const struct order openqcd = {
    "openqcd",
    "if DDalphaAMG wrote it, which has the same header, give --input-format ddalphaamg",
    {1, 2, 3, 0},
    openqcd_place,
    gather_openqcd};
static const struct order ddalphaamg = {
    "ddalphaamg",
    "if openQCD wrote it, which has the same header, give --input-format openqcd",
    {3, 2, 1, 0},
    ddalphaamg_place,
    gather_ddalphaamg};

static struct lattice lattice_in(const unsigned char *head, const struct order *order) {
    struct lattice lattice = {.colors = 3};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        lattice.extent[mu] = (int)load_word(head + 4 * order->header_place[mu], false);
    return lattice;
}

static bool has_even_extents(const struct lattice *lattice) {
    const int *extent = lattice->extent;
    return (extent[0] | extent[1] | extent[2] | extent[3]) % 2 == 0;
}

static double stated_plaquette(const unsigned char *head) {
    return load_real(head + PLAQUETTE_OFFSET, PRECISION_DOUBLE, false) / 3;
}

static bool recognises(const unsigned char *head, size_t bytes) {
    bool plausible = bytes >= HEADER_BYTES && fabs(stated_plaquette(head)) < MAX_STATED_PLAQUETTE;
    for (int i = 0; plausible && i < DIRECTIONS; i++)
        plausible = load_word(head + 4 * i, false) >= 2 && load_word(head + 4 * i, false) <= MAX_EXTENT;
    return plausible;
}

static double complex element(const unsigned char *link, int row, int column) {
    const unsigned char *number = link + (3 * row + column) * 2 * PRECISION_DOUBLE;
    return load_real(number, PRECISION_DOUBLE, false) +
           (double complex)I * load_real(number + PRECISION_DOUBLE, PRECISION_DOUBLE, false);
}

/* U_mu(at) U_nu(at + mu); false if the head does not reach that far. */
static bool two_steps(const struct byte_source *source, const struct order *order, const int *at, int mu,
                      int nu, double complex product[9]) {
    struct lattice lattice = lattice_in(source->head, order);
    int next[DIRECTIONS] = {at[0], at[1], at[2], at[3]};
    next[mu] = (next[mu] + 1) % lattice.extent[mu];
    uint64_t first = order->place(lattice.extent, at, mu), second = order->place(lattice.extent, next, nu);
    if ((first > second ? first : second) >= (source->head_bytes - HEADER_BYTES) / LINK_BYTES)
        return false;
    const unsigned char *links = source->head + HEADER_BYTES;
    for (int i = 0; i < 9; i++) {
        product[i] = 0;
        for (int k = 0; k < 3; k++)
            product[i] += element(links + first * LINK_BYTES, i / 3, k) *
                          element(links + second * LINK_BYTES, k, i % 3);
    }
    return true;
}

/* The mean of some spatial plaquettes near the origin, if the links were in this order. */
static double sampled_plaquette(const struct byte_source *source, const struct order *order) {
    struct lattice corner = lattice_in(source->head, order);
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        corner.extent[mu] = corner.extent[mu] < 8 ? corner.extent[mu] : 8;
    double sum = 0;
    int count = 0;
    for (int at[DIRECTIONS] = {0}; at[TIME] == 0; next_position(&corner, at))
        for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
            int nu = (mu + 1) % SPACE_DIRECTIONS;
            double complex one_way[9], other_way[9];
            if (!two_steps(source, order, at, mu, nu, one_way) ||
                !two_steps(source, order, at, nu, mu, other_way))
                continue;
            for (int i = 0; i < 9; i++)
                sum += creal(one_way[i] * conj(other_way[i])) / 3;
            count++;
        }
    return count > 0 ? sum / count : 0;
}

/* In the wrong order, a thermalised field has a plaquette near 0. This is only a guess, in favour of
 * openQCD: the caller holds the whole field to the header's plaquette, so a wrong one is a refusal. */
static const struct order *likely_order(const struct byte_source *source) {
    const double clearly = 0.2;
    return stated_plaquette(source->head) > clearly &&
                   sampled_plaquette(source, &ddalphaamg) - sampled_plaquette(source, &openqcd) > clearly
               ? &ddalphaamg
               : &openqcd;
}

static bool open_openqcd(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    struct byte_source *source = &reader->source;
    const char *asked = reader->options.format;
    file->lattice = lattice_in(source->head, &openqcd);
    struct encoding encoding = {.precision = PRECISION_DOUBLE, .checksum = CHECKSUM_SCIDAC, .rows = 3};
    if (!reader_add_links(reader, encoding, HEADER_BYTES, failure) ||
        !byte_source_extend_head(source, MAX_METADATA_BYTES, failure))
        return false;
    bool all_even = has_even_extents(&file->lattice);
    const struct order *order = !asked ? (all_even ? likely_order(source) : &ddalphaamg)
                                : strcasecmp(asked, openqcd.name) == 0 ? &openqcd
                                                                       : &ddalphaamg;
    file->format = order->name;
    file->lattice = lattice_in(source->head, order);
    file->plaquette = (struct stated_value){true, stated_plaquette(source->head), 1e-6};
    file->plaquette_rule = order == &openqcd ? PLAQUETTE_WITH_SF_SLICE : PLAQUETTE_OF_ALL_SITES;
    file->plaquette_advice = order->plaquette_advice;
    reader->placements->gather = order->gather;
    if (order == &ddalphaamg)
        return byte_source_spool(source, 2 * reader->placements->bytes, failure);
    if (!all_even)
        return fail(failure, FAILURE_DATA, "has an odd extent, which openQCD does not allow; %s",
                    order->plaquette_advice);
    slice_cache_create(reader);
    return byte_source_spool(source, 2 * reader->placements->bytes, failure);
}

const struct input_format openqcd_input = {.recognises = recognises,
                                           .open = open_openqcd,
                                           .finish = reader_expect_end,
                                           .release = slice_cache_release};

void openqcd_scatter(const struct openqcd_slices *slices, int t, uint64_t offset, size_t bytes,
                     const unsigned char *from) {
    const struct lattice *lattice = slices->lattice;
    uint64_t slice_links = slice_sites(lattice) * DIRECTIONS;
    int at[DIRECTIONS];
    site_position(lattice, (uint64_t)t * slice_sites(lattice) + offset / SITE_BYTES, at);
    for (uint64_t end = offset + bytes; offset < end;) {
        int mu = (int)(offset / LINK_BYTES % DIRECTIONS);
        size_t within = offset % LINK_BYTES, count = MIN(LINK_BYTES - within, end - offset);
        uint64_t place = openqcd_place(lattice->extent, at, mu);
        memcpy(slices->stored[place / slice_links % 2] + place % slice_links * LINK_BYTES + within, from,
               count);
        from += count;
        offset += count;
        if (mu == TIME)
            next_position(lattice, at);
    }
}

static bool accepts(const struct lattice *lattice, enum precision precision, struct failure *failure) {
    const int *extent = lattice->extent;
    if (lattice->colors == 2)
        return fail(failure, FAILURE_DATA, "the openqcd format holds SU(3) only; write ildg or nersc");
    if (!has_even_extents(lattice))
        return fail(
            failure, FAILURE_DATA,
            "the openqcd format needs even extents, and %dx%dx%dx%d has an odd one; write ildg or nersc",
            extent[0], extent[1], extent[2], extent[TIME]);
    return precision != PRECISION_SINGLE || fail(failure, FAILURE_DATA,
                                                 "the openqcd format is double precision only; do not ask "
                                                 "for a single-precision file, or write "
                                                 "ildg, nersc or milc");
}

static void print_metadata(const struct file_contents *contents, int field, struct printer *printer) {
    if (field > 0)
        return;
    unsigned char header[HEADER_BYTES];
    for (int mu = 0; mu < DIRECTIONS; mu++)
        store_unsigned(header + 4 * openqcd.header_place[mu], 4, false,
                       (uint64_t)contents->description.lattice.extent[mu]);
    store_double(header + PLAQUETTE_OFFSET, false, 3 * contents->closing.plaquette);
    fwrite(header, sizeof header, 1, printer->out);
}

/* The checksum goes to the log alone. It is the one that reading gives: of the links in site order. */
const struct output_format openqcd_output = {.checksum = CHECKSUM_SCIDAC,
                                             .states_plaquette = true,
                                             .default_precision = PRECISION_DOUBLE,
                                             .is_bare = true,
                                             .accepts = accepts,
                                             .print_metadata = print_metadata};
