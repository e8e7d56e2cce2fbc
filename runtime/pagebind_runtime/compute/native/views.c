#include "views.h"

#include <string.h>

#define ACCUMULATE(name, real)                                                               \
    static void name(char *array, npy_intp stride, char *block, int64_t count) {             \
        double *restrict sums = (double *)array;                                             \
        const real *restrict from = (const real *)block;                                     \
        int64_t i = 0;                                                                       \
        if (stride == 0) {                                                                   \
            double lanes[8] = {0};                                                           \
            for (; i + 8 <= count; i += 8)                                                   \
                _Pragma("GCC unroll 8") for (int j = 0; j < 8; j++) lanes[j] += from[i + j]; \
            for (int j = 0; j < 8; j++) *sums += lanes[j];                                   \
        }                                                                                    \
        for (; i < count; i++) sums[i * (stride / (npy_intp)sizeof(double))] += from[i];     \
    }

ACCUMULATE(accumulate_float, float)
ACCUMULATE(accumulate_double, double)

int pb_view_init(pb_view *view, PyArrayObject *array, pb_space space, pb_element lanes) {
    const pb_element element = pb_element_of(PyArray_DESCR(array));
    view->data = PyArray_BYTES(array);
    view->lane_size = pb_size_of(lanes);
    view->is_direct = element == lanes && PyArray_ISALIGNED(array);
    view->gather = pb_gatherer(element, lanes), view->scatter = pb_scatterer(element, lanes);
    if (!view->gather) {
        PyErr_Format(PyExc_TypeError, "a kernel cannot read dtype %S", PyArray_DESCR(array));
        return -1;
    }
    const int missing = space.ndim - PyArray_NDIM(array);
    if (missing < 0) goto mismatched;
    view->ndim = 0;
    for (int step = 0; step < space.ndim; step++) {
        const int axis = space.order ? space.order[step] : step;
        const npy_intp full = space.shape[axis], size = axis < missing ? 1 : PyArray_DIM(array, axis - missing);
        if (size != 1 && size != full) goto mismatched;
        if (full == 1) continue;
        const npy_intp stride = size == 1 ? 0 : PyArray_STRIDE(array, axis - missing);
        if (view->ndim && view->strides[view->ndim - 1] == stride * full)
            view->shape[view->ndim - 1] *= full;
        else
            view->shape[view->ndim++] = full;
        view->strides[view->ndim - 1] = stride;
    }
    if (view->ndim == 0) view->ndim = 1, view->shape[0] = 1, view->strides[0] = view->lane_size;
    return 0;
mismatched:;
    PyObject *own = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
    PyObject *wanted = own ? PyArray_IntTupleFromIntp(space.ndim, space.shape) : NULL;
    if (wanted) PyErr_Format(PyExc_ValueError, "the shape %R does not broadcast to %R", own, wanted);
    Py_XDECREF(own);
    Py_XDECREF(wanted);
    return -1;
}

void pb_view_constant(pb_view *view, void *value, pb_element element, int64_t count, pb_element lanes) {
    view->data = value;
    view->ndim = 1, view->shape[0] = count, view->strides[0] = 0;
    view->lane_size = pb_size_of(lanes);
    view->is_direct = false;
    view->gather = pb_gatherer(element, lanes), view->scatter = NULL;
}

/* The byte offset of an element, and its index along each axis. */
static npy_intp locate(const pb_view *view, int64_t position, npy_intp *index) {
    npy_intp offset = 0;
    for (int axis = view->ndim - 1; axis > 0; axis--) {
        index[axis] = position % view->shape[axis];
        position /= view->shape[axis];
        offset += index[axis] * view->strides[axis];
    }
    index[0] = position;
    return offset + position * view->strides[0];
}

char *pb_view_run(const pb_view *view, int64_t position, int64_t count) {
    const int last = view->ndim - 1;
    if (count == 0 || count > view->shape[last]) return NULL;
    if (!view->is_direct || view->strides[last] != view->lane_size) return NULL;
    npy_intp index[NPY_MAXDIMS];
    const npy_intp offset = locate(view, position, index);
    return index[last] + count <= view->shape[last] ? view->data + offset : NULL;
}

/* Calls `mover` for each stretch along the last axis, with every offset from `data` multiplied by `scale`. */
static void traverse(const pb_view *view, int64_t position, int64_t count, char *block, pb_mover mover,
                     char *data, npy_intp scale) {
    if (count == 0) return;
    const int last = view->ndim - 1;
    npy_intp index[NPY_MAXDIMS];
    npy_intp offset = locate(view, position, index);
    for (;;) {
        const int64_t room = view->shape[last] - index[last], stretch = room < count ? room : count;
        mover(data + offset * scale, view->strides[last] * scale, block, stretch);
        if ((count -= stretch) == 0) return;
        block += stretch * view->lane_size;
        offset -= index[last] * view->strides[last];
        index[last] = 0;
        for (int axis = last - 1; axis >= 0; axis--) {
            offset += view->strides[axis];
            if (++index[axis] < view->shape[axis]) break;
            offset -= view->shape[axis] * view->strides[axis];
            index[axis] = 0;
        }
    }
}

#define INLINE static inline __attribute__((always_inline))

