/* Sums, products and extremes along the middle axis of (outer, length, inner). Sums are kept in doubles. */
#include "tiles.h"

enum { SUM, PRODUCT, SQUARES, DEVIATIONS };

typedef struct {
    Tiling tiling;
    const real *input;
    const double *centres; /* for DEVIATIONS, one for each line */
    double *totals;
    int kind;
} Folding;

#define STEP(kind, total, x, centre)              \
    ((kind) == SUM       ? (total) + (x)          \
     : (kind) == PRODUCT ? (total) * (x)          \
     : (kind) == SQUARES ? (total) + (x) * (x)    \
                         : (total) + ((x) - (centre)) * ((x) - (centre)))
#define JOIN(kind, a, b) ((kind) == PRODUCT ? (a) * (b) : (a) + (b))

PB_INLINE wide w_set(double x) { return x - (wide){0}; }

PB_INLINE wide w_read(const double *p) {
    wide w;
    memcpy(&w, p, sizeof w);
    return w;
}

PB_INLINE double fold_row(int kind, const real *x, int64_t count, double centre) {
    double total = kind == PRODUCT;
    int64_t i = 0;
    if (count >= 4 * WIDE_LANES) {
        const wide centres = w_set(centre);
        wide lanes[4] = {w_set(total), w_set(total), w_set(total), w_set(total)};
        /* Widening is the slow step, so a sum first joins four vectors in their own precision. */
        for (; kind == SUM && i + 4 * LANES <= count; i += 4 * LANES) {
            real joined[LANES];
            v_store(joined, (v_load(x + i) + v_load(x + i + LANES)) + (v_load(x + i + 2 * LANES) + v_load(x + i + 3 * LANES)));
#pragma GCC unroll 2
            for (int k = 0; k < LANES / WIDE_LANES; k++) lanes[k] += w_load(joined + k * WIDE_LANES);
        }
        for (; i + 4 * WIDE_LANES <= count; i += 4 * WIDE_LANES)
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) lanes[k] = STEP(kind, lanes[k], w_load(x + i + k * WIDE_LANES), centres);
        const wide joined = JOIN(kind, JOIN(kind, lanes[0], lanes[1]), JOIN(kind, lanes[2], lanes[3]));
#pragma GCC unroll 8
        for (int k = 0; k < WIDE_LANES; k++) total = JOIN(kind, total, joined[k]);
    }
    for (; i < count; i++) total = STEP(kind, total, (double)x[i], centre);
    return total;
}

/* Folds `rows` more rows into each column's total, which is then read and written once for them all. */
PB_INLINE void fold_band(int kind, int rows, const real *x, int64_t step, int64_t columns, const double *centres,
                         double *totals) {
    int64_t j = 0;
    for (; j + WIDE_LANES <= columns; j += WIDE_LANES) {
        const wide centre = kind == DEVIATIONS ? w_read(centres + j) : w_set(0);
        wide total = w_read(totals + j);
#pragma GCC unroll 4
        for (int k = 0; k < rows; k++) total = STEP(kind, total, w_load(x + k * step + j), centre);
        memcpy(totals + j, &total, sizeof total);
    }
    for (; j < columns; j++)
        for (int k = 0; k < rows; k++) totals[j] = STEP(kind, totals[j], (double)x[k * step + j], centres[j]);
}

PB_INLINE void fold_tiles_as(int kind, const Folding *f, int64_t begin, int64_t end) {
    const int64_t inner = f->tiling.inner;
    for (int64_t index = begin; index < end; index++) {
        const Tile tile = tile_at(&f->tiling, index);
        const real *x = f->input + tile.start;
        const double *centres = kind == DEVIATIONS ? f->centres + tile.line : NULL;
        double *totals = f->totals + tile.result;
        if (inner == 1) {
            *totals = fold_row(kind, x, tile.rows, kind == DEVIATIONS ? *centres : 0);
            continue;
        }
        for (int64_t j = 0; j < tile.columns; j++) totals[j] = kind == PRODUCT;
        int64_t row = 0;
        for (; row + 4 <= tile.rows; row += 4) fold_band(kind, 4, x + row * inner, inner, tile.columns, centres, totals);
        for (; row < tile.rows; row++) fold_band(kind, 1, x + row * inner, inner, tile.columns, centres, totals);
    }
}

static int fold_tiles(void *context, int64_t begin, int64_t end) {
    const Folding *f = context;
    switch (f->kind) {
    case SUM: fold_tiles_as(SUM, f, begin, end); break;
    case PRODUCT: fold_tiles_as(PRODUCT, f, begin, end); break;
    case SQUARES: fold_tiles_as(SQUARES, f, begin, end); break;
    default: fold_tiles_as(DEVIATIONS, f, begin, end);
    }
    return 0;
}

/* Leaves the result for each line at the start of `totals`, which has room for every part's. */
static void fold_lines(Folding *f) {
    const Tiling *t = &f->tiling;
    split_tiles(fold_tiles, f, t);
    for (int64_t i = 0; i < t->outer && t->parts > 1; i++) {
        double *line = f->totals + i * t->inner;
        const double *parts = f->totals + i * t->parts * t->inner;
        memmove(line, parts, (size_t)t->inner * sizeof *line);
        for (int64_t part = 1; part < t->parts; part++)
            for (int64_t j = 0; j < t->inner; j++) line[j] = JOIN(f->kind, line[j], parts[part * t->inner + j]);
    }
}

/* Each line's fold is divided by `divisor`, and then with `root` its square root is taken.
 * DEVIATIONS are the squared distances from the line's mean. */
