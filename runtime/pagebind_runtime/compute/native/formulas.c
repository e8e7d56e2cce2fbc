/* Python's two ways into the driver: a launcher for any operands, and an entry that takes the common call
 * from an operation's arguments to its result without running any Python. */
#include "driver.h"

#include <string.h>

typedef enum { PLAIN, REDUCTION, INPLACE, KEEPDIM } mode;

typedef struct {
    pb_formula formula;
    char rules[PB_MAX_OPERANDS]; /* for each input's shape: 'c'hannels, 'e'xpands, a 'h'alf, or '-' */
    mode mode;
    int has_dim, max_ndim;
    PyObject *tensor_type, *data_name, *general, *finish;
} entry;

static void free_entry(PyObject *capsule) {
    entry *entry = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(entry->tensor_type);
    Py_XDECREF(entry->data_name);
    Py_XDECREF(entry->general);
    Py_XDECREF(entry->finish);
    PyMem_Free(entry);
}

/* A built-in function that owns a copy of `prototype`. */
static PyObject *bound_function(PyMethodDef *definition, const entry *prototype) {
    entry *copy = PyMem_Malloc(sizeof *copy);
    if (!copy) return PyErr_NoMemory();
    *copy = *prototype;
    PyObject *capsule = PyCapsule_New(copy, NULL, free_entry);
    if (!capsule) {
        PyMem_Free(copy);
        return NULL;
    }
    Py_XINCREF(copy->tensor_type);
    Py_XINCREF(copy->data_name);
    Py_XINCREF(copy->general);
    Py_XINCREF(copy->finish);
    PyObject *function = PyCFunction_New(definition, capsule);
    Py_DECREF(capsule);
    return function;
}

static int drive(const pb_formula *formula, bool is_double, int ndim, const npy_intp *shape,
                 PyObject *const *operands, const double *scalars, pb_outcome *outcome) {
    const pb_space space = {ndim, shape, NULL};
    return pb_drive(formula, is_double ? PB_FLOAT64 : PB_FLOAT32, space, operands, scalars, outcome);
}

/* launch(is_double, shape, operands, scalars) -> (code, total). It replaces each True in the list `operands`
 * with a new array for that result. */
static PyObject *launch(PyObject *capsule, PyObject *const *args, Py_ssize_t count) {
    const pb_formula *formula = &((entry *)PyCapsule_GetPointer(capsule, NULL))->formula;
    if (count != 4 || !PyTuple_Check(args[1]) || !PyList_Check(args[2]) || !PyTuple_Check(args[3]) ||
        PyTuple_Size(args[1]) > NPY_MAXDIMS || PyTuple_Size(args[1]) < formula->has_rows ||
        PyList_Size(args[2]) != formula->operands || PyTuple_Size(args[3]) != formula->scalars)
        return PyErr_Format(PyExc_TypeError, "%s expects a flag, a shape, a list of %d arrays and %d scalars",
                            formula->kernel->name, formula->operands, formula->scalars);
    const bool is_double = args[0] == Py_True;
    const int ndim = (int)PyTuple_Size(args[1]);
    npy_intp shape[NPY_MAXDIMS];
    for (int axis = 0; axis < ndim; axis++)
        if ((shape[axis] = PyLong_AsSsize_t(PyTuple_GetItem(args[1], axis))) < 0)
            return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "a size is negative: %R", args[1]);
    double scalars[PB_MAX_PARAMS];
    for (int i = 0; i < formula->scalars; i++)
        if ((scalars[i] = PyFloat_AsDouble(PyTuple_GetItem(args[3], i))) == -1 && PyErr_Occurred()) return NULL;
    PyObject *operands[PB_MAX_OPERANDS];
    for (int i = 0; i < formula->operands; i++) {
        if (!(operands[i] = PyList_GetItem(args[2], i))) return NULL;
        if (operands[i] != Py_True) continue;
        operands[i] =
            pb_empty(ndim - pb_is_per_row(formula->roles[i]), shape, is_double ? NPY_DOUBLE : NPY_FLOAT);
        if (!operands[i] || PyList_SetItem(args[2], i, operands[i]) < 0) return NULL;
    }
    pb_outcome outcome;
    if (drive(formula, is_double, ndim, shape, operands, scalars, &outcome) < 0) return NULL;
    return Py_BuildValue("(id)", outcome.code, outcome.total);
}

