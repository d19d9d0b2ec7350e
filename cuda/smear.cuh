/* Link smearing on the GPU: a thread per link. A block does all of a pass's updates on one bundle of sites.
 * Arithmetic is the limit, provided that the links are in the second-level cache when a thread asks. */
#pragma once

#include "grid.cuh"

#include "site/smear.h"

/* The registers that keep a staple in flight without spilling; and how far ahead of its own site a warp asks
 * the cache for links: in sites beyond the next plane, or in slices if staples reach into time. */
enum { SMEAR_REGISTERS = BY_PRECISION(96, 168), LOOKAHEAD_SITES = 8192, LOOKAHEAD_SLICES = 2 };

template <enum blend BLEND, int PLANES, bool RECTANGLES, int STORAGE>
__global__ static void __maxnreg__(RECTANGLES || STORAGE != 12 ? SMEAR_REGISTERS * 3 / 2 : SMEAR_REGISTERS)
    smear_kernel(const __grid_constant__ struct smear_pass pass, const __grid_constant__ struct layout layout,
                 int first, unsigned lookahead, unsigned field_sites) {
    int site = run_of_block() * BUNDLE + threadIdx.x;
    const struct link_update *update = &pass.updates[__shfl_sync(~0u, threadIdx.y, 0)];
    struct place at = place_of_site(&layout, site, first, blockIdx.y);
    unsigned wanted = link_index(&at, hop_here()) + lookahead;
    if (wanted < field_sites)
        prefetch_bundle(update->base.field, wanted);
    if (site < layout.volume)
        smear_link(&pass, update, {BLEND, PLANES, RECTANGLES, STORAGE}, &at);
}

typedef void smear_function(struct smear_pass, struct layout, int, unsigned, unsigned);

/* The common passes have kernels without a loop over planes. */
template <enum blend BLEND>
static smear_function *smear_kernel_for(int planes, int storage) {
    smear_function *kernel = NULL;
    if (storage == 12 && planes == 2)
        return smear_kernel<BLEND, 2, false, 12>;
    if (storage == 12 && planes == 3)
        return smear_kernel<BLEND, 3, false, 12>;
    if constexpr (BLEND == BLEND_EXPONENTIAL)
        kernel = smear_kernel<BLEND, ANY_PLANES, false, 12>;
    else
        with_storage(storage,
                     [&](auto reals) { kernel = smear_kernel<BLEND, ANY_PLANES, false, reals.value>; });
    return kernel;
}

static void smear(struct grid *grid, const struct smear_pass *pass, struct slices slices) {
    int planes = pass->updates[0].plane_count, storage = 12;
    bool reads_time = false;
    for (const struct link_update *update = pass->updates; update < pass->updates + pass->update_count;
         update++) {
        planes = update->plane_count == planes ? planes : ANY_PLANES;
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
    int runs = layout.padded_volume / BUNDLE;
    unsigned lookahead =
        reads_time ? LOOKAHEAD_SLICES * layout.stride[TIME] : layout.stride[2] + LOOKAHEAD_SITES;
    for (int done = 0; done < slices.count; done += MOST_SLICES_PER_LAUNCH)
        launch(kernel, traversal(grid, runs, min(MOST_SLICES_PER_LAUNCH, slices.count - done), reads_time),
               dim3(BUNDLE, pass->update_count), 0, *pass, layout, (slices.first + done) % slices.ring,
               lookahead, (unsigned)slices.ring * layout.stride[TIME]);
}
