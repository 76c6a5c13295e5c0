/* The session reads the inputs where they lie, and writes straight into new arrays. Only an output
 * whose shape depends on data, and a type that NumPy lacks, are copied. */
#include "run.h"

#include <string.h>

#include "signals.h"

/* An array that is lent to the session for one run. */
typedef struct loan {
    Py_buffer view;
    bool is_bound;
} loan;

ulna_type array_type_for(ulna_type type) {
    return type == ULNA_BFLOAT16 ? ULNA_FLOAT32
           : type == ULNA_INT4   ? ULNA_INT8
           : type == ULNA_UINT4  ? ULNA_UINT8
                                 : type;
}

PyObject *list_type_names(void) {
    PyObject *names = PyList_New(0);
    for (ulna_type type = 0; names && type <= ULNA_COMPLEX64; type++)
        append(&names, from_text(ulna_type_name(array_type_for(type))));
    return names;
}

static PyObject *type_name_for(const array_session *self, const ulna_value *value) {
    return PyList_GetItem(self->type_names, value->type);
}

/* The codes are the struct module's. Sizes tell the integers apart. */
static bool holds(const Py_buffer *view, ulna_type type) {
    static const char *const codes[] = {
        [ULNA_FLOAT32] = "f",   [ULNA_FLOAT16] = "e", [ULNA_FLOAT64] = "d", [ULNA_INT8] = "b",
        [ULNA_UINT8] = "B",     [ULNA_INT16] = "h",   [ULNA_UINT16] = "H",  [ULNA_INT32] = "il",
        [ULNA_UINT32] = "IL",   [ULNA_INT64] = "lq",  [ULNA_UINT64] = "LQ", [ULNA_BOOL] = "?",
        [ULNA_COMPLEX64] = "Z",
    };
    const char *format = view->format + (view->format[0] == '=' || view->format[0] == '@');
    return *format && strchr(codes[type], *format) &&
           (size_t)view->itemsize * 8 == ulna_type_bits(type) && view->ndim <= ULNA_MAX_RANK;
}

static bool view_as(PyObject *object, ulna_type type, Py_buffer *view) {
    if (PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return false;
    }
    if (holds(view, type) && (uintptr_t)view->buf % (size_t)view->itemsize == 0)
        return true;
    PyBuffer_Release(view);
    return false;
}

static bool view_input(const array_session *self, PyObject *object, const ulna_value *input,
                       Py_buffer *view) {
    ulna_type type = array_type_for(input->type);
    if (view_as(object, type, view))
        return true;
    PyObject *array = PyObject_CallFunction(self->coerce, "OON", object, type_name_for(self, input),
                                            from_text(input->name));
    bool is_viewed = array && view_as(array, type, view);
    if (array && !is_viewed)
        PyErr_Format(PyExc_ValueError, "input '%s' is given more than %d axes", input->name,
                     ULNA_MAX_RANK);
    Py_XDECREF(array);
    return is_viewed;
}

/* Copies the stored numbers of a value from or to an array of its shape. */
static void exchange(const ulna_value *value, const Py_buffer *view, bool to_array) {
    ulna_value stored = {.type = value->type, .shape = value->shape, .data = value->data};
    ulna_value array = {
        .type = array_type_for(value->type), .shape = value->shape, .data = view->buf};
    const ulna_value *from = to_array ? &stored : &array, *to = to_array ? &array : &stored;
    if (from->type == to->type && value->size > 0) {
        memcpy(to->data, from->data, value->size);
        return;
    }
    for (int64_t i = 0, count = ulna_shape_count(&value->shape); i < count; i++)
        ulna_value_set(to, i, ulna_value_get(from, i));
}

static ulna_status bind_buffer(const array_session *self, bool is_input, size_t index,
                               ulna_buffer *buffer, ulna_error *error) {
    return is_input ? ulna_session_bind_input(self->session, index, buffer, 0, error)
                    : ulna_session_bind_output(self->session, index, buffer, 0, error);
}

