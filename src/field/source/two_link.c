#include "field/source/two_link.h"

#include <sys/param.h>

enum { CORNERS = 8 };

static const struct sublattices all_corners = {PARTITION_CORNERS, 0, CORNERS},
                                whole_slices = {PARTITION_NONE, 0, 1};

static size_t link_bytes(const struct grid *grid, int slices) {
    return device_aligned((size_t)slices * grid->link_slice_bytes);
}

static size_t vector_bytes(const struct grid *grid, int count, int slices) {
    return (size_t)count * (size_t)slices * grid->vector_slice_bytes;
}

/* Fields change their layout by way of site order, one direction or one vector at a time. */
size_t two_link_scratch_bytes(const struct slab_shape *shape, enum precision precision,
                              struct vectors vectors) {
    const struct grid *grid = grid_of(shape->grids, PARTITION_CORNERS, precision);
    int slices = CORNERS * vectors.slices;
    size_t in_site_order = (size_t)vectors.slices * scattered_matrix_bytes(&shape->grid->lattice);
    return SPACE_DIRECTIONS * link_bytes(grid, slices) +
           device_aligned(vector_bytes(grid, vectors.count, slices)) +
           MAX(link_bytes(shape->grid, vectors.slices) + in_site_order,
               grid->kernels->wuppertal_scratch_bytes(grid, vectors.count, slices, false));
}

static void move_vectors(struct smeared_fields to, struct sublattices to_parts, struct smeared_fields from,
                         struct sublattices from_parts, void *raw) {
    const struct kernels *kernels = to.grid->kernels;
    for (int v = 0; v < to.vectors.count; v++) {
        kernels->scatter_vectors(from.grid, raw, NULL, from_parts, false,
                                 (char *)from.vectors.data + vector_bytes(from.grid, v, from.vectors.slices),
                                 from.vectors.slices, NULL, NULL);
        kernels->gather_vectors(to.grid,
                                (char *)to.vectors.data + vector_bytes(to.grid, v, to.vectors.slices),
                                to.vectors.slices, raw, to_parts);
    }
}

struct smeared_fields enter_sublattices(const struct slab_shape *shape, enum precision precision,
                                        struct smeared_fields whole) {
    const struct kernels *kernels = whole.grid->kernels;
    struct slices slices = {0, whole.vectors.slices, whole.vectors.slices};
    struct smeared_fields corners = {.grid = grid_of(shape->grids, PARTITION_CORNERS, precision),
                                     .vectors = {NULL, whole.vectors.count, CORNERS * slices.count}};
    size_t direction_bytes = link_bytes(corners.grid, corners.vectors.slices);
    corners.vectors.data = whole.scratch + SPACE_DIRECTIONS * direction_bytes;
    corners.scratch =
        (char *)corners.vectors.data +
        device_aligned(vector_bytes(corners.grid, corners.vectors.count, corners.vectors.slices));
    char *pairs = corners.scratch, *raw = pairs + link_bytes(whole.grid, slices.count);
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        const char *links =
            (char *)whole.links.along[mu] + (size_t)whole.first_slice * whole.grid->link_slice_bytes;
        corners.links.along[mu] = whole.scratch + (size_t)mu * direction_bytes;
        kernels->extend_line(whole.grid, pairs, links, links, mu, 2, slices);
        kernels->scatter_matrices(whole.grid, raw, pairs, slices);
        kernels->gather_matrices(corners.grid, corners.links.along[mu], corners.vectors.slices, raw,
                                 all_corners);
    }
    move_vectors(corners, all_corners, whole, whole_slices, corners.scratch);
    return corners;
}

void leave_sublattices(struct smeared_fields corners, struct smeared_fields whole) {
    move_vectors(whole, whole_slices, corners, all_corners, corners.scratch);
}
