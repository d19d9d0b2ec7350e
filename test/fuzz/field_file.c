/* Every reader of gauge and fermion files, from a file and from a pipe. */
#include "target.h"

#include "io/field_file.h"
#include "io/stream.h"

#include <sys/param.h>

/* A sub-box makes a small file stand for a vast field, so only the start of each payload is read. */
static bool read_field(struct field_file *file, int field, struct failure *failure) {
    static unsigned char piece[7000]; /* ends within a site */
    const struct stored_field *stored = &file->fields[field];
    uint64_t sites = MIN((uint64_t)stored->time_count * slice_sites(&file->lattice), sizeof piece);
    uint64_t bytes = MIN(sites * site_bytes(&stored->encoding, file->lattice.colors), 4 * sizeof piece);
    for (uint64_t offset = 0; offset < bytes; offset += sizeof piece)
        if (!field_file_read(file, field, offset, MIN(sizeof piece, bytes - offset), piece, failure))
            return false;
    enum checksum_verdict verdict;
    return field_file_verify(file, field, stored->checksum, &verdict, failure);
}

static void read_file(const char *path, enum field_kind kind, struct read_options options) {
    struct failure failure = {0};
    struct field_file *file = field_file_open(path, kind, &options, &failure);
    bool ok = file;
    for (int field = 0; ok && field < file->field_count; field++)
        ok = read_field(file, field, &failure);
    if (ok != (failure.kind == FAILURE_NONE))
        abort();
    field_file_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = path_holding(data, size);
    struct read_options sized = {.extent = {2, 2, 2, 2}, .ignore_checksum = true};
    read_file(path, FIELD_GAUGE, (struct read_options){0});
    read_file(path, FIELD_FERMION, sized);

    int ends[2];
    if (pipe(ends) != 0)
        abort();
    stream_widen(ends[1]);
    path = path_through(ends[1], ends[0], data, MIN(size, 1 << 16));
    close(ends[1]);
    read_file(path, FIELD_ANY, sized);
    close(ends[0]);
    return 0;
}
