/* Moves planes around for convolution, Fold and Unfold. An item is one plane. */
#include "pagebind/kernel.h"

PB_INLINE void copy_line(real *to, const real *from, int64_t count) {
    if (count < LANES) {
        for (int64_t i = 0; i < count; i++) to[i] = from[i];
        return;
    }
    for (int64_t i = 0; i + LANES < count; i += LANES) v_store(to + i, v_load(from + i));
    v_store(to + count - LANES, v_load(from + count - LANES));
}

/* `sizes` holds three triples: the input's extent, the output's, and the zeros before the input. */
KERNEL void surround(const real *input, real *output, const int64_t *sizes, int64_t begin, int64_t end) {
    const int64_t *inner = sizes, *outer = sizes + 3, *before = sizes + 6;
    int64_t area = outer[1] * outer[2], volume = outer[0] * area;
    input += begin * inner[0] * inner[1] * inner[2];
    for (int64_t plane = begin; plane < end; plane++) {
        real *corner = output + plane * volume;
        memset(corner, 0, (size_t)volume * sizeof(real));
        corner += before[0] * area + before[1] * outer[2] + before[2];
        for (int64_t z = 0; z < inner[0]; z++)
            for (int64_t y = 0; y < inner[1]; y++, input += inner[2])
                copy_line(corner + z * area + y * outer[2], input, inner[2]);
    }
}

typedef struct {
    int64_t size, taps, dilation, padding, stride, windows;
} sliding;

/* The windows [low, high) whose tap lies inside the image, at window * stride + shift. */
typedef struct {
    int64_t low, high, shift;
} reach;

static reach reach_of(const sliding *along, int64_t tap) {
    int64_t shift = tap * along->dilation - along->padding;
    int64_t high = i_min(along->windows, i_ceil_div(i_max(along->size - shift, 0), along->stride));
    return (reach){i_min(high, i_ceil_div(i_max(-shift, 0), along->stride)), high, shift};
}

/* Copies a plane of the image to its patches or, if `folds`, adds the patches up in the image.
 * `layout` holds a `sliding` for the rows and one for the columns. */
PB_INLINE void move_patches(bool folds, const real *from, real *to, const int64_t *layout, int64_t plane) {
    const sliding *down = (const sliding *)layout, *across = down + 1;
    int64_t pixels = down->size * across->size, area = down->windows * across->windows;
    int64_t taps = down->taps * across->taps, written = folds ? pixels : area * taps;
    memset(to + plane * written, 0, (size_t)written * sizeof(real));
    for (int64_t tap = 0; tap < taps; tap++) {
        reach rows = reach_of(down, tap / across->taps), columns = reach_of(across, tap % across->taps);
        for (int64_t y = rows.low; y < rows.high; y++) {
            int64_t patch = (plane * taps + tap) * area + y * across->windows;
            int64_t at = plane * pixels + (y * down->stride + rows.shift) * across->size + columns.shift;
            int64_t x = columns.low;
            for (; across->stride == 1 && x + LANES <= columns.high; x += LANES) {
                if (folds) v_store(to + (at + x), v_load(to + (at + x)) + v_load(from + patch + x));
                else v_store(to + patch + x, v_load(from + (at + x)));
            }
            for (; x < columns.high; x++) {
                if (folds) to[at + x * across->stride] += from[patch + x];
                else to[patch + x] = from[at + x * across->stride];
            }
        }
    }
}

KERNEL void unfold(const real *image, real *patches, const int64_t *layout, int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; plane++) move_patches(false, image, patches, layout, plane);
}

KERNEL void fold(const real *patches, real *image, const int64_t *layout, int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; plane++) move_patches(true, patches, image, layout, plane);
}
