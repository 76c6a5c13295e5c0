/* What ONNX, TFLite and GGUF files declare, as Python's objects. */
#include "core.h"
#include "formats/tflite/schema.h"
#include "formats/wire/flatbuffer.h"
#include "formats/wire/gguf.h"
#include "formats/wire/protobuf.h"

static PyObject *decode(const void *text, size_t size) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "backslashreplace");
}

/* ONNX */

/* The numbers of fields in onnx.proto. */
enum {
    ONNX_PRODUCER_NAME = 2,
    ONNX_DOMAIN = 4,
    ONNX_VERSION = 5,
    ONNX_DOC_STRING = 6,
    ONNX_GRAPH = 7,
    GRAPH_NODE = 1,
    GRAPH_NAME = 2,
    GRAPH_INITIALIZER = 5,
    GRAPH_DOC_STRING = 10,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    INITIALIZER_NAME = 8,
    INFO_NAME = 1,
    INFO_TYPE = 2,
    TYPE_TENSOR = 1,
    TYPE_ELEMENT = 1,
    TYPE_SHAPE = 2,
    SHAPE_DIM = 1,
    DIM_VALUE = 1,
    DIM_NAME = 2,
    DIM_DENOTATION = 3,
    NODE_OUTPUT = 2,
    NODE_TYPE = 4,
    NODE_ATTRIBUTE = 5,
    ATTRIBUTE_INTS = 8,
    ATTRIBUTE_STRINGS = 9,
};

static PyObject *from_field(ulna_pb_bytes text) {
    return decode(text.data, text.size);
}

static PyObject *text_of(ulna_pb_bytes message, uint32_t number) {
    return from_field(ulna_pb_last(message, number).bytes);
}

static PyObject *list_of(ulna_pb_bytes message, uint32_t number,
                         PyObject *(*convert)(ulna_pb_bytes)) {
    PyObject *items = PyList_New(0);
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; items && ulna_pb_find(&cursor, number, &field);)
        append(&items, convert(field.bytes));
    return items;
}

static PyObject *from_dimension(ulna_pb_bytes dimension) {
    const ulna_pb_field size = ulna_pb_last(dimension, DIM_VALUE);
    return Py_BuildValue("LNN", size.number ? (long long)size.value : -1,
                         text_of(dimension, DIM_NAME), text_of(dimension, DIM_DENOTATION));
}

static PyObject *from_value_info(ulna_pb_bytes info) {
    const ulna_pb_bytes type = ulna_pb_last(ulna_pb_last(info, INFO_TYPE).bytes, TYPE_TENSOR).bytes;
    const ulna_pb_field shape = ulna_pb_last(type, TYPE_SHAPE);
    return Py_BuildValue(
        "NKN", text_of(info, INFO_NAME), (unsigned long long)ulna_pb_last(type, TYPE_ELEMENT).value,
        shape.number ? list_of(shape.bytes, SHAPE_DIM, from_dimension) : Py_NewRef(Py_None));
}

static PyObject *name_of_initializer(ulna_pb_bytes tensor) {
    return text_of(tensor, INITIALIZER_NAME);
}

/* The output and the keys of each ZipMap. */
static PyObject *maps_of(ulna_pb_bytes graph) {
    PyObject *maps = PyList_New(0);
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field node; maps && ulna_pb_find(&cursor, GRAPH_NODE, &node);) {
        if (!ulna_pb_equals(ulna_pb_last(node.bytes, NODE_TYPE).bytes, "ZipMap"))
            continue;
        const ulna_pb_bytes labels = ulna_pb_last(node.bytes, NODE_ATTRIBUTE).bytes;
        PyObject *keys = list_of(labels, ATTRIBUTE_STRINGS, from_field);
        ulna_pb_numbers numbers = ulna_pb_open_numbers(labels, ATTRIBUTE_INTS, ULNA_PB_VARINT);
        for (uint64_t key; keys && ulna_pb_next_number(&numbers, &key);)
            append(&keys, PyLong_FromLongLong((long long)key));
        append(&maps, Py_BuildValue("NN", text_of(node.bytes, NODE_OUTPUT), keys));
    }
    return maps;
}

/* Gives the first fields of ONNX Runtime's ModelMetadata; the inputs and the outputs, as (name,
 * type, [(size, name, denotation)]); the names of the initializers; and the maps. */
FUNCTION(onnx_declarations) {
    Py_buffer source;
    if (!PyArg_ParseTuple(args, "y*", &source))
        return NULL;
    ulna_pb_bytes model = {source.buf, (size_t)source.len};
    ulna_pb_bytes graph = ulna_pb_last(model, ONNX_GRAPH).bytes;
    PyObject *fields = Py_BuildValue(
        "(NNNNNL)NNNN", text_of(model, ONNX_PRODUCER_NAME), text_of(graph, GRAPH_NAME),
        text_of(model, ONNX_DOMAIN), text_of(model, ONNX_DOC_STRING),
        text_of(graph, GRAPH_DOC_STRING), (long long)ulna_pb_last(model, ONNX_VERSION).value,
        list_of(graph, GRAPH_INPUT, from_value_info), list_of(graph, GRAPH_OUTPUT, from_value_info),
        list_of(graph, GRAPH_INITIALIZER, name_of_initializer), maps_of(graph));
    PyBuffer_Release(&source);
    return fields;
}

