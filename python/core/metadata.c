/* An ONNX file's metadata, which the library has no use for. */
#include "core.h"
#include "formats/wire/protobuf.h"

/* The numbers of fields in onnx.proto. */
enum {
    MODEL_PRODUCER_NAME = 2,
    MODEL_DOMAIN = 4,
    MODEL_VERSION = 5,
    MODEL_DOC_STRING = 6,
    MODEL_GRAPH = 7,
    MODEL_METADATA_PROPS = 14,
    GRAPH_NAME = 2,
    GRAPH_DOC_STRING = 10,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
};

/* As protobuf prescribes, the last occurrence of a field counts. */
static ulna_pb_field field_of(ulna_pb_bytes message, uint32_t number) {
    ulna_pb_field last = {0};
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; ulna_pb_find(&cursor, number, &field);)
        last = field;
    return last;
}

static PyObject *text_of(ulna_pb_bytes message, uint32_t number) {
    ulna_pb_bytes text = field_of(message, number).bytes;
    return PyUnicode_DecodeUTF8((const char *)text.data, (Py_ssize_t)text.size, "backslashreplace");
}

static PyObject *properties_of(ulna_pb_bytes model) {
    PyObject *pairs = PyList_New(0);
    ulna_pb_cursor cursor = ulna_pb_open(model);
    for (ulna_pb_field entry; pairs && ulna_pb_find(&cursor, MODEL_METADATA_PROPS, &entry);)
        append(&pairs, Py_BuildValue("NN", text_of(entry.bytes, ENTRY_KEY),
                                     text_of(entry.bytes, ENTRY_VALUE)));
    return pairs;
}

/* Gives the fields of ONNX Runtime's ModelMetadata, with the last as a list of pairs. */
FUNCTION(onnx_metadata) {
    Py_buffer source;
    if (!PyArg_ParseTuple(args, "y*", &source))
        return NULL;
    ulna_pb_bytes model = {source.buf, (size_t)source.len};
    ulna_pb_bytes graph = field_of(model, MODEL_GRAPH).bytes;
    PyObject *fields =
        Py_BuildValue("NNNNNLN", text_of(model, MODEL_PRODUCER_NAME), text_of(graph, GRAPH_NAME),
                      text_of(model, MODEL_DOMAIN), text_of(model, MODEL_DOC_STRING),
                      text_of(graph, GRAPH_DOC_STRING),
                      (long long)field_of(model, MODEL_VERSION).value, properties_of(model));
    PyBuffer_Release(&source);
    return fields;
}

PyMethodDef metadata_functions[] = {EXPORT(onnx_metadata), {0}};
