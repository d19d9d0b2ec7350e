#include "batch/identity.h"

#include "base/stop.h"
#include "io/checksum.h"
#include "log/log_reader.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { READ_BYTES = 8 << 20 };

json_int_t file_change_time(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return (json_int_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
}

json_t *input_identity(const json_t *input, const json_t *done) {
    return json_pack("[O? O? O? O?]", json_object_get(done, "input_bytes"), json_object_get(input, "format"),
                     json_object_get(input, "dims"), json_object_get(done, "input_checksum"));
}

bool identity_has_checksum(const json_t *identity, struct checksum checksum) {
    const char *logged = json_string_value(json_array_get(identity, json_array_size(identity) - 1));
    return logged && strcmp(logged, checksum_text(CHECKSUM_SCIDAC, checksum).text) == 0;
}

static bool has_identity(const struct field_file *file, struct checksum checksum, const json_t *identity) {
    const int *extent = file->lattice.extent;
    json_t *own = json_pack("[I s [iiii] s]", (json_int_t)file->bytes, file->format, extent[0], extent[1],
                            extent[2], extent[3], checksum_text(CHECKSUM_SCIDAC, checksum).text);
    bool equal = json_equal(own, identity);
    json_decref(own);
    return equal;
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

bool input_is_unchanged(const char *path, const json_t *identity, json_int_t logged_change_time,
                        const struct read_options *options, const struct device *cpu) {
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

void note_output_times(json_t *block) {
    json_t *times = json_array(), *record;
    size_t index;
    json_array_foreach(block, index, record) {
        if (record_is(record, "output"))
            json_array_append_new(times, json_integer(file_change_time(record_text(record, "path"))));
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

static bool states_checksums(const struct field_file *file, const json_t *checksums) {
    bool same = json_array_size(checksums) == (size_t)file->field_count;
    for (int i = 0; same && i < file->field_count; i++) {
        const struct stored_field *field = &file->fields[i];
        const char *logged = json_string_value(json_array_get(checksums, (size_t)i));
        same = field->has_checksum && logged &&
               strcmp(checksum_text(field->encoding.checksum, field->checksum).text, logged) == 0;
    }
    return same;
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

bool output_is_unchanged(const char *path, const json_t *logged, json_int_t logged_change_time,
                         const struct device *cpu) {
    struct field_file *file = open_output(path);
    bool unchanged = file &&
                     (json_int_t)file->bytes == json_integer_value(json_object_get(logged, "bytes")) &&
                     states_checksums(file, json_object_get(logged, "checksums")) &&
                     (file_change_time(path) == logged_change_time || is_undamaged(file, cpu));
    field_file_close(file);
    return unchanged;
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
