/* Padding and resizing, as linear maps that tables describe. The routine that builds a table keeps it in range.
 */
#include "pagebind/kernel.h"

/* An item is an output row. `rows` and `columns` give each one's source in its plane, or -1 for `fill`.
 * The columns from `first` to `last` have consecutive sources. */
KERNEL void select_rows(const real *input, real *output, const int64_t *rows, const int64_t *columns,
                        int64_t source_rows, int64_t source_width, int64_t height, int64_t width, int64_t first,
                        int64_t last, real fill, int64_t begin, int64_t end) {
    for (int64_t item = begin, plane = begin / height, row = begin % height; item < end; item++) {
        real *y = output + item * width;
        if (rows[row] < 0) {
            for (int64_t i = 0; i < width; i += LANES) v_store_n(y + i, v_set(fill), width - i);
        } else if (item > begin && row > 0 && rows[row] == rows[row - 1]) {
            memcpy(y, y - width, (size_t)width * sizeof(real));
        } else {
            const real *x = input + (plane * source_rows + rows[row]) * source_width;
            for (int64_t i = 0; i < first; i++) y[i] = columns[i] < 0 ? fill : x[columns[i]];
            if (first < last) memcpy(y + first, x + columns[first], (size_t)(last - first) * sizeof(real));
            for (int64_t i = last; i < width; i++) y[i] = columns[i] < 0 ? fill : x[columns[i]];
        }
        if (++row == height) row = 0, plane++;
    }
}

/* An item is a plane. */
KERNEL void select_gradient(const real *grad, real *result, const int64_t *rows, const int64_t *columns,
                            int64_t source_rows, int64_t source_width, int64_t height, int64_t width, int64_t first,
                            int64_t last, int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; plane++) {
        real *sums = result + plane * source_rows * source_width;
        memset(sums, 0, (size_t)(source_rows * source_width) * sizeof(real));
        for (int64_t row = 0; row < height; row++) {
            if (rows[row] < 0) continue;
            const real *g = grad + (plane * height + row) * width;
            real *x = sums + rows[row] * source_width;
            for (int64_t i = first; i < last; i += LANES)
                v_store_n(x + columns[i], v_load_n(x + columns[i], last - i, 0) + v_load_n(g + i, last - i, 0), last - i);
            for (int64_t i = 0; i < first; i++)
                if (columns[i] >= 0) x[columns[i]] += g[i];
            for (int64_t i = last; i < width; i++)
                if (columns[i] >= 0) x[columns[i]] += g[i];
        }
    }
}

/* (outer, length, inner) becomes (outer, size, inner). Position `p` is a weighted sum of the taps from
 * `offsets[p]` to `offsets[p + 1]`. An item is an index into (outer, size). */
KERNEL void mix(const real *input, real *output, const int64_t *offsets, const int64_t *sources, const real *weights,
                int64_t length, int64_t size, int64_t inner, int64_t begin, int64_t end) {
    const real *x = input + begin / size * length * inner;
    for (int64_t item = begin, position = begin % size; item < end; item++) {
        const int64_t first = offsets[position], last = offsets[position + 1];
        if (inner == 1) {
            real sum = 0;
            for (int64_t tap = first; tap < last; tap++) sum += weights[tap] * x[sources[tap]];
            output[item] = sum;
        } else {
            for (int64_t i = 0; i < inner; i += LANES) {
                vec sum = v_zero();
                for (int64_t tap = first; tap < last; tap++)
                    sum = v_fma(v_set(weights[tap]), v_load_n(x + sources[tap] * inner + i, inner - i, 0), sum);
                v_store_n(output + item * inner + i, sum, inner - i);
            }
        }
        if (++position == size) position = 0, x += length * inner;
    }
}
