/* Special functions. They are rare in models, so each is written once, for one double, and run lane by lane. */
#ifndef PAGEBIND_SPECIAL_H
#define PAGEBIND_SPECIAL_H

#include <float.h>
#include <math.h>

#define SPECIAL static __attribute__((noinline, unused)) double
#define EULER_GAMMA 0.57721566490153286061

/* The Bernoulli numbers B2, B4, ... */
static const double BERNOULLI[] __attribute__((unused)) = {1. / 6,       -1. / 30, 1. / 42,      -1. / 30, 5. / 66,
                                                           -691. / 2730, 7. / 6,   -3617. / 510, 43867. / 798};
#define BERNOULLI_COUNT 9

double lgamma_r(double, int *); /* lgamma writes a global, and macOS declares this one only on request */

SPECIAL log_gamma(double x) { return lgamma_r(x, &(int){0}); }

SPECIAL digamma(double x) {
    if (x == 0) return copysign(INFINITY, -x);
    if (x < 0) return x == floor(x) ? NAN : digamma(1 - x) - M_PI / tan(M_PI * (x - round(x)));
    double result = 0, power = 1;
    for (; x < 10; x++) result -= 1 / x;
    for (int k = 1; k <= BERNOULLI_COUNT; k++) result -= BERNOULLI[k - 1] / (2 * k) * (power /= x * x);
    return result + log(x) - 0.5 / x;
}

/* The sum of (k + q)^-s over k from 0: the first terms directly, and the rest by Euler and Maclaurin. */
SPECIAL hurwitz_zeta(double s, double q) {
    if (s == 1) return INFINITY;
    if (!(s > 1) || isnan(q)) return NAN;
    if (q <= 0 && q == floor(q)) return INFINITY;
    if (q <= 0 && s != floor(s)) return NAN;
    if (q < -100) { /* the terms below zero are a difference of two other sums */
        const double below = hurwitz_zeta(s, ceil(q) - q) - hurwitz_zeta(s, 1 - q);
        return (fmod(s, 2) ? -below : below) + hurwitz_zeta(s, q - floor(q));
    }
    double sum = 0, term;
    for (; q < 12 + s; q++) {
        sum += term = pow(q, -s);
        if (q > 0 && !(term > fabs(sum) * DBL_EPSILON / 16)) return sum;
    }
    term = pow(q, -s);
    if (term == 0) return sum;
    sum += term * (q / (s - 1) + 0.5);
    term *= s / (2 * q);
    for (int k = 1; k <= BERNOULLI_COUNT; k++) {
        sum += BERNOULLI[k - 1] * term;
        term *= (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2) * q * q);
    }
    return sum;
}

SPECIAL polygamma(double n, double x) {
    return n == 0 ? digamma(x) : (fmod(n, 2) ? 1 : -1) * tgamma(n + 1) * hurwitz_zeta(n + 1, x);
}

/* The regularised lower incomplete gamma function, or the upper, by whichever expansion converges at (a, x). */
static inline double incomplete_gamma(double a, double x, bool upper) {
    if (!(a >= 0 && x >= 0) || (a == 0 && x == 0) || (isinf(a) && isinf(x))) return NAN;
    if (x == 0 || isinf(a)) return upper;
    if (a == 0 || isinf(x)) return !upper;
    if (a > 1e9) { /* the cube root of the variable is then as good as normal */
        const double z = (cbrt(x / a) - 1 + 1 / (9 * a)) * sqrt(4.5 * a);
        return 0.5 * erfc(upper ? z : -z);
    }
    const double excess = (x - a) / a; /* by Stirling's series, where the direct form would cancel */
    const double front = a < 1e3 ? exp(a * log(x) - x - log_gamma(a))
                                 : sqrt(a / (2 * M_PI)) * exp(a * (log1p(excess) - excess) - (1 - 1 / (30 * a * a)) / (12 * a));
    if (x < a + 1) {
        double sum = 0;
        for (double term = 1 / a, k = a; term > sum * DBL_EPSILON; term *= x / ++k) sum += term;
        return upper ? 1 - front * sum : front * sum;
    }
    /* Legendre's continued fraction, by the ratios of its successive numerators and denominators. */
    double b = x + 1 - a, above = INFINITY, below = 1 / b, fraction = below, change = 0;
    for (double k = 1; fabs(change - 1) > 2 * DBL_EPSILON && k < 1e6; k++) {
        b += 2;
        below = 1 / (b + k * (a - k) * below), above = b + k * (a - k) / above;
        fraction *= change = above * below;
    }
    return upper ? front * fraction : 1 - front * fraction;
}

