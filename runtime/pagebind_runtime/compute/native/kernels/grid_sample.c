/* Samples (batch, channels, depth, height, width) at the points of (batch, points, rank), whose coordinates
 * run from -1 to 1 and name the last dimension first. A sample is a weighted sum of the same taps in each channel.
 */
#include "pagebind/kernel.h"

enum { LINEAR, NEAREST, CUBIC };
enum { ZEROS, BORDER, REFLECTION };

typedef struct {
    int64_t rank, mode, padding, align_corners, channels, points, sizes[3]; /* the last dimension's first */
} Sampler;

typedef struct {
    int64_t index;
    real weight, slopes[3]; /* the weight's derivative for each coordinate */
} Tap;

/* Brings `place` inside the input, unless the padding is zeros, and applies the chain rule to `slope`. */
PB_INLINE real confine(const Sampler *s, real place, int64_t size, real *slope) {
    if (s->padding == ZEROS) return place;
    if (s->padding == REFLECTION) {
        const real low = s->align_corners ? 0 : (real)-0.5, span = (real)(size - s->align_corners);
        const real folded = span > 0 ? BY_DTYPE(fmodf, fmod)(r_abs(place - low), 2 * span) : 0;
        if ((place < low) != (folded >= span)) *slope = -*slope;
        place = (folded < span ? folded : 2 * span - folded) + low;
    }
    if (place > 0 && place < (real)(size - 1)) return place;
    *slope = 0;
    return place > 0 ? (real)(size - 1) : 0;
}

/* Keys' cubic convolution kernel and its derivative, `offset` elements from the one at or before the sample. */
PB_INLINE real cubic(real fraction, int offset, real *slope) {
    const real a = (real)-0.75, d = r_abs(fraction - (real)offset), sign = offset > 0 ? -1 : 1;
    const bool near = offset == 0 || offset == 1;
    *slope *= sign * (near ? (3 * (a + 2) * d - 2 * (a + 3)) * d : (3 * a * d - 10 * a) * d + 8 * a);
    return near ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

/* The taps along one dimension, each with its slope in slopes[0]. A coordinate that is NaN gives a NaN weight. */
PB_INLINE int axis_taps(const Sampler *s, real coordinate, int64_t size, Tap *taps) {
    real scale = (real)(size - s->align_corners) / 2;
    real place = (coordinate + 1) * scale - (s->align_corners ? 0 : (real)0.5);
    if (s->mode != CUBIC) place = confine(s, place, size, &scale);
    if (s->mode == NEAREST) place = v_round(v_set(place))[0], scale = 0;
    const real origin = r_floor(place), fraction = place - origin;
    if (fraction != fraction && s->mode != NEAREST) return taps[0] = (Tap){0, NAN, {NAN}}, 1;
    const int first = s->mode == CUBIC ? -1 : 0, last = s->mode == CUBIC ? 2 : s->mode == LINEAR;
    int count = 0;
    for (int offset = first; offset <= last; offset++) {
        real at = origin + (real)offset, slope = scale, weight, unused = 0;
        if (s->mode == CUBIC) weight = cubic(fraction, offset, &slope), at = confine(s, at, size, &unused);
        else if (offset) weight = fraction;
        else weight = 1 - fraction, slope = -slope;
        if (at >= 0 && at < (real)size) taps[count++] = (Tap){i_min((int64_t)at, size - 1), weight, {slope}};
    }
    return count;
}

/* Every combination of the dimensions' taps: at most 4 * 4, or 2 * 2 * 2. */
PB_INLINE int point_taps(const Sampler *s, const real *point, Tap *taps) {
    Tap x[4], y[4], z[4];
    const int wide = axis_taps(s, point[0], s->sizes[0], x), high = axis_taps(s, point[1], s->sizes[1], y);
    int deep = 1, count = 0;
    if (s->rank == 3) deep = axis_taps(s, point[2], s->sizes[2], z);
    else z[0] = (Tap){0, 1, {0}};
    for (int k = 0; k < deep; k++)
        for (int j = 0; j < high; j++)
            for (int i = 0; i < wide; i++) {
                Tap *tap = taps + count++;
                tap->index = (z[k].index * s->sizes[1] + y[j].index) * s->sizes[0] + x[i].index;
                tap->weight = x[i].weight * y[j].weight * z[k].weight;
                tap->slopes[0] = x[i].slopes[0] * y[j].weight * z[k].weight;
                tap->slopes[1] = x[i].weight * y[j].slopes[0] * z[k].weight;
                tap->slopes[2] = x[i].weight * y[j].weight * z[k].slopes[0];
            }
    return count;
}

/* An item is a point. */
KERNEL void sample(const real *input, const real *grid, real *output, const int64_t *sampler, int64_t begin,
                   int64_t end) {
    Sampler s;
    memcpy(&s, sampler, sizeof s);
    const int64_t plane = s.sizes[0] * s.sizes[1] * s.sizes[2];
    for (int64_t item = begin; item < end; item++) {
        Tap taps[16];
        const int count = point_taps(&s, grid + item * s.rank, taps);
        const int64_t first = item / s.points * s.channels, point = item % s.points;
        for (int64_t channel = first; channel < first + s.channels; channel++) {
            real sum = 0;
            for (int i = 0; i < count; i++) sum += taps[i].weight * input[channel * plane + taps[i].index];
            output[channel * s.points + point] = sum;
        }
    }
}

/* An item is one of the batch. `input_grad` starts as zeros, or is NULL. */
KERNEL void sample_gradient(const real *input, const real *grid, const real *grad, real *input_grad, real *grid_grad,
                            const int64_t *sampler, int64_t begin, int64_t end) {
    Sampler s;
    memcpy(&s, sampler, sizeof s);
    const int64_t plane = s.sizes[0] * s.sizes[1] * s.sizes[2];
    for (int64_t item = begin * s.points; item < end * s.points; item++) {
        Tap taps[16];
        const int count = point_taps(&s, grid + item * s.rank, taps);
        const int64_t first = item / s.points * s.channels, point = item % s.points;
        real sums[3] = {0};
        for (int i = 0; i < count; i++) {
            real pull = 0;
            for (int64_t channel = first; channel < first + s.channels; channel++) {
                const real g = grad[channel * s.points + point];
                pull += g * input[channel * plane + taps[i].index];
                if (input_grad) input_grad[channel * plane + taps[i].index] += g * taps[i].weight;
            }
            for (int axis = 0; axis < 3 && s.mode != NEAREST; axis++) sums[axis] += pull * taps[i].slopes[axis];
        }
        memcpy(grid_grad + item * s.rank, sums, (size_t)s.rank * sizeof(real));
    }
}
