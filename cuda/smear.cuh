/* Link smearing on the GPU: a thread per link. A block does up to four of a pass's updates on one bundle of
 * sites. Arithmetic is the limit, provided that the links are in the second-level cache when a thread asks.
 */
#pragma once

#include "grid.cuh"

#include "site/smear.h"

/* The registers that keep a staple in flight without spilling; and how far ahead of its own site a warp asks
 * the cache for links: in sites beyond the next plane, or in slices if staples reach into time. */
enum { SMEAR_REGISTERS = BY_PRECISION(96, 168), LOOKAHEAD_SITES = 8192, LOOKAHEAD_SLICES = 1 };

struct smear_range {
    int first;
    int parts; /* blocks per bundle */
    struct divider by_parts;
    unsigned lookahead, field_sites;
    bool decorated; /* the staples are not made of the base links */
};

template <enum blend BLEND, int PLANES, bool RECTANGLES, int STORAGE>
__global__ static void __maxnreg__(RECTANGLES || STORAGE != 12 ? SMEAR_REGISTERS * 3 / 2 : SMEAR_REGISTERS)
    smear_kernel(const __grid_constant__ struct smear_pass pass, const __grid_constant__ struct layout layout,
                 struct smear_range range) {
    int run = run_of_block(), bundle = divided(run, range.by_parts), part = run - bundle * range.parts;
    const struct link_update *update = &pass.updates[__shfl_sync(~0u, part * blockDim.y + threadIdx.y, 0)];
    struct place at = place_of_site(&layout, bundle * BUNDLE + threadIdx.x, range.first, blockIdx.y);
    unsigned index = link_index(&at, hop_here());
    if (index + range.lookahead < range.field_sites) {
        prefetch_bundle(update->base.field, index + range.lookahead);
        if (range.decorated)
            EACH(p, PLANES)
                prefetch_bundle(update->planes[p].along.field, index + range.lookahead);
    }
    if (at.site >= layout.volume)
        return;
    if (BLEND == BLEND_EXPONENTIAL && pass.memory_weight != 0)
        prefetch_bundle(update->memory, index);
    smear_link(&pass, update, {BLEND, PLANES, RECTANGLES, STORAGE}, &at);
}

typedef void smear_function(struct smear_pass, struct layout, struct smear_range);

/* The common passes have kernels without a loop over planes. */
template <enum blend BLEND>
static smear_function *smear_kernel_for(int planes, int storage) {
    smear_function *kernel = planes == 1   ? smear_kernel<BLEND, 1, false, 12>
                             : planes == 2 ? smear_kernel<BLEND, 2, false, 12>
                                           : smear_kernel<BLEND, 3, false, 12>;
    if constexpr (BLEND != BLEND_EXPONENTIAL)
        with_storage(storage, [&](auto reals) {
            if constexpr (reals.value != 12)
                kernel = smear_kernel<BLEND, ANY_PLANES, false, reals.value>;
        });
    return kernel;
}

static void smear(struct grid *grid, const struct smear_pass *pass, struct slices slices) {
    int planes = pass->updates[0].plane_count, storage = 12;
    bool reads_time = false;
    for (const struct link_update *update = pass->updates; update < pass->updates + pass->update_count;
         update++) {

        storage = update->out.packed || update->base.packed ? own(grid).storage : storage;
        for (int p = 0; p < update->plane_count; p++)
            reads_time = reads_time || update->mu == TIME || update->planes[p].nu == TIME;
    }
    smear_function *kernel =
        pass->blend == BLEND_POLAR       ? smear_kernel_for<BLEND_POLAR>(planes, storage)
        : pass->blend == BLEND_MAX_TRACE ? smear_kernel_for<BLEND_MAX_TRACE>(planes, storage)
        : pass->rectangle_weight == 0    ? smear_kernel_for<BLEND_EXPONENTIAL>(planes, storage)
                                         : smear_kernel<BLEND_EXPONENTIAL, ANY_PLANES, true, 12>;

    struct layout layout = layout_for(grid, slices.ring);
    int updates_per_block = min(pass->update_count, DIRECTIONS);
    while (pass->update_count % updates_per_block != 0)
        updates_per_block--;
    int parts = pass->update_count / updates_per_block;
    bool decorated = pass->updates[0].planes[0].along.field != pass->updates[0].base.field;
    struct smear_range range = {
        0,
        parts,
        divider_of(parts),
        (unsigned)(reads_time ? LOOKAHEAD_SLICES * layout.stride[TIME] : layout.stride[2] + LOOKAHEAD_SITES),
        (unsigned)slices.ring * layout.stride[TIME],
        decorated};
    int cached_fields = !reads_time ? 0 : decorated ? DIRECTIONS * SPACE_DIRECTIONS : DIRECTIONS;
    for (int done = 0; done < slices.count; done += MOST_SLICES_PER_LAUNCH) {
        range.first = (slices.first + done) % slices.ring;
        launch(kernel,
               traversal(grid, layout.padded_volume / BUNDLE * parts,
                         min(MOST_SLICES_PER_LAUNCH, slices.count - done), cached_fields),
               dim3(BUNDLE, updates_per_block), 0, *pass, layout, range);
    }
}
