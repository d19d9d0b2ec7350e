#include "field/transfers.h"

#include "base/paths.h"
#include "base/stop.h"

#include <string.h>
#include <sys/stat.h>

bool names_pipe(const char *path) {
    struct stat status;
    return is_standard_stream(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

size_t stored_slice_bytes(const struct field_file *file, int field) {
    return slice_sites(&file->lattice) * site_bytes(&file->fields[field].encoding, file->lattice.colors);
}

struct file_part {
    struct field_file *file;
    int field;
    uint64_t offset;
};

static bool read_piece(void *context, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    const struct file_part *part = context;
    return keep_going(failure) &&
           field_file_read(part->file, part->field, part->offset + offset, bytes, piece, failure);
}

bool fill_from_file(const struct device *device, void *raw, struct field_file *file, int field,
                    int first_time, int time_count, struct failure *failure) {
    size_t slice_bytes = stored_slice_bytes(file, field);
    struct file_part part = {file, field,
                             (uint64_t)(first_time - file->fields[field].first_time) * slice_bytes};
    return device->fill(raw, (size_t)time_count * slice_bytes,
                        (struct transfer){read_piece, &part, file->in_order}, failure);
}

static bool copy_in(void *from, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    (void)failure;
    if (from)
        memcpy(piece, (const char *)from + offset, bytes);
    else
        memset(piece, 0, bytes);
    return true;
}

static bool copy_out(void *to, void *piece, uint64_t offset, size_t bytes, struct failure *failure) {
    (void)failure;
    memcpy((char *)to + offset, piece, bytes);
    return true;
}

bool fill_with_zeros(const struct device *device, void *memory, size_t bytes, struct failure *failure) {
    return device->fill(memory, bytes, (struct transfer){copy_in, NULL, false}, failure);
}

bool fill_from_host(const struct device *device, void *memory, const void *from, size_t bytes,
                    struct failure *failure) {
    return device->wait(failure) &&
           device->fill(memory, bytes, (struct transfer){copy_in, (void *)from, false}, failure);
}

bool drain_to_host(const struct device *device, void *to, const void *memory, size_t bytes,
                   struct failure *failure) {
    return device->wait(failure) &&
           device->drain(memory, bytes, (struct transfer){copy_out, to, false}, failure);
}
