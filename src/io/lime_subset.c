/* SciDAC records that leave out sites, filled with zeros. */
#include "base/memory.h"
#include "io/checksum.h"
#include "io/lime_records.h"
#include "io/position.h"

#include <stdlib.h>
#include <string.h>

static struct lattice box_of(const struct subset *subset) {
    struct lattice box = {0};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        box.extent[mu] = subset->upper[mu] - subset->lower[mu] + 1;
    return box;
}

uint64_t subset_sites(const struct subset *subset) {
    struct lattice box = box_of(subset);
    return lattice_sites(&box) / (subset->one_parity ? 2 : 1);
}

/* False if the site is left out. */
static bool stored_place(const struct subset *subset, const int *at, uint64_t *place) {
    *place = 0;
    for (int mu = TIME; mu >= 0; mu--) {
        if (at[mu] < subset->lower[mu] || at[mu] > subset->upper[mu])
            return false;
        *place = *place * (uint64_t)(subset->upper[mu] - subset->lower[mu] + 1) +
                 (uint64_t)(at[mu] - subset->lower[mu]);
    }
    *place /= subset->one_parity ? 2 : 1;
    return !subset->one_parity || (at[0] + at[1] + at[2] + at[3]) % 2 == subset->parity;
}

bool subset_gather(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure) {
    const struct payload_place *placement = &reader_of(file)->placements[field];
    size_t size = site_bytes(&file->fields[field].encoding, file->lattice.colors);
    uint64_t stored = subset_sites(&placement->subset), first = 0, place;
    unsigned char *run = NULL;
    int at[DIRECTIONS];
    bool ok = true;
    site_position(&file->lattice, site, at);
    memset(to, 0, count * size);
    for (size_t i = 0; ok && i < count; i++, next_position(&file->lattice, at)) {
        if (!stored_place(&placement->subset, at, &place))
            continue;
        if (!run) { /* the stored ones among consecutive sites are consecutive in the file */
            first = place;
            size_t sites = count - i < stored - first ? count - i : stored - first;
            run = allocate(sites, size);
            ok = byte_source_read(&reader_of(file)->source, placement->offset + first * size, sites * size,
                                  run, failure);
        }
        memcpy(to + i * size, run + (place - first) * size, size);
    }
    free(run);
    return ok;
}

/* A box numbers its sites on the whole lattice. One parity is, to QIO, a whole lattice of half the size. */
static uint64_t checksum_number(const struct lattice *lattice, const struct subset *subset, uint64_t place) {
    if (subset->one_parity)
        return place;
    struct lattice box = box_of(subset);
    int at[DIRECTIONS];
    site_position(&box, place, at);
    uint64_t site = 0;
    for (int mu = TIME; mu >= 0; mu--)
        site = site * (uint64_t)lattice->extent[mu] + (uint64_t)(subset->lower[mu] + at[mu]);
    return site;
}

bool subset_checksum(struct field_file *file, int field, struct checksum *computed, struct failure *failure) {
    enum { RUN_BYTES = 1 << 20 };
    const struct payload_place *placement = &reader_of(file)->placements[field];
    size_t size = site_bytes(&file->fields[field].encoding, file->lattice.colors),
           most = RUN_BYTES / size + 1;
    uint64_t stored = subset_sites(&placement->subset);
    unsigned char *run = allocate(most, size);
    bool ok = true;
    *computed = (struct checksum){0};
    for (uint64_t first = 0; ok && first < stored; first += most) {
        size_t sites = most < stored - first ? most : stored - first;
        ok = byte_source_read(&reader_of(file)->source, placement->offset + first * size, sites * size, run,
                              failure);
        for (size_t i = 0; ok && i < sites; i++) {
            uint64_t site = checksum_number(&file->lattice, &placement->subset, first + i);
            *computed =
                checksum_join(CHECKSUM_SCIDAC, *computed, scidac_site_checksum(site, run + i * size, size));
        }
    }
    free(run);
    return ok;
}
