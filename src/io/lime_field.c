/* From the records that describe a binary LIME record to its lattice and encoding. */
#include "io/lime_records.h"

#include "base/memory.h"
#include "io/history.h"
#include "io/tags.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SITE_ITEMS = 1 << 14, SPINS = 4 };

/* What the labels say. A zero stands for what they leave open. */
struct claim {
    struct lattice lattice;
    struct encoding encoding;
    struct subset subset;
};

/* Tells objects by their size alone: `datatype`, `colors` and `spins` are unreliable in real files.
 * False if the record XML is missing or unreadable. */
static bool read_scidac_item(const char *xml, struct claim *claim, enum field_kind *kind) {
    int size, count, stated_colors = 0;
    bool single = tag_is(xml, "precision", "F");
    if (!tag_integers(xml, "typesize", &size, 1) || !tag_integers(xml, "datacount", &count, 1))
        return false;
    *kind = FIELD_ANY;
    if (tag_is(xml, "recordtype", "1") || tag_is(xml, "globaldata", "1") || count < 1 ||
        count > MAX_SITE_ITEMS || (!single && !tag_is(xml, "precision", "D")))
        return true;
    struct encoding *encoding = &claim->encoding;
    encoding->precision = single ? PRECISION_SINGLE : PRECISION_DOUBLE;
    tag_integers(xml, "colors", &stated_colors, 1);
    for (int colors = 2; colors <= 3 && *kind == FIELD_ANY; colors++) {
        int vector = 2 * colors * (int)encoding->precision, vectors = size % vector == 0 ? size / vector : 0;
        bool matrices = vectors == colors || (vectors == DIRECTIONS * colors && count == 1);
        encoding->propagator = vectors == SPINS * SPINS * colors;
        claim->lattice.colors = colors;
        if (matrices && vectors * count == DIRECTIONS * colors) {
            *kind = FIELD_GAUGE;
        } else if (matrices && count == 1 && stated_colors == colors) {
            *kind = FIELD_FERMION;
            encoding->vectors = colors;
            encoding->spins = 1;
            encoding->is_matrix = true;
        } else if ((vectors == 1 || vectors == SPINS || encoding->propagator) &&
                   (stated_colors == 0 || stated_colors == colors)) {
            *kind = FIELD_FERMION;
            encoding->vectors = vectors * count;
            encoding->spins = vectors == 1 ? 1 : SPINS;
        }
    }
    return true;
}

enum field_kind lime_field_kind(const struct reader *reader, const struct binary_record *record) {
    char *const *labels = record->labels;
    /* No record of such a file is of use. Taking the first has it refused with that cause. */
    int dimensions;
    if (tag_integers(labels[LABEL_FILE], "spacetime", &dimensions, 1) && dimensions != DIRECTIONS)
        return reader->file.kind == FIELD_FERMION ? FIELD_FERMION : FIELD_GAUGE;
    struct claim claim = {0};
    enum field_kind kind;
    bool is_ildg = record->named_ildg && labels[LABEL_ILDG];
    if (!is_ildg && read_scidac_item(labels[LABEL_RECORD], &claim, &kind)) {
        /* A gauge transformation is never a source, and is of interest only as an output of ours. */
        bool is_ours = labels[LABEL_USER] && strstr(labels[LABEL_USER], HISTORY_START);
        return claim.encoding.is_matrix && (reader->file.kind != FIELD_ANY || !is_ours) ? FIELD_ANY : kind;
    }
    if (record->named_ildg)
        return FIELD_GAUGE;
    if (labels[LABEL_ETMC] || labels[LABEL_ETMC_TYPE])
        return FIELD_FERMION;
    /* A nameless record may be the one that we want, so it must not be passed over. */
    if (reader->file.kind == FIELD_GAUGE && reader->file.field_count > 0)
        return record->bytes == reader->placements->bytes ? FIELD_GAUGE : FIELD_ANY;
    return reader->file.kind == FIELD_FERMION ? FIELD_FERMION : FIELD_GAUGE;
}

/* From the <lx> ... <lt> and <precision> that ILDG and ETMC share. */
static bool read_format_record(const char *xml, struct claim *claim) {
    static const char *const names[DIRECTIONS] = {"lx", "ly", "lz", "lt"};
    if (tag_is(xml, "precision", "32") || tag_is(xml, "precision", "64"))
        claim->encoding.precision = tag_is(xml, "precision", "32") ? PRECISION_SINGLE : PRECISION_DOUBLE;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (!tag_integers(xml, names[mu], &claim->lattice.extent[mu], 1))
            return false;
    return true;
}

/* Hadrons states them nowhere else. */
static bool read_grid_extents(const char *xml, int *extent) {
    const char *rest = xml ? strstr(xml, "<dimension>") : NULL;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (!rest || !tag_integers(rest, "elem", &extent[mu], 1))
            return false;
        rest = strstr(rest, "/elem>");
        rest = rest ? rest + 1 : NULL;
    }
    return true;
}