/* Through a buffer, so that each cache line is read or written whole: rows may all share one set of the cache. */
#define TRANSPOSE_TILE(name, word, side, ...)                                                        \
    static void name(const char *from, npy_intp from_step, char *to, npy_intp to_step) {             \
        typedef word vector __attribute__((vector_size(16)));                                        \
        vector tile[PB_TILE][PB_TILE / side];                                                        \
        for (int i = 0; i < PB_TILE; i += side)                                                      \
            for (int j = 0; j < PB_TILE; j += side) {                                                \
                vector rows[side];                                                                   \
                _Pragma("GCC unroll 4") for (int k = 0; k < side; k++)                               \
                    memcpy(&rows[k], from + (i + k) * from_step + j * sizeof(word), sizeof(vector)); \
                _Pragma("GCC unroll 4") for (int k = 0; k < side; k++) tile[j + k][i / side] = (vector){__VA_ARGS__}; \
            }                                                                                        \
        for (int j = 0; j < PB_TILE; j++) memcpy(to + j * to_step, tile[j], sizeof tile[j]);         \
    }

TRANSPOSE_TILE(transpose_words, uint32_t, 4, rows[0][k], rows[1][k], rows[2][k], rows[3][k])
TRANSPOSE_TILE(transpose_double_words, uint64_t, 2, rows[0][k], rows[1][k])

/* Row i of `from`, which has `rows` rows of `columns` elements, becomes column i of `to`. */
INLINE void transpose(const char *from, npy_intp from_step, char *to, npy_intp to_step, int64_t rows,
                      int64_t columns, size_t size) {
    for (int64_t i = 0; i < rows; i += PB_TILE)
        for (int64_t j = 0; j < columns; j += PB_TILE) {
            const char *source = from + i * from_step + j * (int64_t)size;
            char *target = to + j * to_step + i * (int64_t)size;
            const int64_t height = rows - i < PB_TILE ? rows - i : PB_TILE;
            const int64_t width = columns - j < PB_TILE ? columns - j : PB_TILE;
            if (height == PB_TILE && width == PB_TILE && size >= 4)
                (size == 4 ? transpose_words : transpose_double_words)(source, from_step, target, to_step);
            else
                for (int64_t row = 0; row < height; row++)
                    for (int64_t column = 0; column < width; column++)
                        memcpy(target + column * to_step + row * size, source + row * from_step + column * size, size);
        }
}

static void transpose_any(const char *from, npy_intp from_step, char *to, npy_intp to_step, int64_t rows,
                          int64_t columns, int size) {
    switch (size) {
    case 1: return transpose(from, from_step, to, to_step, rows, columns, 1);
    case 2: return transpose(from, from_step, to, to_step, rows, columns, 2);
    case 4: return transpose(from, from_step, to, to_step, rows, columns, 4);
    default: return transpose(from, from_step, to, to_step, rows, columns, 8);
    }
}

bool pb_view_is_crosswise(const pb_view *view) {
    const int last = view->ndim - 1;
    return last > 0 && view->is_direct && view->lane_size <= 8 && view->strides[last - 1] == view->lane_size &&
           view->strides[last] != 0 && view->shape[last] > 0;
}

INLINE void move(const pb_view *view, int64_t position, int64_t count, char *block, bool gathers) {
    const int last = view->ndim - 1, size = view->lane_size;
    const int64_t width = view->shape[last];
    while (pb_view_is_crosswise(view) && count >= 2 * width && position % width == 0) {
        npy_intp index[NPY_MAXDIMS];
        char *array = view->data + locate(view, position, index);
        int64_t rows = view->shape[last - 1] - index[last - 1];
        if (rows > count / width) rows = count / width;
        if (rows > PB_TILE) rows = PB_TILE;
        if (gathers)
            transpose_any(array, view->strides[last], block, width * size, width, rows, size);
        else
            transpose_any(block, width * size, array, view->strides[last], rows, width, size);
        position += rows * width, count -= rows * width, block += rows * width * size;
    }
    traverse(view, position, count, block, gathers ? view->gather : view->scatter, view->data, 1);
}

int64_t pb_view_period(const pb_view *view) {
    int64_t period = view->strides[0] == 0;
    for (int axis = 1; axis < view->ndim; axis++) period *= view->shape[axis];
    return period;
}

void pb_view_gather(const pb_view *view, int64_t position, int64_t count, char *block) {
    const int64_t period = pb_view_period(view);
    int64_t done = period > 1 && period < count ? period : count;
    move(view, position, done, block, true);
    /* Each copy is of whole periods from the start, and stops growing while that is still in the nearest cache. */
    for (int64_t known = done, length; done < count; done += length) {
        length = known < count - done ? known : count - done;
        memcpy(block + done * view->lane_size, block, (size_t)length * (size_t)view->lane_size);
        if (known < 1024) known *= 2;
    }
}

void pb_view_scatter(const pb_view *view, int64_t position, int64_t count, char *block) {
    move(view, position, count, block, false);
}

void pb_view_accumulate(const pb_view *view, int64_t position, int64_t count, char *block, double *sums) {
    const pb_mover add = view->lane_size == 8 ? accumulate_double : accumulate_float;
    traverse(view, position, count, block, add, (char *)sums, 8 / view->lane_size);
}
