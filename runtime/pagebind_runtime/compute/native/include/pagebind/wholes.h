/* Vectors of integers as wide as `real`, for formulas on integer tensors. Arithmetic wraps, and nothing traps. */
#ifndef PAGEBIND_WHOLES_H
#define PAGEBIND_WHOLES_H

#include "simd.h"

typedef mask wholes;

#define WHOLE_BITS BY_DTYPE(32, 64)

PB_INLINE wholes z_set(double x) { return (wholes){0} + (real_int)(fabs(x) < 0x1p63 ? (int64_t)x : INT64_MAX); }
PB_INLINE wholes z_load(const real_int *p) { return (wholes)v_load((const real *)p); }
PB_INLINE void z_store(real_int *p, wholes z) { v_store((real *)p, (vec)z); }

PB_INLINE wholes z_add(wholes a, wholes b) { return (wholes)((bits)a + (bits)b); }
PB_INLINE wholes z_subtract(wholes a, wholes b) { return (wholes)((bits)a - (bits)b); }
PB_INLINE wholes z_multiply(wholes a, wholes b) { return (wholes)((bits)a * (bits)b); }
PB_INLINE wholes z_negate(wholes a) { return (wholes)-(bits)a; }
PB_INLINE mask z_lt(wholes a, wholes b) { return a < b; }
PB_INLINE mask z_le(wholes a, wholes b) { return a <= b; }
PB_INLINE mask z_gt(wholes a, wholes b) { return a > b; }
PB_INLINE mask z_ge(wholes a, wholes b) { return a >= b; }
PB_INLINE mask z_eq(wholes a, wholes b) { return a == b; }
PB_INLINE mask z_ne(wholes a, wholes b) { return a != b; }
PB_INLINE wholes z_select(mask m, wholes a, wholes b) { return (wholes)v_select(m, (vec)a, (vec)b); }
PB_INLINE wholes z_abs(wholes a) { return z_select(a < 0, z_negate(a), a); }
PB_INLINE wholes z_sign(wholes a) { return (a < 0) - (a > 0); }
PB_INLINE wholes z_min(wholes a, wholes b) { return z_select(a < b, a, b); }
PB_INLINE wholes z_max(wholes a, wholes b) { return z_select(a > b, a, b); }

/* A negative count shifts everything out, as one that is too large does. */
PB_INLINE wholes z_shift_left(wholes a, wholes count) {
    return (wholes)((bits)a << ((bits)count & (WHOLE_BITS - 1))) & (mask)((bits)count < WHOLE_BITS);
}

PB_INLINE wholes z_shift_right(wholes a, wholes count) {
    return a >> z_select((mask)((bits)count < WHOLE_BITS), count, z_set(WHOLE_BITS - 1));
}

/* Dividing by 0, or the most negative number by -1, would trap. */
PB_INLINE wholes safe_divisor(wholes b) { return z_select((b == 0) | (b == -1), z_set(1), b); }
PB_INLINE wholes z_quotient(wholes a, wholes b) { return z_select(b == -1, z_negate(a), a / safe_divisor(b)); }
PB_INLINE wholes z_fmod(wholes a, wholes b) { return a % safe_divisor(b); }

static __attribute__((noinline, unused)) wholes z_pow(wholes base, wholes exponent) {
    const mask vanishes = (exponent < 0) & (z_abs(base) != 1);
    wholes result = z_set(1);
    for (bits left = (bits)z_abs(exponent); m_any(left != 0); left >>= 1, base = z_multiply(base, base))
        result = z_select((left & 1) != 0, z_multiply(result, base), result);
    return result & ~vanishes;
}

static __attribute__((noinline, unused)) wholes z_gcd(wholes a, wholes b) {
    for (mask going; m_any(going = b != 0);) {
        const wholes rest = z_fmod(a, b);
        a = z_select(going, b, a), b = rest;
    }
    return z_abs(a);
}

#endif
