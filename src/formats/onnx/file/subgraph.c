#include "formats/onnx/subgraph.h"

#include "formats/onnx/file/reader.h"

void ulna_onnx_enter(ulna_onnx_subgraph *subgraph, const ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    *subgraph = (ulna_onnx_subgraph){.n = n, .outer = n->reader->subgraph, .outer_graph = b->graph};
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_subgraph(b->graph, &subgraph->graph, &subgraph->index, b->error);
    if (b->status != ULNA_OK)
        return;
    b->graph = subgraph->graph;
    n->reader->subgraph = subgraph;
}

void ulna_onnx_leave(ulna_onnx_subgraph *subgraph) {
    subgraph->n->b->graph = subgraph->outer_graph;
    subgraph->n->reader->subgraph = subgraph->outer;
}

ulna_tensor *ulna_onnx_add_input(ulna_builder *b, ulna_graph *graph, const ulna_tensor *like) {
    if (b->status != ULNA_OK)
        return NULL;
    ulna_tensor_desc desc = {sizeof desc, like->name, like->type, .shape = like->shape};
    ulna_tensor *input = NULL;
    b->status = ulna_graph_add_input(graph, &desc, &input, b->error);
    return input;
}

void ulna_onnx_add_output(ulna_builder *b, ulna_tensor *tensor) {
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_output(b->graph, tensor, NULL, b->error);
}

static ulna_tensor *copy_into(ulna_onnx_subgraph *subgraph, ulna_tensor *tensor) {
    ulna_onnx_reader *r = subgraph->n->reader;
    if (tensor->is_constant) {
        ulna_builder inner = r->b;
        inner.graph = subgraph->graph;
        ulna_tensor *copy =
            ulna_onnx_view_constant(&inner, tensor, tensor->type, tensor->shape, NULL);
        r->b.status = inner.status;
        return copy;
    }
    ulna_tensor *outer = ulna_onnx_capture(subgraph->outer, tensor);
    if (!ULNA_APPEND(&r->arena, subgraph->captured, subgraph->captured_count, outer))
        ulna_onnx_allocated(r, NULL);
    return ulna_onnx_add_input(&r->b, subgraph->graph, outer);
}

ulna_tensor *ulna_onnx_capture(ulna_onnx_subgraph *subgraph, ulna_tensor *tensor) {
    if (!subgraph || !tensor || tensor->graph == subgraph->graph)
        return tensor;
    ulna_onnx_reader *r = subgraph->n->reader;
    uintptr_t address = (uintptr_t)tensor;
    ulna_tensor *copy =
        ulna_name_map_get(&subgraph->copies, (const char *)&address, sizeof address);
    if (copy)
        return copy;
    copy = copy_into(subgraph, tensor);
    const char *key = ulna_arena_copy(&r->arena, &address, 1, sizeof address);
    if (!key || !ulna_name_map_set(&subgraph->copies, &r->arena, key, sizeof address, copy))
        return ulna_onnx_allocated(r, NULL);
    return copy;
}

ulna_tensor *ulna_onnx_capture_here(const ulna_onnx_node *n, ulna_tensor *tensor) {
    return ulna_onnx_capture(n->reader->subgraph, tensor);
}

static void bind_arguments(const ulna_onnx_node *n, ulna_onnx_scope *scope, ulna_pb_bytes graph,
                           const ulna_onnx_operand *arguments, size_t argument_count) {
    ulna_onnx_reader *r = n->reader;
    size_t count = 0;
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field info; ulna_onnx_next(r, &cursor, GRAPH_INPUT, &info);) {
        ulna_onnx_value *input = ulna_onnx_define_input(r, scope, info.bytes);
        if (input && count++ < argument_count) {
            input->tensor = arguments[count - 1].tensor;
            input->sequence = arguments[count - 1].sequence;
        }
    }
    if (count != argument_count)
        ulna_onnx_invalid(n, "its graph has %zu inputs, but needs %zu", count, argument_count);
}

ulna_onnx_operand *ulna_onnx_inline_operands(const ulna_onnx_node *n, ulna_pb_bytes graph,
                                             const ulna_onnx_operand *arguments,
                                             size_t argument_count, size_t *result_count) {
    ulna_onnx_reader *r = n->reader;
    *result_count = 0;
    ulna_onnx_operand *results =
        ulna_onnx_allocate(n, ulna_pb_count(graph, GRAPH_OUTPUT), sizeof *results);
    if (!ulna_onnx_descend(r))
        return NULL;
    ulna_onnx_scope scope = *n->scope;
    scope.outer = n->scope;
    scope.values = (ulna_name_map){0};
    ulna_onnx_define_initializers(r, &scope, graph);
    bind_arguments(n, &scope, graph, arguments, argument_count);
    ulna_onnx_lower_nodes(r, &scope, graph, GRAPH_NODE);
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field info; ulna_onnx_next(r, &cursor, GRAPH_OUTPUT, &info);) {
        ulna_pb_bytes name = ulna_onnx_field(r, info.bytes, INFO_NAME).bytes;
        ulna_onnx_value *value = ulna_onnx_look_up(r, &scope, name);
        ulna_onnx_operand *result = &results[(*result_count)++];
        result->sequence = value ? value->sequence : NULL;
        result->tensor = result->sequence ? NULL : ulna_onnx_tensor_of(r, value);
    }
    r->depth--;
    return ulna_onnx_failed(n) ? NULL : results;
}

ulna_tensor **ulna_onnx_inline(const ulna_onnx_node *n, ulna_pb_bytes graph,
                               ulna_tensor *const *arguments, size_t argument_count,
                               size_t *result_count) {
    ulna_onnx_operand *operands = ulna_onnx_allocate(n, argument_count, sizeof *operands);
    *result_count = 0;
    if (!operands)
        return NULL;
    for (size_t i = 0; i < argument_count; i++)
        operands[i].tensor = arguments[i];
    operands = ulna_onnx_inline_operands(n, graph, operands, argument_count, result_count);
    ulna_tensor **results = ulna_onnx_tensor_list(n, *result_count);
    for (size_t i = 0; i < *result_count && !ulna_onnx_failed(n); i++)
        if (!(results[i] = operands[i].tensor))
            ulna_onnx_invalid(n, "result %zu of its graph is a sequence", i);
    return ulna_onnx_failed(n) ? NULL : results;
}

int ulna_onnx_argument_rank(const ulna_onnx_node *n, ulna_pb_bytes graph, size_t index) {
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field info; ulna_onnx_next(n->reader, &cursor, GRAPH_INPUT, &info);)
        if (index-- == 0)
            return ulna_onnx_declared_shape(n->reader, info.bytes).rank;
    return ULNA_UNKNOWN;
}

const ulna_shape *ulna_onnx_result_shapes(const ulna_onnx_node *n, ulna_pb_bytes graph) {
    ulna_shape *shapes = ulna_onnx_allocate(n, ulna_pb_count(graph, GRAPH_OUTPUT), sizeof *shapes);
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    size_t count = 0;
    for (ulna_pb_field info; ulna_onnx_next(n->reader, &cursor, GRAPH_OUTPUT, &info);)
        shapes[count++] = ulna_onnx_declared_shape(n->reader, info.bytes);
    return shapes;
}