static bool read_extents(const struct reader *reader, char *const *labels, const char *format_xml,
                         struct claim *claim, struct failure *failure) {
    int *extent = claim->lattice.extent, dims[DIRECTIONS];
    bool has_dims = tag_integers(labels[LABEL_FILE], "dims", dims, DIRECTIONS) ||
                    read_grid_extents(labels[LABEL_GRID], dims);
    if (!read_format_record(format_xml, claim)) {
        if (!has_dims)
            return reader_given_extents(reader, &claim->lattice, failure);
        memcpy(extent, dims, sizeof dims);
    }
    /* The record's length decides between two volumes, but not between two shapes. */
    double ratio = 1;
    for (int mu = 0; has_dims && mu < DIRECTIONS; mu++)
        ratio *= (double)dims[mu] / (extent[mu] > 0 ? extent[mu] : 1);
    return !has_dims || memcmp(extent, dims, sizeof dims) == 0 || ratio < 0.999999 || ratio > 1.000001 ||
           fail(failure, FAILURE_DATA, "its records give the lattice as both %dx%dx%dx%d and %dx%dx%dx%d",
                extent[0], extent[1], extent[2], extent[3], dims[0], dims[1], dims[2], dims[3]);
}

static bool read_group(const char *xml, struct claim *claim, struct failure *failure) {
    char field[VALUE_BYTES];
    tag_integers(xml, "rows", &claim->encoding.rows, 1);
    if (!tag_text(xml, "field", field))
        return true;
    field[strcspn(field, "#_")] = '\0';
    claim->lattice.colors = strcasecmp(field, "su2gauge") == 0 ? 2 : 3;
    return claim->lattice.colors == 2 || strcasecmp(field, "su3gauge") == 0 ||
           fail(failure, FAILURE_DATA, "holds the field %s; only SU(2) and SU(3) are supported", field);
}

static void read_etmc_spinor(const char *xml, struct claim *claim) {
    if (claim->encoding.vectors > 0)
        return;
    claim->lattice.colors = tag_is(xml, "colour", "2") ? 2 : 3;
    claim->encoding.vectors = claim->encoding.spins = tag_is(xml, "spin", "1") ? 1 : SPINS;
}

/* tmLQCD's propagator files repeat lx as lz. */
static void mend_etmc_extent(struct claim *claim, uint64_t bytes) {
    struct lattice *lattice = &claim->lattice;
    if (lattice->extent[2] != lattice->extent[0] || claim->encoding.precision == 0)
        return;
    uint64_t plane_bytes =
        lattice_sites(lattice) / (uint64_t)lattice->extent[2] * site_bytes(&claim->encoding, lattice->colors);
    if (bytes % plane_bytes == 0 && bytes / plane_bytes <= MAX_EXTENT)
        lattice->extent[2] = (int)(bytes / plane_bytes);
}

/* QUDA stores one parity as a lattice of half the extent in x, and says so in its own record only. */
static bool read_parity(const char *xml, struct claim *claim, struct failure *failure) {
    if (!tag_is(xml, "subset", "parity") || claim->lattice.extent[0] > MAX_EXTENT)
        return true;
    claim->lattice.extent[0] *= 2;
    claim->subset.one_parity = true;
    claim->subset.parity = tag_is(xml, "parity", "odd");
    return claim->subset.parity || tag_is(xml, "parity", "even") ||
           fail(failure, FAILURE_DATA, "holds one parity without saying which; save it with both");
}

static bool read_box(const char *xml, enum field_kind kind, struct claim *claim, struct failure *failure) {
    struct subset *box = &claim->subset;
    const int *extent = claim->lattice.extent;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        box->upper[mu] = extent[mu] - 1;
    if (!tag_is(xml, "recordtype", "2"))
        return true;
    bool ok = !box->one_parity && tag_integers(xml, "hyperlower", box->lower, DIRECTIONS) &&
              tag_integers(xml, "hyperupper", box->upper, DIRECTIONS);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        ok = ok && box->lower[mu] <= box->upper[mu] && box->upper[mu] < extent[mu];
    if (!ok)
        return fail(failure, FAILURE_DATA, "the bounds of its sub-box are damaged; copy it again");
    return kind == FIELD_FERMION || subset_sites(box) == lattice_sites(&claim->lattice) ||
           fail(failure, FAILURE_DATA, "holds the links of a sub-box only, not a whole gauge field");
}

/* Fills what the labels left open with the one choice that gives this size. */
static bool fit_site_bytes(struct claim *claim, uint64_t bytes) {
    for (int choice = 0; choice < 4; choice++) {
        int colors = claim->lattice.colors ? claim->lattice.colors : 3 - choice / 2;
        struct encoding encoding = claim->encoding;
        if (encoding.precision == 0)
            encoding.precision = choice % 2 ? PRECISION_SINGLE : PRECISION_DOUBLE;
        if (encoding.rows == 0 && encoding.vectors == 0)
            encoding.rows = colors;
        bool rows_suffice = encoding.vectors > 0 || encoding.rows == colors || encoding.rows == colors - 1;
        if (rows_suffice && site_bytes(&encoding, colors) == bytes) {
            claim->lattice.colors = colors;
            claim->encoding = encoding;
            return true;
        }
    }
    return false;
}

