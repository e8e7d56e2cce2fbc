/* The scalar type that a kernel is being compiled for, and its limits. */
#ifndef PAGEBIND_REAL_H
#define PAGEBIND_REAL_H

#include <float.h>
#include <math.h>
#include <stdint.h>

#define PB_INLINE static inline __attribute__((always_inline, unused))

#if REAL_IS_DOUBLE
typedef double real;
typedef int64_t real_int;
typedef uint64_t real_bits;
#define BY_DTYPE(for_float, for_double) for_double
#else
typedef float real;
typedef int32_t real_int;
typedef uint32_t real_bits;
#define BY_DTYPE(for_float, for_double) for_float
#endif

#define REAL_MAX BY_DTYPE(FLT_MAX, DBL_MAX)
#define REAL_MIN BY_DTYPE(FLT_MIN, DBL_MIN)
#define REAL_EPSILON BY_DTYPE(FLT_EPSILON, DBL_EPSILON)
#define REAL_FRACTION_BITS BY_DTYPE(23, 52)
#define REAL_EXPONENT_BIAS BY_DTYPE(127, 1023)

#define r_abs BY_DTYPE(fabsf, fabs)
#define r_exp BY_DTYPE(expf, exp)
#define r_floor BY_DTYPE(floorf, floor)
#define r_log BY_DTYPE(logf, log)
#define r_log1p BY_DTYPE(log1pf, log1p)
#define r_pow BY_DTYPE(powf, pow)
#define r_sqrt BY_DTYPE(sqrtf, sqrt)

#endif