static bool bind(const array_session *self, bool is_input, size_t index, ulna_type type,
                 const ulna_shape *shape, loan *lent) {
    static int64_t nothing; /* an empty array may have no address */
    ulna_buffer_desc desc = {sizeof desc, type, *shape, .runtime = self->runtime};
    ulna_external memory = {sizeof memory, .pointer = lent->view.buf ? lent->view.buf : &nothing,
                            .is_read_only = is_input};
    ulna_buffer *buffer = NULL;
    ulna_error error;
    ulna_status status = ulna_buffer_import(&desc, &memory, &buffer, &error);
    if (status == ULNA_OK)
        status = bind_buffer(self, is_input, index, buffer, &error);
    ulna_buffer_release(buffer);
    lent->is_bound = status == ULNA_OK;
    return succeeds(status, &error);
}

static bool fits_four_bits(const ulna_value *input, const Py_buffer *view) {
    bool is_signed = input->type == ULNA_INT4;
    const uint8_t *bytes = view->buf;
    for (Py_ssize_t i = 0; i < view->len; i++) {
        if ((uint8_t)(bytes[i] + (is_signed ? 8 : 0)) >= 16) {
            PyErr_Format(PyExc_ValueError, "input '%s' is %s, which cannot hold %d", input->name,
                         ulna_type_name(input->type), is_signed ? (int8_t)bytes[i] : bytes[i]);
            return false;
        }
    }
    return true;
}

static ulna_shape shape_of(const Py_buffer *view) {
    ulna_shape shape = {.rank = view->ndim};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = view->shape[axis];
    return shape;
}

static bool copy_input(const array_session *self, size_t index, const Py_buffer *view) {
    ulna_shape shape = shape_of(view);
    ulna_error error;
    if (!succeeds(ulna_session_resize_input(self->session, index, &shape, &error), &error))
        return false;
    const ulna_value *input = ulna_session_input(self->session, index);
    exchange(input, view, false);
    return ulna_type_bits(input->type) != 4 || fits_four_bits(input, view);
}

bool fill_input(const array_session *self, size_t index, PyObject *object) {
    Py_buffer view;
    if (!view_input(self, object, ulna_session_input(self->session, index), &view))
        return false;
    bool is_copied = copy_input(self, index, &view);
    PyBuffer_Release(&view);
    return is_copied;
}

bool copy_inputs(const array_session *self, PyObject *inputs) {
    for (size_t i = 0; i < ulna_session_input_count(self->session); i++) {
        PyObject *object = PyTuple_GetItem(inputs, (Py_ssize_t)i);
        if (!object || !fill_input(self, i, object))
            return false;
    }
    return true;
}

static bool feed(const array_session *self, size_t index, PyObject *object, loan *lent) {
    const ulna_value *input = ulna_session_input(self->session, index);
    if (!view_input(self, object, input, &lent->view))
        return false;
    if (array_type_for(input->type) != input->type)
        return copy_input(self, index, &lent->view);
    ulna_shape shape = shape_of(&lent->view);
    /* As ulna_session_resize_input() allows. */
    if (shape.rank == 1 && shape.dims[0] == 1 &&
        ulna_session_declared_shape(self->session, index)->rank == 0)
        shape = (ulna_shape){0};
    return bind(self, true, index, input->type, &shape, lent);
}

/* A new array for a value, and a view of it. */
static PyObject *new_array(const array_session *self, const ulna_value *value, Py_buffer *view) {
    PyObject *shape = from_shape(&value->shape);
    PyObject *array = shape ? PyObject_CallFunctionObjArgs(self->make_array, shape,
                                                           type_name_for(self, value), NULL)
                            : NULL;
    Py_XDECREF(shape);
    if (array && PyObject_GetBuffer(array, view, PyBUF_WRITABLE) < 0)
        Py_CLEAR(array);
    return array;
}

PyObject *copy_to_array(const array_session *self, const ulna_value *value) {
    Py_buffer view;
    PyObject *array = new_array(self, value, &view);
    if (array) {
        exchange(value, &view, true);
        PyBuffer_Release(&view);
    }
    return array;
}

static bool put(PyObject *list, size_t index, PyObject *item) {
    return item && PyList_SetItem(list, (Py_ssize_t)index, item) == 0;
}

void bind_placeholders(const array_session *self) {
    const ulna_value *output = NULL;
    for (size_t i = 0; (output = ulna_session_output(self->session, i)); i++)
        if (array_type_for(output->type) == output->type)
            bind_buffer(self, false, i, self->placeholder, NULL);
}

