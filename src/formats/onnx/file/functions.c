/* A model's own functions are written out at each call. */
#include "formats/onnx/file/reader.h"

/* How much a file's calls may add up to, beyond a multiple of its own size. */
#define FREE_BYTES ((uint64_t)4 << 20)
#define GROWTH 256

static void bind_arguments(const ulna_onnx_node *n, ulna_onnx_scope *scope) {
    ulna_onnx_reader *r = n->reader;
    size_t count = 0;
    ulna_pb_cursor cursor = ulna_pb_open(scope->function->message);
    for (ulna_pb_field name; ulna_onnx_next(r, &cursor, FUNCTION_INPUT, &name); count++)
        ulna_onnx_bind(r, scope, ulna_onnx_text(r, name.bytes),
                       count < n->input_count ? n->arguments[count] : NULL);
    if (n->input_count > count)
        ulna_onnx_invalid(n, "has %zu inputs, but takes at most %zu", n->input_count, count);
}

static void pass_results(ulna_onnx_node *n, const ulna_onnx_scope *scope) {
    ulna_onnx_reader *r = n->reader;
    ulna_pb_cursor cursor = ulna_pb_open(scope->function->message);
    ulna_pb_field name;
    for (size_t i = 0; ulna_onnx_next(r, &cursor, FUNCTION_OUTPUT, &name); i++) {
        if (!ulna_onnx_wants(n, i))
            continue;
        ulna_onnx_value *inner = ulna_onnx_look_up(r, scope, name.bytes);
        if (inner && inner->is_sequence) {
            n->results[i]->is_sequence = true;
            n->results[i]->items = inner->items;
            n->results[i]->item_count = inner->item_count;
        } else {
            n->outputs[i] = ulna_onnx_tensor_of(r, inner);
        }
    }
}

void ulna_onnx_call_function(ulna_onnx_node *n, const ulna_onnx_function *function) {
    ulna_onnx_reader *r = n->reader;
    r->expanded_bytes += function->message.size;
    if (r->expanded_bytes > FREE_BYTES + GROWTH * (uint64_t)r->source->storage->size) {
        ulna_onnx_fail(r, ULNA_ERROR_LIMIT,
                       "the functions are too large to be written out in full");
        return;
    }
    if (!ulna_onnx_descend(r))
        return;
    ulna_onnx_scope scope = {
        .opset = ulna_onnx_opset(r, function->message, FUNCTION_OPSET, n->opset),
        .caller = n,
        .function = function,
    };
    bind_arguments(n, &scope);
    ulna_onnx_lower_nodes(r, &scope, function->message, FUNCTION_NODE);
    pass_results(n, &scope);
    r->depth--;
}
