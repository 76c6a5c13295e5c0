/* Listing every operator that Ulna lacks, so that the user learns of them all at once. */
#include "formats/onnx/file/reader.h"

typedef struct survey {
    ulna_onnx_reader *r;
    ulna_name_map seen;
    const char **missing;
    size_t missing_count;
} survey;

static void visit_nodes(survey *s, ulna_pb_bytes message, uint32_t number);

static void visit_nested(survey *s, ulna_pb_bytes message, uint32_t number) {
    if (message.size == 0 || !ulna_onnx_descend(s->r))
        return;
    visit_nodes(s, message, number);
    s->r->depth--;
}

static void visit_operator(survey *s, const char *type) {
    ulna_onnx_reader *r = s->r;
    if (ulna_onnx_recall(&s->seen, type) || ulna_onnx_recall(&r->rows, type) ||
        ulna_runtime_find_op(r->b.graph->module->runtime, type))
        return;
    ulna_onnx_remember(r, &s->seen, type, s);
    const ulna_onnx_function *function = ulna_onnx_recall(&r->functions, type);
    if (function)
        visit_nested(s, function->message, FUNCTION_NODE);
    else if (!ULNA_APPEND(&r->arena, s->missing, s->missing_count, type))
        ulna_onnx_allocated(r, NULL);
}

static void visit_nodes(survey *s, ulna_pb_bytes message, uint32_t number) {
    ulna_onnx_reader *r = s->r;
    ulna_pb_cursor nodes = ulna_pb_open(message);
    for (ulna_pb_field node; ulna_onnx_next(r, &nodes, number, &node);) {
        visit_operator(s,
                       ulna_onnx_full_name(r, node.bytes, NODE_DOMAIN, NODE_TYPE, NODE_OVERLOAD));
        ulna_pb_cursor attributes = ulna_pb_open(node.bytes);
        for (ulna_pb_field attribute; ulna_onnx_next(r, &attributes, NODE_ATTRIBUTE, &attribute);)
            visit_nested(s, ulna_onnx_field(r, attribute.bytes, ATTRIBUTE_GRAPH).bytes, GRAPH_NODE);
    }
}

void ulna_onnx_survey(ulna_onnx_reader *r, ulna_pb_bytes graph) {
    survey s = {.r = r};
    visit_nodes(&s, graph, GRAPH_NODE);
    if (s.missing_count == 0 || r->b.status != ULNA_OK)
        return;
    ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED, "the model uses %s that Ulna lacks: ",
                   s.missing_count == 1 ? "an operator" : "operators");
    for (size_t i = 0; i < s.missing_count; i++)
        ulna_error_append(r->b.error, "%s%s", i > 0 ? ", " : "", s.missing[i]);
}
