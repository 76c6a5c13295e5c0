/* Building and changing graphs. Python knows a tensor by its id. */
#include "core.h"

static bool find_tensor(const ulna_graph *graph, PyObject *id, ulna_tensor **tensor) {
    *tensor = id == Py_None ? NULL : ulna_graph_tensor(graph, PyLong_AsSize_t(id));
    if (!*tensor && id != Py_None && !PyErr_Occurred())
        PyErr_SetString(PyExc_ValueError, "the graph has no such tensor");
    return !PyErr_Occurred();
}

/* Takes a tuple of ids and Nones. The caller frees the result with PyMem_Free(). */
static ulna_tensor **find_tensors(const ulna_graph *graph, PyObject *ids, size_t *count) {
    *count = (size_t)PyTuple_Size(ids);
    ulna_tensor **tensors = PyMem_Calloc(*count, sizeof *tensors);
    if (!tensors)
        return (ulna_tensor **)PyErr_NoMemory();
    for (size_t i = 0; i < *count; i++) {
        if (!find_tensor(graph, PyTuple_GetItem(ids, (Py_ssize_t)i), &tensors[i])) {
            PyMem_Free(tensors);
            return NULL;
        }
    }
    return tensors;
}

/* Reads (graph, name, type, shape, data, (scales, zero points, axis, block size)). */
static bool read_description(PyObject *args, ulna_graph **graph, ulna_tensor_desc *desc) {
    *desc = (ulna_tensor_desc){.size = sizeof *desc};
    ulna_quant *quant = &desc->quant;
    Py_ssize_t data_size = 0, scales_size = 0, zero_points_size = 0;
    if (!PyArg_ParseTuple(args, "O&zO&O&z#(y#y#ii)", to_graph, graph, &desc->name, to_type,
                          &desc->type, to_shape, &desc->shape, &desc->data, &data_size,
                          &quant->scales, &scales_size, &quant->zero_points, &zero_points_size,
                          &quant->axis, &quant->block_size))
        return false;
    quant->count = scales_size / (Py_ssize_t)sizeof(float);
    const int64_t count = ulna_shape_count(&desc->shape);
    const bool has_data = count <= 8 * (int64_t)data_size && /* so that the size cannot overflow */
                          ulna_type_bytes(desc->type, count < 0 ? 0 : count) <= (size_t)data_size;
    if (scales_size == zero_points_size && (!desc->data || has_data))
        return true;
    PyErr_SetString(PyExc_ValueError, "a tensor lacks some of its data or zero points");
    return false;
}

static PyObject *add_with(PyObject *args, ulna_status (*add)(ulna_graph *, const ulna_tensor_desc *,
                                                             ulna_tensor **, ulna_error *)) {
    ulna_graph *graph = NULL;
    ulna_tensor_desc desc;
    ulna_tensor *tensor = NULL;
    ulna_error error;
    if (!read_description(args, &graph, &desc) ||
        !succeeds(add(graph, &desc, &tensor, &error), &error))
        return NULL;
    return from_made_tensor(tensor);
}

FUNCTION(add_input) {
    return add_with(args, ulna_graph_add_input);
}

FUNCTION(add_constant) {
    return add_with(args, ulna_graph_add_constant);
}

FUNCTION(add_tensor) {
    return add_with(args, ulna_graph_add_tensor);
}

FUNCTION(add_variable) {
    ulna_graph *graph = NULL;
    ulna_tensor_desc desc;
    int32_t index = 0;
    ulna_error error;
    if (!read_description(args, &graph, &desc) ||
        !succeeds(ulna_graph_add_variable(graph, &desc, &index, &error), &error))
        return NULL;
    return PyLong_FromLong(index);
}

