#include "field/source/stored.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/pieces.h"
#include "field/source/batch.h"
#include "field/source/packing.h"
#include "field/transfers.h"
#include "io/checksum.h"
#include "io/history.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

static uint32_t payload_crc(struct field_file *file, int record) {
    uint64_t bytes = (uint64_t)file->fields[record].time_count * stored_slice_bytes(file, record);
    void *piece = allocate(1, PIECE_BYTES);
    uint32_t crc = 0;
    for (uint64_t offset = 0; offset < bytes; offset += PIECE_BYTES) {
        size_t count = MIN(PIECE_BYTES, bytes - offset);
        if (!field_file_read(file, record, offset, count, piece, &(struct failure){0}))
            break;
        crc = libdeflate_crc32(crc, piece, count);
    }
    free(piece);
    return crc;
}

struct stored_summary source_file_summary(const char *path) {
    struct field_file *file =
        names_pipe(path)
            ? NULL
            : field_file_open(path, FIELD_FERMION, &(struct read_options){0}, &(struct failure){0});
    if (!file)
        return (struct stored_summary){0, 1};
    uint64_t hash = hash_number(HASH_START, file->bytes);
    for (int i = 0; i < file->field_count; i++) {
        const struct stored_field *field = &file->fields[i];
        hash = hash_number(hash, field->has_checksum ? (uint64_t)field->checksum.a << 32 | field->checksum.b
                                                     : payload_crc(file, i));
    }
    struct stored_summary summary = {hash, stored_field_count(file)};
    field_file_close(file);
    return summary;
}

static void find_span(struct source *source) {
    const struct stored_field *fields = source->file->fields;
    int first = INT_MAX;
    int end = 0;
    for (int i = 0; i < source->record_count; i++) {
        first = MIN(first, fields[i].first_time);
        end = MAX(end, fields[i].first_time + fields[i].time_count);
        source->is_ragged |=
            fields[i].first_time != fields->first_time || fields[i].time_count != fields->time_count;
    }
    source->first_time = first;
    source->time_count = end - first;
}

static bool check_shape(const struct action *action, const struct lattice *lattice, struct failure *failure) {
    const struct source *source = action->source;
    const struct lattice *stored = &source->file->lattice;
    if (memcmp(stored, lattice, sizeof *lattice) != 0)
        return action_fail(
            action, failure,
            "reads %s, whose fields have size %dx%dx%dx%d and %d colours, but the configuration "
            "has size %dx%dx%dx%d and %d; give the file that belongs to it",
            source->path, stored->extent[0], stored->extent[1], stored->extent[2], stored->extent[TIME],
            stored->colors, lattice->extent[0], lattice->extent[1], lattice->extent[2], lattice->extent[TIME],
            lattice->colors);
    for (int i = 0; source->set->spins && i < source->file->field_count; i++) {
        int spins = source->file->fields[i].encoding.spins;
        if (spins != source->set->spins)
            return action_fail(
                action, failure,
                "has spins=\"%d\", but field %d of %s has %d; leave out spins to take the file's",
                source->set->spins, i + 1, source->path, spins);
    }
    return true;
}

/* A solver names the gauge file that it read. Our own files name what they were made from, which matters once
 * they are smeared; any file made from the same configuration will do for them, in the same gauge. */
bool source_file_suits_links(const struct action *action, const struct field_file *links,
                             struct checksum checksum, struct failure *failure) {
    const struct field_file *file = action->source->file;
    struct ancestry named = {{file->gauge_checksum}};
    if (named.files->kind == CHECKSUM_NONE && file->history &&
        (strstr(file->history, "<wuppertal") || strstr(file->history, "<jacobi")))
        named = file->ancestry;
    enum checksum_kind kind = links->fields->encoding.checksum;
    struct file_checksum known[MAX_ANCESTORS + 2] = {
        {.kind = kind, .sum = checksum},
        {.kind = links->fields->has_checksum ? kind : CHECKSUM_NONE, .sum = links->fields->checksum}};
    memcpy(known + 2, links->ancestry.files, sizeof links->ancestry.files);
    bool suits = named.files->kind == CHECKSUM_NONE || action->source->set->allows_other_links;
    /* Gauge fixing need not come out the same twice, so only files of one and the same fixing fit each other.
     */
    bool in_other_gauge = false, shares_gauge = histories_share_gauge(file->history, links->history);
    for (const struct file_checksum *own = known; own < known + COUNT_OF(known); own++) {
        /* For a NERSC file, MILC names the sums of the links as it rebuilt them, which no file states. */
        bool fits = own->is_regauged
                        ? shares_gauge && ancestry_includes(&named, *own)
                        : ancestry_includes(&named, *own) ||
                              (own->kind == CHECKSUM_NERSC && file->gauge_checksum.kind == CHECKSUM_MILC);
        suits = suits || (fits && !action->call->is_regauged);
        in_other_gauge |=
            ancestry_includes(&named, *own) ||
            ancestry_includes(&named, (struct file_checksum){own->kind, own->sum, !own->is_regauged});
    }
    if (!suits && (in_other_gauge || action->call->is_regauged))
        return action_fail(
            action, failure,
            "reads %s, which may be in another gauge than that of the links from %s; run the job on "
            "the file that the solver read, and fix the gauge only after this source or, if these "
            "links are meant, add other-links=\"allow\"",
            file->path, links->path);
    return suits ||
           action_fail(
               action, failure,
               "reads %s, which was made on links with the checksum %s, but %s has %s, and smearctl did "
               "not make it from those; give the configuration that belongs to it or, if these links "
               "are meant, add other-links=\"allow\"",
               file->path, checksum_text(named.files->kind, named.files->sum).text, links->path,
               checksum_text(kind, checksum).text);
}

