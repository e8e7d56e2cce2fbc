/* Elementary functions of vectors, lane by lane through libm. */
#ifndef PAGEBIND_VECMATH_H
#define PAGEBIND_VECMATH_H

#include "simd.h"

#define LANEWISE(name, expression)                  \
    PB_INLINE vec name(vec v) {                     \
        for (int i = 0; i < LANES; i++) {           \
            double x = v[i];                        \
            v[i] = (real)(expression);              \
        }                                           \
        return v;                                   \
    }
LANEWISE(v_exp, exp(x))
LANEWISE(v_expm1, expm1(x))
LANEWISE(v_log, log(x))
LANEWISE(v_log1p, log1p(x))
LANEWISE(v_tanh, tanh(x))
LANEWISE(v_erf, erf(x))
LANEWISE(v_erfc, erfc(x))
LANEWISE(v_sigmoid, 1 / (1 + exp(-x)))

PB_INLINE vec v_pow(vec x, vec y) {
    for (int i = 0; i < LANES; i++) x[i] = r_pow(x[i], y[i]);
    return x;
}

#endif
