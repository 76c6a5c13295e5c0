/* Custom operators that are written in Python. Tensors travel as copies, so nothing that the
 * user's function keeps can point into a session. */
#include <stdio.h>
#include <string.h>

#include "signals.h"

/* Calls a method with a list of each input's (type, shape, bytes), the node's attributes, and the
 * count of outputs. Gives a list with an item for each of those. */
static PyObject *call_method(PyObject *operator, const char * method, const ulna_call *call,
                             bool has_data) {
    PyObject *inputs = PyList_New(0);
    for (size_t i = 0; inputs && i < call->input_count; i++) {
        const ulna_value *x = call->inputs[i];
        append(&inputs, !x ? Py_NewRef(Py_None)
                           : Py_BuildValue("sNy#", ulna_type_name(x->type), from_shape(&x->shape),
                                           has_data && x->size ? (const char *)x->data : "",
                                           (Py_ssize_t)(has_data ? x->size : 0)));
    }
    return PyObject_CallMethod(operator, method, "Ny#n", inputs, call->attrs ? call->attrs : "",
                               (Py_ssize_t)call->node->attrs_size, (Py_ssize_t)call->output_count);
}

static bool take_output(PyObject *item, ulna_value *output, bool has_data) {
    ulna_type type;
    ulna_shape shape;
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!item || !PyArg_ParseTuple(item, "O&O&y#", to_type, &type, to_shape, &shape, &bytes, &size))
        return false;
    if (!has_data) {
        output->type = type;
        output->shape = shape;
        return true;
    }
    if (type != output->type || shape.rank != output->shape.rank || (size_t)size != output->size ||
        memcmp(shape.dims, output->shape.dims, (size_t)shape.rank * sizeof *shape.dims) != 0) {
        PyErr_Format(PyExc_ValueError, "output '%s' has not the type and shape that were foretold",
                     output->name);
        return false;
    }
    if (size > 0)
        memcpy(output->data, bytes, output->size);
    return true;
}

static ulna_status call_operator(PyObject *operator, const char * method, ulna_call *call,
                                 bool has_data) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *results = call_method(operator, method, call, has_data);
    bool has_worked = results != NULL;
    for (size_t i = 0; has_worked && i < call->output_count; i++)
        has_worked =
            take_output(PyList_GetItem(results, (Py_ssize_t)i), call->outputs[i], has_data);
    Py_XDECREF(results);
    if (!has_worked)
        end_call_with_exception();
    PyGILState_Release(state);
    if (has_worked)
        return ULNA_OK;
    snprintf(call->error->message, sizeof call->error->message, "its function raised an exception");
    return call->error->status = ULNA_ERROR_INVALID;
}

static ulna_status infer(void *operator, ulna_call * call) {
    return call_operator(operator, "_infer", call, false);
}

static ulna_status run(void *operator, ulna_call * call) {
    return call_operator(operator, "_run", call, true);
}

/* The caller must keep the operator alive for as long as anything of the runtime lives. */
FUNCTION(register_operator) {
    ulna_runtime *runtime = NULL;
    ulna_custom_op op = {sizeof op, .infer = infer, .run = run};
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&sO", to_runtime, &runtime, &op.name, &op.user))
        return NULL;
    return none_or_raise(ulna_runtime_register_op(runtime, &op, &error), &error);
}

PyMethodDef operator_functions[] = {EXPORT(register_operator), {0}};
