#include "batch/identity.h"

#include "base/hash.h"
#include "base/paths.h"
#include "base/stop.h"
#include "io/field_writer.h"
#include "io/opening.h"
#include "log/log_reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { READ_BYTES = 8 << 20 };

/* An inode alone is soon used again, so the time of birth goes with it. */
struct folder_id folder_id_of(const char *path) {
    const unsigned wanted = STATX_INO | STATX_BTIME;
    char *folder = path_folder(path);
    struct statx status;
    struct folder_id id = {""};
    if (statx(AT_FDCWD, folder, 0, wanted, &status) == 0 && (status.stx_mask & wanted) == wanted &&
        status.stx_btime.tv_sec > 0) {
        uint64_t hash =
            hash_number(hash_number(HASH_START, status.stx_ino), (uint64_t)status.stx_btime.tv_sec);
        snprintf(id.text, sizeof id.text, "%016" PRIx64, hash_number(hash, status.stx_btime.tv_nsec));
    }
    free(folder);
    return id;
}

struct input_identity input_identity(const json_t *input, const json_t *done) {
    struct input_identity identity = {.bytes = json_integer_value(json_object_get(done, "input_bytes"))};
    for (size_t mu = 0; mu < DIRECTIONS; mu++)
        identity.extent[mu] = json_integer_value(json_array_get(json_object_get(input, "dims"), mu));
    snprintf(identity.format, sizeof identity.format, "%s", record_text(input, "format"));
    snprintf(identity.checksum.text, sizeof identity.checksum.text, "%s",
             record_text(done, "input_checksum"));
    return identity;
}

bool identities_equal(const struct input_identity *one, const struct input_identity *other) {
    return one->bytes == other->bytes && memcmp(one->extent, other->extent, sizeof one->extent) == 0 &&
           strcmp(one->format, other->format) == 0 && strcmp(one->checksum.text, other->checksum.text) == 0;
}

bool identity_has_checksum(const struct input_identity *identity, struct checksum checksum) {
    return strcmp(identity->checksum.text, checksum_text(CHECKSUM_SCIDAC, checksum).text) == 0;
}

static bool has_identity(const struct field_file *file, struct checksum checksum,
                         const struct input_identity *identity) {
    const int *extent = file->lattice.extent;
    struct input_identity own = {.bytes = (json_int_t)file->bytes,
                                 .extent = {extent[0], extent[1], extent[2], extent[3]},
                                 .checksum = checksum_text(CHECKSUM_SCIDAC, checksum)};
    snprintf(own.format, sizeof own.format, "%s", file->format);
    return identities_equal(&own, identity);
}

static bool compute_checksum(struct field_file *file, int field, const struct device *cpu,
                             struct checksum *checksum) {
    const struct stored_field *stored = &file->fields[field];
    size_t bytes = site_bytes(&stored->encoding, file->lattice.colors);
    uint64_t slice = slice_sites(&file->lattice), most = READ_BYTES / bytes + 1;
    uint64_t before = slice * (uint64_t)stored->first_time, sites = slice * (uint64_t)stored->time_count;
    void *piece = cpu->allocate(most * bytes);
    if (!piece)
        return false;
    struct failure failure = {0};
    *checksum = (struct checksum){0};
    for (uint64_t first = 0; first < sites && keep_going(&failure); first += most) {
        uint64_t count = MIN(most, sites - first);
        if (!field_file_read(file, field, first * bytes, count * bytes, piece, &failure))
            break;
        *checksum = checksum_join(
            stored->encoding.checksum, *checksum,
            cpu->checksum(piece, stored->encoding, file->lattice.colors, before + first, count));
    }
    cpu->release(piece);
    return !failure.kind;
}

bool input_is_unchanged(const char *path, const struct input_identity *identity,
                        json_int_t logged_change_time, const struct read_options *options,
                        const struct device *cpu) {
    struct field_file *file = field_file_open(path, FIELD_GAUGE, options, &(struct failure){0});
    if (!file)
        return false;
    const struct stored_field *field = &file->fields[0];
    struct checksum computed;
    bool unchanged = (field->has_checksum && file_change_time(path) == logged_change_time &&
                      has_identity(file, field->checksum, identity)) ||
                     (compute_checksum(file, 0, cpu, &computed) && has_identity(file, computed, identity));
    field_file_close(file);
    return unchanged;
}