FUNCTION(add_node) {
    ulna_graph *graph = NULL;
    ulna_node_desc desc = {.size = sizeof desc};
    PyObject *inputs = NULL, *outputs = NULL, *results = NULL;
    Py_ssize_t attrs_size = 0;
    int is_channels_first = 0;
    if (!PyArg_ParseTuple(args, "O&izy#O!O!p", to_graph, &graph, &desc.op, &desc.name, &desc.attrs,
                          &attrs_size, &PyTuple_Type, &inputs, &PyTuple_Type, &outputs,
                          &is_channels_first))
        return NULL;
    desc.attrs_size = (size_t)attrs_size;
    desc.layout = is_channels_first ? ULNA_CHANNELS_FIRST : ULNA_CHANNELS_LAST;
    desc.inputs = find_tensors(graph, inputs, &desc.input_count);
    desc.outputs = desc.inputs ? find_tensors(graph, outputs, &desc.output_count) : NULL;
    ulna_error error;
    if (desc.outputs && succeeds(ulna_graph_add_node(graph, &desc, &error), &error))
        results = PyList_New(0);
    for (size_t i = 0; results && i < desc.output_count; i++)
        append(&results, from_made_tensor(desc.outputs[i]));
    PyMem_Free((void *)desc.inputs);
    PyMem_Free(desc.outputs);
    return results;
}

FUNCTION(add_output) {
    ulna_graph *graph = NULL;
    PyObject *id = NULL;
    ulna_tensor *tensor = NULL;
    const char *name = NULL;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&Oz", to_graph, &graph, &id, &name) ||
        !find_tensor(graph, id, &tensor))
        return NULL;
    return none_or_raise(ulna_graph_add_output(graph, tensor, name, &error), &error);
}

/* The capsule owns nothing: the caller must keep the main graph alive. */
FUNCTION(add_subgraph) {
    ulna_graph *graph = NULL, *subgraph = NULL;
    int32_t index = 0;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph) ||
        !succeeds(ulna_graph_add_subgraph(graph, &subgraph, &index, &error), &error))
        return NULL;
    return Py_BuildValue("Ni", PyCapsule_New(subgraph, "graph", NULL), index);
}

FUNCTION(add_signature) {
    ulna_graph *graph = NULL;
    const char *name = NULL;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&s", to_graph, &graph, &name))
        return NULL;
    return none_or_raise(ulna_graph_add_signature(graph, name, NULL, NULL, &error), &error);
}

FUNCTION(set_input_shape) {
    ulna_graph *graph = NULL;
    Py_ssize_t index = 0;
    ulna_shape shape;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&nO&", to_graph, &graph, &index, to_shape, &shape))
        return NULL;
    return none_or_raise(ulna_graph_set_input_shape(graph, (size_t)index, &shape, &error), &error);
}

FUNCTION(accept_pixels) {
    ulna_graph *graph = NULL;
    Py_ssize_t index = 0;
    int is_channels_first = 0;
    ulna_pixel_conversion to = {.size = sizeof to};
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&nzzp(ffff)(ffff)iiif(ii)", to_graph, &graph, &index,
                          &to.frame_channels, &to.model_channels, &is_channels_first, &to.mean[0],
                          &to.mean[1], &to.mean[2], &to.mean[3], &to.deviation[0], &to.deviation[1],
                          &to.deviation[2], &to.deviation[3], &to.format, &to.color_space, &to.fit,
                          &to.fill, &to.width, &to.height))
        return NULL;
    to.layout = is_channels_first ? ULNA_CHANNELS_FIRST : ULNA_CHANNELS_LAST;
    return none_or_raise(ulna_graph_accept_pixels(graph, (size_t)index, &to, &error), &error);
}

/* Takes a fit, and the width and height of a picture and of an input. */
FUNCTION(fit_picture) {
    int fit = 0, width = 0, height = 0, input_width = 0, input_height = 0;
    if (!PyArg_ParseTuple(args, "i(ii)(ii)", &fit, &width, &height, &input_width, &input_height))
        return NULL;
    const ulna_rectangle r =
        ulna_fit_picture((ulna_fit)fit, width, height, input_width, input_height);
    return Py_BuildValue("LLLL", (long long)r.left, (long long)r.top, (long long)r.width,
                         (long long)r.height);
}

PyMethodDef builder_functions[] = {
    EXPORT(fit_picture),   EXPORT(add_input),       EXPORT(add_constant),  EXPORT(add_tensor),
    EXPORT(add_variable),  EXPORT(add_node),        EXPORT(add_output),    EXPORT(add_subgraph),
    EXPORT(add_signature), EXPORT(set_input_shape), EXPORT(accept_pixels), {0},
};
