#include "engine/ranks.h"

#include "base/memory.h"
#include "engine/slurm.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* MPI counts in int. */
enum { MESSAGE_BYTES = 1 << 30 };

static bool started;
static int own_index;
static int count = 1;
static MPI_Datatype message_unit;
static MPI_Request requests[2 * SIDES];

/* The variable that holds the number of processes started with this one, or NULL. mpirun comes first, for
 * inside a job it starts its own daemons as a SLURM step. */
static const char *launcher_variable(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return "OMPI_COMM_WORLD_SIZE";
    if (getenv("PMI_SIZE"))
        return "PMI_SIZE";
    return slurm_among_tasks() ? "SLURM_STEP_NUM_TASKS" : NULL;
}

bool ranks_start(struct failure *failure) {
    const char *variable = launcher_variable(), *text = variable ? getenv(variable) : NULL;
    long launched = text ? strtol(text, NULL, 10) : 1;
    int provided = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return fail(failure, FAILURE_USAGE, "--split: MPI did not start; run under mpirun or srun");
    MPI_Comm_rank(MPI_COMM_WORLD, &own_index);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Type_contiguous(MESSAGE_UNIT, MPI_BYTE, &message_unit);
    MPI_Type_commit(&message_unit);
    started = true;
    /* Under a launcher that it does not know, MPI makes each process a world of its own. */
    if (count > 1 || launched <= 1)
        return true;
    ranks_stop();
    return fail(
        failure, FAILURE_USAGE,
        "--split: %ld processes were started (%s), but MPI did not connect them, so each would do all "
        "the work; use the mpirun of the MPI that smearctl was built with, or give srun that MPI's "
        "plug-in, such as --mpi=pmi2 for MPICH or --mpi=pmix for Open MPI",
        launched, variable);
}

void ranks_stop(void) {
    if (started) {
        MPI_Type_free(&message_unit);
        MPI_Finalize();
    }
    started = false;
}

int ranks_index(void) {
    return own_index;
}

int ranks_count(void) {
    return count;
}

bool ranks_agree(struct failure *failure) {
    int first_failed = failure->kind ? own_index : count;
    if (count > 1)
        MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (count > 1 && first_failed < count)
        MPI_Bcast(failure, sizeof *failure, MPI_BYTE, first_failed, MPI_COMM_WORLD);
    return first_failed == count;
}

void ranks_broadcast(void *bytes, size_t size) {
    if (count > 1)
        MPI_Bcast(bytes, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD);
}

void *ranks_gather(const void *own, size_t size) {
    void *all = allocate((size_t)count, size);
    if (count > 1)
        MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD);
    else
        memcpy(all, own, size);
    return all;
}

void *ranks_concatenate(const void *own, size_t *size) {
    size_t *sizes = ranks_gather(size, sizeof *size);
    *size = 0;
    for (int rank = 0; rank < count; rank++)
        *size += sizes[rank];
    char *all = allocate(1, *size), *part = all;
    for (int rank = 0; rank < count; part += sizes[rank++]) {
        if (rank == own_index && sizes[rank])
            memcpy(part, own, sizes[rank]);
        for (size_t offset = 0; count > 1 && offset < sizes[rank]; offset += MESSAGE_BYTES)
            MPI_Bcast(part + offset, (int)MIN(sizes[rank] - offset, MESSAGE_BYTES), MPI_BYTE, rank,
                      MPI_COMM_WORLD);
    }
    free(sizes);
    return all;
}

void ranks_post(const struct message messages[SIDES]) {
    for (enum side side = 0; side < SIDES; side++) {
        const struct message *message = &messages[side];
        MPI_Irecv(message->in, (int)howmany(message->in_bytes, MESSAGE_UNIT), message_unit,
                  ranks_neighbour(side), (int)side, MPI_COMM_WORLD, &requests[side]);
        MPI_Isend(message->out, (int)howmany(message->out_bytes, MESSAGE_UNIT), message_unit,
                  ranks_neighbour(!side), (int)side, MPI_COMM_WORLD, &requests[SIDES + side]);
    }
}

void ranks_complete(void) {
    MPI_Status statuses[2 * SIDES];
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): ranks_post has started the requests */
    MPI_Waitall(2 * SIDES, requests, statuses);
}

void ranks_exchange(const void *out, int to, void *in, int from, size_t size) {
    for (size_t offset = 0; count > 1 && offset < size; offset += MESSAGE_BYTES) {
        int part = (int)MIN(size - offset, MESSAGE_BYTES);
        MPI_Sendrecv(out ? (const char *)out + offset : NULL, out ? part : 0, MPI_BYTE,
                     out ? to : MPI_PROC_NULL, SIDES, in ? (char *)in + offset : NULL, in ? part : 0,
                     MPI_BYTE, in ? from : MPI_PROC_NULL, SIDES, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

void ranks_relay(void *bytes, size_t size, void (*work)(void *context), void *context) {
    if (own_index > 0)
        ranks_exchange(NULL, 0, bytes, ranks_neighbour(BEHIND), size);
    work(context);
    ranks_exchange(bytes, ranks_neighbour(AHEAD), NULL, 0, size);
    if (own_index == 0)
        ranks_exchange(NULL, 0, bytes, ranks_neighbour(BEHIND), size);
}
