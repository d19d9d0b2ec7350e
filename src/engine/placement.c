#include "engine/placement.h"

#include "build_features.h"
#include "engine/ranks.h"
#include "engine/slurm.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Of what is free; the rest is for the back end's tables, and for other programs. */
static const double usable_share = 0.9;

/* A task among those of its job on its node. */
struct local_rank {
    int index, count;
};

struct rank_place {
    char host[HOST_NAME_MAX + 1];
    char uuid[sizeof((struct device *)NULL)->uuid];
};

/* From a list such as "4(x2),3": two nodes with four tasks, then one with three. */
static int slurm_tasks_on_node(const char *list) {
    long node = environment_count("SLURM_NODEID", 0);
    for (char *end = NULL;; list = end + 1) {
        long tasks = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        end = strchr(end, ',');
        if (node < 0 || !end)
            return (int)MAX(1, MIN(tasks, INT_MAX));
    }
}

static struct local_rank local_rank_by_environment(void) {
    if (getenv("OMPI_COMM_WORLD_LOCAL_SIZE"))
        return (struct local_rank){environment_count("OMPI_COMM_WORLD_LOCAL_RANK", 0),
                                   environment_count("OMPI_COMM_WORLD_LOCAL_SIZE", 1)};
    if (!slurm_among_tasks())
        return (struct local_rank){environment_count("SLURM_LOCALID", 0), 1};
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    return (struct local_rank){environment_count("SLURM_LOCALID", 0),
                               list ? slurm_tasks_on_node(list)
                                    : environment_count("SLURM_STEP_NUM_TASKS", 1)};
}

/* Among the ranks on this host that have this GPU, or none. */
static struct local_rank local_rank_among_ranks(const char *uuid) {
    struct rank_place own = {0};
    gethostname(own.host, sizeof own.host - 1);
    snprintf(own.uuid, sizeof own.uuid, "%s", uuid);
    struct rank_place *all = ranks_gather(&own, sizeof own);
    struct local_rank local = {0, 0};
    for (int rank = 0; rank < ranks_count(); rank++)
        if (memcmp(&all[rank], &own, sizeof own) == 0) {
            local.index += rank < ranks_index();
            local.count++;
        }
    free(all);
    return local;
}

/* The variable that gives this task a GPU, or NULL. */
static const char *gpu_allocation(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible) {
        bool names_one = (*visible >= '0' && *visible <= '9') || strncmp(visible, "GPU-", 4) == 0 ||
                         strncmp(visible, "MIG-", 4) == 0;
        return names_one ? "CUDA_VISIBLE_DEVICES" : NULL;
    }
    if (environment_count("SLURM_GPUS_ON_NODE", 0) > 0)
        return "SLURM_GPUS_ON_NODE";
    if (getenv("SLURM_STEP_GPUS"))
        return "SLURM_STEP_GPUS";
    return getenv("SLURM_JOB_GPUS") ? "SLURM_JOB_GPUS" : NULL;
}

/* How many GPUs there are to choose from; 0 means the CPU. */
static int usable_gpus(const struct engine_settings *settings, struct failure *failure) {
    if (settings->device == DEVICE_CPU)
        return 0;
    struct failure cause = {0};
    int count = gpu_count(&cause);
    const char *allocation = settings->device == DEVICE_GPU ? "--device" : gpu_allocation();
    if (count < 0)
        fail(failure, FAILURE_USAGE, "the GPU is unusable: %s; to run without it, give --device cpu",
             cause.message);
    else if (count == 0 && allocation)
        fail(failure, FAILURE_USAGE, "%s calls for a GPU, but %s; to run without one, give --device cpu",
             allocation,
             SMEARCTL_CUDA ? "none is usable: there is no driver or no visible device"
                           : "this smearctl was built without CUDA");
    else if (count > 0 && settings->gpu_index >= count)
        fail(failure, FAILURE_USAGE, "--device gpu:%d: the visible GPUs are numbered 0 to %d",
             settings->gpu_index, count - 1);
    return count;
}

/* SLURM may hide the node's other GPUs from a task. */
static int tasks_per_gpu(const struct engine_settings *settings, struct local_rank local, int visible) {
    if (getenv("SLURM_GPUS_PER_TASK"))
        return 1;
    if (settings->gpu_index >= 0 && visible > 1)
        return local.count;
    int on_node = environment_count("SLURM_GPUS_ON_NODE", 0);
    return howmany(local.count, MAX(visible, on_node));
}

/* Ranks exchange fields as they lie in memory, and must cut the lattice alike. */
static void agree_among_ranks(struct placement *placement) {
    struct offer {
        size_t budget;
        char layout[32];
    } own = {.budget = placement->budget};
    const char *name = placement->device->is_gpu ? "gpu" : placement->device->name;
    snprintf(own.layout, sizeof own.layout, "%.*s", (int)strcspn(name, ","), name);
    struct offer *all = ranks_gather(&own, sizeof own);
    for (int rank = 0; rank < ranks_count(); rank++) {
        placement->budget = MIN(placement->budget, all[rank].budget);
        if (strcmp(all[rank].layout, all[0].layout) != 0)
            fail(&placement->failure, FAILURE_USAGE,
                 "--split needs one kind of device, but ranks 0 and %d differ; ask for nodes that are alike",
                 rank);
    }
    free(all);
}

void placement_choose(struct placement *placement, const struct engine_settings *settings) {
    struct failure *failure = &placement->failure;
    struct local_rank local = settings->split ? local_rank_among_ranks("") : local_rank_by_environment();
    int gpus = usable_gpus(settings, failure);
    if (!failure->kind)
        placement->device =
            gpus ? gpu_open(settings->gpu_index >= 0 ? settings->gpu_index : local.index % gpus,
                            settings->threads, failure)
                 : cpu_open(settings->threads);
    if (settings->split ? ranks_agree(failure) : !failure->kind) {
        int sharers = gpus > 0 ? tasks_per_gpu(settings, local, gpus) : local.count;
        if (settings->split)
            sharers = local_rank_among_ranks(placement->device->uuid).count;
        placement->budget =
            settings->memory
                ? settings->memory
                : (size_t)(usable_share * (double)placement->device->free_bytes() / MAX(sharers, 1));
        if (settings->split)
            agree_among_ranks(placement);
    }
    if (failure->kind)
        placement->device = NULL;
}