bool source_file_open(struct action *action, const struct preparation *given, struct failure *failure) {
    struct source *source = action->source;
    const struct lattice *lattice = &given->input->lattice;
    if (names_pipe(source->path))
        return action_fail(action, failure, "cannot take its fields from the pipe %s; store them in a file",
                           source->path);
    struct read_options options = {.ignore_checksum = given->read->ignore_checksum, .solutions_only = true};
    source->file = field_file_open(source->path, FIELD_FERMION, &options, failure);
    if (!source->file || !check_shape(action, lattice, failure))
        return false;
    /* Otherwise the links are known only once they are read. */
    const struct field_file *links = given->input;
    if (!links->is_pipe && links->fields->has_checksum && !options.ignore_checksum &&
        !source_file_suits_links(action, links, links->fields->checksum, failure))
        return false;
    source->record_count = source->file->field_count;
    source->stored = (struct side_input){
        source->file, allocate((size_t)source->record_count, sizeof(struct checksum)), VERDICT_OK};
    action->side_input = &source->stored;
    find_span(source);
    return true;
}

size_t source_file_site_bytes(const struct source *source) {
    size_t bytes = 0;
    for (int i = 0; i < source->record_count; i++)
        bytes = MAX(bytes, site_bytes(&source->file->fields[i].encoding, source->colors));
    return bytes;
}

static bool read_slices(struct source *source, struct slab *slab, int record, void *raw, int slices) {
    const struct stored_field *field = &source->file->fields[record];
    uint64_t sites = slice_sites(&source->file->lattice);
    int time = source->batch.first_time;
    if (time < field->first_time || time >= field->first_time + field->time_count)
        return fill_with_zeros(slab->device, raw, stored_slice_bytes(source->file, record), slab->failure);
    if (!fill_from_file(slab->device, raw, source->file, record, time, slices, slab->failure))
        return false;
    struct checksum part = slab->device->checksum(raw, field->encoding, source->colors,
                                                  (uint64_t)time * sites, (uint64_t)slices * sites);
    struct checksum *sum = &source->stored.checksums[record];
    *sum = checksum_join(field->encoding.checksum, *sum, part);
    return true;
}

bool source_file_load(const struct action *action, struct slab *slab, int record, struct vectors vectors) {
    struct source *source = action->source;
    void *raw = batch_scratch(source, slab);
    if (!slab->device->wait(slab->failure) || !read_slices(source, slab, record, raw, vectors.slices))
        return false;
    enum conversion conversion =
        slab->kernels->decode_vectors(slab->grid, vectors, raw, source->file->fields[record].encoding);
    if (conversion == CONVERSION_OK || !slab->device->wait(slab->failure))
        return conversion == CONVERSION_OK;
    if (conversion == CONVERSION_UNDERFLOWS)
        return action_fail(
            action, slab->failure,
            "finds that field %d of %s underflows in single precision: on a time slice, all its "
            "numbers are below 1e-38; the job needs precision=\"double\"",
            record + 1, source->path);
    return action_fail(
        action, slab->failure,
        "found a number that is not finite, in the job's precision, in field %d of %s; the file "
        "is damaged, or needs precision=\"double\"",
        record + 1, source->path);
}

void source_file_log(const struct source *source, struct record_builder *builder) {
    json_array_append_new(builder->records,
                          json_pack("{ss sI so ss si ss}", "event", "source-file", "source",
                                    (json_int_t)source->index, "path", json_string_nocheck(source->path),
                                    "format", source->file->format, "fields", source->record_count,
                                    "checksum", verdict_name(source->stored.verdict)));
}
