/* Reads and writes any NumPy array as one flat run of reals, a block at a time. */
#ifndef PAGEBIND_VIEWS_H
#define PAGEBIND_VIEWS_H

#include "extension.h"

/* Moves `count` elements between an array, where they are `stride` bytes apart, and a dense block. */
typedef void (*pb_mover)(char *array, npy_intp stride, char *block, int64_t count);

/* An array broadcast to a shape, with every pair of axes merged that can be. It has at least one axis. */
typedef struct {
    char *data;
    int ndim;
    int real_size;
    bool is_real; /* its elements are aligned, native and of the kernel's type */
    pb_mover gather, scatter;
    npy_intp shape[NPY_MAXDIMS], strides[NPY_MAXDIMS];
} pb_view;

/* Returns 0, or -1 with an exception set if the array does not broadcast or has a type that is not read. */
int pb_view_init(pb_view *view, PyArrayObject *array, int ndim, const npy_intp *shape, bool is_double);

/* A view of one double, repeated `count` times. */
void pb_view_constant(pb_view *view, double *value, int64_t count, bool is_double);

/* Where elements [position, position + count) lie if a kernel can use them in place, or else NULL. */
char *pb_view_run(const pb_view *view, int64_t position, int64_t count);

/* The number of elements after which a view that is broadcast along its first axis repeats; else 0. */
int64_t pb_view_period(const pb_view *view);

void pb_view_gather(const pb_view *view, int64_t position, int64_t count, char *block);
void pb_view_scatter(const pb_view *view, int64_t position, int64_t count, char *block);

/* Adds a block to `sums`, which stands in for the view's dense array with a double for each element. */
void pb_view_accumulate(const pb_view *view, int64_t position, int64_t count, char *block, double *sums);

#endif
