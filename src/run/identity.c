#include "run/identity.h"

#include "base/stop.h"
#include "io/checksum.h"
#include "run/intake.h"
#include "run/log_records.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 8 << 20 };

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

static bool has_identity(const struct field_file *file, struct checksum checksum, const json_t *identity) {
    const int *extent = file->lattice.extent;
    json_t *own = json_pack("[I s [iiii] s]", (json_int_t)file->bytes, file->format, extent[0], extent[1],
                            extent[2], extent[3], checksum_text(CHECKSUM_SCIDAC, checksum).text);
    bool equal = json_equal(own, identity);
    json_decref(own);
    return equal;
}

static bool compute_checksum(struct field_file *file, const struct device *cpu, struct checksum *checksum) {
    struct encoding encoding = identifying_encoding(file);
    size_t bytes = site_bytes(&encoding, file->lattice.colors);
    uint64_t sites = lattice_sites(&file->lattice), most = PIECE_BYTES / bytes;
    void *piece = cpu->allocate(PIECE_BYTES);
    if (!piece)
        return false;
    struct failure failure = {0};
    *checksum = (struct checksum){0};
    for (uint64_t first = 0; first < sites && keep_going(&failure); first += most) {
        uint64_t count = MIN(most, sites - first);
        if (!field_file_read(file, 0, first * bytes, count * bytes, piece, &failure))
            break;
        *checksum = checksum_join(encoding.checksum, *checksum,
                                  cpu->checksum(piece, encoding, file->lattice.colors, first, count));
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
                     (compute_checksum(file, cpu, &computed) && has_identity(file, computed, identity));
    field_file_close(file);
    return unchanged;
}

static struct field_file *open_output(const char *path) {
    if (file_change_time(path) == 0)
        return NULL;
    return field_file_open(path, FIELD_ANY, &(struct read_options){0}, &(struct failure){0});
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool output_is_unchanged(const char *path, json_int_t bytes, const char *checksum) {
    struct field_file *file = open_output(path);
    /* A NERSC checksum is logged without its unused half. */
    bool unchanged = file && file->bytes == (uint64_t)bytes &&
                     (!file->fields[0].has_checksum ||
                      begins_with(checksum_text(CHECKSUM_SCIDAC, file->fields[0].checksum).text, checksum));
    field_file_close(file);
    return unchanged;
}

bool output_is_of_other_input(const char *output, const char *input, const struct read_options *options) {
    if (options->ignore_checksum || file_change_time(input) == 0)
        return false;
    struct field_file *made = open_output(output);
    struct field_file *source = field_file_open(input, FIELD_GAUGE, options, &(struct failure){0});
    bool other = made && made->ancestry.files->kind != CHECKSUM_NONE && source &&
                 source->fields[0].has_checksum &&
                 !checksums_equal(made->ancestry.files->sum, source->fields[0].checksum);
    field_file_close(source);
    field_file_close(made);
    return other;
}