/* TFLite */

static PyObject *bytes_of(ulna_fb_table table, size_t slot, size_t width) {
    const ulna_fb_vector vector = ulna_fb_scalars(table, slot, width);
    return PyBytes_FromStringAndSize((const char *)vector.data, (Py_ssize_t)(vector.count * width));
}

static PyObject *from_tflite_tensor(ulna_fb_table tensor) {
    const ulna_fb_table quant = ulna_fb_child(tensor, TENSOR_QUANTIZATION);
    return Py_BuildValue(
        "NiNNNNi", bytes_of(tensor, TENSOR_NAME, 1), (int)ulna_fb_unsigned(tensor, TENSOR_TYPE, 1),
        bytes_of(tensor, TENSOR_SHAPE, 4), bytes_of(tensor, TENSOR_SHAPE_SIGNATURE, 4),
        bytes_of(quant, QUANTIZATION_SCALES, 4), bytes_of(quant, QUANTIZATION_ZERO_POINTS, 8),
        (int)ulna_fb_signed(quant, QUANTIZATION_AXIS, 4));
}

static PyObject *from_tflite_subgraph(ulna_fb_table subgraph) {
    const ulna_fb_vector tensors = ulna_fb_children(subgraph, SUBGRAPH_TENSORS);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < tensors.count; i++)
        append(&list, from_tflite_tensor(ulna_fb_child_at(tensors, i)));
    return Py_BuildValue("NNN", bytes_of(subgraph, SUBGRAPH_INPUTS, 4),
                         bytes_of(subgraph, SUBGRAPH_OUTPUTS, 4), list);
}

/* Takes a file that has loaded. Gives each subgraph's inputs, outputs and tensors, and each
 * signature's key and subgraph. A tensor is (name, type, shape, shape signature, scales, zero
 * points, axis), and lists of numbers are bytes. */
FUNCTION(tflite_declarations) {
    Py_buffer source;
    if (!PyArg_ParseTuple(args, "y*", &source))
        return NULL;
    ulna_flatbuffer buffer = {.bytes = source.buf, .size = (size_t)source.len};
    const ulna_fb_table model = ulna_fb_root(&buffer);
    const ulna_fb_vector subgraphs = ulna_fb_children(model, MODEL_SUBGRAPHS);
    const ulna_fb_vector signatures = ulna_fb_children(model, MODEL_SIGNATURES);
    PyObject *graphs = PyList_New(0), *keys = PyList_New(0);
    for (size_t i = 0; graphs && i < subgraphs.count; i++)
        append(&graphs, from_tflite_subgraph(ulna_fb_child_at(subgraphs, i)));
    for (size_t i = 0; graphs && keys && i < signatures.count; i++) {
        const ulna_fb_table signature = ulna_fb_child_at(signatures, i);
        append(&keys, Py_BuildValue("NI", bytes_of(signature, SIGNATURE_KEY, 1),
                                    (unsigned)ulna_fb_unsigned(signature, SIGNATURE_SUBGRAPH, 4)));
    }
    PyBuffer_Release(&source);
    return Py_BuildValue("NN", graphs, keys);
}

/* GGUF */

/* Strings must be taken in order. */
static PyObject *take_item(ulna_gguf_value *value, size_t index) {
    if (value->kind == ULNA_GGUF_STRING) {
        const ulna_gguf_bytes text = ulna_gguf_next_string(&value->items);
        return decode(text.data, text.size);
    }
    const double number = ulna_gguf_number_at(value, index);
    if (value->kind == ULNA_GGUF_FLOAT32 || value->kind == ULNA_GGUF_FLOAT64)
        return PyFloat_FromDouble(number);
    return PyLong_FromDouble(number);
}

static PyObject *from_gguf_value(ulna_gguf_value value) {
    if (!value.is_array)
        return take_item(&value, 0);
    PyObject *items = PyList_New(0);
    for (size_t i = 0; items && i < value.count; i++)
        append(&items, take_item(&value, i));
    return items;
}

static PyObject *keys_of(ulna_gguf_bytes file) {
    ulna_error error;
    ulna_gguf_header header;
    if (!succeeds(ulna_gguf_take_header(&file, &header, &error), &error))
        return NULL;
    PyObject *pairs = PyList_New(0);
    for (size_t i = 0; pairs && i < header.key_count; i++) {
        ulna_gguf_bytes name;
        ulna_gguf_value value;
        if (succeeds(ulna_gguf_take_key(&file, &name, &value, &error), &error))
            append(&pairs,
                   Py_BuildValue("NN", decode(name.data, name.size), from_gguf_value(value)));
        else
            Py_CLEAR(pairs);
    }
    return pairs;
}

/* Gives a list of each key and its value. A bool is given as a number. */
FUNCTION(gguf_metadata) {
    Py_buffer source;
    if (!PyArg_ParseTuple(args, "y*", &source))
        return NULL;
    PyObject *pairs = keys_of((ulna_gguf_bytes){source.buf, (size_t)source.len});
    PyBuffer_Release(&source);
    return pairs;
}

PyMethodDef metadata_functions[] = {
    EXPORT(onnx_declarations), EXPORT(tflite_declarations), EXPORT(gguf_metadata), {0}};
