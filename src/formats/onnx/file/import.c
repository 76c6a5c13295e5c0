/* An ONNX model: its opset, its functions and its main graph. */
#include "formats/onnx/file/reader.h"
#include "graph/metadata.h"

enum {
    /* A SavedModel also starts with a version, which is 1. */
    OLDEST_IR_VERSION = 2,
    IR_VERSION_LIMIT = 100,
};

static bool recognize(const uint8_t *bytes, size_t size) {
    bool has_version = false;
    ulna_pb_cursor cursor = ulna_pb_open((ulna_pb_bytes){bytes, size});
    for (ulna_pb_field field; ulna_pb_next(&cursor, &field);) {
        bool is_number = field.number == MODEL_IR_VERSION || field.number == MODEL_VERSION;
        if (field.number <= MODEL_OPSET &&
            field.wire != (is_number ? ULNA_PB_VARINT : ULNA_PB_BYTES))
            return false;
        if (field.number == MODEL_IR_VERSION)
            has_version = field.value >= OLDEST_IR_VERSION && field.value < IR_VERSION_LIMIT;
    }
    return has_version;
}

static void list_operators(ulna_onnx_reader *r, ulna_pb_bytes model) {
    const ulna_onnx_row *row;
    for (size_t i = 0; (row = ulna_onnx_row_at(i)); i++)
        ulna_onnx_remember(r, &r->rows, row->name, (void *)row);

    ulna_pb_cursor cursor = ulna_pb_open(model);
    for (ulna_pb_field field; ulna_onnx_next(r, &cursor, MODEL_FUNCTION, &field);) {
        ulna_onnx_function *function =
            ulna_onnx_allocated(r, ULNA_NEW(&r->arena, ulna_onnx_function, 1));
        if (!function)
            return;
        function->message = field.bytes;
        const char *name =
            ulna_onnx_full_name(r, field.bytes, FUNCTION_DOMAIN, FUNCTION_NAME, FUNCTION_OVERLOAD);
        ulna_onnx_remember(r, &r->functions, name, function);
    }
}

/* An initializer that is listed as an input is only a default, for a user who does not name it. */
static bool is_fed(const ulna_onnx_reader *r, const char *name) {
    const ulna_load_options *options = r->source->options;
    for (size_t i = 0; i < options->input_count; i++)
        if (options->inputs[i] && strcmp(options->inputs[i], name) == 0)
            return true;
    return false;
}

static void read_inputs(ulna_onnx_reader *r, ulna_onnx_scope *scope, ulna_pb_bytes graph) {
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field info; ulna_onnx_next(r, &cursor, GRAPH_INPUT, &info);) {
        const char *name = ulna_onnx_text_field(r, info.bytes, INFO_NAME);
        ulna_onnx_value *input = ulna_onnx_define_input(r, scope, info.bytes);
        if (!input && is_fed(r, name))
            input = ulna_onnx_recall(&scope->values, name);
        if (input)
            input->tensor = ulna_onnx_read_input(r, info.bytes);
    }
}

static void read_outputs(ulna_onnx_reader *r, const ulna_onnx_scope *scope, ulna_pb_bytes graph) {
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field info; ulna_onnx_next(r, &cursor, GRAPH_OUTPUT, &info);) {
        ulna_pb_bytes name = ulna_onnx_field(r, info.bytes, INFO_NAME).bytes;
        ulna_tensor *tensor = ulna_onnx_tensor_of(r, ulna_onnx_look_up(r, scope, name));
        if (tensor)
            r->b.status =
                ulna_graph_add_output(r->b.graph, tensor, ulna_onnx_text(r, name), r->b.error);
    }
    if (r->b.graph->output_count == 0)
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "the model has no outputs");
}

static void read_model(ulna_onnx_reader *r, ulna_pb_bytes model) {
    ulna_pb_field graph = ulna_onnx_field(r, model, MODEL_GRAPH);
    if (graph.number == 0 || ulna_pb_count(model, MODEL_OPSET) == 0)
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "the model has no %s: the file may be truncated",
                       graph.number ? "opset" : "graph");
    ulna_onnx_scope scope = {.opset = ulna_onnx_opset(r, model, MODEL_OPSET, 0)};
    list_operators(r, model);
    ulna_onnx_survey(r, graph.bytes);
    ulna_onnx_define_initializers(r, &scope, graph.bytes);
    read_inputs(r, &scope, graph.bytes);
    ulna_onnx_lower_nodes(r, &scope, graph.bytes, GRAPH_NODE);
    read_outputs(r, &scope, graph.bytes);
}

static ulna_status import(const ulna_source *source, ulna_graph *graph, ulna_error *error) {
    ulna_onnx_reader r = {.b = {.graph = graph, .error = error},
                          .source = source,
                          .arena.runtime = graph->module->runtime};
    /* Every layer of an ONNX model may call one function, so the file's own bytes count as dearly
     * as inlined ones. */
    r.budget = ulna_expansion_budget_for(ULNA_INLINED_BYTE_COST * (uint64_t)source->storage->size);
    read_model(&r, (ulna_pb_bytes){source->storage->bytes, source->storage->size});
    ulna_arena_release(&r.arena);
    /* Lowerings leave nodes that nothing reads, but the user may be about to name one. */
    if (r.b.status == ULNA_OK && source->options->output_count == 0)
        ulna_graph_remove_dead_nodes(graph);
    return r.b.status;
}

static const char *operator_at(size_t index) {
    const ulna_onnx_row *row = ulna_onnx_row_at(index);
    return row ? row->name : NULL;
}

static ulna_span text_of(ulna_pb_bytes entry, uint32_t number) {
    const ulna_pb_bytes text = ulna_pb_last(entry, number).bytes;
    return (ulna_span){text.data, text.size};
}

static ulna_status read_metadata(const ulna_storage *file, ulna_module *module, ulna_error *error) {
    ulna_pb_cursor cursor = ulna_pb_open((ulna_pb_bytes){file->bytes, file->size});
    for (ulna_pb_field entry; ulna_pb_find(&cursor, MODEL_METADATA, &entry);)
        ULNA_TRY(ulna_add_metadata(module, "", text_of(entry.bytes, ENTRY_KEY),
                                   text_of(entry.bytes, ENTRY_VALUE), error));
    return ULNA_OK;
}

const ulna_format ulna_format_onnx = {
    .name = "onnx",
    .recognize = recognize,
    .import = import,
    .read_metadata = read_metadata,
    .operator_at = operator_at,
};