KERNEL int fold(const real *input, real *output, int64_t kind, int64_t outer, int64_t length, int64_t inner,
                double divisor, bool root, int64_t begin, int64_t end) {
    Folding f = {tiling(outer, length, inner, false), input, NULL, NULL, (int)kind};
    const int64_t lines = outer * inner, room = lines * f.tiling.parts;
    double *totals = f.totals = pb_scratch((size_t)(room + (kind == DEVIATIONS ? lines : 0) + 1) * sizeof(double));
    if (!totals) return PB_NO_MEMORY;
    if (kind == DEVIATIONS) {
        double *means = totals + room;
        f.kind = SUM;
        fold_lines(&f);
        for (int64_t i = 0; i < lines; i++) means[i] = totals[i] / (double)length;
        f.kind = DEVIATIONS, f.centres = means;
    }
    fold_lines(&f);
    if (root || divisor != 1)
        for (int64_t i = 0; i < lines; i++) totals[i] = root ? sqrt(totals[i] / divisor) : totals[i] / divisor;
    for (int64_t i = 0; i < lines; i++) output[i] = (real)totals[i];
    return 0;
}

typedef struct {
    Tiling tiling;
    const real *input;
    real *values;
    int64_t *indices; /* or NULL */
    real sign;        /* the smallest is the largest of the negations */
} Search;

static inline bool beats(real value, real best) { return value > best || (value != value && best == best); }

static inline real largest_in_row(const real *x, int64_t count, real sign) {
    const bits flip = v_sign_bit(v_set(sign));
    vec best[4] = {v_set(-INFINITY), v_set(-INFINITY), v_set(-INFINITY), v_set(-INFINITY)};
    mask missing = m_set(false);
    int64_t i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            const vec value = (vec)((bits)v_load(x + i + k * LANES) ^ flip);
            best[k] = v_max(best[k], value), missing |= v_isnan(value);
        }
    for (; i < count; i += LANES) {
        const vec value = (vec)((bits)v_load_n(x + i, count - i, sign * -INFINITY) ^ flip);
        best[0] = v_max(best[0], value), missing |= v_isnan(value);
    }
    return m_any(missing) ? NAN : v_hmax(v_max(v_max(best[0], best[1]), v_max(best[2], best[3])));
}

/* `wanted` is in the row, unless another thread writes to it. */
static inline int64_t first_in_row(const real *x, int64_t count, real wanted) {
    int64_t i = 0;
    for (; i + LANES <= count && !m_any(v_eq(v_load(x + i), v_set(wanted)) | v_isnan(v_load(x + i)));) i += LANES;
    for (i = i_min(i, count - 1); i < count - 1 && x[i] != wanted && x[i] == x[i];) i++;
    return i;
}

static void search_columns(const Search *s, Tile tile) {
    vec best[TILE_COLUMNS / LANES], rows[TILE_COLUMNS / LANES];
    const vec sign = v_set(s->sign);
    for (int64_t j = 0; j < tile.columns; j += LANES) best[j / LANES] = v_set(-INFINITY), rows[j / LANES] = v_zero();
    for (int64_t row = 0; row < tile.rows; row++) {
        const real *x = s->input + tile.start + row * s->tiling.inner;
        for (int64_t j = 0, k = 0; j < tile.columns; j += LANES, k++) {
            const vec value = v_load_n(x + j, tile.columns - j, 0) * sign;
            const mask wins = ~v_le(value, best[k]) & v_eq(best[k], best[k]);
            best[k] = v_select(wins, value, best[k]);
            if (s->indices) rows[k] = v_select(wins, v_set((real)row), rows[k]); /* a tile's rows fit a float */
        }
    }
    for (int64_t j = 0; j < tile.columns; j++) {
        s->values[tile.result + j] = best[j / LANES][j % LANES] * s->sign;
        if (s->indices) s->indices[tile.result + j] = tile.first_row + (int64_t)rows[j / LANES][j % LANES];
    }
}

static int search_tiles(void *context, int64_t begin, int64_t end) {
    const Search *s = context;
    for (int64_t index = begin; index < end; index++) {
        const Tile tile = tile_at(&s->tiling, index);
        if (s->tiling.inner > 1) {
            search_columns(s, tile);
            continue;
        }
        const real *x = s->input + tile.start, best = largest_in_row(x, tile.rows, s->sign) * s->sign;
        s->values[tile.result] = best;
        if (s->indices) s->indices[tile.result] = tile.first_row + first_in_row(x, tile.rows, best);
    }
    return 0;
}

/* The extreme of each line, which is not empty, and with `indices` its first place. NaN is the extreme of both kinds. */
KERNEL int extreme(const real *input, real *values, int64_t *indices, int64_t outer, int64_t length, int64_t inner,
                   bool largest, int64_t begin, int64_t end) {
    Search s = {tiling(outer, length, inner, false), input, values, indices, largest ? 1 : -1};
    const int64_t parts = s.tiling.parts, room = outer * parts * inner;
    if (parts == 1) return split_tiles(search_tiles, &s, &s.tiling);
    int64_t *scratch = pb_scratch((size_t)(room + 1) * (sizeof *indices + sizeof *values));
    if (!scratch) return PB_NO_MEMORY;
    s.values = (real *)(scratch + room), s.indices = indices ? scratch : NULL;
    split_tiles(search_tiles, &s, &s.tiling);
    for (int64_t i = 0; i < outer; i++)
        for (int64_t part = 0; part < parts; part++)
            for (int64_t line = i * inner, at = (i * parts + part) * inner; line < (i + 1) * inner; line++, at++)
                if (part == 0 || beats(s.values[at] * s.sign, values[line] * s.sign)) {
                    values[line] = s.values[at];
                    if (indices) indices[line] = s.indices[at];
                }
    return 0;
}
