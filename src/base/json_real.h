/* JSON has no NaN or infinity. Where a result may be undefined, it is null. */
#pragma once

#include <jansson.h>
#include <math.h>

static inline json_t *json_real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}
