/* Circular functions of vectors, and powers and logarithms to the bases 2 and 10, in the manner of vecmath.h.
 * On their reduced arguments the Taylor series are accurate enough. */
#ifndef PAGEBIND_TRIGONOMETRY_H
#define PAGEBIND_TRIGONOMETRY_H

#include "vecmath.h"

#define V(constant) v_set((real)(constant))

/* `result`, with `function` of the lanes that are not `done`. */
static __attribute__((noinline, unused)) vec by_lane(double (*function)(double), vec x, vec result, mask done) {
    for (int i = 0; i < LANES; i++)
        if (!done[i]) result[i] = (real)function(x[i]);
    return result;
}

static __attribute__((noinline, unused)) vec by_lanes(double (*function)(double, double), vec x, vec y, vec result,
                                                      mask done) {
    for (int i = 0; i < LANES; i++)
        if (!done[i]) result[i] = (real)function(x[i], y[i]);
    return result;
}

PB_INLINE vec mended(double (*function)(double), vec x, vec result, mask done) {
    return RARELY(!m_all(done)) ? by_lane(function, x, result, done) : result;
}

/* Up to here, the number of quarter turns times each leading part of pi / 2 is exact. */
#define TURNS_ORDINARY BY_DTYPE(HAS_FMA ? 1e5 : 6e3, 1e6)

typedef struct {
    vec sine, cosine; /* of the remainder */
    bits quarters;
    mask ordinary;
} turned;

PB_INLINE turned turn(vec x) {
    static const real sines[] = {-1. / 6,        1. / 120,        -1. / 5040,         1. / 362880,
                                 -1. / 39916800, 1. / 6227020800, -1. / 1307674368e3, 1. / 355687428096e3};
    static const real cosines[] = {-1. / 2,        1. / 24,           -1. / 720,           1. / 40320,       -1. / 3628800,
                                   1. / 479001600, -1. / 87178291200, 1. / 20922789888e3, -1. / 6402373705728e3};
    const vec rounded = v_fma(x, V(2 / M_PI), V(ROUNDER)), n = rounded - V(ROUNDER);
    vec r = v_fnma(n, V(BY_DTYPE(0x1.92p0, 0x1.921fb544p0)), x);
    r = v_fnma(n, V(BY_DTYPE(0x1.fb4p-12, 0x1.0b4611a6p-34)), r);
    r = v_fnma(n, V(BY_DTYPE(0x1.444p-24, 0x1.3198a2ep-69)), r);
    r = v_fnma(n, V(BY_DTYPE(0x1.68c234p-39, 0x1.b839a252049c1p-104)), r);
    const vec square = r * r;
    return (turned){v_copysign(v_fma(polynomial(square, sines, BY_DTYPE(4, 8)), square * r, r), r),
                    v_fma(polynomial(square, cosines, BY_DTYPE(5, 9)), square, V(1)), (bits)rounded,
                    v_le(v_abs(x), V(TURNS_ORDINARY))};
}

PB_INLINE vec sine_after(turned t, bits quarters) {
    const vec size = v_select((mask)-(quarters & 1), t.cosine, t.sine);
    return (vec)((bits)size ^ (quarters & 2) << (BY_DTYPE(32, 64) - 2));
}

PB_INLINE vec v_sin(vec x) {
    const turned t = turn(x);
    return mended(sin, x, sine_after(t, t.quarters), t.ordinary);
}

PB_INLINE vec v_cos(vec x) {
    const turned t = turn(x);
    return mended(cos, x, sine_after(t, t.quarters + 1), t.ordinary);
}

PB_INLINE vec v_tan(vec x) {
    const turned t = turn(x);
    const mask odd = (mask)-(t.quarters & 1);
    return mended(tan, x, v_select(odd, -t.cosine, t.sine) / v_select(odd, t.sine, t.cosine), t.ordinary);
}

