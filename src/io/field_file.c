#include "io/format.h"

#include "base/memory.h"
#include "base/paths.h"
#include "io/checksum.h"
#include "io/unread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In the order of trial: formats without a magic number come last. */
static const struct named_format {
    const char *name;
    const struct input_format *format;
    bool has_magic;
} formats[] = {
    {"ildg", &lime_input, true},        {"scidac", &lime_input, true},
    {"etmc", &lime_input, true},        {"lime", &lime_input, true},
    {"nersc", &nersc_input, true},      {"milc", &milc_input, true},
    {"npy", &npy_input, true},          {"chroma", &chroma_mod_input, true},
    {"openqcd", &openqcd_input, false}, {"ddalphaamg", &openqcd_input, false},
    {"hirep", &hirep_input, false},     {"su2hmc", &su2hmc_input, false},
};

struct format_names input_format_names(void) {
    struct format_names names = {""};
    for (size_t i = 0, used = 0; i < COUNT_OF(formats); i++, used = strlen(names.text))
        snprintf(names.text + used, sizeof names.text - used, "%s%s", i ? ", " : "", formats[i].name);
    return names;
}

static const struct named_format *format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

bool input_format_known(const char *name) {
    return format_named(name) != NULL;
}

bool lattice_supported(const struct lattice *lattice, enum failure_kind kind, struct failure *failure) {
    const int *extent = lattice->extent;
    bool ok = true;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        ok = ok && extent[mu] >= 2 && extent[mu] <= MAX_EXTENT;
    return (ok && slice_sites(lattice) <= MAX_SLICE_SITES) ||
           fail(failure, kind,
                "a lattice of %dx%dx%dx%d is outside the limits: extents from 2 to %d, and %d sites in a "
                "time slice",
                extent[0], extent[1], extent[2], extent[3], MAX_EXTENT, MAX_SLICE_SITES);
}

void reader_add_field(struct reader *reader, struct stored_field field, struct payload_place placement) {
    struct field_file *file = &reader->file;
    size_t count = (size_t)file->field_count++;
    if ((count & (count - 1)) == 0) {
        file->fields = reallocate(file->fields, 2 * count, sizeof *file->fields);
        reader->placements = reallocate(reader->placements, 2 * count, sizeof *reader->placements);
    }
    file->fields[count] = field;
    reader->placements[count] = placement;
}

bool reader_add_links(struct reader *reader, struct encoding encoding, uint64_t offset,
                      struct failure *failure) {
    const struct lattice *lattice = &reader->file.lattice;
    if (reader->file.kind == FIELD_FERMION)
        return fail(failure, FAILURE_DATA, "holds a gauge field, not fermions");
    if (!lattice_supported(lattice, FAILURE_DATA, failure))
        return false;
    reader->file.kind = FIELD_GAUGE;
    uint64_t bytes = lattice_sites(lattice) * site_bytes(&encoding, lattice->colors);
    reader_add_field(reader, (struct stored_field){.encoding = encoding, .time_count = lattice->extent[TIME]},
                     (struct payload_place){.offset = offset, .bytes = bytes});
    return true;
}

bool reader_add_eigenvectors(struct reader *reader, int count, struct encoding encoding, uint64_t offset,
                             struct failure *failure) {
    struct field_file *file = &reader->file;
    struct lattice space = file->lattice;
    if (file->kind != FIELD_ANY)
        return fail(failure, FAILURE_DATA, "holds eigenvectors, not %s",
                    file->kind == FIELD_GAUGE ? "a gauge field" : "fermions");
    long slices = (long)space.extent[TIME] * count;
    space.extent[TIME] = 2; /* a file may hold a single slice */
    if (!lattice_supported(&space, FAILURE_DATA, failure))
        return false;
    if (slices < 1 || slices > MAX_EXTENT)
        return fail(failure, FAILURE_DATA,
                    "holds %ld vectors on all its slices, which is outside the limits of 1 and %d", slices,
                    MAX_EXTENT);
    file->kind = FIELD_EIGENVECTORS;
    file->eigenvector_count = count;
    file->lattice.extent[TIME] = (int)slices;
    encoding.vectors = encoding.spins = 1;
    reader_add_field(
        reader, (struct stored_field){.encoding = encoding, .time_count = (int)slices},
        (struct payload_place){.offset = offset,
                               .bytes = lattice_sites(&file->lattice) * site_bytes(&encoding, space.colors)});
    return true;
}

bool reader_expect_end(struct reader *reader, struct failure *failure) {
    const struct payload_place *links = reader->placements;
    uint64_t end = links->offset + links->bytes, too_long = end + links->bytes / 8;
    if (!byte_source_require(&reader->source, end, failure) ||
        !byte_source_advance(&reader->source, too_long, failure))
        return false;
    return reader->source.bytes < too_long ||
           fail(failure, FAILURE_DATA,
                "goes on far beyond the %" PRIu64 " bytes that its header calls for: the header is wrong, or "
                "it holds several gauge fields, each of which needs a file of its own",
                end);
}

