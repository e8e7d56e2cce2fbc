/* The dtype in which operands meet. */
#include "tensor.h"

static bool is_unsigned(pb_element element) { return element == PB_UINT8 || element >= PB_UINT16; }

static pb_element complex_of(pb_element element) {
    return element == PB_FLOAT64 || element == PB_COMPLEX128 ? PB_COMPLEX128 : PB_COMPLEX64;
}

/* The higher category wins outright, so int64 with float32 is float32; a complex type keeps a float's width. */
static pb_element promote_pair(pb_element a, pb_element b) {
    const pb_element low = a < b ? a : b, high = a < b ? b : a;
    if (low == high || high == PB_OTHER_ELEMENT || low == PB_BOOL) return high == PB_OTHER_ELEMENT ? low : high;
    if (high >= PB_COMPLEX64) return high == PB_COMPLEX128 ? high : complex_of(low);
    if (!pb_is_whole(high)) return low == PB_FLOAT16 && high == PB_BFLOAT16 ? PB_FLOAT32 : high;
    if (is_unsigned(low) == is_unsigned(high)) return high;
    const pb_element with_sign = is_unsigned(low) ? high : low;
    const int needed = 2 * pb_size_of(is_unsigned(low) ? low : high);
    if (pb_size_of(with_sign) >= needed) return with_sign;
    return needed == 2 ? PB_INT16 : needed == 4 ? PB_INT32 : needed == 8 ? PB_INT64 : PB_FLOAT64;
}

int pb_promote(pb_promotion *promotion, PyObject *value) {
    pb_element element;
    int rank = 0;
    if (pb_is_tensor(value)) {
        pb_tensor *tensor = pb_tensor_of(value);
        if (!tensor) return -1;
        element = pb_element_of(PyArray_DESCR(pb_array(tensor))), rank = PyArray_NDIM(pb_array(tensor)) ? 2 : 1;
        if (element > PB_COMPLEX128) {
            PyErr_Format(PyExc_RuntimeError, "nothing is computed in dtype %S: cast the tensor first", PyArray_DESCR(pb_array(tensor)));
            return -1;
        }
    } else if (PyFloat_Check(value)) {
        element = pb_shared.default_float;
    } else if (PyLong_Check(value)) {
        element = PyBool_Check(value) ? PB_BOOL : PB_INT64;
    } else if (PyComplex_Check(value)) {
        element = complex_of(pb_shared.default_float);
    } else {
        PyObject *name = PyType_GetName(Py_TYPE(value));
        if (name) PyErr_Format(PyExc_TypeError, "expected a Tensor, an array or a number, got %U", name);
        Py_XDECREF(name);
        return -1;
    }
    promotion->by_rank[rank] = promote_pair(promotion->by_rank[rank], element);
    return 0;
}

/* Within a category, tensors decide before 0-d tensors, and those before numbers. */
pb_element pb_promoted(const pb_promotion *promotion) {
    pb_element result = PB_OTHER_ELEMENT;
    for (int rank = 0; rank < 3; rank++) {
        const pb_element stronger = promotion->by_rank[rank];
        if (stronger == PB_OTHER_ELEMENT) continue;
        if (result == PB_OTHER_ELEMENT || pb_category_of(stronger) >= pb_category_of(result))
            result = stronger;
        else if (pb_category_of(stronger) == PB_FLOATS)
            result = complex_of(stronger);
    }
    return result;
}

static PyObject *result_dtype(PyObject *module, PyObject *const *values, Py_ssize_t count) {
    pb_promotion promotion = PB_NOTHING_PROMOTED;
    for (Py_ssize_t i = 0; i < count; i++)
        if (pb_promote(&promotion, values[i]) < 0) return NULL;
    return (PyObject *)pb_dtype_of(count ? pb_promoted(&promotion) : pb_shared.default_float);
}

static pb_element element_named(PyObject *dtype) {
    const pb_element element = PyArray_DescrCheck(dtype) ? pb_element_of((PyArray_Descr *)dtype) : PB_OTHER_ELEMENT;
    if (element <= PB_COMPLEX128) return element;
    PyErr_Format(PyExc_TypeError, "nothing is computed in dtype %S", dtype);
    return PB_OTHER_ELEMENT;
}

static PyObject *promote_dtypes(PyObject *module, PyObject *const *values, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "promote_pair takes two dtypes");
    if (values[0] == values[1]) return Py_NewRef(values[0]);
    const pb_element first = element_named(values[0]), second = PyErr_Occurred() ? first : element_named(values[1]);
    return PyErr_Occurred() ? NULL : (PyObject *)pb_dtype_of(promote_pair(first, second));
}

static PyObject *set_default_float(PyObject *module, PyObject *dtype) {
    const pb_element element = element_named(dtype);
    if (element == PB_OTHER_ELEMENT) return NULL;
    pb_shared.default_float = element;
    return PB_NONE;
}

static PyMethodDef functions[] = {
    {"result_dtype", PB_FASTCALL(result_dtype), "NumPy's dtype for an operation on these Tensors and numbers."},
    {"promote_pair", PB_FASTCALL(promote_dtypes), "NumPy's dtype for an operation on tensors of these two."},
    {"set_default_float", set_default_float, METH_O, "Sets the dtype that a Python float stands for."},
    {NULL, NULL, 0, NULL},
};

int pb_add_promotion(PyObject *module) { return PyModule_AddFunctions(module, functions); }
