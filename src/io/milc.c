/* MILC's own format: a binary header, then SU(3) links in single precision, in either byte order.
 * Three older headers come before the same links. They have no checksum, and are only read. */
#include "base/memory.h"
#include "io/bytes.h"
#include "io/format.h"
#include "io/history.h"

#include <stdlib.h>

enum { MAGIC = 20103, MAGIC_VERSION_4 = 59354, MAGIC_1996 = 53546, MAGIC_FNAL = 0x71626434 };
enum { EXTENTS_OFFSET = 4, DATE_OFFSET = 20, DATE_BYTES = 64, ORDER_OFFSET = 84, SUMS_OFFSET = 88 };
enum { HEADER_BYTES = 96 };

#define UNFLOWED_MARK " unflowed"

/* Where a header has its numbers, in bytes. */
static const struct header_layout {
    uint32_t magic;
    int integer_bytes;                 /* of the magic number and the extents */
    int extents, order, length, links; /* 0 for what it lacks; `links` counts from the `length` it states */
} layouts[] = {
    {MAGIC, 4, .extents = EXTENTS_OFFSET, .order = ORDER_OFFSET, .links = HEADER_BYTES},
    {MAGIC_VERSION_4, 4, .extents = 4, .links = 28},
    {MAGIC_VERSION_4, 8, .extents = 8, .links = 48},
    {MAGIC_1996, 4, .extents = 4, .length = 20, .order = 24, .links = 4},
    {MAGIC_FNAL, 4, .extents = 16, .order = 32, .links = 36},
};

/* Fermilab's header serves any field, and gives the size of a real and their number at a site. */
static bool fnal_holds_links(const unsigned char *head, bool big_endian) {
    return load_word(head + 8, big_endian) == PRECISION_SINGLE &&
           load_word(head + 12, big_endian) == DIRECTIONS * 3 * 3 * 2;
}

static const struct header_layout *layout_of(const unsigned char *head, size_t bytes, bool big_endian) {
    const struct header_layout *found = NULL; /* the last, since 8 little-endian bytes also match as 4 */
    for (const struct header_layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++)
        if (bytes >= (size_t)layout->extents &&
            load_unsigned(head, layout->integer_bytes, big_endian) == layout->magic &&
            (layout->magic != MAGIC_FNAL || fnal_holds_links(head, big_endian)))
            found = layout;
    return found;
}

static bool recognises(const unsigned char *head, size_t bytes) {
    return layout_of(head, bytes, true) || layout_of(head, bytes, false);
}

/* Our files hold their history in place of a date. */
static void read_history(struct field_file *file, const unsigned char *header) {
    char date[DATE_BYTES + 1] = "", fingerprint[DATE_BYTES + 1], note[DATE_BYTES + 1];
    memcpy(date, header + DATE_OFFSET, DATE_BYTES);
    if (sscanf(date, SHORT_HISTORY_START "%64[0-9a-f] %64[0-9A-Za-z ]", fingerprint, note) != 2)
        return;
    file->history = history_of_fingerprint(fingerprint, strstr(note, UNFLOWED_MARK));
    ancestry_parse(&file->ancestry, 0, note);
}

static bool open_milc(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    const unsigned char *header = reader->source.head;
    if (reader->source.head_bytes < HEADER_BYTES)
        return fail(failure, FAILURE_DATA, "truncated in its header; copy or write it again");
    bool big_endian = layout_of(header, HEADER_BYTES, true) != NULL;
    const struct header_layout *layout = layout_of(header, HEADER_BYTES, big_endian);
    if (layout->order && load_word(header + layout->order, big_endian) != 0)
        return fail(failure, FAILURE_DATA,
                    "is a MILC checkpoint with a site list, which is not supported; have MILC save it "
                    "with save_serial");
    file->format = "milc";
    file->lattice.colors = 3;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        file->lattice.extent[mu] = (int)load_unsigned(header + layout->extents + layout->integer_bytes * mu,
                                                      layout->integer_bytes, big_endian);
    struct encoding encoding = {
        .precision = PRECISION_SINGLE, .big_endian = big_endian, .checksum = CHECKSUM_MILC, .rows = 3};
    uint64_t length = layout->length ? load_word(header + layout->length, big_endian) : 0;
    if (!reader_add_links(reader, encoding, length + (uint64_t)layout->links, failure))
        return false;
    if (layout->magic != MAGIC)
        return true;
    file->fields->has_checksum = true;
    file->fields->checksum = (struct checksum){load_word(header + SUMS_OFFSET, big_endian),
                                               load_word(header + SUMS_OFFSET + 4, big_endian)};
    read_history(file, header);
    return true;
}

const struct input_format milc_input = {
    .recognises = recognises, .open = open_milc, .finish = reader_expect_end};

static bool accepts(const struct lattice *lattice, enum precision precision, struct failure *failure) {
    if (lattice->colors == 2)
        return fail(failure, FAILURE_DATA, "the milc format holds SU(3) only; write ildg or nersc");
    return precision != PRECISION_DOUBLE ||
           fail(failure, FAILURE_DATA,
                "the milc format is single precision only, and precision is never lowered unasked; ask for "
                "single (precision=\"single\", --precision single), or write ildg or nersc");
}

static void print_metadata(const struct file_contents *contents, int field, struct printer *printer) {
    if (field > 0)
        return;
    unsigned char header[HEADER_BYTES] = {0};
    store_unsigned(header, 4, false, MAGIC);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        store_unsigned(header + EXTENTS_OFFSET + 4 * mu, 4, false,
                       (uint64_t)contents->description.lattice.extent[mu]);
    snprintf((char *)header + DATE_OFFSET, DATE_BYTES, SHORT_HISTORY_START "%.16s %s%s",
             contents->description.fingerprint, ancestry_text(&contents->closing.ancestry).input,
             contents->description.is_unflowed ? UNFLOWED_MARK : "");
    store_unsigned(header + SUMS_OFFSET, 4, false, contents->checksums->sum.a);
    store_unsigned(header + SUMS_OFFSET + 4, 4, false, contents->checksums->sum.b);
    fwrite(header, sizeof header, 1, printer->out);
}

const struct output_format milc_output = {
    .checksum = CHECKSUM_MILC, .accepts = accepts, .print_metadata = print_metadata};
