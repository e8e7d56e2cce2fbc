/* Reads and writes any NumPy array as one flat run of elements, a dense block at a time. */
#ifndef PAGEBIND_VIEWS_H
#define PAGEBIND_VIEWS_H

#include "elements.h"

/* The shape that arrays broadcast to, and the order in which its axes are walked: NULL, or outermost first. */
typedef struct {
    int ndim;
    const npy_intp *shape;
    const int *order;
} pb_space;

/* An array broadcast to a space, with every pair of axes merged that can be. It has at least one axis. */
typedef struct {
    char *data;
    int ndim;
    int lane_size;  /* of an element in a block */
    bool is_direct; /* its elements are aligned, and as a block holds them */
    pb_mover gather, scatter;
    npy_intp shape[NPY_MAXDIMS], strides[NPY_MAXDIMS];
} pb_view;

/* Blocks hold elements of the type `lanes`.
 * Returns 0, or -1 with an exception set if the array does not broadcast or has a type that is not read. */
int pb_view_init(pb_view *view, PyArrayObject *array, pb_space space, pb_element lanes);

/* A view of one value of the type `element`, repeated `count` times. */
void pb_view_constant(pb_view *view, void *value, pb_element element, int64_t count, pb_element lanes);

static inline bool pb_view_is_dense(const pb_view *view) {
    return view->ndim == 1 && view->is_direct && view->strides[0] == view->lane_size;
}

/* Whether it is a stack of transposed matrices, which are best moved PB_TILE rows at a time. */
bool pb_view_is_crosswise(const pb_view *view);
#define PB_TILE 16

/* Where elements [position, position + count) lie if a kernel can use them in place, or else NULL. */
char *pb_view_run(const pb_view *view, int64_t position, int64_t count);

/* The number of elements after which a view that is broadcast along its first axis repeats; else 0. */
int64_t pb_view_period(const pb_view *view);

void pb_view_gather(const pb_view *view, int64_t position, int64_t count, char *block);
void pb_view_scatter(const pb_view *view, int64_t position, int64_t count, char *block);

/* Adds a block of reals to `sums`, which stands in for the view's dense array with a double for each element. */
void pb_view_accumulate(const pb_view *view, int64_t position, int64_t count, char *block, double *sums);

#endif