/* The angle of (x, y), for x and y that are not negative and neither both 0 nor both infinite. */
PB_INLINE vec first_quadrant_angle(vec y, vec x) {
    static const real terms[] = {-1. / 3,  1. / 5,  -1. / 7,  1. / 9,  -1. / 11, 1. / 13, -1. / 15,
                                 1. / 17,  -1. / 19, 1. / 21, -1. / 23, 1. / 25, -1. / 27, 1. / 29,
                                 -1. / 31, 1. / 33, -1. / 35, 1. / 37, -1. / 39, 1. / 41};
    /* Turn back by 0, 45 or 90 degrees, which leaves at most 22.5. */
    const mask steep = v_gt(y * V(M_SQRT2 - 1), x), middle = v_gt(y, x * V(M_SQRT2 - 1));
    const vec r = v_select(steep, -x, y - v_keep(middle, x)) / v_select(steep, y, x + v_keep(middle, y));
    const vec rest = v_fma(polynomial(r * r, terms, BY_DTYPE(9, 20)), r * r * r, r);
    return v_select(steep, V(M_PI_2), v_keep(middle, V(M_PI_4))) + rest;
}

PB_INLINE vec v_atan(vec x) { return with_sign_of(x, first_quadrant_angle(v_abs(x), V(1))); }

PB_INLINE vec v_atan2(vec y, vec x) {
    const vec angle = first_quadrant_angle(v_abs(y), v_abs(x));
    const vec result = with_sign_of(y, v_select(v_lt(x, v_zero()), V(M_PI) - angle, angle));
    const mask done = is_positive_normal(v_abs(x) + v_abs(y));
    return RARELY(!m_all(done)) ? by_lanes(atan2, y, x, result, done) : result;
}

PB_INLINE vec v_hypot(vec x, vec y) {
    const vec squares = v_fma(x, x, y * y);
    const mask done = v_ge(squares, V(REAL_MIN / REAL_EPSILON)) & v_le(squares, V(REAL_MAX));
    return RARELY(!m_all(done)) ? by_lanes(hypot, x, y, v_sqrt(squares), done) : v_sqrt(squares);
}

/* These three are exact at whole powers, which programs round. */
PB_INLINE vec v_exp2(vec x) {
    x = v_max(V(BY_DTYPE(-152, -1077)), v_min(V(BY_DTYPE(129, 1025)), x));
    const vec rounded = x + V(ROUNDER);
    return scale_widely_by(exp_near_zero((x - (rounded - V(ROUNDER))) * V(LN2)), rounded);
}

PB_INLINE vec v_log2(vec x) {
    const bits steps = log_steps(x);
    const vec result = v_fma(log1p_near_zero((vec)((bits)x - steps) - V(1)), V(LOG2_E), steps_as_number(steps));
    const mask ordinary = is_positive_normal(x);
    return RARELY(!m_all(ordinary)) ? v_select(ordinary, result, v_log(x) * V(LOG2_E)) : result;
}

PB_INLINE vec v_log10(vec x) {
    const vec result = v_log(x) * V(M_LOG10E);
    return mended(log10, x, result, ~v_lt(v_abs(result - v_round(result)), v_abs(result) * V(4 * REAL_EPSILON)));
}

PB_INLINE vec v_trunc(vec x) { return v_copysign(v_floor(v_abs(x)), x); }

/* With a fused multiplication the remainder is exact, once the quotient is right. */
PB_INLINE vec v_fmod(vec x, vec y) {
    const vec size = v_abs(x), step = v_abs(y), times = v_floor(size / step), rest = v_fnma(times, step, size);
    const mask done = m_set(HAS_FMA) & v_ge(rest, v_zero()) & v_lt(rest, step) & v_lt(times, V(1 / REAL_EPSILON));
    const vec result = v_copysign(rest, x);
    return RARELY(!m_all(done)) ? by_lanes(fmod, x, y, result, done) : result;
}

#undef V
#endif
