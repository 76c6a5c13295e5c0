/* Loading, reading and saving graphs. */
#include "signals.h"

#include <ulna/verify.h>

static void release_graph(PyObject *capsule) {
    ulna_graph_release(PyCapsule_GetPointer(capsule, "graph"));
}

PyObject *from_graph(ulna_graph *graph) {
    PyObject *capsule = PyCapsule_New(graph, "graph", release_graph);
    if (!capsule)
        ulna_graph_release(graph);
    return capsule;
}

FUNCTION(create_graph) {
    ulna_runtime *runtime = NULL;
    ulna_graph *graph = NULL;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&", to_runtime, &runtime) ||
        !succeeds(ulna_graph_create(runtime, &graph, &error), &error))
        return NULL;
    return from_graph(graph);
}

FUNCTION(load_graph) {
    ulna_load_options options = {.size = sizeof options, .is_cancelled = has_handler_raised};
    PyObject *inputs = NULL, *outputs = NULL;
    Py_buffer source;
    int is_path = 0, check_weights = 0, keep_mapped = 0;
    unsigned long long timeout_ns = 0;
    if (!PyArg_ParseTuple(args, "O&y*pOOppK", to_runtime, &options.runtime, &source, &is_path,
                          &inputs, &outputs, &check_weights, &keep_mapped, &timeout_ns))
        return NULL;
    options.check_weights = check_weights;
    options.keep_mapped = keep_mapped;
    options.timeout_ns = timeout_ns;
    options.inputs = to_texts(inputs, &options.input_count);
    options.outputs = options.inputs ? to_texts(outputs, &options.output_count) : NULL;
    ulna_graph *graph = NULL;
    signal_watch watch;
    begin_watch(&watch);
    if (options.outputs) {
        ulna_error error;
        ulna_status status;
        WITHOUT_GIL(status = is_path ? ulna_graph_load(source.buf, &options, &graph, &error)
                                     : ulna_graph_load_memory(source.buf, (size_t)source.len,
                                                              &options, &graph, &error));
        succeeds(status, &error);
    }
    PyMem_Free((void *)options.inputs);
    PyMem_Free((void *)options.outputs);
    PyBuffer_Release(&source);
    return end_watch(&watch, graph ? from_graph(graph) : NULL);
}

FUNCTION(save_graph) {
    ulna_graph *graph = NULL;
    const char *path = NULL;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&y", to_graph, &graph, &path))
        return NULL;
    return none_or_raise(ulna_graph_save(graph, path, NULL, &error), &error);
}

FUNCTION(graph_format) {
    ulna_graph *graph = NULL;
    return PyArg_ParseTuple(args, "O&", to_graph, &graph) ? from_text(ulna_graph_format(graph))
                                                          : NULL;
}

/* Describes the inputs and the outputs. */
FUNCTION(graph_ports) {
    ulna_graph *graph = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph))
        return NULL;
    PyObject *inputs = PyList_New(0), *outputs = PyList_New(0);
    const ulna_tensor *port = NULL;
    for (size_t i = 0; inputs && (port = ulna_graph_input(graph, i)); i++)
        append(&inputs, from_tensor(port, port->name));
    for (size_t i = 0; inputs && outputs && (port = ulna_graph_output(graph, i)); i++)
        append(&outputs, from_tensor(port, ulna_graph_output_name(graph, i)));
    return Py_BuildValue("NN", inputs, outputs);
}

/* Gives (subgraph, variable, kind) for each node that assigns a variable. */
FUNCTION(graph_variables) {
    static const char *const kinds[] = {[ULNA_VARIABLE_PLAIN] = "plain",
                                        [ULNA_VARIABLE_LASTING] = "lasting",
                                        [ULNA_VARIABLE_SEEDED] = "seeded"};
    ulna_graph *graph = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph))
        return NULL;
    PyObject *variables = PyList_New(0);
    for (size_t i = 0; i < ulna_graph_subgraph_count(graph); i++) {
        const ulna_node *node = ulna_graph_first_node(ulna_graph_subgraph(graph, i));
        for (; variables && node; node = node->next) {
            if (node->op != ULNA_OP_ASSIGN_VARIABLE)
                continue;
            int32_t index = ((const ulna_variable_attrs *)node->attrs)->variable;
            append(&variables, Py_BuildValue("nis", (Py_ssize_t)i, index,
                                             kinds[ulna_graph_variable_kind(graph, index)]));
        }
    }
    return variables;
}

static void add_tensor(PyObject **list, const ulna_tensor *tensor) {
    if (*list)
        append(list, from_made_tensor(tensor));
}

/* Gives the ids and descriptions of the constants in use, the inputs, and the nodes' outputs. */
FUNCTION(graph_tensors) {
    ulna_graph *graph = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph))
        return NULL;
    PyObject *list = PyList_New(0);
    const ulna_tensor *tensor = NULL;
    for (size_t id = 0; (tensor = ulna_graph_tensor(graph, id)); id++)
        if (tensor->is_constant && tensor->use_count + tensor->output_count > 0)
            add_tensor(&list, tensor);
    for (size_t i = 0; (tensor = ulna_graph_input(graph, i)); i++)
        add_tensor(&list, tensor);
    for (const ulna_node *node = ulna_graph_first_node(graph); node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            add_tensor(&list, node->outputs[i]);
    return list;
}