/* Takes the caller's array for an output, if it can be written where it lies. */
static PyObject *borrow_target(PyObject *targets, size_t index, const ulna_value *output,
                               Py_buffer *view) {
    if (!targets || index >= (size_t)PyTuple_Size(targets))
        return NULL;
    PyObject *target = PyTuple_GetItem(targets, (Py_ssize_t)index);
    if (target == Py_None || !view_as(target, output->type, view))
        return NULL;
    const ulna_shape shape = shape_of(view);
    if (!view->readonly && shape.rank == output->shape.rank &&
        memcmp(shape.dims, output->shape.dims, (size_t)shape.rank * sizeof *shape.dims) == 0)
        return Py_NewRef(target);
    PyBuffer_Release(view);
    return NULL;
}

static bool bind_outputs(const array_session *self, PyObject *targets, PyObject *arrays,
                         loan *loans) {
    const ulna_value *output = NULL;
    for (size_t i = 0; (output = ulna_session_output(self->session, i)); i++) {
        if (array_type_for(output->type) != output->type || ulna_shape_count(&output->shape) < 0) {
            bind_buffer(self, false, i, NULL, NULL);
            continue;
        }
        PyObject *target = borrow_target(targets, i, output, &loans[i].view);
        if (!put(arrays, i, target ? target : new_array(self, output, &loans[i].view)) ||
            !bind(self, false, i, output->type, &output->shape, &loans[i]))
            return false;
    }
    return true;
}

static bool copy_other_outputs(const array_session *self, PyObject *arrays, const loan *loans) {
    const ulna_value *output = NULL;
    for (size_t i = 0; (output = ulna_session_output(self->session, i)); i++)
        if (!loans[i].is_bound && !put(arrays, i, copy_to_array(self, output)))
            return false;
    return true;
}

static PyObject *run_prepared(const array_session *self, PyObject *targets, loan *loans) {
    PyObject *arrays = PyList_New((Py_ssize_t)ulna_session_output_count(self->session));
    if (!arrays)
        return NULL;
    bool has_run = bind_outputs(self, targets, arrays, loans);
    if (has_run) {
        ulna_error error;
        ulna_status status;
        WITHOUT_GIL(status = ulna_session_run(self->session, &error));
        has_run = succeeds(status, &error) && copy_other_outputs(self, arrays, loans);
    }
    if (!has_run)
        Py_CLEAR(arrays);
    return arrays;
}

static PyObject *output_shapes(const array_session *self) {
    PyObject *shapes = PyList_New(0);
    for (size_t i = 0; shapes && i < ulna_session_output_count(self->session); i++)
        append(&shapes, from_shape(&ulna_session_output(self->session, i)->shape));
    return shapes;
}

static void let_go(const array_session *self, bool is_input, loan *loans, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (loans[i].is_bound)
            bind_buffer(self, is_input, i, self->placeholder, NULL);
        if (loans[i].view.obj)
            PyBuffer_Release(&loans[i].view);
    }
}

PyObject *run_on_arrays(const array_session *self, PyObject *inputs, PyObject *targets, bool runs) {
    size_t input_count = ulna_session_input_count(self->session);
    size_t output_count = ulna_session_output_count(self->session);
    if ((size_t)PyTuple_Size(inputs) != input_count)
        return PyErr_Format(PyExc_TypeError, "the model takes %zu inputs", input_count);
    loan *loans = PyMem_Calloc(input_count + output_count, sizeof *loans);
    if (!loans)
        return PyErr_NoMemory();
    size_t fed = 0;
    while (fed < input_count &&
           feed(self, fed, PyTuple_GetItem(inputs, (Py_ssize_t)fed), &loans[fed]))
        fed++;
    ulna_error error;
    PyObject *results = NULL;
    signal_watch watch;
    begin_watch(&watch);
    if (fed == input_count && succeeds(ulna_session_prepare(self->session, &error), &error))
        results = runs ? run_prepared(self, targets, loans + input_count) : output_shapes(self);
    let_go(self, true, loans, input_count);
    let_go(self, false, loans + input_count, output_count);
    PyMem_Free(loans);
    return end_watch(&watch, results);
}
