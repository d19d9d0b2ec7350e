#include "io/format.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/stop.h"
#include "io/bytes.h"
#include "io/checksum.h"
#include "io/history.h"
#include "io/lime_records.h"
#include "io/slice_crcs.h"
#include "io/stream.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, HELD_BYTES = 8, OPENING_BYTES = 1 << 16, COPIED_BYTES = 1 << 21 };

struct named_output {
    const char *name;
    const struct output_format *format;
};

static const struct named_output gauge_formats[] = {{"ildg", &scidac_output}, {"nersc", &nersc_output},
                                                    {"milc", &milc_output},   {"openqcd", &openqcd_output},
                                                    {"npy", &npy_output},     {NULL, NULL}};

static const struct named_output fermion_formats[] = {{"scidac", &scidac_output},
                                                      {"etmc", &etmc_output},
                                                      {"chroma", &chroma_output},
                                                      {"milc", &milc_source_output},
                                                      {"grid", &grid_output},
                                                      {"quda", &scidac_output},
                                                      {NULL, NULL}};

static const struct named_output eigenvector_formats[] = {
    {"npy", &npy_output}, {"chroma", &chroma_mod_output}, {NULL, NULL}};

static const struct named_output *const formats_by_kind[] = {gauge_formats, fermion_formats,
                                                             eigenvector_formats};

struct writer {
    struct field_writer public; /* first, so that each points to the other */
    const struct output_format *format;
    struct file_contents contents;
    uint64_t input_hash;
    uint64_t *payload_offsets;
    int completed_fields;          /* whose checksums include their zeros */
    struct slice_crcs *slice_crcs; /* if the format has them */

    /* Standard output. */
    int begun_fields;
    uint64_t position; /* of the byte after those held back */
    unsigned char held[HELD_BYTES];
    size_t held_bytes;
};

static struct writer *writer_of(struct sink *sink) {
    return (struct writer *)sink;
}

static uint64_t bytes_of_slices(const struct file_description *description, int field, int count) {
    const struct written_field *written = &description->fields[field];
    return (uint64_t)count *
           (slice_sites(&description->lattice) * site_bytes(&written->encoding, description->lattice.colors) +
            (written->has_slice_crcs ? CRC_BYTES : 0));
}

uint64_t stored_bytes(const struct file_description *description, int field) {
    const struct written_field *written = &description->fields[field];
    return bytes_of_slices(description, field,
                           written->sub_box ? written->time_count : description->lattice.extent[TIME]);
}

/* Where the slice `first_time` of a field lies in the file. */
static uint64_t data_offset(const struct writer *writer, int field) {
    const struct written_field *written = &writer->public.fields[field];
    return writer->payload_offsets[field] +
           bytes_of_slices(&writer->contents.description, field, written->sub_box ? 0 : written->first_time);
}

static uint64_t metadata_offset(const struct writer *writer, int field) {
    return field == 0
               ? 0
               : writer->payload_offsets[field - 1] + stored_bytes(&writer->contents.description, field - 1);
}

typedef bool byte_writer(struct writer *writer, uint64_t offset, const void *from, size_t bytes,
                         struct failure *failure);

struct metadata {
    struct printer printer; /* first, so that each points to the other */
    struct writer *writer;
    byte_writer *write; /* NULL: the bytes are only counted */
    uint64_t offset;
    char *text;
    size_t text_bytes;
};

static void pass_on(struct metadata *metadata, const void *from, size_t bytes) {
    if (metadata->write && bytes > 0 && !metadata->printer.failure->kind)
        metadata->write(metadata->writer, metadata->offset, from, bytes, metadata->printer.failure);
    metadata->offset += bytes;
}

static void pass_on_text(struct metadata *metadata) {
    required(fflush(metadata->printer.out) == 0 ? metadata->text : NULL);
    pass_on(metadata, metadata->text, metadata->text_bytes);
    rewind(metadata->printer.out);
}

