/* Output arrays. malloc hands large blocks back to the system, and faulting them in again takes longer than
 * a cheap kernel, so freed blocks are kept for reuse, within bounds. NumPy calls in here with the GIL held. */
#include "extension.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)
#define SMALLEST_BLOCK (MIB / 32)
#define HUGE_PAGE (2 * MIB)
#define MOST_SPARE_BLOCKS 128
#define MOST_SPARE_BYTES (512 * MIB)
#define RECLAIMABLE_BLOCK (32 * MIB)

/* A block starts with its capacity. Half a page keeps stores to it from aliasing, in the processor's
 * 12-bit address comparison, with loads from an input that malloc placed at the start of a page. */
#define HEADER 2048

static char *spare[MOST_SPARE_BLOCKS]; /* oldest first */
static int spare_count;
static size_t spare_bytes, used_bytes, peak_bytes;
static PyObject *handler;

static size_t capacity_of(const char *block) { return *(const size_t *)block; }

static char *take_spare(int index) {
    char *block = spare[index];
    memmove(spare + index, spare + index + 1, (size_t)(--spare_count - index) * sizeof *spare);
    spare_bytes -= capacity_of(block);
    return block;
}

static void trim_to(size_t bytes) {
    while (spare_bytes > bytes) free(take_spare(0));
}

static char *new_block(size_t bytes) {
    /* Spare blocks of the wrong sizes may not raise the process's peak by much. */
    if (used_bytes + bytes > peak_bytes) peak_bytes = used_bytes + bytes;
    trim_to(peak_bytes + peak_bytes / 4 + 16 * MIB - used_bytes - bytes);
    bool huge = bytes >= HUGE_PAGE;
    void *block;
    while (posix_memalign(&block, huge ? HUGE_PAGE : 4096, HEADER + bytes)) {
        if (!spare_count) return NULL;
        trim_to(0);
    }
#ifdef MADV_HUGEPAGE
    if (huge) madvise(block, HEADER + bytes, MADV_HUGEPAGE);
#endif
    *(size_t *)block = bytes;
    return block;
}

static void *block_malloc(void *context, size_t bytes) {
    char *block = NULL;
    for (int i = spare_count - 1; i >= 0 && !block; i--) { /* the newest is the likeliest to be in cache */
        size_t capacity = capacity_of(spare[i]);
        if (bytes <= capacity && capacity - bytes <= bytes / 8) block = take_spare(i);
    }
    if (!block && !(block = new_block(bytes))) return NULL;
    used_bytes += capacity_of(block);
    if (used_bytes > peak_bytes) peak_bytes = used_bytes;
    return block + HEADER;
}

static void block_free(void *context, void *data, size_t unused) {
    if (!data) return;
    char *block = (char *)data - HEADER;
    size_t capacity = capacity_of(block);
    used_bytes -= capacity;
    if (capacity < SMALLEST_BLOCK || capacity > MOST_SPARE_BYTES) {
        free(block);
        return;
    }
#ifdef MADV_FREE
    /* The system may take these pages whenever it needs them. The first holds the header. */
    if (capacity >= RECLAIMABLE_BLOCK) madvise(block + HUGE_PAGE, (capacity / HUGE_PAGE - 1) * HUGE_PAGE, MADV_FREE);
#endif
    trim_to(MOST_SPARE_BYTES - capacity);
    if (spare_count == MOST_SPARE_BLOCKS) free(take_spare(0));
    spare[spare_count++] = block;
    spare_bytes += capacity;
}

static void *block_calloc(void *context, size_t count, size_t size) {
    void *data = block_malloc(context, count * size);
    return data ? memset(data, 0, count * size) : NULL;
}

static void *block_realloc(void *context, void *data, size_t bytes) {
    void *moved = block_malloc(context, bytes);
    if (moved && data) {
        size_t capacity = capacity_of((char *)data - HEADER);
        memcpy(moved, data, capacity < bytes ? capacity : bytes);
        block_free(context, data, capacity);
    }
    return moved;
}