void note_outputs(json_t *block) {
    json_t *times = json_array(), *record;
    size_t index;
    json_array_foreach(block, index, record) {
        if (!record_is(record, "output"))
            continue;
        const char *path = record_text(record, "path");
        json_array_append_new(times, json_integer(file_change_time(path)));
        if (gauge_format_is_bare(record_text(record, "format")))
            json_object_set_new(record, "opening", json_string(opening_of(path).text));
    }
    if (json_array_size(times) > 0)
        json_object_set(json_array_get(block, json_array_size(block) - 1), "outputs_changed", times);
    json_decref(times);
}

static struct field_file *open_plain(const char *path, enum field_kind kind,
                                     const struct read_options *options) {
    return file_change_time(path) ? field_file_open(path, kind, options, &(struct failure){0}) : NULL;
}

static struct field_file *open_output(const char *path) {
    return open_plain(path, FIELD_ANY, &(struct read_options){.solutions_only = true});
}

struct output_identity output_identity(const json_t *output, const json_t *changed) {
    const json_t *checksums = json_object_get(output, "checksums");
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < json_array_size(checksums); i++) {
        const char *text = json_string_value(json_array_get(checksums, i));
        hash = hash_text(hash, text ? text : "");
    }
    return (struct output_identity){json_integer_value(json_object_get(output, "bytes")),
                                    json_integer_value(changed), hash};
}

static bool states_checksums(const struct field_file *file, uint64_t logged) {
    uint64_t hash = HASH_START;
    for (const struct stored_field *field = file->fields; field < file->fields + file->field_count; field++) {
        if (!field->has_checksum)
            return false;
        hash = hash_text(hash, checksum_text(field->encoding.checksum, field->checksum).text);
    }
    return hash == logged;
}

static bool is_undamaged(struct field_file *file, const struct device *cpu) {
    bool sound = true;
    for (int i = 0; sound && i < file->field_count + file->left_out_count; i++) {
        struct checksum computed = {0};
        enum checksum_verdict verdict;
        sound = (i >= file->field_count || compute_checksum(file, i, cpu, &computed)) &&
                field_file_verify(file, i, computed, &verdict, &(struct failure){0});
    }
    return sound;
}

static bool has_logged_data(struct field_file *file, const struct output_identity *logged,
                            const struct device *cpu) {
    bool is_untouched = file_change_time(file->path) == logged->changed;
    if (!gauge_format_is_bare(file->format))
        return states_checksums(file, logged->checksums) && (is_untouched || is_undamaged(file, cpu));
    struct checksum computed;
    return is_untouched ||
           (compute_checksum(file, 0, cpu, &computed) &&
            hash_text(HASH_START, checksum_text(file->fields->encoding.checksum, computed).text) ==
                logged->checksums);
}

bool output_is_unchanged(const char *path, const struct output_identity *logged, const struct device *cpu) {
    struct field_file *file = open_output(path);
    bool unchanged = file && (json_int_t)file->bytes == logged->bytes && has_logged_data(file, logged, cpu);
    field_file_close(file);
    return unchanged;
}

bool output_is_bare(const char *path) {
    struct field_file *file = open_output(path);
    bool is_bare = file && gauge_format_is_bare(file->format);
    field_file_close(file);
    return is_bare;
}

bool stated_checksum(const char *input, const struct read_options *options, struct checksum *checksum) {
    struct field_file *file = options->ignore_checksum ? NULL : open_plain(input, FIELD_GAUGE, options);
    bool states = file && file->fields->has_checksum;
    if (states)
        *checksum = file->fields->checksum;
    field_file_close(file);
    return states;
}

bool checksum_of_its_input(const char *output, struct checksum *checksum) {
    struct field_file *file = open_output(output);
    bool states = file && file->ancestry.files->kind != CHECKSUM_NONE;
    if (states)
        *checksum = file->ancestry.files->sum;
    field_file_close(file);
    return states;
}
