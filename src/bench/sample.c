#include "bench/sample.h"

#include "backend.h"
#include "base/memory.h"

enum { LARGEST_SAMPLE_BYTES = 1 << 30, SAMPLE_EXTENT = 8 };

bool sample_read(struct tile *tile, const char *path, struct failure *failure) {
    struct field_file *file = field_file_open(path, FIELD_GAUGE, &(struct read_options){0}, failure);
    if (!file)
        return false;
    *tile = (struct tile){file->lattice, file->fields->encoding, NULL};
    uint64_t slice_bytes = slice_sites(&tile->lattice) * site_bytes(&tile->encoding, tile->lattice.colors);
    int *slices = &tile->lattice.extent[TIME];
    while (*slices > 1 && (uint64_t)*slices * slice_bytes > LARGEST_SAMPLE_BYTES)
        *slices /= 2;
    unsigned char *payload = allocate((size_t)*slices, slice_bytes);
    tile->payload = payload;
    bool ok = field_file_read(file, 0, 0, (size_t)*slices * slice_bytes, payload, failure);
    field_file_close(file);
    return ok;
}

bool sample_make(struct tile *tile, int colors, struct failure *failure) {
    const double bias = 1.5 * colors;
    const struct device *cpu = cpu_open(0);
    const struct kernels *kernels = cpu->kernels(PRECISION_DOUBLE, colors);
    *tile = (struct tile){{{SAMPLE_EXTENT, SAMPLE_EXTENT, SAMPLE_EXTENT, SAMPLE_EXTENT}, colors},
                          {.precision = PRECISION_DOUBLE, .big_endian = true, .rows = colors},
                          NULL};
    struct grid *grid = kernels->grid_create(&tile->lattice, 12);
    char *fields = grid ? cpu->allocate(DIRECTIONS * SAMPLE_EXTENT * grid->link_slice_bytes) : NULL;
    if (fields) {
        struct links links;
        for (size_t mu = 0; mu < DIRECTIONS; mu++)
            links.along[mu] = fields + mu * SAMPLE_EXTENT * grid->link_slice_bytes;
        unsigned char *payload = allocate(lattice_sites(&tile->lattice), site_bytes(&tile->encoding, colors));
        struct slices all = {0, SAMPLE_EXTENT, SAMPLE_EXTENT};
        kernels->random_links(grid, links, (struct noise){0}, bias, all);
        kernels->encode_links(grid, payload, tile->encoding, links, ALL_LINKS, 0, all);
        tile->payload = payload;
    }
    cpu->release(fields);
    kernels->grid_destroy(grid);
    return tile->payload || fail(failure, FAILURE_DATA, "no memory for a small lattice");
}
