#include "field/eigen/solver.h"

#include "base/stop.h"

#include <sys/param.h>

enum { GPU_SEARCHES = 8, CPU_SEARCHES = 2 };

struct slot {
    struct search search;
    bool is_busy;
    int taken;
};

static int slot_count(const struct slab_shape *shape) {
    return MIN(shape->chunk, shape->device->is_gpu ? GPU_SEARCHES : CPU_SEARCHES);
}

static size_t basis_bytes(const struct eigenproblem *problem) {
    return device_aligned(problem->rows * (size_t)problem->width * sizeof(double complex));
}

size_t eigensolver_scratch_bytes(const struct eigenproblem *problem, const struct slab_shape *shape) {
    return laplacian_work_bytes(problem, shape) + ritz_matrices_bytes(problem) + basis_bytes(problem) +
           (size_t)slot_count(shape) * (basis_bytes(problem) + laplacian_links_bytes(problem, shape));
}

static char *carve(char **memory, size_t bytes) {
    *memory += bytes;
    return *memory - bytes;
}

static struct columns carve_basis(char **memory, const struct eigenproblem *problem) {
    return (struct columns){carve(memory, basis_bytes(problem)), problem->rows, problem->rows,
                            problem->width};
}

static bool take_turn(struct slot *slot, struct ritz_scratch *scratch, struct eigensolver_client client) {
    struct search *search = &slot->search;
    if (search->state < SEARCH_IS_DONE && !search_take_turn(search, scratch))
        return false;
    if (search->state >= SEARCH_IS_DONE && !client.take(client.context, search, &slot->taken, *scratch))
        return false;
    slot->is_busy = slot->taken < search->laplacian.problem->count;
    return true;
}

/* One search begins in each round, so that they also end one after another. */
static bool take_rounds(struct slot *slots, int count, struct slab *slab, struct ritz_scratch *scratch,
                        struct eigensolver_client client) {
    int next = slab->times.first, finished = 0, slices = range_length(slab->times);
    while (finished < slices) {
        bool may_begin = next < slab->times.end;
        for (struct slot *slot = slots; slot < slots + count; slot++) {
            bool was_busy = slot->is_busy;
            if (!keep_going(slab->failure) || (was_busy && !take_turn(slot, scratch, client)))
                return false;
            if (was_busy && !slot->is_busy)
                slab->services.progress(slab, (double)++finished / slices);
            if (slot->is_busy || !may_begin)
                continue;
            slot->is_busy = true;
            slot->taken = may_begin = false;
            if (!search_begin(&slot->search, next++, scratch))
                return false;
        }
    }
    return true;
}

bool eigensolver_run(const struct eigenproblem *problem, struct slab *slab,
                     struct eigensolver_client client) {
    char *memory = slab->scratch, *work = carve(&memory, laplacian_work_bytes(problem, &slab->shape));
    struct ritz_scratch scratch = {.matrices = carve(&memory, ritz_matrices_bytes(problem))};
    scratch.spare = carve_basis(&memory, problem);
    struct slot slots[GPU_SEARCHES] = {0};
    int count = MIN(slot_count(&slab->shape), range_length(slab->times));
    for (struct slot *slot = slots; slot < slots + count; slot++) {
        slot->search.laplacian = (struct laplacian){
            problem, slab, carve(&memory, laplacian_links_bytes(problem, &slab->shape)), work};
        slot->search.basis = carve_basis(&memory, problem);
        search_create(&slot->search);
    }
    bool ok = take_rounds(slots, count, slab, &scratch, client);
    for (struct slot *slot = slots; slot < slots + count; slot++)
        search_destroy(&slot->search);
    return ok;
}