/* Whether `array` plainly meets its rule, and broadcasts as it is against the first `ndim` axes of `first`. */
static bool fits(PyArrayObject *array, char rule, PyArrayObject *first, int ndim) {
    const int missing = ndim - PyArray_NDIM(array);
    if (rule == 'c' && (PyArray_NDIM(array) != 1 || ndim == 0)) return false;
    if (rule == 'c' && PyArray_DIM(array, 0) == 1) return true;
    if (rule == 'c' ? ndim != 2 : rule == 'e' ? missing < 0 : missing != 0) return false;
    for (int axis = missing; axis < ndim; axis++)
        if (PyArray_DIM(array, axis - missing) != PyArray_DIM(first, axis)) return false;
    return true;
}

/* Whether the arrays have one floating-point type, and shapes that need no closer look. */
static bool are_alike(const entry *entry, PyObject *const *arrays, int count) {
    for (int i = 0; i < count; i++)
        if (!PyArray_CheckExact(arrays[i])) return false;
    PyArrayObject *first = (PyArrayObject *)arrays[0];
    const int type = PyArray_TYPE(first), ndim = PyArray_NDIM(first);
    if ((type != NPY_FLOAT && type != NPY_DOUBLE) || !PyArray_IS_C_CONTIGUOUS(first)) return false;
    if (ndim > entry->max_ndim || ndim < entry->formula.has_rows) return false;
    for (int i = 0; i < count; i++) {
        PyArrayObject *array = (PyArrayObject *)arrays[i];
        const int own = ndim - pb_is_per_row(entry->formula.roles[i]);
        if (PyArray_TYPE(array) != type || !fits(array, entry->rules[i], first, own)) return false;
    }
    return true;
}

static bool read_scalars(PyObject *const *args, int count, double *scalars) {
    for (int i = 0; i < count; i++) {
        if (!PyFloat_Check(args[i]) && !PyLong_Check(args[i])) return false;
        if ((scalars[i] = PyFloat_AsDouble(args[i])) == -1 && PyErr_Occurred()) return PyErr_Clear(), false;
    }
    return true;
}

/* `dim` counted from the front, or -1 if it is not plainly an axis. */
static int axis_of(PyObject *dim, int ndim) {
    int overflow = 0;
    const long axis = PyLong_CheckExact(dim) ? PyLong_AsLongAndOverflow(dim, &overflow) : ndim;
    return overflow || axis < -ndim || axis >= ndim ? -1 : (int)(axis < 0 ? axis + ndim : axis);
}

static bool is_named(PyObject *value, const char *name) {
    return PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, name) == 0;
}