bool reader_given_extents(const struct reader *reader, struct lattice *lattice, struct failure *failure) {
    memcpy(lattice->extent, reader->options.extent, sizeof lattice->extent);
    return lattice->extent[0] != 0 ||
           fail(failure, FAILURE_DATA, "does not state the size of its lattice; %s",
                reader->file.kind == FIELD_FERMION ? "save it with its SciDAC or ETMC records"
                                                   : "give --dims LX,LY,LZ,LT");
}

static bool fail_unrecognised(const struct byte_source *source, struct failure *failure) {
    if (source->head_bytes == 0)
        return fail(failure, FAILURE_DATA, "is empty; copy or write it again");
    return fail(failure, FAILURE_DATA, "is %s, or not in a known format (%s)",
                source->head_bytes < RECOGNITION_BYTES ? "truncated" : "damaged at its start",
                input_format_names().text);
}

/* To name a format without a magic number speaks only of such files, so that it can be compared with any. */
static bool admits(const struct named_format *asked, const struct named_format *candidate) {
    return !asked || asked->format == candidate->format || (!asked->has_magic && candidate->has_magic);
}

static bool choose_format(struct reader *reader, struct failure *failure) {
    const struct byte_source *source = &reader->source;
    const struct named_format *asked = reader->options.format ? format_named(reader->options.format) : NULL;
    const char *unread = unread_format(source->head, source->head_bytes);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        reader->format = formats[i].format;
        /* A format without a magic number can seem to fit a file that is known to be something else. */
        if (admits(asked, &formats[i]) && (formats[i].has_magic || !unread) &&
            reader->format->recognises(source->head, source->head_bytes))
            return true;
    }
    if (unread)
        return fail(failure, FAILURE_DATA, "%s", unread);
    if (asked && source->head_bytes > 0)
        return fail(failure, FAILURE_DATA, "does not begin as a %s file does; try without --input-format",
                    asked->name);
    return fail_unrecognised(source, failure);
}

/* Some writers leave the checksum of their links at 0. Ours is computed, and can be 0 on a regular field. */
static void drop_placeholder_checksum(struct reader *reader) {
    struct field_file *file = &reader->file;
    bool is_ours = file->history || file->ancestry.files->kind != CHECKSUM_NONE;
    if (file->kind == FIELD_GAUGE && !is_ours && !reader->placements->has_other_checksum &&
        checksums_equal(file->fields->checksum, (struct checksum){0}))
        file->fields->has_checksum = false;
}

static bool finish(struct reader *reader, struct failure *failure) {
    if (reader->finished)
        return true;
    reader->finished = !reader->format->finish || reader->format->finish(reader, failure);
    reader->file.bytes = reader->source.bytes;
    if (reader->finished)
        drop_placeholder_checksum(reader);
    return reader->finished;
}

static bool fail_in_file(const struct field_file *file, struct failure *failure) {
    return fail_within(failure, "%s", is_standard_stream(file->path) ? "standard input" : file->path);
}

struct field_file *field_file_open(const char *path, enum field_kind kind, const struct read_options *options,
                                   struct failure *failure) {
    struct reader *reader = allocate(1, sizeof *reader);
    struct field_file *file = &reader->file;
    *reader = (struct reader){.file = {.path = text_copy(path), .kind = kind}, .options = *options};
    if (!byte_source_open(&reader->source, path, failure) ||
        !byte_source_extend_head(&reader->source, RECOGNITION_BYTES, failure) ||
        !choose_format(reader, failure) || !reader->format->open(reader, failure) ||
        (!reader->source.is_pipe && !finish(reader, failure))) {
        fail_in_file(file, failure);
        field_file_close(file);
        return NULL;
    }
    file->is_pipe = reader->source.is_pipe;
    file->modified =
        (int64_t)reader->source.opened.st_mtim.tv_sec * 1000000000 + reader->source.opened.st_mtim.tv_nsec;
    file->in_order = file->in_order || file->is_pipe;
    return file;
}

