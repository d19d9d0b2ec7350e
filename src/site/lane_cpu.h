/* Lanes as the compiler's generic vectors. Part of lane.h. */
#pragma once

#ifdef __SSE2__
#include <immintrin.h>
#endif

/* Instrumenting fully inlined and unrolled kernels takes the compiler minutes. */
#ifdef __SANITIZE_ADDRESS__
#define SITE_FN static inline
#define UNROLLED
#else
#define SITE_FN static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define RARE_FN static __attribute__((noinline, unused))
#define SITE_TABLE static const
#define ROLLED _Pragma("GCC unroll 1")
#define LOADS_AHEAD

enum { LANES = LANE_BYTES / REAL_BYTES };
typedef real lane __attribute__((vector_size(LANE_BYTES)));
typedef real_sized_int mask __attribute__((vector_size(LANE_BYTES)));

SITE_FN lane lane_of(real value) {
    return value - (lane){0};
}

SITE_FN real lane_get(lane from, int l) {
    return from[l];
}

SITE_FN void lane_set(lane *to, int l, real value) {
    (*to)[l] = value;
}

SITE_FN bool mask_get(mask from, int l) {
    return from[l] != 0;
}

SITE_FN mask mask_not(mask of) {
    return ~of;
}

SITE_FN bool any_set(mask of) {
#if LANE_BYTES == 64
    return _mm512_test_epi32_mask((__m512i)of, (__m512i)of) != 0;
#elif LANE_BYTES == 32
    return _mm256_movemask_ps((__m256)of) != 0;
#else
    real_sized_int joined = 0;
    for (int l = 0; l < LANES; l++)
        joined |= of[l];
    return joined != 0;
#endif
}

SITE_FN lane choose(mask condition, lane if_set, lane if_clear) {
    return (lane)(((mask)if_set & condition) | ((mask)if_clear & ~condition));
}

SITE_FN lane lane_abs(lane x) {
    return (lane)((mask)x & ~(mask)lane_of((real)-0.0));
}

SITE_FN lane mul_add(lane a, lane b, lane c) {
    return a * b + c;
}

SITE_FN lane reciprocal(lane x) {
    return 1 / x;
}

SITE_FN lane reciprocal_root(lane x) {
    lane root = x;
    for (int l = 0; l < LANES; l++)
        root[l] = BY_PRECISION(sqrtf, sqrt)(x[l]);
    return 1 / root;
}
