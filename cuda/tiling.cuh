/* Launches of double_step.cuh: how vectors are bunched, and how planes are cut and shared out. The choice
 * comes from counting waves of blocks, with no trial runs. */
#pragma once

#include "double_step.cuh"

struct bunch_launch {
    void (*kernel)(double_step, struct layout);
    size_t shared_bytes;
    int first_vector, bunches;
    struct tiling tiling;
    int planes, share;
};

/* A launch for each size of bunch that occurs. */
struct pair_plan {
    int launch_count;
    bunch_launch launches[3];
};

/* Bundles that any hop stays within. One that wraps also crosses the plane's padding. */
static int margin_bundles(const int *extent) {
    int padding = plane_bundles(extent) * BUNDLE - extent[0] * extent[1];
    return rounded_up_quotient(extent[0] + padding, BUNDLE);
}

/* A tile of no bundles, if there is none. */
static struct tiling tiling_of(const int *extent, int cluster, int run) {
    int ring = plane_bundles(extent), margin = margin_bundles(extent);
    int overlap = cluster > 1 && cluster * run == ring ? 0 : margin;
    int tile = run < 2 * margin ? 0 : cluster * run - 2 * overlap;
    return {cluster,
            run,
            margin,
            BUNDLE % extent[0] == 0 ? 0 : margin,
            overlap,
            tile,
            tile > 0 ? rounded_up_quotient(ring, tile) : 0};
}

template <int VECTORS>
static bool window_fits(const int *extent) {
    return margin_bundles(extent) <= plane_window<VECTORS>::MARGIN &&
           sizeof(plane_window<VECTORS>) <= gpu().shared_bytes_per_block;
}

static bool pairs_possible(const struct lattice *lattice) {
    return HOPPER_TOOLKIT && gpu().has_hopper_code && window_fits<1>(lattice->extent);
}

static cudaLaunchConfig_t configuration_of(const bunch_launch &bunch, int shares,
                                           cudaLaunchAttribute *attribute) {
    attribute->id = cudaLaunchAttributeClusterDimension;
    attribute->val.clusterDim = {(unsigned)bunch.tiling.cluster, 1, 1};
    return {dim3(bunch.tiling.cluster, bunch.bunches, shares),
            dim3(bunch.tiling.run * BUNDLE),
            bunch.shared_bytes,
            gpu().stream,
            attribute,
            1};
}

/* Sets the share, and returns the launch's time in turns. A march has two turns more than planes, and its
 * start costs half of one. */
static double share_out(bunch_launch *bunch, int depth) {
    const int MOST_WAVES = 16;
    int resident = 0;
    cudaLaunchAttribute attribute;
    cudaLaunchConfig_t configuration = configuration_of(*bunch, 1, &attribute);
    note(cudaOccupancyMaxActiveClusters(&resident, bunch->kernel, &configuration));
    double least = INFINITY;
    for (int waves = 1; resident > 0 && waves <= MOST_WAVES; waves++) {
        int share = rounded_up_quotient(bunch->planes, max(1, waves * resident / bunch->bunches));
        long clusters = (long)rounded_up_quotient(bunch->planes, share) * bunch->bunches;
        double turns = rounded_up_quotient(clusters, resident) * (share + 2.5 * (1 + (double)share / depth));
        if (turns < least) {
            least = turns;
            bunch->share = share;
        }
    }
    return least;
}

static bunch_launch best_tiling(bunch_launch bunch, const int *extent, int slices, int longest_run) {
    bunch_launch best = bunch;
    double least = INFINITY;
    for (int cluster = 1; cluster <= LARGEST_CLUSTER; cluster++) {
        /* The shortest run that needs no more tiles than the longest. */
        bunch.tiling = tiling_of(extent, cluster, longest_run);
        for (int run = longest_run - 1; run > 0; run--) {
            struct tiling shorter = tiling_of(extent, cluster, run);
            if (shorter.tile > 0 && shorter.tiles <= bunch.tiling.tiles)
                bunch.tiling = shorter;
        }
        if (bunch.tiling.tile <= 0)
            continue;
        bunch.planes = slices * bunch.tiling.tiles * extent[2];
        /* Half of a turn does not shrink with the run; and all blocks share the memory's bandwidth. */
        double traffic =
            (double)bunch.planes * bunch.bunches * cluster * (bunch.tiling.run + bunch.tiling.margin);
        double time = share_out(&bunch, extent[2]) * (bunch.tiling.run + LONGEST_RUN) +
                      3 * traffic / gpu().multiprocessors;
        if (time < least) {
            least = time;
            best = bunch;
        }
    }
    return best;
}

/* Plans the vectors from `first` on, in bunches as large as the card's shared memory allows. */
template <int VECTORS = MOST_BUNCHED>
static void plan_pairs(pair_plan *plan, const int *extent, struct vectors vectors, pair_kind kind,
                       int first = 0) {
    bunch_launch bunch = {kind == PAIR_JACOBI    ? double_step_kernel<VECTORS, PAIR_JACOBI>
                          : kind == PAIR_BOOSTED ? double_step_kernel<VECTORS, PAIR_BOOSTED>
                                                 : double_step_kernel<VECTORS, PAIR_PLAIN>,
                          sizeof(plane_window<VECTORS>), first,
                          window_fits<VECTORS>(extent) ? (vectors.count - first) / (VECTORS) : 0};
    if (bunch.bunches > 0) {
        note(cudaFuncSetAttribute(bunch.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  (int)bunch.shared_bytes));
        int longest_run = min(LONGEST_RUN, plane_window<VECTORS>::END - margin_bundles(extent));
        plan->launches[plan->launch_count++] = best_tiling(bunch, extent, vectors.slices, longest_run);
    }
    if constexpr (VECTORS > 1)
        plan_pairs<VECTORS / 2>(plan, extent, vectors, kind, first + bunch.bunches * VECTORS);
}

/* False if the card would not say how many blocks it holds, which it does only after a fault. */
static bool is_complete(const pair_plan &plan) {
    bool complete = true;
    for (int i = 0; i < plan.launch_count; i++)
        complete = complete && plan.launches[i].share > 0;
    return complete || note(cudaErrorInvalidConfiguration);
}

static void take_double_step(const pair_plan &plan, const struct layout &layout,
                             const struct hopping &hopping, const axial_gauge &gauge, char *to, char *from) {
    for (const bunch_launch *bunch = plan.launches; bunch < plan.launches + plan.launch_count; bunch++) {
        size_t skipped = bunch->first_vector * gauge.vector_bytes;
        double_step step = {
            hopping,       gauge,        to + skipped, from + skipped, gauge.inhomogeneous + skipped,
            bunch->tiling, bunch->share, bunch->planes};
        cudaLaunchAttribute attribute;
        cudaLaunchConfig_t configuration =
            configuration_of(*bunch, rounded_up_quotient(bunch->planes, bunch->share), &attribute);
        note(cudaLaunchKernelEx(&configuration, bunch->kernel, step, layout));
    }
}
