/* Bytes between the host and the card. Pinning memory is slow, so each piece passes through one of a few
 * small pinned buffers, while other threads read or write theirs. */
#include "runtime.cuh"

#include <pthread.h>
#include <stdlib.h>

extern "C" int omp_get_max_threads(void);

/* More threads than this only contend in the kernel. */
enum { MOST_TRANSFER_THREADS = 8 };

struct staging {
    void *buffer;
    cudaStream_t stream;
    staging *next;
};

static staging *idle;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static staging *take_staging(void) {
    pthread_mutex_lock(&idle_lock);
    staging *taken = idle;
    if (taken)
        idle = taken->next;
    pthread_mutex_unlock(&idle_lock);
    if (!taken) {
        taken = (staging *)allocate(1, sizeof *taken);
        note(cudaMallocHost(&taken->buffer, PIECE_BYTES));
        note(cudaStreamCreateWithFlags(&taken->stream, cudaStreamNonBlocking));
    }
    return taken;
}

static void return_staging(staging *used) {
    pthread_mutex_lock(&idle_lock);
    used->next = idle;
    idle = used;
    pthread_mutex_unlock(&idle_lock);
}

struct staged_transfer {
    char *memory;
    struct transfer host;
    cudaMemcpyKind direction;
};

static bool copy_now(void *to, const void *from, size_t bytes, cudaMemcpyKind direction, cudaStream_t stream,
                     struct failure *failure) {
    note(cudaMemcpyAsync(to, from, bytes, direction, stream));
    note(cudaStreamSynchronize(stream));
    return gpu_healthy(failure);
}

static bool move_piece(void *context, size_t offset, size_t bytes, struct failure *failure) {
    const staged_transfer &transfer = *(const staged_transfer *)context;
    gpu();
    staging *stage = take_staging();
    char *on_card = transfer.memory + offset;
    bool upload = transfer.direction == cudaMemcpyHostToDevice;
    bool moved =
        gpu_healthy(failure) &&
        (upload || copy_now(stage->buffer, on_card, bytes, transfer.direction, stage->stream, failure)) &&
        transfer.host.move(transfer.host.context, stage->buffer, offset, bytes, failure) &&
        (!upload || copy_now(on_card, stage->buffer, bytes, transfer.direction, stage->stream, failure));
    return_staging(stage);
    return moved;
}

static bool move(staged_transfer transfer, size_t bytes, struct failure *failure) {
    int threads = gpu().transfer_threads > 0 ? gpu().transfer_threads : omp_get_max_threads();
    return for_each_piece(bytes, transfer.host.in_order ? 1 : min(threads, MOST_TRANSFER_THREADS), move_piece,
                          &transfer, failure);
}

bool gpu_fill(void *memory, size_t bytes, struct transfer transfer, struct failure *failure) {
    return move({(char *)memory, transfer, cudaMemcpyHostToDevice}, bytes, failure);
}

bool gpu_drain(const void *memory, size_t bytes, struct transfer transfer, struct failure *failure) {
    return move({(char *)memory, transfer, cudaMemcpyDeviceToHost}, bytes, failure);
}