void print_copy(struct printer *printer, struct byte_source *source, uint64_t offset, uint64_t bytes) {
    struct metadata *metadata = (struct metadata *)printer;
    pass_on_text(metadata);
    if (!metadata->write) {
        metadata->offset += bytes;
        return;
    }
    void *piece = allocate(1, MIN(bytes, COPIED_BYTES));
    for (uint64_t done = 0; done < bytes && !printer->failure->kind; done += COPIED_BYTES) {
        size_t count = MIN(bytes - done, COPIED_BYTES);
        byte_source_read(source, offset + done, count, piece, printer->failure);
        pass_on(metadata, piece, count);
    }
    free(piece);
    byte_source_is_unchanged(source, true, printer->failure);
}

/* Prints what comes before the payload of `field`, and returns the offset at which that ends. */
static uint64_t print_metadata(struct writer *writer, int field, byte_writer *write,
                               struct failure *failure) {
    struct metadata metadata = {.printer.failure = failure,
                                .writer = writer,
                                .write = write,
                                .offset = metadata_offset(writer, field)};
    metadata.printer.out = required(open_memstream(&metadata.text, &metadata.text_bytes));
    writer->format->print_metadata(&writer->contents, field, &metadata.printer);
    pass_on_text(&metadata);
    fclose(metadata.printer.out);
    free(metadata.text);
    return metadata.offset;
}

/* Joins the zero slices into the checksums of the fields before `end`. */
static void complete_checksums(struct writer *writer, int end) {
    const struct lattice *lattice = &writer->contents.description.lattice;
    for (; writer->completed_fields < end; writer->completed_fields++) {
        const struct written_field *field = &writer->public.fields[writer->completed_fields];
        if (field->sub_box)
            continue;
        uint64_t before = slice_sites(lattice) * (uint64_t)field->first_time;
        uint64_t after = before + slice_sites(lattice) * (uint64_t)field->time_count;
        size_t size = site_bytes(&field->encoding, lattice->colors);
        struct checksum zeros =
            checksum_join(CHECKSUM_SCIDAC, scidac_zeros_checksum(0, before, size),
                          scidac_zeros_checksum(after, lattice_sites(lattice) - after, size));
        struct checksum *sum = &writer->public.sink.checksums[writer->completed_fields].sum;
        *sum = checksum_join(CHECKSUM_SCIDAC, *sum, zeros);
    }
}

const char *const *gauge_format_names(void) {
    static const char *names[COUNT_OF(gauge_formats)];
    for (size_t i = 0; i < COUNT_OF(gauge_formats); i++)
        names[i] = gauge_formats[i].name;
    return names;
}

static const struct output_format *format_named(const struct named_output *formats, const char *name) {
    while (formats->name && strcmp(formats->name, name) != 0)
        formats++;
    return required((void *)formats->format);
}

bool gauge_format_is_bare(const char *name) {
    for (const struct named_output *named = gauge_formats; named->name; named++)
        if (strcmp(named->name, name) == 0)
            return named->format->is_bare;
    return false;
}

enum precision gauge_format_precision(const char *name, enum precision asked,
                                      const struct field_file *input) {
    enum precision own = format_named(gauge_formats, name)->default_precision;
    return asked ? asked : own ? own : input->fields->encoding.precision;
}

bool gauge_format_accepts(const char *name, const char *path, const struct lattice *lattice,
                          enum precision precision, struct failure *failure) {
    const struct output_format *format = format_named(gauge_formats, name);
    if (!format->streams && is_standard_stream(path))
        return fail(
            failure, FAILURE_USAGE,
            "standard output takes LIME and NumPy files only, as the %s header holds the %s; name a file",
            name, format->is_bare ? "plaquette" : "checksum");
    return !format->accepts || format->accepts(lattice, precision, failure);
}

/* With a fixed boundary, the first links of all configurations are equal, but their headers differ. Only what
 * precedes the links counts, as a pipe tells no more in time. */
static uint64_t hash_input(const struct field_file *input) {
    if (!input)
        return HASH_START;
    if (reader_of(input)->format == &lime_input)
        return lime_preamble_hash(reader_of(input));
    uint64_t plaquette_bits;
    memcpy(&plaquette_bits, &input->plaquette.value, sizeof plaquette_bits);
    struct checksum stated = input->fields->checksum;
    return hash_number(hash_number(HASH_START, plaquette_bits), (uint64_t)stated.a << 32 | stated.b);
}

