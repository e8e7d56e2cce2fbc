/* An array is (outer, width, inner), and a reduction runs over `width`. A line is a walk along that
 * dimension in vectors. If `inner` is 1 it covers one row, whose lanes are combined at the end;
 * otherwise it covers up to LANES neighbouring columns, one in each lane. */
#ifndef PAGEBIND_LINES_H
#define PAGEBIND_LINES_H

#include "pagebind/kernel.h"

typedef struct {
    bool is_row;
    int64_t start;    /* of its first element */
    int64_t position; /* of its first row or column, in (outer, inner) */
    int64_t count;    /* of its rows or columns */
    int64_t step, steps, whole_steps;
    int64_t rest; /* elements in each step after the whole ones */
} Line;

PB_INLINE Line row_line(int64_t row, int64_t width) {
    return (Line){true, row * width, row, 1, LANES, i_ceil_div(width, LANES), width / LANES, width % LANES};
}

PB_INLINE Line column_line(int64_t item, int64_t width, int64_t inner) {
    const int64_t groups = i_ceil_div(inner, LANES), outer = item / groups, column = item % groups * LANES;
    const int64_t count = i_min(LANES, inner - column), start = outer * width * inner + column;
    return (Line){false, start, outer * inner + column, count, inner, width, count == LANES ? width : 0, count};
}

PB_INLINE int64_t line_count(int64_t outer, int64_t inner) { return outer * i_ceil_div(inner, LANES); }

/* Runs the statements for each `line` from `begin` to `end`, compiled once for rows and once for columns. */
#define EACH_LINE(width, inner, begin, end, ...)               \
    if ((inner) == 1) {                                        \
        for (int64_t item = (begin); item < (end); item++) {   \
            const Line line = row_line(item, width);           \
            __VA_ARGS__;                                       \
        }                                                      \
    } else {                                                   \
        for (int64_t item = (begin); item < (end); item++) {   \
            const Line line = column_line(item, width, inner); \
            __VA_ARGS__;                                       \
        }                                                      \
    }

/* Runs the statements for each step `k` from `first` to `last`: `n` elements, `at` from the line's start. */
#define STEPS(line, first, last, ...)                                             \
    do {                                                                          \
        int64_t k = (first), at = k * (line).step;                                \
        const int64_t whole = i_min(last, (line).whole_steps);                    \
        for (const int64_t n = LANES; k < whole; k++, at += (line).step) {        \
            __VA_ARGS__;                                                          \
        }                                                                         \
        for (const int64_t n = (line).rest; k < (last); k++, at += (line).step) { \
            __VA_ARGS__;                                                          \
        }                                                                         \
    } while (0)

#define EACH_STEP(line, ...) STEPS(line, 0, (line).steps, __VA_ARGS__)

/* How much rounding adds to a + b; 0 where the sum is not finite. */
PB_INLINE vec rounding_excess(vec a, vec b) {
    const vec excess = a + b - a - b;
    return v_keep(v_le(v_abs(excess), v_set(REAL_MAX)), excess);
}

/* Declares `total`: the sum over the line of what the statements add to `part` at each step.
 * Adding in runs, and carrying their rounding errors, keeps a long line's sum accurate. */
#define ACCUMULATE(total, line, ...)                                               \
    vec total = v_zero(), total##_excess = total;                                  \
    for (int64_t run = 0; run < (line).steps; run += 256) {                        \
        const int64_t run_end = i_min(run + 256, (line).steps);                    \
        vec part = v_zero();                                                       \
        STEPS(line, run, run_end, __VA_ARGS__);                                    \
        part -= total##_excess;                                                    \
        if (run_end < (line).steps) total##_excess = rounding_excess(total, part); \
        total += part;                                                             \
    }                                                                              \
    if ((line).is_row) total = v_set(v_sum(total))

/* The same for statements that declare a `term`, whose lanes past the line's end are left out. */
#define SUM_STEPS(total, line, ...) \
    ACCUMULATE(total, line, __VA_ARGS__; if (n < LANES) term = v_keep(v_first(n), term); part += term)

/* The largest of sign * x, leaving out NaN, which reaches every result through the sum that follows. */
PB_INLINE vec line_peak(Line line, const real *x, real sign) {
    const vec factor = v_set(sign);
    vec a = v_set(-INFINITY), b = a, c = a, d = a;
    int64_t done = 0;
    for (; done + 4 <= line.whole_steps; done += 4) {
        const real *p = x + done * line.step;
        a = v_max(factor * v_load(p), a);
        b = v_max(factor * v_load(p + line.step), b);
        c = v_max(factor * v_load(p + 2 * line.step), c);
        d = v_max(factor * v_load(p + 3 * line.step), d);
    }
    STEPS(line, done, line.steps, a = v_max(factor * v_load_n(x + at, n, sign * -INFINITY), a));
    a = v_max(v_max(a, b), v_max(c, d));
    return line.is_row ? v_set(v_hmax(a)) : a;
}

/* log(sum(exp(x - peak))). Adding the peak back would round it away when the peak is huge. */
PB_INLINE vec line_log_sum(Line line, const real *x, vec peak) {
    SUM_STEPS(sum, line, vec term = v_exp(v_load_n(x + at, n, peak[0]) - peak));
    return line.is_row ? v_set(r_log(sum[0])) : v_log(sum);
}

#endif
