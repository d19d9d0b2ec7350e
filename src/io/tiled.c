#include "io/tiled.h"

#include "base/memory.h"
#include "io/format.h"

#include <stdlib.h>
#include <string.h>

static const struct input_format tiled_input = {.release = free};

static bool gather_from_tile(struct field_file *file, int field, uint64_t site, size_t count,
                             unsigned char *to, struct failure *failure) {
    (void)field;
    (void)failure;
    const struct tile *tile = reader_of(file)->state;
    size_t size = site_bytes(&tile->encoding, tile->lattice.colors);
    for (size_t n = 0; n < count; n++) {
        uint64_t rest = site + n, in_tile = 0, stride = 1;
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            in_tile +=
                rest % (uint64_t)file->lattice.extent[mu] % (uint64_t)tile->lattice.extent[mu] * stride;
            rest /= (uint64_t)file->lattice.extent[mu];
            stride *= (uint64_t)tile->lattice.extent[mu];
        }
        memcpy(to + n * size, tile->payload + in_tile * size, size);
    }
    return true;
}

struct field_file *field_file_tiled(const struct tile *tile, const int *extent, struct failure *failure) {
    struct reader *reader = allocate(1, sizeof *reader);
    *reader = (struct reader){
        .file = {.path = text_copy("the tiled lattice"), .format = "tiled", .lattice = tile->lattice},
        .source = {.descriptor = -1},
        .format = &tiled_input,
        .state = memcpy(allocate(1, sizeof *tile), tile, sizeof *tile)};
    memcpy(reader->file.lattice.extent, extent, sizeof reader->file.lattice.extent);
    if (!reader_add_links(reader, tile->encoding, 0, failure)) {
        field_file_close(&reader->file);
        return NULL;
    }
    reader->placements->gather = gather_from_tile;
    return &reader->file;
}
