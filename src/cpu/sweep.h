/* Runs a site function over slices on all threads. Threads take whole rows of blocks along x. A row's sums
 * are joined over lanes, and then over rows, in order, whichever thread computed them. */
#pragma once

#include "cpu/grid.h"
#include "cpu/threads.h"

#include <assert.h>

/* Below this many blocks, waking other threads costs more than they save. */
enum { LEAST_SHARED_BLOCKS = 128 };

/* The far tail of a smeared point source underflows, and denormal numbers are a hundred times slower.
 * Returns the mode to restore. */
static unsigned flush_denormals(void) {
#ifdef __SSE2__
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return before;
#else
    return 0;
#endif
}

static void restore_denormals(unsigned mode) {
#ifdef __SSE2__
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

struct sweep {
    site_function *function;
    const void *task;
    int sum_count;
    bool flushes_denormals;
};

struct rows_task {
    struct sweep sweep;
    const struct layout *layout;
    struct slices slices;
    struct sum *row_sums;
};

static void sweep_row(void *context, long row) {
    const struct rows_task *task = context;
    const struct sweep *sweep = &task->sweep;
    const struct layout *layout = task->layout;
    int nth = (int)(row / layout->y.piece / layout->z.piece);
    struct place at = {.layout = layout,
                       .y = (int)(row % layout->y.piece),
                       .z = (int)(row / layout->y.piece % layout->z.piece),
                       .slice = (task->slices.first + nth) % task->slices.ring,
                       .ring = task->slices.ring,
                       .nth = nth};
    struct sum *sums = task->row_sums + row * sweep->sum_count;
    struct partial_sums partial = {0};
    unsigned mode = sweep->flushes_denormals ? flush_denormals() : 0;
    for (settle_place(&at); at.x < layout->extent[0]; advance_place(&at))
        sweep->function(sweep->task, &at, &partial);
    if (sweep->flushes_denormals)
        restore_denormals(mode);
    for (int i = 0; i < sweep->sum_count; i++)
        EACH_LANE(l)
            if (is_site(&at, l))
                sums[i] = sum_join(sums[i], (struct sum){partial.high[i][l], partial.low[i][l]});
}

static void sweep_sites(struct sweep sweep, const struct grid *grid, struct slices slices, struct sum *sums) {
    const struct layout *layout = layout_of(grid);
    long slice_rows = (long)layout->y.piece * layout->z.piece, rows = slice_rows * slices.count;
    struct sum *row_sums = allocate((size_t)(rows * sweep.sum_count), sizeof *row_sums);

    struct rows_task task = {sweep, layout, slices, row_sums};
    share_out(rows, rows * layout->extent[0] >= LEAST_SHARED_BLOCKS, sweep_row, &task);

    for (int nth = 0; nth < slices.count; nth++)
        for (int i = 0; i < sweep.sum_count; i++) {
            struct sum total = {0};
            for (long row = nth * slice_rows; row < (nth + 1) * slice_rows; row++)
                total = sum_join(total, row_sums[row * sweep.sum_count + i]);
            sums[nth * sweep.sum_count + i] = total;
        }
    free(row_sums);
}

#define OVER_SITES(function, sum_count, grid, slices, task, sums)                                            \
    do {                                                                                                     \
        static_assert((int)(sum_count) <= MAX_SLICE_SUMS, "raise MAX_SLICE_SUMS");                           \
        sweep_sites((struct sweep){function, &(task), sum_count, false}, grid, slices, sums);                \
    } while (0)
