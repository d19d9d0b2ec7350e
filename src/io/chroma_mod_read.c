#include "base/memory.h"
#include "io/bytes.h"
#include "io/chroma_mod.h"
#include "io/format.h"
#include "io/history.h"
#include "io/slice_crcs.h"
#include "io/tags.h"

#include <libdeflate.h>
#include <stdatomic.h>
#include <stdlib.h>

/* It lists all eigenvalues. */
enum { MAX_XML_BYTES = 64 << 20 };

struct mod_index {
    size_t count;
    struct entry {
        uint32_t time, number;
        uint64_t offset;
    } * entries;
    int stated_vectors; /* on each slice, or 0 */
    struct slice_crcs *crcs;
    atomic_bool is_damaged;
};

static bool recognises(const unsigned char *head, size_t bytes) {
    return bytes >= MOD_WORD + strlen(MOD_MAGIC) &&
           memcmp(head + MOD_WORD, MOD_MAGIC, strlen(MOD_MAGIC)) == 0;
}

static bool fail_damaged(struct failure *failure, const char *part) {
    return fail(failure, FAILURE_DATA, "its %s is damaged; copy or write it again", part);
}

static bool read_number(struct reader *reader, uint64_t offset, int bytes, uint64_t *number,
                        struct failure *failure) {
    unsigned char stored[sizeof *number];
    if (!byte_source_read(&reader->source, offset, (size_t)bytes, stored, failure))
        return false;
    *number = load_unsigned(stored, bytes, true);
    return true;
}

static bool has_sound_weights(const char *xml) {
    const char *start = strstr(xml, "<Weights>"), *end = strstr(xml, "<" MOD_WEIGHTS_TAG ">");
    uint32_t crc = 0;
    return start && end && end > start && tag_hex(end, MOD_WEIGHTS_TAG, &crc) &&
           crc == libdeflate_crc32(0, start, (size_t)(end - start));
}

static bool take_xml(struct reader *reader, const char *xml, struct stored_field *own,
                     struct failure *failure) {
    struct field_file *file = &reader->file;
    char value[VALUE_BYTES];
    if (!tag_is(xml, "id", "eigenVecsTimeSlice"))
        return fail(failure, FAILURE_DATA,
                    "is a map object of QDP++ that holds no eigenvectors by time slice");
    if (!tag_is(xml, "decay_dir", "3") ||
        !(tag_integers(xml, "lattSize", file->lattice.extent, DIRECTIONS) ||
          tag_integers(xml, "lattSize", file->lattice.extent, SPACE_DIRECTIONS)))
        return fail(failure, FAILURE_DATA, "states no lattSize, or another decay_dir than 3");
    file->history = history_extract(xml);
    if (tag_text(xml, MOD_INPUT_TAG, value))
        ancestry_parse(&file->ancestry, 0, value);
    if (tag_text(xml, MOD_CHECKSUM_TAG, value) && strchr(value, ' ')) {
        own->has_checksum = true;
        own->checksum = (struct checksum){(uint32_t)strtoul(value, NULL, 16),
                                          (uint32_t)strtoul(strchr(value, ' '), NULL, 16)};
    }
    tag_integers(xml, "num_vecs", &((struct mod_index *)reader->state)->stated_vectors, 1);
    return !own->has_checksum || has_sound_weights(xml) || reader->options.ignore_checksum ||
           fail_damaged(failure, "list of eigenvalues");
}

static bool read_header(struct reader *reader, struct stored_field *own, uint64_t *index_offset,
                        struct failure *failure) {
    uint64_t start = 3 * MOD_WORD + strlen(MOD_MAGIC), bytes = 0, version = 0;
    if (!read_number(reader, start - 2 * (uint64_t)MOD_WORD, MOD_WORD, &version, failure) ||
        !read_number(reader, start - MOD_WORD, MOD_WORD, &bytes, failure))
        return false;
    if (version != MOD_VERSION)
        return fail(failure, FAILURE_DATA, "is a map object of QDP++ of another version than %d",
                    MOD_VERSION);
    if (bytes > MAX_XML_BYTES)
        return fail_damaged(failure, "header");
    char *xml = allocate(bytes + 1, 1);
    bool ok = byte_source_read(&reader->source, start, bytes, xml, failure) &&
              take_xml(reader, xml, own, failure) &&
              read_number(reader, start + bytes + MOD_POSITION / 2, MOD_POSITION / 2, index_offset, failure);
    free(xml);
    return ok && byte_source_require(&reader->source, *index_offset, failure);
}

static int compare_entries(const void *one, const void *other) {
    const struct entry *a = one, *b = other;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->number > b->number) - (a->number < b->number);
}

