/* The types that an array's elements may have, and how runs of them are converted. */
#ifndef PAGEBIND_ELEMENTS_H
#define PAGEBIND_ELEMENTS_H

#include "extension.h"

/* In the order of their categories: flags, integers, floats, complex numbers. */
typedef enum {
    PB_BOOL,
    PB_UINT8, PB_INT8, PB_INT16, PB_INT32, PB_INT64, PB_UINT16, PB_UINT32, PB_UINT64,
    PB_FLOAT16, PB_BFLOAT16, PB_FLOAT32, PB_FLOAT64,
    PB_COMPLEX64, PB_COMPLEX128,
    /* No tensor has these, but an array may. */
    PB_SWAPPED_FLOAT32, PB_SWAPPED_FLOAT64,
    PB_OTHER_ELEMENT,
} pb_element;

pb_element pb_element_of(PyArray_Descr *dtype);

/* A new reference, or NULL with an exception set. */
PyArray_Descr *pb_dtype_of(pb_element element);

int pb_size_of(pb_element element);

static inline bool pb_is_whole(pb_element element) { return element <= PB_UINT64; }

/* What kernels compute in: float32, float64, int32 or int64, whichever is the narrowest to hold `element`. */
pb_element pb_lanes_for(pb_element element);

/* Moves `count` elements between an array, where they are `stride` bytes apart, and a dense block. */
typedef void (*pb_mover)(char *array, npy_intp stride, char *block, int64_t count);

/* The block's type is one that kernels compute in, or the array's own. Otherwise these give NULL. */
pb_mover pb_gatherer(pb_element array, pb_element block);
pb_mover pb_scatterer(pb_element array, pb_element block);

#endif
