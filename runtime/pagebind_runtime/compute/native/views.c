#include "views.h"

#include <string.h>

static inline void copy_bytes(void *to, const void *from, size_t size, bool swapped) {
    if (!swapped) {
        memcpy(to, from, size);
    } else if (size == 4) {
        uint32_t word;
        memcpy(&word, from, 4);
        word = __builtin_bswap32(word);
        memcpy(to, &word, 4);
    } else {
        uint64_t word;
        memcpy(&word, from, 8);
        word = __builtin_bswap64(word);
        memcpy(to, &word, 8);
    }
}

/* Fixed-length inner loops are vectorised even by the compilers that leave other loops alone at -O2. */
#define GATHER(name, real, stored, swapped, converted)                                                 \
    static inline real name##_one(const char *array) {                                                 \
        stored value;                                                                                  \
        copy_bytes(&value, array, sizeof value, swapped);                                              \
        return (real)(converted);                                                                      \
    }                                                                                                  \
    static void name(char *restrict array, npy_intp stride, char *restrict block, int64_t count) {     \
        real *to = (real *)block;                                                                      \
        int64_t i = 0;                                                                                 \
        if (stride == 0) {                                                                             \
            const real repeated = name##_one(array);                                                   \
            for (; i + 16 <= count; i += 16)                                                           \
                _Pragma("GCC unroll 16") for (int j = 0; j < 16; j++) to[i + j] = repeated;            \
        } else if (stride == sizeof(real) && __builtin_types_compatible_p(real, stored) && !swapped) { \
            memcpy(to, array, (size_t)count * sizeof(real));                                           \
            return;                                                                                    \
        } else if (stride == sizeof(stored)) {                                                         \
            for (; i + 16 <= count; i += 16)                                                           \
                _Pragma("GCC unroll 16") for (int j = 0; j < 16; j++) to[i + j] =                      \
                    name##_one(array + (i + j) * sizeof(stored));                                      \
        }                                                                                              \
        _Pragma("GCC unroll 4") for (; i < count; i++) to[i] = name##_one(array + i * stride);         \
    }

#define SCATTER(name, real, swapped)                                                             \
    static void name(char *array, npy_intp stride, char *block, int64_t count) {                 \
        if (!swapped && stride == sizeof(real))                                                  \
            memcpy(array, block, (size_t)count * sizeof(real));                                  \
        else                                                                                     \
            for (int64_t i = 0; i < count; i++)                                                  \
                copy_bytes(array + i * stride, block + i * sizeof(real), sizeof(real), swapped); \
    }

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