static void keep_description(struct writer *writer, const struct file_description *given) {
    size_t count = (size_t)given->field_count;
    struct written_field *fields = writer->public.fields = allocate(count, sizeof *fields);
    struct sink *sink = &writer->public.sink;
    sink->part_count = given->field_count;
    writer->contents.checksums = sink->checksums = allocate(count, sizeof *sink->checksums);
    for (size_t i = 0; i < count; i++) {
        sink->checksums[i].kind = writer->format->checksum;
        fields[i] = given->fields[i];
        fields[i].has_slice_crcs = writer->format->has_slice_crcs;
        fields[i].encoding.big_endian = writer->format->big_endian;
        fields[i].encoding.checksum = writer->format->checksum;
        fields[i].encoding.rows = given->kind == FIELD_GAUGE ? given->lattice.colors : 0;
    }
    writer->input_hash = hash_input(given->input);
    writer->contents.history = history_compose(given);
    struct file_description *kept = &writer->contents.description;
    *kept = *given;
    kept->format = NULL;
    kept->fields = fields;
    kept->fingerprint = text_copy(given->fingerprint);
    kept->stages = text_copy(given->stages);
    if (writer->format->has_slice_crcs)
        writer->slice_crcs =
            slice_crcs_create((size_t)fields->time_count, bytes_of_slices(kept, 0, 1) - CRC_BYTES);
}