/* Takes (graph, origin, order of axes). Gives (id, order of axes, is_reshaped), or None. */
FUNCTION(find_counterpart) {
    ulna_graph *graph = NULL;
    long long origin = 0;
    const char *order = NULL;
    Py_ssize_t rank = 0;
    if (!PyArg_ParseTuple(args, "O&Ly#", to_graph, &graph, &origin, &order, &rank))
        return NULL;
    ulna_counterpart found =
        ulna_graph_find_counterpart(graph, origin, (const uint8_t *)order, (int32_t)rank);
    if (!found.tensor)
        Py_RETURN_NONE;
    return Py_BuildValue("ny#i", (Py_ssize_t)found.tensor->id, found.order, rank,
                         found.is_reshaped);
}

/* Gives a constant's bytes, or None for another tensor. */
FUNCTION(constant_bytes) {
    ulna_graph *graph = NULL;
    Py_ssize_t id = 0;
    if (!PyArg_ParseTuple(args, "O&n", to_graph, &graph, &id))
        return NULL;
    const ulna_tensor *tensor = ulna_graph_tensor(graph, (size_t)id);
    if (!tensor || !tensor->is_constant)
        Py_RETURN_NONE;
    return PyBytes_FromStringAndSize(
        tensor->data, (Py_ssize_t)ulna_type_bytes(tensor->type, ulna_shape_count(&tensor->shape)));
}

static PyObject *from_entry(const ulna_metadata *entry) {
    return Py_BuildValue("NN", from_text(entry->name),
                         PyBytes_FromStringAndSize(entry->data, (Py_ssize_t)entry->size));
}

/* Gives a list of each entry's name and bytes. */
FUNCTION(graph_metadata) {
    ulna_graph *graph = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph))
        return NULL;
    PyObject *pairs = PyList_New(0);
    const ulna_metadata *entry = NULL;
    for (size_t i = 0; pairs && (entry = ulna_graph_metadata(graph, i)); i++)
        append(&pairs, from_entry(entry));
    return pairs;
}

FUNCTION(graph_files) {
    ulna_graph *graph = NULL;
    const ulna_metadata *files = NULL;
    size_t count = 0;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph) ||
        !succeeds(ulna_graph_unpack_files(graph, &files, &count, &error), &error))
        return NULL;
    PyObject *pairs = PyList_New(0);
    for (size_t i = 0; pairs && i < count; i++)
        append(&pairs, from_entry(&files[i]));
    return pairs;
}

FUNCTION(class_names) {
    ulna_graph *graph = NULL;
    const char *const *names = NULL;
    size_t count = 0;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph) ||
        !succeeds(ulna_graph_read_class_names(graph, &names, &count, &error), &error))
        return NULL;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append(&list, from_text(names[i]));
    return list;
}

FUNCTION(add_metadata) {
    ulna_graph *graph = NULL;
    const char *name = NULL, *data = NULL;
    Py_ssize_t size = 0;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "O&ss#", to_graph, &graph, &name, &data, &size))
        return NULL;
    return none_or_raise(ulna_graph_add_metadata(graph, name, data, (size_t)size, &error), &error);
}

static void append_text(void *pieces, const char *text, size_t length) {
    append(pieces, PyBytes_FromStringAndSize(text, (Py_ssize_t)length));
}

static ulna_status append_bytes(void *pieces, const void *bytes, size_t size, ulna_error *error) {
    (void)error;
    if (*(PyObject **)pieces)
        append_text(pieces, bytes, size);
    return ULNA_OK;
}

/* Gives the pieces of a .ulna file. */
FUNCTION(write_graph) {
    ulna_graph *graph = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_graph, &graph))
        return NULL;
    PyObject *pieces = PyList_New(0);
    ulna_error error;
    const ulna_status status = ulna_graph_write(graph, NULL, append_bytes, &pieces, &error);
    if (pieces && !succeeds(status, &error))
        Py_CLEAR(pieces);
    return pieces;
}

/* Takes a graph or a model. */
FUNCTION(write_dot) {
    PyObject *capsule = NULL;
    ulna_graph *graph = NULL;
    ulna_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O", &capsule) ||
        !(PyCapsule_IsValid(capsule, "model") ? to_model(capsule, &model)
                                              : to_graph(capsule, &graph)))
        return NULL;
    PyObject *pieces = PyList_New(0);
    ulna_graph_write_dot(model ? ulna_model_graph(model) : graph, model, append_text, &pieces);
    return pieces;
}

PyMethodDef graph_functions[] = {
    EXPORT(create_graph),     EXPORT(load_graph),
    EXPORT(save_graph),       EXPORT(graph_ports),
    EXPORT(write_dot),        EXPORT(graph_variables),
    EXPORT(graph_metadata),   EXPORT(add_metadata),
    EXPORT(graph_files),      EXPORT(class_names),
    EXPORT(graph_tensors),    EXPORT(constant_bytes),
    EXPORT(find_counterpart), EXPORT(write_graph),
    EXPORT(graph_format),     {0},
};