/* Cuts a request into whole sites of one slice, few enough to stay in cache. */
static bool gather(struct field_file *file, int field, uint64_t offset, size_t bytes, unsigned char *to,
                   struct failure *failure) {
    enum { RUN_BYTES = 1 << 20 };
    const struct payload_place *placement = &reader_of(file)->placements[field];
    size_t size = site_bytes(&file->fields[field].encoding, file->lattice.colors);
    uint64_t slice = slice_sites(&file->lattice);
    unsigned char *split_site = allocate(size, 1);
    bool ok = true;
    for (size_t done = 0, step = 0; ok && done < bytes; done += step) {
        uint64_t site = (uint64_t)file->fields[field].first_time * slice + (offset + done) / size;
        size_t skip = (offset + done) % size, left = bytes - done;
        size_t count = (left < RUN_BYTES + size ? left : RUN_BYTES + size) / size;
        if (skip > 0 || count == 0) {
            step = size - skip < left ? size - skip : left;
            ok = placement->gather(file, field, site, 1, split_site, failure);
            memcpy(to + done, split_site + skip, step);
        } else {
            count = count < slice - site % slice ? count : slice - site % slice;
            step = count * size;
            ok = placement->gather(file, field, site, count, to + done, failure);
        }
    }
    free(split_site);
    return ok;
}

bool field_file_peek(struct field_file *file, int field, uint64_t offset, size_t bytes, void *to,
                     struct failure *failure) {
    struct reader *reader = reader_of(file);
    const struct payload_place *placement = &reader->placements[field];
    return (placement->gather
                ? gather(file, field, offset, bytes, to, failure)
                : byte_source_read(&reader->source, placement->offset + offset, bytes, to, failure)) ||
           fail_in_file(file, failure);
}

bool field_file_read(struct field_file *file, int field, uint64_t offset, size_t bytes, void *to,
                     struct failure *failure) {
    if (!field_file_peek(file, field, offset, bytes, to, failure))
        return false;
    if (file->observe)
        file->observe(file->observer_context, offset, bytes, to);
    return true;
}

static bool fail_checksum(const struct field_file *file, int field, struct failure *failure,
                          const char *format, ...) __attribute__((format(printf, 4, 5)));

static bool fail_checksum(const struct field_file *file, int field, struct failure *failure,
                          const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = text_vformat(format, arguments);
    va_end(arguments);
    fail(failure, FAILURE_DATA,
         "%s: the file is damaged; copy it again or, if you trust the data, give --ignore-checksum", cause);
    free(cause);
    if (file->field_count > 1)
        fail_within(failure, "field %d", field);
    return fail_in_file(file, failure);
}

static bool states_one_checksum(const struct field_file *file, int field, struct failure *failure) {
    const struct payload_place *placement = &reader_of(file)->placements[field];
    const struct stored_field *stored = &file->fields[field];
    if (placement->checksum_unreadable)
        return fail_checksum(file, field, failure, "its checksum is unreadable");
    return !placement->has_other_checksum ||
           fail_checksum(file, field, failure, "checksum mismatch (stored both %s and %s)",
                         checksum_text(stored->encoding.checksum, stored->checksum).text,
                         checksum_text(stored->encoding.checksum, placement->other_checksum).text);
}

bool field_file_may_verify(const struct field_file *file, struct failure *failure) {
    for (int field = 0; field < file->field_count + file->left_out_count; field++)
        if (!reader_of(file)->options.ignore_checksum && !states_one_checksum(file, field, failure))
            return false;
    return true;
}

bool field_file_verify(struct field_file *file, int field, struct checksum computed,
                       enum checksum_verdict *verdict, struct failure *failure) {
    struct reader *reader = reader_of(file);
    if (!finish(reader, failure))
        return fail_in_file(file, failure);
    const struct stored_field *stored = &file->fields[field];
    const struct payload_place *placement = &reader->placements[field];
    if (!byte_source_is_unchanged(&reader->source, stored->has_checksum && !reader->options.ignore_checksum,
                                  failure))
        return fail_in_file(file, failure);
    *verdict = placement->gather_verifies ? VERDICT_OK : VERDICT_ABSENT;
    if (!stored->has_checksum && !placement->checksum_unreadable)
        return true;
    if (placement->checksum && !placement->checksum(file, field, &computed, failure))
        return fail_in_file(file, failure);
    bool equal = checksums_equal(stored->checksum, computed);
    *verdict = equal && !placement->checksum_unreadable && !placement->has_other_checksum ? VERDICT_OK
                                                                                          : VERDICT_IGNORED;
    if (*verdict == VERDICT_OK || reader->options.ignore_checksum)
        return true;
    enum checksum_kind kind = stored->encoding.checksum;
    return states_one_checksum(file, field, failure) &&
           fail_checksum(file, field, failure, "checksum mismatch (stored %s, computed %s)",
                         checksum_text(kind, stored->checksum).text, checksum_text(kind, computed).text);
}

void field_file_close(struct field_file *file) {
    if (!file)
        return;
    struct reader *reader = reader_of(file);
    if (reader->state)
        reader->format->release(reader->state);
    byte_source_close(&reader->source);
    for (int i = 0; i < file->record_count; i++)
        free(file->records[i].type);
    free(file->records);
    free(file->history);
    free(file->ensemble.xlf_info);
    free(file->fields);
    free((char *)file->path);
    free(reader->placements);
    free(reader);
}