/* The result, NotImplemented if the call is not the common one (or fails a check), or NULL. */
static PyObject *run_common(const entry *entry, PyObject **operands, PyObject *const *rest, bool has_tensors) {
    const pb_formula *formula = &entry->formula;
    const int inputs = formula->operands - 1;
    double scalars[PB_MAX_PARAMS];
    if (!are_alike(entry, operands, inputs) || !read_scalars(rest, formula->scalars, scalars))
        return PB_NOT_IMPLEMENTED;
    rest += formula->scalars;
    PyArrayObject *first = (PyArrayObject *)operands[0];
    const int type = PyArray_TYPE(first), ndim = PyArray_NDIM(first);
    const int output_ndim = ndim - pb_is_per_row(formula->roles[inputs]);
    PyObject *option = entry->mode == PLAIN ? Py_False : *rest++;
    if (entry->has_dim && axis_of(*rest, ndim) != ndim - 1) return PB_NOT_IMPLEMENTED;

    double divisor = 1;
    const bool reduces = entry->mode == REDUCTION && !is_named(option, "none");
    const bool in_place = entry->mode == INPLACE && option == Py_True && !has_tensors && inputs == 1;
    if (reduces && is_named(option, "mean"))
        for (int axis = 0; axis < output_ndim; axis++) divisor *= (double)PyArray_DIM(first, axis);
    else if (reduces && is_named(option, "batchmean"))
        divisor = ndim ? (double)PyArray_DIM(first, 0) : 1;
    else if (entry->mode == REDUCTION ? reduces && !is_named(option, "sum") : option != Py_False && !in_place)
        return PB_NOT_IMPLEMENTED;
    if (in_place && !PyArray_ISWRITEABLE(first)) return PB_NOT_IMPLEMENTED;

    PyObject *result =
        in_place ? Py_NewRef(operands[0]) : pb_empty(reduces ? 0 : output_ndim, PyArray_DIMS(first), type);
    if (!result) return NULL;
    operands[inputs] = reduces ? Py_None : result;
    /* The array's own shape may be reallocated by another thread while the GIL is released. */
    npy_intp shape[NPY_MAXDIMS];
    for (int axis = 0; axis < ndim; axis++) shape[axis] = PyArray_DIM(first, axis);
    pb_outcome outcome;
    const int status = drive(formula, type == NPY_DOUBLE, ndim, shape, operands, scalars, &outcome);
    if (status < 0 || outcome.code) {
        Py_DECREF(result);
        return status < 0 ? NULL : PB_NOT_IMPLEMENTED;
    }
    void *value = PyArray_DATA((PyArrayObject *)result);
    if (reduces && type == NPY_DOUBLE) *(double *)value = outcome.total / divisor;
    if (reduces && type == NPY_FLOAT) *(float *)value = (float)(outcome.total / divisor);
    return result;
}

/* A view of half of a plain array, starting at `start` along `axis`. It does not keep the array alive. */
static PyObject *half_of(PyArrayObject *whole, const npy_intp *shape, int axis, npy_intp start) {
    PyObject *dtype = Py_NewRef((PyObject *)PyArray_DESCR(whole));
    char *data = PyArray_BYTES(whole) + start * PyArray_STRIDE(whole, axis);
    return PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)dtype, PyArray_NDIM(whole), shape,
                                PyArray_STRIDES(whole), data, 0, NULL);
}

/* `run_common` for a formula over the two halves of `value`. */
static PyObject *run_halved(const entry *entry, PyObject *value, PyObject *const *rest) {
    const pb_formula *formula = &entry->formula;
    PyArrayObject *whole = (PyArrayObject *)value;
    double scalars[PB_MAX_PARAMS];
    if (!are_alike(entry, &value, 1) || !PyArray_SIZE(whole) || !read_scalars(rest, formula->scalars, scalars))
        return PB_NOT_IMPLEMENTED;
    const int type = PyArray_TYPE(whole), ndim = PyArray_NDIM(whole);
    const int axis = entry->has_dim ? axis_of(rest[formula->scalars], ndim) : ndim - 1;
    if (axis < 0 || PyArray_DIM(whole, axis) % 2) return PB_NOT_IMPLEMENTED;
    npy_intp shape[NPY_MAXDIMS];
    for (int i = 0; i < ndim; i++) shape[i] = PyArray_DIM(whole, i) / (i == axis ? 2 : 1);

    PyObject *low = half_of(whole, shape, axis, 0);
    PyObject *high = low ? half_of(whole, shape, axis, shape[axis]) : NULL;
    PyObject *result = high ? pb_empty(ndim, shape, type) : NULL, *operands[] = {low, high, result};
    pb_outcome outcome = {0};
    if (result && drive(formula, type == NPY_DOUBLE, ndim, shape, operands, scalars, &outcome) < 0)
        Py_CLEAR(result);
    Py_XDECREF(low);
    Py_XDECREF(high);
    if (!result || !outcome.code) return result;
    Py_DECREF(result);
    return PB_NOT_IMPLEMENTED;
}