static bool read_index(struct reader *reader, uint64_t offset, struct mod_index *index,
                       struct failure *failure) {
    uint64_t count = 0;
    if (!read_number(reader, offset, MOD_WORD, &count, failure))
        return false;
    if (count == 0 || count > MAX_EXTENT)
        return fail_damaged(failure, "index");
    size_t bytes = MOD_WORD + count * MOD_ENTRY;
    unsigned char *stored = allocate(bytes + CRC_BYTES, 1);
    bool ok = byte_source_read(&reader->source, offset, bytes + CRC_BYTES, stored, failure) &&
              (libdeflate_crc32(0, stored, bytes) == load_word(stored + bytes, true) ||
               fail_damaged(failure, "index"));
    index->count = count;
    index->entries = allocate(count, sizeof *index->entries);
    for (size_t i = 0; i < count; i++) {
        const unsigned char *key = stored + 2 * MOD_WORD + i * MOD_ENTRY;
        index->entries[i] =
            (struct entry){load_word(key, true), load_word(key + MOD_WORD, true),
                           load_unsigned(key + MOD_KEY + MOD_POSITION / 2, MOD_POSITION / 2, true)};
    }
    qsort(index->entries, count, sizeof *index->entries, compare_entries);
    free(stored);
    return ok;
}

/* Of each slice that the file has; 0 unless all have the same. */
static size_t vectors_per_slice(const struct mod_index *index) {
    size_t count = (size_t)index->entries[index->count - 1].number + 1;
    for (size_t i = 0; i < index->count; i++)
        if (index->entries[i].number != i % count ||
            index->entries[i].time != index->entries[i - i % count].time)
            return 0;
    return count;
}

/* The file does not state the precision or the number of colours, but each pair gives another size. */
static bool measure_records(struct lattice *lattice, const struct mod_index *index, uint64_t end,
                            struct encoding *encoding) {
    for (size_t i = 1; i < index->count; i++)
        if (index->entries[i].offset > index->entries->offset && index->entries[i].offset < end)
            end = index->entries[i].offset;
    for (lattice->colors = 2; lattice->colors <= MAX_COLORS; lattice->colors++)
        for (int bytes = PRECISION_SINGLE; bytes <= PRECISION_DOUBLE; bytes *= 2) {
            encoding->precision = (enum precision)bytes;
            if (slice_sites(lattice) * (uint64_t)(2 * lattice->colors * bytes) + CRC_BYTES ==
                end - index->entries->offset)
                return true;
        }
    return false;
}

static bool gather(struct field_file *file, int field, uint64_t site, size_t count, unsigned char *to,
                   struct failure *failure) {
    struct reader *reader = reader_of(file);
    struct mod_index *index = reader->state;
    size_t size = site_bytes(&file->fields[field].encoding, file->lattice.colors);
    uint64_t sites = slice_sites(&file->lattice), within = site % sites * size, stored = 0;
    const struct entry *entry = &index->entries[site / sites];
    uint32_t crc = 0;
    if (!byte_source_read(&reader->source, entry->offset + within, count * size, to, failure))
        return false;
    if (!slice_crcs_add(index->crcs, site / sites, within, to, count * size, &crc))
        return true;
    if (!read_number(reader, entry->offset + sites * size, CRC_BYTES, &stored, failure))
        return false;
    if (stored != crc && !atomic_exchange(&index->is_damaged, true))
        reader->placements[field].checksum_unreadable = true;
    return stored == crc || reader->options.ignore_checksum ||
           fail(failure, FAILURE_DATA,
                "checksum mismatch in vector %u of time slice %u: the file is damaged; copy it again or, if "
                "you trust "
                "the data, give --ignore-checksum",
                entry->number, entry->time);
}

static bool open_mod(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    struct mod_index *index = reader->state = allocate(1, sizeof *index);
    struct stored_field own = {.encoding = {.big_endian = true, .checksum = CHECKSUM_SCIDAC}};
    uint64_t index_offset = 0;
    file->format = "chroma";
    if (!byte_source_spool(&reader->source, UINT64_MAX, failure) ||
        !read_header(reader, &own, &index_offset, failure) ||
        !read_index(reader, index_offset, index, failure))
        return false;
    size_t count = vectors_per_slice(index);
    if (count == 0)
        return fail(failure, FAILURE_DATA, "does not hold the same vectors on each of its time slices");
    size_t stated_slices = (size_t)file->lattice.extent[TIME];
    if ((index->stated_vectors && (size_t)index->stated_vectors != count) ||
        (stated_slices && index->entries[index->count - 1].time >= stated_slices) ||
        (own.has_checksum && index->count != count * stated_slices))
        return fail(failure, FAILURE_DATA,
                    "its index does not fit its num_vecs and lattSize: the file is damaged or unfinished");
    file->lattice.extent[TIME] = (int)(index->count / count);
    if (!measure_records(&file->lattice, index, index_offset, &own.encoding))
        return fail(failure, FAILURE_DATA,
                    "its records are no colour vectors on its lattSize; if they are Chroma's "
                    "fingerprints of them, it is not read");
    if (!reader_add_eigenvectors(reader, (int)count, own.encoding, 0, failure))
        return false;
    file->fields->has_checksum = own.has_checksum;
    file->fields->checksum = own.checksum;
    reader->placements->gather = gather;
    reader->placements->gather_verifies = true;
    index->crcs =
        slice_crcs_create(index->count, slice_sites(&file->lattice) *
                                            site_bytes(&file->fields->encoding, file->lattice.colors));
    return true;
}

static void release(void *state) {
    struct mod_index *index = state;
    free(index->entries);
    free(index->crcs);
    free(index);
}

const struct input_format chroma_mod_input = {.recognises = recognises, .open = open_mod, .release = release};
