#include "base/pieces.h"

#include <omp.h>
#include <stdatomic.h>
#include <sys/param.h>

bool for_each_piece(size_t bytes, int threads, piece_function *function, void *context,
                    struct failure *failure) {
    atomic_bool failed = false;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (bytes > PIECE_BYTES)
    for (size_t offset = 0; offset < bytes; offset += PIECE_BYTES) {
        struct failure own = {0};
        size_t left = bytes - offset;
        if (!failed && !function(context, offset, left < PIECE_BYTES ? left : PIECE_BYTES, &own) &&
            !atomic_exchange(&failed, true))
            fail(failure, own.kind, "%s", own.message);
    }
    return !failed;
}

int reordering_threads(void) {
    return MIN(omp_get_max_threads(), 4);
}
