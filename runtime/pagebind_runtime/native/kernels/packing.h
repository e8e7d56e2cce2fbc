/* Copies part of a matrix, whose element (k, n) is at source[depths[k] + columns[n]], into panels. */
#ifndef PAGEBIND_PACKING_H
#define PAGEBIND_PACKING_H

#include "axes.h"

PB_INLINE vec gather(const real *source, const int64_t *offsets) {
    vec v = v_zero();
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++) v[i] = source[offsets[i]];
    return v;
}

/* Fills one vector of each of a panel's `depth` rows from `count` columns. Spare lanes hold anything. */
static void pack_vectors(const real *source, const int64_t *depths, int64_t depth, const int64_t *columns, int count,
                         real *panel, int64_t width) {
#define EACH_ROW(expression)                                 \
    for (int64_t k = 0; k < depth; k++) {                    \
        const real *first = source + depths[k] + columns[0]; \
        v_store(panel + k * width, expression);              \
    }
    int run = run_length(columns, count, 1);
    int64_t jump = columns[count - 1] - columns[0] - (count - 1);
    if (run == LANES) {
        EACH_ROW(v_load(first))
    } else if (run == count && count > 1) {
        EACH_ROW(v_load_n(first, count, 0))
    } else if (count == LANES && jump > 0 && run + run_length(columns + run, count - run, 1) == count && LANES > 2) {
        /* The end of one line of an image and the start of the next. Both loads stay between the two. */
        mask before = v_first(run);
        EACH_ROW(v_select(before, v_load(first), v_load(first + jump)))
    } else if (run_length(columns, count, 2) == LANES) {
        EACH_ROW(v_evens(v_load(first), v_load_n(first + LANES, LANES - 1, 0)))
    } else {
        int64_t lanes[LANES];
        for (int i = 0; i < LANES; i++) lanes[i] = columns[i_min(i, count - 1)];
        for (int64_t k = 0; k < depth;) {
            if (k + LANES > depth || depths[k + LANES - 1] != depths[k] + LANES - 1 ||
                run_length(depths + k, LANES, 1) < LANES) {
                v_store(panel + k * width, gather(source + depths[k], lanes));
                k++;
                continue;
            }
            vec square[LANES];
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++) square[i] = v_load(source + depths[k] + lanes[i]);
            v_transpose(square);
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++) v_store(panel + (k + i) * width, square[i]);
            k += LANES;
        }
    }
#undef EACH_ROW
}

/* Column n goes to packed[n / width * width * depth + k * width + n % width]. LANES divides `width`. */
PB_INLINE void pack(const real *source, const int64_t *depths, int64_t depth, const int64_t *columns, int64_t count,
                    real *packed, int64_t width) {
    /* Where rows are contiguous, walk along them: that is the order that the prefetcher follows. */
    int64_t whole = count ? run_length(columns, (int)count, 1) / width * width : 0;
    for (int64_t k = 0; k < depth && whole; k++)
        for (int64_t n = 0; n < whole; n += width)
#pragma GCC unroll 2
            for (int64_t i = 0; i < width; i += LANES)
                v_store(packed + n * depth + k * width + i, v_load(source + depths[k] + columns[0] + n + i));
    for (int64_t n = whole; n < count; n += LANES)
        pack_vectors(source, depths, depth, columns + n, (int)i_min(LANES, count - n),
                     packed + n / width * width * depth + n % width, width);
}

#endif
