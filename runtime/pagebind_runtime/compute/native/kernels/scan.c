/* Running sums and products along the middle axis of (outer, length, inner), kept in doubles. */
#include "tiles.h"

typedef struct {
    Tiling tiling;
    const real *input;
    real *output;
    bool multiplies, backward;
} Scan;

#define TOGETHER 4 /* rows whose chains of additions overlap */

PB_INLINE void scan_rows(const Scan *s, bool multiplies, int rows, int64_t first) {
    const int64_t length = s->tiling.length, step = s->backward ? -1 : 1;
    double totals[TOGETHER] = {multiplies, multiplies, multiplies, multiplies};
    for (int64_t i = 0, at = first * length + (s->backward ? length - 1 : 0); i < length; i++, at += step) {
        real values[TOGETHER];
#pragma GCC unroll 4
        for (int k = 0; k < rows; k++) values[k] = s->input[at + k * length];
#pragma GCC unroll 4
        for (int k = 0; k < rows; k++) {
            totals[k] = multiplies ? totals[k] * values[k] : totals[k] + values[k];
            s->output[at + k * length] = (real)totals[k];
        }
    }
}

PB_INLINE void scan_columns(const Scan *s, bool multiplies, Tile tile) {
    typedef real narrow __attribute__((vector_size(WIDE_LANES * sizeof(real))));
    _Alignas(wide) double totals[TILE_COLUMNS];
    for (int64_t j = 0; j < tile.columns; j++) totals[j] = multiplies;
    for (int64_t row = 0; row < tile.rows; row++) {
        const int64_t at = tile.start + (s->backward ? tile.rows - 1 - row : row) * s->tiling.inner;
        const real *x = s->input + at;
        real *y = s->output + at;
        int64_t j = 0;
        for (; j + WIDE_LANES <= tile.columns; j += WIDE_LANES) {
            wide *total = (wide *)(totals + j);
            *total = multiplies ? *total * w_load(x + j) : *total + w_load(x + j);
            const narrow rounded = __builtin_convertvector(*total, narrow);
            memcpy(y + j, &rounded, sizeof rounded);
        }
        for (; j < tile.columns; j++) y[j] = (real)(totals[j] = multiplies ? totals[j] * x[j] : totals[j] + x[j]);
    }
}

PB_INLINE void scan_tiles_as(const Scan *s, bool multiplies, int64_t begin, int64_t end) {
    if (s->tiling.inner > 1) {
        for (; begin < end; begin++) scan_columns(s, multiplies, tile_at(&s->tiling, begin));
        return;
    }
    for (; begin + TOGETHER <= end; begin += TOGETHER) scan_rows(s, multiplies, TOGETHER, begin);
    for (; begin < end; begin++) scan_rows(s, multiplies, 1, begin);
}

static int scan_tiles(void *context, int64_t begin, int64_t end) {
    const Scan s = *(const Scan *)context; /* a copy, which the stores cannot alias */
    if (s.multiplies)
        scan_tiles_as(&s, true, begin, end);
    else
        scan_tiles_as(&s, false, begin, end);
    return 0;
}

KERNEL int scan(const real *input, real *output, int64_t outer, int64_t length, int64_t inner, bool multiplies,
                bool backward, int64_t begin, int64_t end) {
    Scan s = {tiling(outer, length, inner, true), input, output, multiplies, backward};
    return split_tiles(scan_tiles, &s, &s.tiling);
}
