/* The axial gauge, in which the links along z are 1 and cost Wuppertal smearing no memory or arithmetic.
 *
 * With R(0) = 1 and R(z + 1) = R(z) U_z(z), vectors become exp(i phase_z z) R psi, and the other links
 * R(x) U_j(x) R(x + j)^+. Each R is made unitary before the next is built on it, so errors do not add up
 * along z: a link changes by no more than it misses unitarity. The rotated fields are periodic only up to the
 * twist R(Lz). So they get ghost planes at either end of z, which continue them, and which are renewed
 * whenever the vectors have changed. */
#pragma once

#include "sweep.cuh"

#include "site/wuppertal.h"

#include <utility>

enum { GHOST_PLANES = 2, LINES_PER_BLOCK = 64 };

/* Fields in this gauge pad each x-y plane to whole bundles. */
struct axial_gauge {
    char *rotations;     /* an ordinary link field */
    char *twists;        /* a plane of links per slice */
    char *links[2];      /* along x and y */
    char *vectors[2];    /* two sets, for steps to go back and forth */
    char *inhomogeneous; /* a third, for Jacobi smearing; it needs no ghosts */
    int plane_bundles;
    size_t vector_bytes, bytes; /* of each vector, and of all the above */
    double phase;
};

static int plane_bundles(const int *extent) {
    return rounded_up_quotient(extent[0] * extent[1], BUNDLE);
}

static axial_gauge axial_gauge_in(void *memory, const struct grid *grid, int vector_count, int slices,
                                  bool has_origin, double phase) {
    axial_gauge gauge = {};
    gauge.phase = phase;
    gauge.plane_bundles = plane_bundles(grid->lattice.extent);
    size_t lines = (size_t)gauge.plane_bundles * BUNDLE * slices;
    size_t sites = lines * (grid->lattice.extent[2] + 2 * GHOST_PLANES);
    auto take = [&](size_t bytes) {
        return (char *)((uintptr_t)memory + std::exchange(gauge.bytes, gauge.bytes + bytes));
    };
    gauge.vector_bytes = sites * sizeof(vector);
    gauge.rotations = take(slices * grid->link_slice_bytes);
    gauge.twists = take(lines * sizeof(group));
    for (int i = 0; i < 2; i++) {
        gauge.links[i] = take(sites * sizeof(group));
        gauge.vectors[i] = take(vector_count * gauge.vector_bytes);
    }
    gauge.inhomogeneous = take(has_origin ? vector_count * gauge.vector_bytes : 0);
    return gauge;
}

SITE_FN unsigned plane_index(const axial_gauge &gauge, const struct layout &layout, int slice, int z) {
    return (unsigned)(slice * (layout.extent[2] + 2 * GHOST_PLANES) + GHOST_PLANES + z) *
           gauge.plane_bundles * BUNDLE;
}

SITE_FN unsigned twist_index(const axial_gauge &gauge, int slice, int site_in_plane) {
    return (unsigned)slice * gauge.plane_bundles * BUNDLE + site_in_plane;
}

SITE_FN matrix with_phase(double angle, matrix m) {
    if (angle != 0) {
        double sine, cosine;
        sincospi(angle / M_PI, &sine, &cosine);
        m = matrix_times(cplx_of((real)cosine, (real)sine), m);
    }
    return m;
}

/* Kernels with a thread per line along z. False for threads beyond the last. */
SITE_FN bool line_of_thread(const struct layout &layout, struct place *at) {
    unsigned line = blockIdx.x * LINES_PER_BLOCK + threadIdx.x, slice = line / layout.stride[2];
    *at = place_of_site(&layout, line % layout.stride[2], 0, slice);
    return slice < layout.extent[TIME];
}

static dim3 blocks_of_lines(const struct layout &layout, int copies) {
    return dim3(rounded_up_quotient((long)layout.stride[2] * layout.extent[TIME], LINES_PER_BLOCK), copies);
}

__global__ static void build_rotations(const __grid_constant__ axial_gauge gauge,
                                       const __grid_constant__ struct layout layout, const void *z_links) {
    struct place at;
    if (!line_of_thread(layout, &at))
        return;
    unsigned twist = twist_index(gauge, at.slice, at.site);
    group rotation = group_unit(), link = link_at(z_links, &at, hop_here());
    for (; at.z < layout.extent[2]; at.z++, at.site += layout.stride[2]) {
        group next_link = link_at(z_links, &at, hop_along(&at, 2, 1));
        link_store(gauge.rotations, &at, rotation);
        rotation = orthonormal(product(rotation, completed(link)));
        link = next_link;
    }
    item_store(gauge.twists, twist, rotation);
}

/* Of the direction blockIdx.y. Two steps read one ghost plane of links at either end. */
__global__ static void fill_ghost_links(const __grid_constant__ axial_gauge gauge,
                                        const __grid_constant__ struct layout layout) {
    struct place at;
    if (!line_of_thread(layout, &at))
        return;
    int mu = blockIdx.y, depth = layout.extent[2];
    auto index = [&](int z) { return plane_index(gauge, layout, at.slice, z) + at.site; };
    matrix here = completed(item_at<group>(gauge.twists, twist_index(gauge, at.slice, at.site)));
    matrix ahead = completed(
        item_at<group>(gauge.twists, twist_index(gauge, at.slice, at.site) + hop_along(&at, mu, 1).sites));
    matrix first = completed(item_at<group>(gauge.links[mu], index(0)));
    matrix last = completed(item_at<group>(gauge.links[mu], index(depth - 1)));
    item_store(gauge.links[mu], index(depth), product(product(leading_rows(here), first), adjoint(ahead)));
    item_store(gauge.links[mu], index(-1), product(product(leading_rows(adjoint(here)), last), ahead));
}

