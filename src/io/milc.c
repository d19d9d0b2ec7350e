/* MILC's own format: a binary header, then SU(3) links in single precision, in either byte order. */
#include "base/memory.h"
#include "io/bytes.h"
#include "io/format.h"
#include "io/history.h"

#include <stdlib.h>

enum { MAGIC = 20103 };
enum { EXTENTS_OFFSET = 4, DATE_OFFSET = 20, DATE_BYTES = 64, ORDER_OFFSET = 84, SUMS_OFFSET = 88 };
enum { HEADER_BYTES = 96 };

#define UNFLOWED_MARK " unflowed"

static bool recognises(const unsigned char *head, size_t bytes) {
    return bytes >= 4 && (load_word(head, true) == MAGIC || load_word(head, false) == MAGIC);
}

/* Our files hold their history in place of a date. */
static void read_history(struct field_file *file, const unsigned char *header) {
    char date[DATE_BYTES + 1] = "", fingerprint[DATE_BYTES + 1], note[DATE_BYTES + 1];
    memcpy(date, header + DATE_OFFSET, DATE_BYTES);
    if (sscanf(date, SHORT_HISTORY_START "%64[0-9a-f] %64[0-9a-z ]", fingerprint, note) != 2)
        return;
    file->history = history_of_fingerprint(fingerprint, strstr(note, UNFLOWED_MARK));
    ancestry_parse(&file->ancestry, 0, note);
}

static bool open_milc(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    unsigned char header[HEADER_BYTES];
    if (!source_read(&reader->source, 0, sizeof header, header, failure))
        return false;
    bool big_endian = load_word(header, true) == MAGIC;
    if (load_word(header + ORDER_OFFSET, big_endian) != 0)
        return fail(failure, FAILURE_DATA,
                    "is a MILC checkpoint with a site list, which is not supported; have MILC save it "
                    "with save_serial");
    file->format = "milc";
    file->lattice.colors = 3;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        file->lattice.extent[mu] = (int)load_word(header + EXTENTS_OFFSET + 4 * mu, big_endian);
    struct encoding encoding = {
        .precision = PRECISION_SINGLE, .big_endian = big_endian, .checksum = CHECKSUM_MILC, .rows = 3};
    if (!reader_add_links(reader, encoding, HEADER_BYTES, failure))
        return false;
    file->fields->has_checksum = true;
    file->fields->checksum = (struct checksum){load_word(header + SUMS_OFFSET, big_endian),
                                               load_word(header + SUMS_OFFSET + 4, big_endian)};
    read_history(file, header);
    return true;
}

const struct input_format milc_input = {
    .recognises = recognises, .open = open_milc, .finish = reader_expect_end};

static bool accepts(const struct file_description *description, struct failure *failure) {
    if (description->lattice.colors != 3)
        return fail(failure, FAILURE_DATA, "the MILC format holds SU(3) only; write ildg or nersc");
    return description->fields->encoding.precision == PRECISION_SINGLE ||
           fail(failure, FAILURE_DATA,
                "the MILC format holds single precision only, and precision is never lowered unasked; ask "
                "for single precision, or write ildg or nersc");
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
    store_unsigned(header + SUMS_OFFSET, 4, false, contents->checksums->a);
    store_unsigned(header + SUMS_OFFSET + 4, 4, false, contents->checksums->b);
    fwrite(header, sizeof header, 1, printer->out);
}

const struct output_format milc_output = {
    .checksum = CHECKSUM_MILC, .accepts = accepts, .print_metadata = print_metadata};
