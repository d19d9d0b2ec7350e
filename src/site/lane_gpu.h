/* Lanes in a GPU thread. Part of lane.h. */
#pragma once

#define SITE_FN static __device__ __forceinline__
#define RARE_FN static __device__ __noinline__
#define SITE_TABLE static __constant__ const
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define LOADS_AHEAD _Pragma("unroll 4") /* a serial chain, which few threads run */

enum { LANES = 1 };
typedef real lane;
typedef bool mask;

SITE_FN lane lane_of(real value) {
    return value;
}

SITE_FN real lane_get(lane from, int) {
    return from;
}

SITE_FN void lane_set(lane *to, int, real value) {
    *to = value;
}

SITE_FN bool mask_get(mask from, int) {
    return from;
}

SITE_FN mask mask_not(mask of) {
    return !of;
}

SITE_FN bool any_set(mask of) {
    return of;
}

SITE_FN lane choose(mask condition, lane if_set, lane if_clear) {
    return condition ? if_set : if_clear;
}

SITE_FN lane lane_abs(lane x) {
    return fabs(x);
}

SITE_FN lane mul_add(lane a, lane b, lane c) {
    return fma(a, b, c);
}

/* Both are accurate to rounding for normal, non-zero arguments. They leave out the library's branches
 * for other arguments, which are as costly as the rest. In double, the hardware's 20 bits are tripled. */
SITE_FN float reciprocal(float x) {
    float r;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    return r;
}

SITE_FN double reciprocal(double x) {
    double r;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    double error = fma(-x, r, 1.0);
    return fma(r, fma(error, error, error), r);
}

SITE_FN float reciprocal_root(float x) {
    float r;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    return r;
}

SITE_FN double reciprocal_root(double x) {
    double r;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    double error = fma(-x * r, r, 1.0);
    return fma(r * error, fma(0.375, error, 0.5), r);
}