/* Renews, at one site of the plane, the ghosts of those planes from `begin` to `end` that have any. */
template <int VECTORS>
SITE_FN void renew_ghosts(const axial_gauge &gauge, const struct layout &layout, char *vectors, int slice,
                          int site, int begin, int end) {
    int depth = layout.extent[2];
    if (begin >= GHOST_PLANES && end <= depth - GHOST_PLANES)
        return;
    auto index = [&](int z) { return plane_index(gauge, layout, slice, z) + site; };
    auto original = [&](int ghost) {
        return ghost < GHOST_PLANES ? ghost : depth + ghost - 2 * GHOST_PLANES;
    };
    auto is_due = [&](int ghost) { return original(ghost) >= begin && original(ghost) < end; };
    group rows = item_at<group>(gauge.twists, twist_index(gauge, slice, site));
    vector values[2 * GHOST_PLANES][VECTORS] = {};
    EACH(ghost, 2 * GHOST_PLANES)
        EACH(v, VECTORS)
            if (is_due(ghost))
                values[ghost][v] = item_at<vector>(vectors + v * gauge.vector_bytes, index(original(ghost)));
    matrix twist = with_phase(gauge.phase * depth, completed(rows));
    EACH(ghost, 2 * GHOST_PLANES)
        EACH(v, VECTORS)
            if (is_due(ghost))
                item_store(vectors + v * gauge.vector_bytes,
                           index(original(ghost) + (ghost < GHOST_PLANES ? depth : -depth)),
                           add_applied(vector_zero(), ghost < GHOST_PLANES ? twist : adjoint(twist),
                                       values[ghost][v]));
}

/* Of vector blockIdx.y of the first set. */
__global__ static void fill_ghost_vectors(const __grid_constant__ axial_gauge gauge,
                                          const __grid_constant__ struct layout layout) {
    struct place at;
    if (line_of_thread(layout, &at))
        renew_ghosts<1>(gauge, layout, gauge.vectors[0] + blockIdx.y * gauge.vector_bytes, at.slice, at.site,
                        0, layout.extent[2]);
}

struct rotation_task {
    axial_gauge gauge;
    struct vectors original;
    char *rotated;
    const void *links[2]; /* in the original gauge */
};

enum rotation_kind { ENTER_WITH_LINKS, ENTER, LEAVE };

template <rotation_kind KIND>
SITE_FN void rotate_site(const void *task, const struct place *at, struct partial_sums *) {
    const rotation_task &rotate = *(const rotation_task *)task;
    const axial_gauge &gauge = rotate.gauge;
    unsigned index =
        plane_index(gauge, *at->layout, at->slice, at->z) + at->x + at->y * at->layout->stride[1];
    matrix rotation = matrix_at(gauge.rotations, at, hop_here());
    EACH(mu, KIND == ENTER_WITH_LINKS ? 2 : 0) {
        group link = product(leading_rows(rotation), matrix_at(rotate.links[mu], at, hop_here()));
        item_store(gauge.links[mu], index,
                   product(link, adjoint(matrix_at(gauge.rotations, at, hop_along(at, mu, 1)))));
    }
    rotation = with_phase(gauge.phase * at->z, rotation);
    for (int v = 0; v < rotate.original.count; v++) {
        void *original = vector_field(rotate.original, at, v),
             *rotated = rotate.rotated + v * gauge.vector_bytes;
        if (KIND != LEAVE)
            item_store(rotated, index,
                       add_applied(vector_zero(), rotation, vector_at(original, at, hop_here())));
        else
            vector_store(original, at,
                         add_applied(vector_zero(), adjoint(rotation), item_at<vector>(rotated, index)));
    }
}

/* Into the gauge's first set of vectors. */
static void enter_axial_gauge(struct grid *grid, const axial_gauge &gauge, struct vectors vectors,
                              const struct link_operand *links) {
    struct layout layout = layout_for(grid, vectors.slices);
    launch(build_rotations, blocks_of_lines(layout, 1), LINES_PER_BLOCK, 0, gauge, layout,
           (const void *)links[2].field);
    rotation_task task = {gauge, vectors, gauge.vectors[0], {links[0].field, links[1].field}};
    sweep_sites<rotate_site<ENTER_WITH_LINKS>, 0>(grid, {0, vectors.slices, vectors.slices}, task, NULL);
    launch(fill_ghost_links, blocks_of_lines(layout, 2), LINES_PER_BLOCK, 0, gauge, layout);
    launch(fill_ghost_vectors, blocks_of_lines(layout, vectors.count), LINES_PER_BLOCK, 0, gauge, layout);
}

/* Between `vectors` and those that are `rotated`, once the gauge is made. */
template <rotation_kind KIND>
static void rotate_vectors(struct grid *grid, const axial_gauge &gauge, char *rotated,
                           struct vectors vectors) {
    rotation_task task = {gauge, vectors, rotated};
    sweep_sites<rotate_site<KIND>, 0>(grid, {0, vectors.slices, vectors.slices}, task, NULL);
}