/* Takes the tensors, the scalars, then the mode's argument and `dim` if the operation has them. */
static PyObject *enter(PyObject *capsule, PyObject *const *args, Py_ssize_t count) {
    const entry *entry = PyCapsule_GetPointer(capsule, NULL);
    const bool halved = entry->rules[0] == 'h';
    const int inputs = halved ? 1 : entry->formula.operands - 1;
    if (count != inputs + entry->formula.scalars + (entry->mode != PLAIN) + entry->has_dim)
        return PyErr_Format(PyExc_TypeError, "wrong number of arguments for %s", entry->formula.kernel->name);
    PyObject *operands[PB_MAX_OPERANDS], *result = NULL;
    bool has_tensors = false;
    int held = 0;
    for (; held < inputs; held++) {
        PyObject *value = args[held];
        const bool is_tensor =
            !PyArray_CheckExact(value) && PyObject_TypeCheck(value, (PyTypeObject *)entry->tensor_type);
        has_tensors |= is_tensor;
        if (!(operands[held] = is_tensor ? PyObject_GetAttr(value, entry->data_name) : Py_NewRef(value))) break;
    }
    if (held == inputs)
        result = halved ? run_halved(entry, operands[0], args + 1)
                        : run_common(entry, operands, args + inputs, has_tensors);
    while (held) Py_DECREF(operands[--held]);
    if (!result || (result != Py_NotImplemented && !has_tensors)) return result;
    PyObject *finished = result == Py_NotImplemented ? pb_call(entry->general, NULL, args, count)
                                                     : pb_call(entry->finish, result, args, count);
    Py_DECREF(result);
    return finished;
}

static PyMethodDef launch_definition = {"launch", PB_FASTCALL(launch), NULL};
static PyMethodDef enter_definition = {"formula", PB_FASTCALL(enter), NULL};

static PyObject *formula_launcher(PyObject *module, PyObject *args) {
    entry entry = {0};
    PyObject *kernel;
    const char *roles;
    long long cost;
    if (!PyArg_ParseTuple(args, "OsL", &kernel, &roles, &cost)) return NULL;
    return pb_formula_init(&entry.formula, kernel, roles, cost) < 0
               ? NULL
               : bound_function(&launch_definition, &entry);
}

static PyObject *formula_entry(PyObject *module, PyObject *args) {
    entry entry = {0};
    PyObject *kernel;
    const char *roles, *rules, *option;
    long long cost;
    if (!PyArg_ParseTuple(args, "OsLsspiO!OO", &kernel, &roles, &cost, &rules, &option, &entry.has_dim,
                          &entry.max_ndim, &PyType_Type, &entry.tensor_type, &entry.general, &entry.finish) ||
        pb_formula_init(&entry.formula, kernel, roles, cost) < 0)
        return NULL;
    entry.mode = !strcmp(option, "reduction") ? REDUCTION
                 : !strcmp(option, "inplace") ? INPLACE
                 : !strcmp(option, "keepdim") ? KEEPDIM
                                              : PLAIN;
    const size_t inputs = strspn(roles, "rR");
    if (roles[0] != 'r' || pb_access(roles[inputs]) != 'w' || roles[inputs + 1] || strlen(rules) != inputs ||
        (entry.mode == REDUCTION) != entry.formula.has_total || (rules[0] == 'h' && strcmp(roles, "rrw")))
        return PyErr_Format(PyExc_TypeError, "%s must read arrays and write one", entry.formula.kernel->name);
    memcpy(entry.rules, rules, inputs);
    if (!(entry.data_name = PyUnicode_InternFromString("_data"))) return NULL;
    PyObject *function = bound_function(&enter_definition, &entry);
    Py_DECREF(entry.data_name);
    return function;
}

static PyMethodDef functions[] = {
    {"formula_launcher", formula_launcher, METH_VARARGS, "A function that runs a formula's kernel."},
    {"formula_entry", formula_entry, METH_VARARGS, "A function that makes an operation's common call."},
    {NULL, NULL, 0, NULL},
};

int pb_add_formulas(PyObject *module) { return PyModule_AddFunctions(module, functions); }