SPECIAL lower_gamma(double a, double x) { return incomplete_gamma(a, x, false); }
SPECIAL upper_gamma(double a, double x) { return incomplete_gamma(a, x, true); }

/* exp(x^2) erfc(x) */
SPECIAL erfcx(double x) {
    if (x < 12) return exp(x * x) * erfc(x);
    double sum = 0, term = 1;
    for (int k = 1; k < 16; k++) sum += term, term *= (1 - 2 * k) / (2 * x * x);
    return sum / (x * sqrt(M_PI));
}

/* The x >= 0 with erfc(x) = tail, by Newton's method on its logarithm, which is nearly a parabola. */
static inline double erfc_root(double tail) {
    if (tail == 0) return INFINITY;
    double x = sqrt(-log(tail)), step = INFINITY;
    for (int i = 0; i < 12 && fabs(step) > x * 1e-9; i++) {
        const double scaled = erfcx(x);
        x += step = (log(scaled) - x * x - log(tail)) * scaled * (sqrt(M_PI) / 2);
    }
    return x;
}

SPECIAL erfinv(double y) {
    if (!(fabs(y) <= 1)) return NAN;
    if (fabs(y) > 0.9) return copysign(erfc_root(1 - fabs(y)), y);
    double x = y * (sqrt(M_PI) / 2) * (1 + y * y * (M_PI / 12 + y * y * 0.3));
    for (int i = 0; i < 3; i++) { /* Halley's method */
        const double step = (erf(x) - y) * exp(x * x) * (sqrt(M_PI) / 2);
        x -= step / (1 + x * step);
    }
    return x;
}

/* The quantile of the standard normal distribution. */
SPECIAL ndtri(double p) { return M_SQRT2 * (p >= 0 && p < 0.25 ? -erfc_root(2 * p) : erfinv(2 * p - 1)); }

/* exp(-|x|) I(x), for the modified Bessel function I of order 0 or 1. */
static inline double scaled_bessel_i(int order, double x) {
    const double size = fabs(x);
    double sum = 0;
    if (size < 20) {
        for (double term = order ? size / 2 : 1, k = 1; term > sum * DBL_EPSILON / 4; k++)
            sum += term, term *= size * size / (4 * k * (k + order));
        sum *= exp(-size);
    } else {
        for (double term = 1, k = 1; k < 30; k++) sum += term, term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * size * k);
        sum /= sqrt(2 * M_PI * size);
    }
    return order ? copysign(sum, x) : sum;
}

SPECIAL bessel_i0e(double x) { return scaled_bessel_i(0, x); }
SPECIAL bessel_i1e(double x) { return scaled_bessel_i(1, x); }

/* exp(x) K(x) is the integral over t > 0 of exp(x - x cosh t) cosh(order t), where the trapezoid rule is
 * exact to rounding at a modest step. */
static inline double scaled_bessel_k(int order, double x) {
    if (!(x > 0)) return x == 0 ? INFINITY : NAN;
    if (isinf(x)) return 0;
    if (x < 1e-10) return (order ? 1 / x : -log(x / 2) - EULER_GAMMA) * (1 + x);
    const double step = fmin(0.2, 0.4 / sqrt(x));
    double sum = 0.5, term = 1;
    for (int k = 1; term > sum * DBL_EPSILON / 4; k++) {
        const double half = sinh(k * step / 2);
        sum += term = exp(-2 * x * half * half) * (order ? 1 + 2 * half * half : 1);
    }
    return sum * step;
}

SPECIAL bessel_k0e(double x) { return scaled_bessel_k(0, x); }
SPECIAL bessel_k1e(double x) { return scaled_bessel_k(1, x); }

#undef SPECIAL
#endif
