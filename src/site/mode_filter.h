/* The recursion of a `mode_filter` (backend.h) on a run of reals in one field. Like raw.h, it knows no lanes.
 */
#pragma once

#include "backend.h"

/* `state` has room for the run. */
PORTABLE void filter_run(const struct mode_filter *filter, int field, size_t first, size_t length,
                         float *__restrict__ state) {
    size_t offset = (size_t)field * filter->reals + first, stride = (size_t)filter->fields * filter->reals;
    for (size_t i = 0; i < length; i++)
        state[i] =
            !filter->start ? 0 : filter->start[offset + i] * (filter->entry ? filter->entry[first + i] : 1);
    for (int n = 0; n < filter->count; n++) {
        float *x =
            filter->spectra + (size_t)(filter->backwards ? filter->count - 1 - n : n) * stride + offset;
        for (size_t i = 0; i < length; i++)
            state[i] = filter->ratio ? x[i] + filter->ratio[first + i] * state[i] : x[i];
        for (size_t i = 0; filter->gain && i < length; i++)
            x[i] = filter->gain[first + i] * state[i];
    }
    for (size_t i = 0; filter->end && i < length; i++)
        filter->end[offset + i] = state[i];
}
