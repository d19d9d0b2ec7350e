/* The number type of all site arithmetic. A `lane` holds one real of each of LANES sites: a plain real
 * in a GPU thread, a SIMD vector on the CPU. A `mask` is the result of comparing lanes.
 *
 * The headers of this folder are compiled once per variant, with REAL_BYTES (4 or 8), NC (2 or 3) and,
 * on the CPU, LANE_BYTES defined. They keep to what C11 and CUDA C++ share. A site's result must not
 * depend on the sites that share its lane: iterations freeze a site once it has converged. */
#pragma once

#include "base/lattice.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#if REAL_BYTES == 8
typedef double real;
typedef int64_t real_sized_int;
#define REAL_EPSILON DBL_EPSILON
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define BY_PRECISION(for_single, for_double) for_double
#else
typedef float real;
typedef int32_t real_sized_int;
#define REAL_EPSILON FLT_EPSILON
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define BY_PRECISION(for_single, for_double) for_single
#endif

#ifdef __CUDACC__
#include "site/lane_gpu.h"
#else
#include "site/lane_cpu.h"
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define EACH_LANE(l) for (int l = 0; l < LANES; l++)

/* A loop of a fixed, small length, whose arrays must end up in registers. */
#define EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)
/* NOLINTEND(bugprone-macro-parentheses) */
