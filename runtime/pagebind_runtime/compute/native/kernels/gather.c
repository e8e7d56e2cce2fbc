/* Reads and writes by index, along the middle axis of (outer, length, inner). The other side has the shape
 * (outer, count, inner). Elements are `size` bytes of any type. An index out of range returns OUT_OF_RANGE. */
#include "pagebind/kernel.h"

#define OUT_OF_RANGE 1

/* With a constant size, a copy is one move. */
#define BY_SIZE(function, size, ...)                   \
    ((size) == 4   ? function(4, __VA_ARGS__)          \
     : (size) == 8 ? function(8, __VA_ARGS__)          \
     : (size) == 2 ? function(2, __VA_ARGS__)          \
     : (size) == 1 ? function(1, __VA_ARGS__)          \
                   : function(size, __VA_ARGS__))

PB_INLINE int take_sized(int64_t size, const char *input, const int64_t *index, char *output, int64_t length,
                         int64_t count, bool wraps, int64_t begin, int64_t end) {
    for (int64_t outer = begin / count, i = begin % count; begin < end; outer++, i = 0) {
        const char *slices = input + outer * length * size;
        for (const int64_t stop = i_min(end, begin + count - i); begin < stop; begin++, i++) {
            const int64_t at = index[i] + (wraps && index[i] < 0 ? length : 0);
            if ((uint64_t)at >= (uint64_t)length) return OUT_OF_RANGE;
            memcpy(output + begin * size, slices + at * size, (size_t)size);
        }
    }
    return 0;
}

/* One index for each whole slice, of `size` bytes. An item is a slice of the output. */
KERNEL int take(const void *input, const int64_t *index, void *output, int64_t length, int64_t count, int64_t size,
                bool wraps, int64_t begin, int64_t end) {
    return BY_SIZE(take_sized, size, input, index, output, length, count, wraps, begin, end);
}

PB_INLINE int gather_sized(int64_t size, const char *input, const int64_t *index, char *output, int64_t length,
                           int64_t count, int64_t inner, int64_t begin, int64_t end) {
    for (int64_t outer = begin / count; begin < end; outer++) {
        const char *lines = input + outer * length * inner * size;
        const int64_t stop = i_min(end, (outer + 1) * count);
        if (inner == 1)
#pragma GCC unroll 4
            for (; begin < stop; begin++) {
                if ((uint64_t)index[begin] >= (uint64_t)length) return OUT_OF_RANGE;
                memcpy(output + begin * size, lines + index[begin] * size, (size_t)size);
            }
        for (; begin < stop; begin++)
            for (int64_t j = 0, i = begin * inner; j < inner; j++, i++) {
                if ((uint64_t)index[i] >= (uint64_t)length) return OUT_OF_RANGE;
                memcpy(output + i * size, lines + (index[i] * inner + j) * size, (size_t)size);
            }
    }
    return 0;
}

/* One index for each element. An item is `inner` elements of the output. */
KERNEL int gather(const void *input, const int64_t *index, void *output, int64_t length, int64_t count, int64_t inner,
                  int64_t size, int64_t begin, int64_t end) {
    return BY_SIZE(gather_sized, size, input, index, output, length, count, inner, begin, end);
}

/* An item is a strip of columns for one outer index, so that two threads never write to one element. */
#define STRIP 64

PB_INLINE int scatter_sized(int64_t size, bool adds, char *target, const int64_t *index, const char *source,
                            int64_t length, int64_t count, int64_t inner, int64_t begin, int64_t end) {
    const int64_t strips = i_ceil_div(inner, STRIP);
    for (int64_t item = begin; item < end; item++) {
        const int64_t outer = item / strips, first = item % strips * STRIP, width = i_min(STRIP, inner - first);
        char *lines = target + (outer * length * inner + first) * size;
        int64_t i = outer * count * inner + first;
#define PUT(from, column)                                                           \
    do {                                                                            \
        if ((uint64_t)index[from] >= (uint64_t)length) return OUT_OF_RANGE;         \
        const int64_t to = index[from] * inner + (column);                          \
        if (adds)                                                                   \
            ((real *)lines)[to] += ((const real *)source)[from];                    \
        else                                                                        \
            memcpy(lines + to * size, source + (from) * size, (size_t)size);        \
    } while (0)
        if (inner == 1)
            for (const int64_t stop = i + count; i < stop; i++) PUT(i, 0);
        else
            for (int64_t row = 0; row < count; row++, i += inner)
                for (int64_t j = 0; j < width; j++) PUT(i + j, j);
#undef PUT
    }
    return 0;
}

KERNEL int scatter(void *target, const int64_t *index, const void *source, int64_t length, int64_t count, int64_t inner,
                   int64_t size, int64_t begin, int64_t end) {
    return BY_SIZE(scatter_sized, size, false, target, index, source, length, count, inner, begin, end);
}

KERNEL int scatter_add(real *target, const int64_t *index, const real *source, int64_t length, int64_t count,
                       int64_t inner, int64_t begin, int64_t end) {
    return scatter_sized(sizeof(real), true, (char *)target, index, (const char *)source, length, count, inner, begin, end);
}

/* The inverse of `take`, which adds. Its items are those of `scatter`. */
KERNEL int add_slices(real *target, const int64_t *index, const real *source, int64_t length, int64_t count,
                      int64_t inner, bool wraps, int64_t begin, int64_t end) {
    const int64_t strips = i_ceil_div(inner, STRIP);
    for (int64_t outer = begin / strips; begin < end; begin = ++outer * strips) {
        const int64_t first = (begin - outer * strips) * STRIP, stop = i_min((end - outer * strips) * STRIP, inner);
        for (int64_t i = 0; i < count; i++) {
            const int64_t at = index[i] + (wraps && index[i] < 0 ? length : 0);
            if ((uint64_t)at >= (uint64_t)length) return OUT_OF_RANGE;
            const real *from = source + (outer * count + i) * inner;
            real *to = target + (outer * length + at) * inner;
            int64_t j = first;
            for (; j + LANES <= stop; j += LANES) v_store(to + j, v_load(to + j) + v_load(from + j));
            for (; j < stop; j++) to[j] += from[j];
        }
    }
    return 0;
}