static bool fit_length(struct claim *claim, uint64_t bytes, struct failure *failure) {
    const int *extent = claim->lattice.extent;
    uint64_t sites = subset_sites(&claim->subset);
    if (bytes % sites == 0 && fit_site_bytes(claim, bytes / sites))
        return true;
    if (claim->lattice.colors == 0)
        return fail(failure, FAILURE_DATA,
                    "its %" PRIu64 " bytes are not SU(2) or SU(3) links on %dx%dx%dx%d: the size is wrong "
                    "(--dims), or it holds another group, which is not supported",
                    bytes, extent[0], extent[1], extent[2], extent[3]);
    return fail(failure, FAILURE_DATA,
                "its length of %" PRIu64
                " bytes contradicts the stated size, precision or group (%dx%dx%dx%d, "
                "%s, SU(%d)): the file is damaged or wrongly labelled",
                bytes, extent[0], extent[1], extent[2], extent[3],
                claim->encoding.precision == PRECISION_SINGLE   ? "32 bits"
                : claim->encoding.precision == PRECISION_DOUBLE ? "64 bits"
                                                                : "32 or 64 bits",
                claim->lattice.colors);
}

static bool read_claim(const struct reader *reader, const struct binary_record *record, enum field_kind kind,
                       struct claim *claim, struct failure *failure) {
    char *const *labels = record->labels;
    enum field_kind item_kind = FIELD_ANY;
    bool described = read_scidac_item(labels[LABEL_RECORD], claim, &item_kind);
    if (item_kind != kind)
        *claim = (struct claim){0};
    if (!described && labels[LABEL_RECORD] && kind == FIELD_FERMION)
        return fail(failure, FAILURE_DATA, "its scidac-private-record-xml is damaged; copy it again");
    int dimensions = DIRECTIONS, volumes = 0;
    tag_integers(labels[LABEL_GRID], "nd", &dimensions, 1);
    tag_integers(labels[LABEL_FILE], "spacetime", &dimensions, 1);
    if (dimensions != DIRECTIONS)
        return fail(failure, FAILURE_DATA, "holds a field in %d dimensions; only four are supported",
                    dimensions);
    if (tag_integers(labels[LABEL_FILE], "volfmt", &volumes, 1) && volumes >= 1 && volumes <= 3)
        return fail(failure, FAILURE_DATA,
                    "is one volume of a multi-part SciDAC file; join the parts with QIO's converters first");
    const char *format = kind == FIELD_FERMION ? labels[LABEL_ETMC] : labels[LABEL_ILDG];
    if (kind == FIELD_FERMION)
        read_etmc_spinor(format, claim);
    if (!read_extents(reader, labels, format, claim, failure) ||
        (kind == FIELD_GAUGE ? !read_group(format, claim, failure)
                             : !read_parity(labels[LABEL_USER], claim, failure)) ||
        !lattice_supported(&claim->lattice, FAILURE_DATA, failure))
        return false;
    if (kind == FIELD_FERMION && format && !described)
        mend_etmc_extent(claim, record->bytes);
    return lattice_supported(&claim->lattice, FAILURE_DATA, failure) &&
           read_box(labels[LABEL_RECORD], kind, claim, failure) && fit_length(claim, record->bytes, failure);
}

bool lime_add_field(struct reader *reader, const struct binary_record *record, enum field_kind kind,
                    struct failure *failure) {
    struct field_file *file = &reader->file;
    struct claim claim = {0};
    if (!read_claim(reader, record, kind, &claim, failure))
        return false;
    if (file->field_count > 0 && memcmp(&file->lattice, &claim.lattice, sizeof claim.lattice) != 0)
        return fail(failure, FAILURE_DATA, "its size or group differs from that of the fields before it");
    file->lattice = claim.lattice;
    file->format = kind == FIELD_GAUGE            ? (record->named_ildg ? "ildg" : "scidac")
                   : record->labels[LABEL_RECORD] ? "scidac"
                                                  : "etmc";
    file->has_one_parity |= claim.subset.one_parity;
    struct stored_field field = {.encoding = claim.encoding,
                                 .is_sub_box = tag_is(record->labels[LABEL_RECORD], "recordtype", "2"),
                                 .first_time = claim.subset.lower[TIME],
                                 .time_count = claim.subset.upper[TIME] - claim.subset.lower[TIME] + 1};
    field.encoding.big_endian = true;
    field.encoding.checksum = CHECKSUM_SCIDAC;
    struct payload_place placement = {
        .offset = record->offset, .bytes = record->bytes, .subset = claim.subset, .record = record->number};
    if (subset_sites(&claim.subset) != slice_sites(&claim.lattice) * (uint64_t)field.time_count) {
        placement.gather = subset_gather;
        placement.checksum = subset_checksum;
    }
    reader_add_field(reader, field, placement);
    if (kind == FIELD_FERMION)
        lime_read_solver_labels(file, record);
    return true;
}