/* Counts the disk blocks that a range touches, beyond those of the ranges before it. */
static void count_blocks(struct sink *sink, uint64_t offset, uint64_t bytes, uint64_t *counted_to) {
    uint64_t start = offset / BLOCK_BYTES * BLOCK_BYTES;
    uint64_t end = (offset + bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    sink->allocated_bytes += end - (start > *counted_to ? start : *counted_to);
    *counted_to = end;
}

static bool lay_out(struct writer *writer, struct failure *failure) {
    const struct file_description *description = &writer->contents.description;
    struct sink *sink = &writer->public.sink;
    uint64_t counted_to = 0;
    writer->payload_offsets = allocate((size_t)description->field_count, sizeof *writer->payload_offsets);
    for (int field = 0; field <= description->field_count; field++) {
        uint64_t bytes = print_metadata(writer, field, NULL, failure) - sink->bytes;
        count_blocks(sink, sink->bytes, bytes, &counted_to);
        sink->bytes += bytes;
        if (field == description->field_count)
            break;
        writer->payload_offsets[field] = sink->bytes;
        count_blocks(sink, data_offset(writer, field),
                     bytes_of_slices(description, field, writer->public.fields[field].time_count),
                     &counted_to);
        sink->bytes += stored_bytes(description, field);
    }
    sink->allocated_bytes = MIN(sink->allocated_bytes, sink->bytes);
    return !failure->kind;
}

static bool put_in_file(struct writer *writer, uint64_t offset, const void *from, size_t bytes,
                        struct failure *failure) {
    return sink_put(&writer->public.sink, offset, from, bytes, failure);
}

static bool emit(struct writer *writer, uint64_t offset, const void *from, size_t bytes,
                 struct failure *failure) {
    writer->position = offset + bytes;
    return stream_write(STDOUT_FILENO, from, bytes, failure);
}

/* Brings standard output to `offset`: the bytes held back, then metadata and zeros as they come. */
static bool stream_up_to(struct writer *writer, uint64_t offset, struct failure *failure) {
    static unsigned char zeros[1 << 18];
    if (offset < writer->position)
        return fail(failure, FAILURE_DATA, "cannot go back in a pipe; name a file");
    bool ok = stream_write(STDOUT_FILENO, writer->held, writer->held_bytes, failure);
    writer->held_bytes = 0;
    while (ok && writer->position < offset) {
        uint64_t next_metadata = metadata_offset(writer, writer->begun_fields);
        size_t bytes = (next_metadata < offset ? next_metadata : offset) - writer->position;
        if (bytes > 0) {
            ok = emit(writer, writer->position, zeros, MIN(bytes, sizeof zeros), failure);
        } else {
            complete_checksums(writer, writer->begun_fields);
            print_metadata(writer, writer->begun_fields++, emit, failure);
            ok = !failure->kind;
        }
    }
    return ok;
}

/* Until it is published, the stream ends inside a payload, so that no reader takes it for whole. */
static bool put_in_stream(struct writer *writer, uint64_t offset, const unsigned char *from, size_t bytes,
                          struct failure *failure) {
    size_t held = bytes < HELD_BYTES ? bytes : HELD_BYTES;
    if (!stream_up_to(writer, offset, failure) || !emit(writer, offset, from, bytes - held, failure))
        return false;
    memcpy(writer->held, from + bytes - held, held);
    writer->held_bytes = held;
    writer->position += held;
    return true;
}

/* The first piece is longer than what is hashed, however the payload is cut. */
static uint64_t hash_opening(const struct writer *writer, const unsigned char *piece, size_t bytes) {
    uint64_t hash = writer->input_hash;
    uint64_t count = MIN(MIN(bytes, OPENING_BYTES), bytes_of_slices(&writer->contents.description, 0, 1));
    for (uint64_t i = 0; i < count; i++)
        hash = hash_byte(hash, piece[i]);
    return hash;
}

static bool put_with_crcs(struct writer *writer, uint64_t offset, const unsigned char *from, size_t bytes,
                          struct failure *failure) {
    uint64_t record_bytes = bytes_of_slices(&writer->contents.description, 0, 1),
             slice_bytes = record_bytes - CRC_BYTES;
    for (size_t done = 0, count = 0; done < bytes; done += count) {
        uint64_t slice = (offset + done) / slice_bytes, within = (offset + done) % slice_bytes;
        uint64_t record = data_offset(writer, 0) + slice * record_bytes;
        uint32_t crc = 0;
        count = MIN(bytes - done, slice_bytes - within);
        if (!put_in_file(writer, record + within, from + done, count, failure) ||
            (slice_crcs_add(writer->slice_crcs, slice, within, from + done, count, &crc) &&
             !put_in_file(writer, record + slice_bytes, &(uint32_t){htobe32(crc)}, CRC_BYTES, failure)))
            return false;
    }
    return true;
}

static bool write_field(struct sink *sink, int field, uint64_t offset, size_t bytes, const void *from,
                        struct failure *failure) {
    struct writer *writer = writer_of(sink);
    if (writer->contents.description.kind == FIELD_GAUGE && offset == 0)
        writer->contents.opening_hash = hash_opening(writer, from, bytes);
    uint64_t place = data_offset(writer, field) + offset;
    return bytes == 0 ||
           (keep_going(failure) && (writer->slice_crcs ? put_with_crcs(writer, offset, from, bytes, failure)
                                    : sink->in_order   ? put_in_stream(writer, place, from, bytes, failure)
                                                       : put_in_file(writer, place, from, bytes, failure))) ||
           fail_in_sink(sink, failure);
}

static bool end_stream(struct sink *sink, struct failure *failure) {
    return stream_up_to(writer_of(sink), sink->bytes, failure);
}

static void release(struct sink *sink) {
    struct writer *writer = writer_of(sink);
    free((char *)writer->contents.description.fingerprint);
    free((char *)writer->contents.description.stages);
    free(writer->contents.history);
    free(writer->public.fields);
    free(writer->payload_offsets);
    free(writer->slice_crcs);
    free(writer);
}

struct field_writer *field_writer_plan(const char *path, const struct file_description *description,
                                       struct failure *failure) {
    struct writer *writer = allocate(1, sizeof *writer);
    struct sink *sink = &writer->public.sink;
    sink_init(sink, path);
    sink->write = write_field;
    sink->end_stream = end_stream;
    sink->release = release;
    writer->format = description->format
                         ? format_named(formats_by_kind[description->kind], description->format)
                         : &as_stored_output;
    writer->public.lattice = description->lattice;
    writer->public.states_plaquette = writer->format->states_plaquette;
    keep_description(writer, description);
    if (lay_out(writer, failure))
        return &writer->public;
    fail_in_sink(sink, failure);
    sink_destroy(sink);
    return NULL;
}

bool field_writer_seal(struct field_writer *public, const struct file_closing *closing,
                       struct failure *failure) {
    struct sink *sink = &public->sink;
    struct writer *writer = writer_of(sink);
    writer->contents.closing = *closing;
    complete_checksums(writer, sink->part_count);
    for (int field = 0; !sink->in_order && field <= sink->part_count; field++) {
        print_metadata(writer, field, put_in_file, failure);
        if (failure->kind)
            return fail_in_sink(sink, failure);
    }
    return sink_rest(sink, failure);
}
