/* What the names of a graph stand for. */
#include "formats/onnx/file/reader.h"
#include "formats/onnx/subgraph.h"

/* Stands in a scope for an input that a function's caller left out. */
static const char left_out;

void ulna_onnx_bind(ulna_onnx_reader *r, ulna_onnx_scope *scope, const char *name,
                    ulna_onnx_value *value) {
    ulna_onnx_remember(r, &scope->values, name, value ? value : (void *)&left_out);
}

ulna_onnx_value *ulna_onnx_define(ulna_onnx_reader *r, ulna_onnx_scope *scope, const char *name) {
    if (ulna_onnx_recall(&scope->values, name)) {
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "'%s' is defined twice", name);
        return NULL;
    }
    ulna_onnx_value *value = ulna_onnx_allocated(r, ULNA_NEW(&r->arena, ulna_onnx_value, 1));
    if (value) {
        value->name = name;
        ulna_onnx_bind(r, scope, name, value);
    }
    return value;
}

ulna_onnx_value *ulna_onnx_define_input(ulna_onnx_reader *r, ulna_onnx_scope *scope,
                                        ulna_pb_bytes info) {
    const char *name = ulna_onnx_text_field(r, info, INFO_NAME);
    const ulna_onnx_value *known = ulna_onnx_recall(&scope->values, name);
    return known && known->owner ? NULL : ulna_onnx_define(r, scope, name);
}

ulna_onnx_value *ulna_onnx_look_up(ulna_onnx_reader *r, const ulna_onnx_scope *scope,
                                   ulna_pb_bytes name) {
    if (name.size == 0)
        return NULL;
    for (; scope; scope = scope->outer) {
        void *value = ulna_name_map_get(&scope->values, (const char *)name.data, name.size);
        if (value)
            return value == &left_out ? NULL : value;
    }
    ulna_onnx_fail(r, ULNA_ERROR_INVALID, "nothing defines '%s'", ulna_onnx_text(r, name));
    return NULL;
}

static void read_initializer(ulna_onnx_reader *r, ulna_onnx_value *value) {
    ulna_builder present = r->b;
    r->b.graph = value->owner;
    r->b.name = value->name;
    value->tensor = value->is_sparse ? ulna_onnx_read_sparse_tensor(r, value->stored)
                                     : ulna_onnx_read_tensor(r, value->stored);
    r->b.graph = present.graph;
    r->b.name = present.name;
    if (r->b.status != ULNA_OK)
        ulna_error_prefix(r->b.error, "initializer '%s'", value->name);
}

ulna_tensor *ulna_onnx_tensor_of(ulna_onnx_reader *r, ulna_onnx_value *value) {
    if (!value || r->b.status != ULNA_OK)
        return ulna_onnx_fail(r, ULNA_ERROR_INVALID, "a value that is needed has no name");
    if (value->sequence)
        return ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED,
                              "'%s' is a sequence, which only the sequence operators can take",
                              value->name);
    if (!value->tensor && value->owner)
        read_initializer(r, value);
    if (!value->tensor && value->producer && value->producer->is_lowered)
        return ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED,
                              "output %zu is not supported in node '%s' (%s)", value->index,
                              value->producer->name, value->producer->type);
    if (!value->tensor)
        return ulna_onnx_fail(r, ULNA_ERROR_INVALID, "'%s' is read before it is computed",
                              value->name);
    return ulna_onnx_capture(r->subgraph, value->tensor);
}

static void define_stored(ulna_onnx_reader *r, ulna_onnx_scope *scope, ulna_pb_bytes graph,
                          bool is_sparse) {
    uint32_t number = is_sparse ? GRAPH_SPARSE_INITIALIZER : GRAPH_INITIALIZER;
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field field; ulna_onnx_next(r, &cursor, number, &field);) {
        ulna_pb_bytes named =
            is_sparse ? ulna_onnx_field(r, field.bytes, SPARSE_VALUES).bytes : field.bytes;
        ulna_onnx_value *value =
            ulna_onnx_define(r, scope, ulna_onnx_text_field(r, named, TENSOR_NAME));
        if (!value)
            return;
        value->owner = r->b.graph;
        value->stored = field.bytes;
        value->is_sparse = is_sparse;
    }
}

void ulna_onnx_define_initializers(ulna_onnx_reader *r, ulna_onnx_scope *scope,
                                   ulna_pb_bytes graph) {
    define_stored(r, scope, graph, false);
    define_stored(r, scope, graph, true);
}