#define MOVERS(real)                                              \
    GATHER(real##_from_float, real, float, false, value)          \
    GATHER(real##_from_double, real, double, false, value)        \
    GATHER(real##_from_swapped_float, real, float, true, value)   \
    GATHER(real##_from_swapped_double, real, double, true, value) \
    GATHER(real##_from_int64, real, int64_t, false, value)        \
    GATHER(real##_from_int32, real, int32_t, false, value)        \
    GATHER(real##_from_int8, real, int8_t, false, value)          \
    GATHER(real##_from_uint8, real, uint8_t, false, value)        \
    GATHER(real##_from_flag, real, uint8_t, false, value != 0)    \
    SCATTER(scatter_##real, real, false)                          \
    SCATTER(scatter_swapped_##real, real, true)                   \
    ACCUMULATE(accumulate_##real, real)

MOVERS(float)
MOVERS(double)

#define FROM(stored) (is_double ? double_from_##stored : float_from_##stored)

static pb_mover gather_for(PyArrayObject *array, bool is_double) {
    const bool swapped = PyArray_ISBYTESWAPPED(array);
    const npy_intp size = PyArray_ITEMSIZE(array);
    if (PyArray_TYPE(array) == NPY_FLOAT) return swapped ? FROM(swapped_float) : FROM(float);
    if (PyArray_TYPE(array) == NPY_DOUBLE) return swapped ? FROM(swapped_double) : FROM(double);
    if (PyArray_TYPE(array) == NPY_BOOL) return FROM(flag);
    if (PyArray_TYPE(array) == NPY_UBYTE) return FROM(uint8);
    if (swapped || !PyArray_ISSIGNED(array)) return NULL;
    return size == 8 ? FROM(int64) : size == 4 ? FROM(int32) : size == 1 ? FROM(int8) : NULL;
}

int pb_view_init(pb_view *view, PyArrayObject *array, int ndim, const npy_intp *shape, bool is_double) {
    const bool same_type = PyArray_TYPE(array) == (is_double ? NPY_DOUBLE : NPY_FLOAT);
    const bool swapped = PyArray_ISBYTESWAPPED(array);
    view->data = PyArray_BYTES(array);
    view->real_size = is_double ? 8 : 4;
    view->is_real = same_type && !swapped && PyArray_ISALIGNED(array);
    view->gather = gather_for(array, is_double);
    view->scatter = !same_type ? NULL
                    : swapped  ? (is_double ? scatter_swapped_double : scatter_swapped_float)
                               : (is_double ? scatter_double : scatter_float);
    if (!view->gather) {
        PyErr_Format(PyExc_TypeError, "a kernel cannot read dtype %S", PyArray_DESCR(array));
        return -1;
    }
    const int missing = ndim - PyArray_NDIM(array);
    if (missing < 0) goto mismatched;
    view->ndim = 0;
    for (int axis = 0; axis < ndim; axis++) {
        const npy_intp size = axis < missing ? 1 : PyArray_DIM(array, axis - missing);
        if (size != 1 && size != shape[axis]) goto mismatched;
        if (shape[axis] == 1) continue;
        const npy_intp stride = size == 1 ? 0 : PyArray_STRIDE(array, axis - missing);
        if (view->ndim && view->strides[view->ndim - 1] == stride * shape[axis])
            view->shape[view->ndim - 1] *= shape[axis];
        else
            view->shape[view->ndim++] = shape[axis];
        view->strides[view->ndim - 1] = stride;
    }
    if (view->ndim == 0) view->ndim = 1, view->shape[0] = 1, view->strides[0] = view->real_size;
    return 0;
mismatched:
    PyErr_SetString(PyExc_ValueError, "an operand does not broadcast to the kernel's shape");
    return -1;
}

void pb_view_constant(pb_view *view, double *value, int64_t count, bool is_double) {
    view->data = (char *)value;
    view->ndim = 1, view->shape[0] = count, view->strides[0] = 0;
    view->real_size = is_double ? 8 : 4;
    view->is_real = false;
    view->gather = FROM(double), view->scatter = NULL;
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
    if (!view->is_real || view->strides[last] != view->real_size) return NULL;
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
        block += stretch * view->real_size;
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

/* Moves whole rows of a view whose columns are dense. Going down the columns uses each cache line once. */
static inline __attribute__((always_inline)) void move_columns(char *array, npy_intp stride, char *block,
                                                               int64_t rows, int64_t width, size_t size,
                                                               bool gathers) {
    for (int64_t column = 0; column < width; column++, array += stride, block += size) {
#pragma GCC unroll 8
        for (int64_t row = 0; row < rows; row++) {
            char *in_array = array + row * size, *in_block = block + row * width * size;
            memcpy(gathers ? in_block : in_array, gathers ? in_array : in_block, size);
        }
    }
}

static inline __attribute__((always_inline)) void move(const pb_view *view, int64_t position, int64_t count,
                                                       char *block, bool gathers) {
    const int last = view->ndim - 1, size = view->real_size;
    const int64_t width = view->shape[last];
    const bool by_columns = last > 0 && view->is_real && view->strides[last - 1] == size && width > 0;
    while (by_columns && count >= 2 * width && position % width == 0) {
        npy_intp index[NPY_MAXDIMS];
        char *array = view->data + locate(view, position, index);
        const int64_t room = view->shape[last - 1] - index[last - 1];
        const int64_t rows = room < count / width ? room : count / width;
        if (size == 4)
            move_columns(array, view->strides[last], block, rows, width, 4, gathers);
        else
            move_columns(array, view->strides[last], block, rows, width, 8, gathers);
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
    for (; done < count; done *= 2)
        memcpy(block + done * view->real_size, block,
               (size_t)(done < count - done ? done : count - done) * view->real_size);
}

void pb_view_scatter(const pb_view *view, int64_t position, int64_t count, char *block) {
    move(view, position, count, block, false);
}

void pb_view_accumulate(const pb_view *view, int64_t position, int64_t count, char *block, double *sums) {
    const pb_mover add = view->real_size == 8 ? accumulate_double : accumulate_float;
    traverse(view, position, count, block, add, (char *)sums, 8 / view->real_size);
}
