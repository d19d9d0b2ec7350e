/* Link smearing on the GPU: a thread per link. A block does up to four of a pass's updates on one bundle
 * of sites. Arithmetic is the limit, if the links are in the second-level cache when a thread asks. */
#pragma once

#include "grid.cuh"

#include "site/smear.h"

/* As many blocks as leave a thread the registers for a staple; fewer for the kernels that unpack links. */
enum { SMEAR_BLOCKS = BY_PRECISION(5, 3), LARGE_SMEAR_BLOCKS = BY_PRECISION(3, 2) };

/* A warp asks the cache for the links this far beyond the next plane; or a slice ahead, in a 4D pass. There
 * the many fields of decorated links leave the cache no room for that, and a warp only asks for its own at
 * once. */
enum { LOOKAHEAD_SITES = 8192 };

struct smear_range {
    int first;
    int parts; /* blocks per bundle */
    struct divider by_parts;
    unsigned lookahead, field_sites;
    bool decorated; /* the staples are not made of the base links */
};

template <enum blend BLEND, int PLANES, int STORAGE = UNPACKED, bool RING = false>
__global__ static void __launch_bounds__(BUNDLE *DIRECTIONS,
                                         STORAGE == UNPACKED ? SMEAR_BLOCKS : LARGE_SMEAR_BLOCKS)
    smear_kernel(const __grid_constant__ struct smear_pass pass, const __grid_constant__ struct layout layout,
                 struct smear_range range) {
    await_earlier_kernels();
    int run = run_of_block(), bundle = divided(run, range.by_parts), part = run - bundle * range.parts;
    const struct link_update *update = &pass.updates[__shfl_sync(~0u, part * blockDim.y + threadIdx.y, 0)];
    struct place at = place_of_site(&layout, bundle * BUNDLE + threadIdx.x, range.first, blockIdx.y);
    unsigned index = link_index(&at, hop_here());
    if (index + range.lookahead < range.field_sites) {
        prefetch_bundle<group>(update->base.field, index + range.lookahead);
        if (BLEND == BLEND_RECTANGLES)
            prefetch_bundle<group>(update->pairs, index + range.lookahead);
        if (sums_all_staples(BLEND) && range.decorated)
            EACH(p, PLANES)
                prefetch_bundle<group>(update->planes[p].along.field, index + range.lookahead);
    }
    if (at.site >= layout.volume)
        return;
    if (BLEND >= BLEND_STOUT && update->memory_in)
        prefetch_bundle<algebra>(update->memory_in, index);
    if (BLEND == BLEND_RECTANGLES)
        prefetch_bundle<algebra>(update->force, index);

    __shared__ shared_forces shared;
    /* Four warps have six planes, and take turns from block to block in doing two. */
    if (shares_plaquettes(BLEND)) {
        int warps = pass.update_count;
        ROLLED
        for (int plane = warps == DIRECTIONS ? (update->mu + run) % DIRECTIONS : update->mu;
             plane < plane_total(&pass); plane += warps)
            share_plaquette(&shared, plane, &pass, &at);
    }
    __shared__ shared_staples given;
    group kept;
    int member = threadIdx.y;
    if (RING)
        kept = share_staple(&given, member == PLANES ? 0 : member + 1, update, &at);
    smear_link(&pass, update, {BLEND, PLANES, STORAGE, RING}, &at, {&shared, &given, member, &kept});
}

typedef void smear_function(struct smear_pass, struct layout, struct smear_range);

/* The common passes have kernels without a loop over planes. */
template <enum blend BLEND>
static smear_function *smear_kernel_for(int planes, bool is_in_rings, int storage) {
    smear_function *kernel = planes == 1   ? smear_kernel<BLEND, 1>
                             : planes == 2 ? smear_kernel<BLEND, 2>
                                           : smear_kernel<BLEND, 3>;
    if (is_in_rings)
        kernel =
            planes == 2 ? smear_kernel<BLEND, 2, UNPACKED, true> : smear_kernel<BLEND, 3, UNPACKED, true>;
    if constexpr (BLEND != BLEND_EXPONENTIAL)
        with_storage(storage, [&](auto reals) {
            if constexpr (reals.value != UNPACKED)
                kernel = smear_kernel<BLEND, ANY_PLANES, reals.value>;
        });
    return kernel;
}

static smear_function *smear_kernel_for(const struct smear_pass *pass, int packed_storage) {
    const struct link_update *update = pass->updates;
    int planes = update->plane_count,
        storage = update->out.packed || update->base.packed ? packed_storage : UNPACKED;
    switch (pass->blend) {
    case BLEND_POLAR:
        return smear_kernel_for<BLEND_POLAR>(planes, pass->is_in_rings, storage);
    case BLEND_MAX_TRACE:
        return smear_kernel_for<BLEND_MAX_TRACE>(planes, pass->is_in_rings, storage);
    case BLEND_EXPONENTIAL:
        return smear_kernel_for<BLEND_EXPONENTIAL>(planes, pass->is_in_rings, storage);
    case BLEND_STOUT:
        return planes == 2 ? smear_kernel<BLEND_STOUT, 2> : smear_kernel<BLEND_STOUT, 3>;
    case BLEND_RECTANGLES:
        return smear_kernel<BLEND_RECTANGLES, ANY_PLANES>;
    case BLEND_ZEUTHEN:
        return smear_kernel<BLEND_ZEUTHEN, ANY_PLANES>;
    default:
        return smear_kernel<BLEND_PAIRS, ANY_PLANES>;
    }
}

static bool reads_other_slices(const struct smear_pass *pass) {
    bool reads = false;
    for (const struct link_update *update = pass->updates; update < pass->updates + pass->update_count;
         update++) {
        reads = reads || update->mu == TIME;
        for (int p = 0; p < update->plane_count; p++)
            reads = reads || update->planes[p].nu == TIME;
    }
    return reads;
}

static void smear(struct grid *grid, const struct smear_pass *pass, struct slices slices) {
    struct layout layout = layout_for(grid, slices.ring);
    int updates_per_block =
        pass->is_in_rings ? pass->updates[0].plane_count + 1 : min(pass->update_count, DIRECTIONS);
    while (pass->update_count % updates_per_block != 0)
        updates_per_block--;
    bool in_time = reads_other_slices(pass);

    struct smear_range range = {};
    range.parts = pass->update_count / updates_per_block;
    range.by_parts = divider_of(range.parts);
    range.field_sites = (unsigned)slices.ring * layout.stride[TIME];
    range.decorated = pass->updates[0].plane_count > 0 &&
                      pass->updates[0].planes[0].along.field != pass->updates[0].base.field;
    range.lookahead = !in_time          ? layout.stride[2] + LOOKAHEAD_SITES
                      : range.decorated ? 0
                                        : layout.stride[TIME];

    int runs = layout.padded_volume / BUNDLE * range.parts;
    int fields_per_direction = range.decorated ? SPACE_DIRECTIONS : pass->blend == BLEND_RECTANGLES ? 2 : 1;
    int cached_fields = in_time ? DIRECTIONS * fields_per_direction : 0;
    for (int done = 0; done < slices.count; done += MOST_SLICES_PER_LAUNCH) {
        range.first = (slices.first + done) % slices.ring;
        launch_early(smear_kernel_for(pass, own(grid).storage),
                     traversal(grid, runs, min(MOST_SLICES_PER_LAUNCH, slices.count - done), cached_fields),
                     dim3(BUNDLE, updates_per_block), 0, *pass, layout, range);
    }
}
