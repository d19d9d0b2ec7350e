#include "cpu/threads.h"

#include "base/memory.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

/* Each thread starts on its own share of the items, and then helps with those of the next threads: this many
 * shares in all, so that large teams do not spend their time looking for work. */
enum { SHARES_PER_THREAD = 16, CACHE_LINE_BYTES = 64 };

static int thread_count;

void set_cpu_threads(int threads) {
    thread_count = threads > 0 ? threads : omp_get_max_threads();
}

int cpu_threads(void) {
    return thread_count;
}

union share {
    atomic_long taken;
    char own_line[CACHE_LINE_BYTES];
};

void share_out(long count, bool in_parallel, void (*work)(void *context, long item), void *context) {
    union share *shares = allocate((size_t)thread_count, sizeof *shares);
#pragma omp parallel num_threads(thread_count) if (in_parallel)
    for (int turn = 0, team = omp_get_num_threads(); turn < MIN(team, SHARES_PER_THREAD); turn++) {
        int owner = (omp_get_thread_num() + turn) % team;
        long first = count * owner / team, length = count * (owner + 1) / team - first;
        for (long n; shares[owner].taken < length && (n = shares[owner].taken++) < length;)
            work(context, first + n);
    }
    free(shares);
}
