/* Between Python's objects and Ulna's. */
#include "core.h"

#include <string.h>

static PyObject *exception_for(ulna_status status) {
    switch (status) {
    case ULNA_ERROR_ARGUMENT:
    case ULNA_ERROR_INVALID:
    case ULNA_ERROR_LIMIT:
        return PyExc_ValueError;
    case ULNA_ERROR_IO:
        return PyExc_OSError;
    case ULNA_ERROR_UNSUPPORTED:
        return PyExc_NotImplementedError;
    case ULNA_ERROR_MEMORY:
        return PyExc_MemoryError;
    case ULNA_ERROR_DEADLINE:
        return PyExc_TimeoutError;
    default:
        return PyExc_RuntimeError;
    }
}

bool succeeds(ulna_status status, const ulna_error *error) {
    if (status != ULNA_OK)
        PyErr_Format(exception_for(status), "%s", error->message);
    return status == ULNA_OK;
}

PyObject *none_or_raise(ulna_status status, const ulna_error *error) {
    return succeeds(status, error) ? Py_NewRef(Py_None) : NULL;
}

int to_type(PyObject *name, void *type) {
    ulna_type *found = type;
    *found = ULNA_TYPE_UNKNOWN;
    if (name == Py_None)
        return true;
    while (PyUnicode_Check(name) && ulna_type_bytes(++*found, 1) > 0)
        if (PyUnicode_CompareWithASCIIString(name, ulna_type_name(*found)) == 0)
            return true;
    PyErr_Format(PyExc_TypeError, "Ulna has no tensors of %S", name);
    return false;
}

int to_shape(PyObject *sizes, void *shape) {
    ulna_shape *result = shape;
    *result = (ulna_shape){.rank = ULNA_UNKNOWN};
    if (sizes == Py_None)
        return true;
    Py_ssize_t rank = PySequence_Size(sizes);
    if (rank > ULNA_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "a tensor has at most %d axes, not %zd", ULNA_MAX_RANK,
                     rank);
    for (result->rank = 0; result->rank < rank && !PyErr_Occurred(); result->rank++) {
        PyObject *size = PySequence_GetItem(sizes, result->rank);
        result->dims[result->rank] =
            size && size != Py_None ? PyLong_AsLongLong(size) : ULNA_UNKNOWN;
        Py_XDECREF(size);
    }
    return !PyErr_Occurred();
}

int to_thread_pool(PyObject *capsule, void *pool) {
    return (*(ulna_thread_pool **)pool = PyCapsule_GetPointer(capsule, "thread pool")) != NULL;
}

int to_runtime(PyObject *capsule, void *runtime) {
    return (*(ulna_runtime **)runtime = PyCapsule_GetPointer(capsule, "runtime")) != NULL;
}

int to_graph(PyObject *capsule, void *graph) {
    return (*(ulna_graph **)graph = PyCapsule_GetPointer(capsule, "graph")) != NULL;
}

int to_model(PyObject *capsule, void *model) {
    return (*(ulna_model **)model = PyCapsule_GetPointer(capsule, "model")) != NULL;
}

const char **to_texts(PyObject *tuple, size_t *count) {
    Py_ssize_t length = tuple == Py_None ? 0 : PyTuple_Size(tuple);
    const char **texts = length < 0 ? NULL : PyMem_Calloc((size_t)length, sizeof *texts);
    if (!texts)
        return length < 0 ? NULL : (const char **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < length; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "z", &texts[i])) {
            PyMem_Free(texts);
            return NULL;
        }
    }
    *count = (size_t)length;
    return texts;
}

PyObject *from_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace")
                : Py_NewRef(Py_None);
}

PyObject *from_shape(const ulna_shape *shape) {
    if (shape->rank == ULNA_UNKNOWN)
        Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(shape->rank);
    for (int axis = 0; tuple && axis < shape->rank; axis++) {
        int64_t length = shape->dims[axis];
        PyObject *size = length == ULNA_UNKNOWN ? Py_NewRef(Py_None) : PyLong_FromLongLong(length);
        if (!size || PyTuple_SetItem(tuple, axis, size) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *from_tensor(const ulna_tensor *tensor, const char *name) {
    const ulna_quant *quant = &tensor->quant;
    Py_ssize_t size = (Py_ssize_t)quant->count * 4;
    return Py_BuildValue("NsNy#y#ii", from_text(name), ulna_type_name(tensor->type),
                         from_shape(&tensor->shape), size ? (const char *)quant->scales : NULL,
                         size, (const char *)quant->zero_points, size, quant->axis,
                         quant->block_size);
}

PyObject *from_made_tensor(const ulna_tensor *tensor) {
    return Py_BuildValue("nNN", (Py_ssize_t)tensor->id, PyBool_FromLong(tensor->is_constant),
                         from_tensor(tensor, tensor->name));
}

void append(PyObject **list, PyObject *item) {
    if (*list && (!item || PyList_Append(*list, item) < 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}
