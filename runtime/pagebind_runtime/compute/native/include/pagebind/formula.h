/* What kernels generated from formulas need beyond kernel.h. */
#ifndef PAGEBIND_FORMULA_H
#define PAGEBIND_FORMULA_H

#include <math.h>

#include "kernel.h"
#include "special.h"
#include "trigonometry.h"
#include "wholes.h"

/* A row is summed this many elements at a time, and those sums in double precision. */
#define SPAN 1024

/* What idle lanes hold: nothing that sends a logarithm or a power down its slow path. */
#define PADDING 1

/* A kernel that streams from memory asks for this many elements at a time, this many bytes ahead. */
#define PREFETCH_SPAN 128
#define PREFETCH_DISTANCE 3072

/* A prefetch reads nothing and cannot fault, so it may pass the array's end. */
PB_INLINE void pb_prefetch(const void *place, int64_t count) {
    for (int64_t i = 0; i < count; i += 64 / (int64_t)sizeof(real))
        __builtin_prefetch((const void *)((uintptr_t)place + (size_t)i * sizeof(real) + PREFETCH_DISTANCE));
}

/* Running sums that take turns, so that an addition never waits for the one before it. */
typedef struct {
    vec next, second, third, last;
} vec_sums;

PB_INLINE vec_sums sums_zero(void) { return (vec_sums){v_zero(), v_zero(), v_zero(), v_zero()}; }

PB_INLINE vec_sums sums_add(vec_sums sums, vec value) {
    return (vec_sums){sums.second, sums.third, sums.last, sums.next + value};
}

PB_INLINE double sums_total(vec_sums sums) {
    return v_sum((sums.next + sums.second) + (sums.third + sums.last));
}

/* A row's extreme so far, joined with a vector of more. NaN wins. */
PB_INLINE double fold_maximum(double so_far, vec more) { return v_hmax(v_maximum(v_set((real)so_far), more)); }
PB_INLINE double fold_minimum(double so_far, vec more) { return v_hmin(v_minimum(v_set((real)so_far), more)); }

#endif