static PyDataMem_Handler allocator = {"pagebind", 1, {NULL, block_malloc, block_calloc, block_realloc, block_free}};

/* Takes over the reference to `dtype`. */
static PyObject *new_array(int ndim, const npy_intp *shape, PyArray_Descr *dtype) {
    double bytes = (double)PyDataType_ELSIZE(dtype);
    for (int i = 0; i < ndim; i++) bytes *= (double)shape[i];
    if (!PyTypeNum_ISNUMBER(dtype->type_num)) return PyArray_Empty(ndim, shape, dtype, 0);
    if (bytes < SMALLEST_BLOCK || PB_EXACT_BUFFERS)
        return PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, shape, NULL, NULL, 0, NULL);

    PyObject *usual = PyDataMem_SetHandler(handler);
    if (!usual) {
        Py_DECREF(dtype);
        return NULL;
    }
    PyObject *array = PyArray_Empty(ndim, shape, dtype, 0), *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject *ours = PyDataMem_SetHandler(usual);
    Py_DECREF(usual);
    if (!ours) Py_CLEAR(array);
    Py_XDECREF(ours);
    if (type) PyErr_Restore(type, error, traceback);
    return array;
}

PyObject *pb_empty(int ndim, const npy_intp *shape, int typenum) {
    PyArray_Descr *dtype = PyArray_DescrFromType(typenum);
    return dtype ? new_array(ndim, shape, dtype) : NULL;
}

static PyObject *empty(PyObject *module, PyObject *const *values, Py_ssize_t given) {
    if (given != 2) return PyErr_Format(PyExc_TypeError, "empty takes a shape and a dtype, but got %zd values", given);
    npy_intp shape[NPY_MAXDIMS];
    PyArray_Descr *dtype;
    int ndim = PyArray_IntpFromSequence(values[0], shape, NPY_MAXDIMS);
    if (ndim < 0) return NULL;
    if (ndim > NPY_MAXDIMS) return PyErr_Format(PyExc_ValueError, "a shape has at most %d dimensions", NPY_MAXDIMS);
    return PyArray_DescrConverter(values[1], &dtype) ? new_array(ndim, shape, dtype) : NULL;
}

static PyObject *dense(PyObject *module, PyObject *const *values, Py_ssize_t given) {
    if (given < 1 || given > 2 || !PyArray_Check(values[0]))
        return PyErr_Format(PyExc_TypeError, "dense takes a NumPy array and, optionally, a dtype");
    PyArrayObject *array = (PyArrayObject *)values[0];
    PyArray_Descr *dtype = NULL;
    if (given == 2 && !PyArray_DescrConverter2(values[1], &dtype)) return NULL;
    int type = dtype ? dtype->type_num : PyArray_TYPE(array);
    Py_XDECREF((PyObject *)dtype);
    if (type == PyArray_TYPE(array) && PyArray_ISCARRAY_RO(array)) return Py_NewRef(values[0]);
    PyObject *copy = pb_empty(PyArray_NDIM(array), PyArray_DIMS(array), type);
    if (copy && PyArray_CopyInto((PyArrayObject *)copy, array) < 0) Py_CLEAR(copy);
    return copy;
}

static PyObject *spare_size(PyObject *module, PyObject *unused) { return PyLong_FromSize_t(spare_bytes); }

static PyMethodDef functions[] = {
    {"empty", PB_FASTCALL(empty), "empty(shape, dtype): numpy.empty, reusing large blocks."},
    {"dense", PB_FASTCALL(dense), "dense(array, dtype=None): the array, or a copy of it, as kernels take it."},
    {"spare_bytes", spare_size, METH_NOARGS, "The size of the freed blocks that are kept for reuse."},
    {NULL, NULL, 0, NULL},
};

int pb_add_memory(PyObject *module) {
    handler = PyCapsule_New(&allocator, "mem_handler", NULL);
    return handler ? PyModule_AddFunctions(module, functions) : -1;
}
