/* A model's own functions are written out at each call. */
#include "formats/onnx/file/reader.h"

static void spend(ulna_onnx_reader *r, ulna_pb_bytes message) {
    if (r->b.status == ULNA_OK)
        r->b.status = ulna_expansion_spend(
            &r->budget, ULNA_INLINED_BYTE_COST * (uint64_t)message.size, r->b.error);
}

static void bind_attribute(ulna_onnx_reader *r, ulna_name_map *attributes, ulna_pb_bytes name,
                           ulna_pb_bytes message) {
    void *copy = ulna_onnx_allocated(r, ulna_arena_copy(&r->arena, &message, 1, sizeof message));
    ulna_onnx_remember(r, attributes, ulna_onnx_text(r, name), copy);
}

/* The call's own attributes replace the function's defaults. */
static ulna_name_map bind_attributes(const ulna_onnx_node *n, ulna_pb_bytes function) {
    ulna_onnx_reader *r = n->reader;
    ulna_name_map attributes = {0};
    ulna_pb_cursor cursor = ulna_pb_open(function);
    for (ulna_pb_field field; ulna_onnx_next(r, &cursor, FUNCTION_DEFAULT, &field);)
        bind_attribute(r, &attributes, ulna_onnx_field(r, field.bytes, ATTRIBUTE_NAME).bytes,
                       field.bytes);
    for (size_t i = 0; i < n->attribute_count; i++)
        bind_attribute(r, &attributes, n->attributes[i].name, n->attributes[i].message);
    return attributes;
}

/* The value is read again for each reference, and it may be a long list or a whole graph. */
ulna_pb_bytes ulna_onnx_follow_reference(const ulna_onnx_node *n, const char *name) {
    if (!n->scope->attributes) {
        ulna_onnx_invalid(n, "refers to attribute '%s' outside a function", name);
        return (ulna_pb_bytes){0};
    }
    const ulna_pb_bytes *message = ulna_onnx_recall(n->scope->attributes, name);
    if (!message)
        return (ulna_pb_bytes){0};
    spend(n->reader, *message);
    return *message;
}

static void bind_arguments(const ulna_onnx_node *n, ulna_pb_bytes function,
                           ulna_onnx_scope *scope) {
    ulna_onnx_reader *r = n->reader;
    size_t count = 0;
    ulna_pb_cursor cursor = ulna_pb_open(function);
    for (ulna_pb_field name; ulna_onnx_next(r, &cursor, FUNCTION_INPUT, &name); count++)
        ulna_onnx_bind(r, scope, ulna_onnx_text(r, name.bytes),
                       count < n->input_count ? n->arguments[count] : NULL);
    if (n->input_count > count)
        ulna_onnx_invalid(n, "has %zu inputs, but takes at most %zu", n->input_count, count);
}

static void pass_results(ulna_onnx_node *n, ulna_pb_bytes function, const ulna_onnx_scope *scope) {
    ulna_onnx_reader *r = n->reader;
    ulna_pb_cursor cursor = ulna_pb_open(function);
    ulna_pb_field name;
    for (size_t i = 0; ulna_onnx_next(r, &cursor, FUNCTION_OUTPUT, &name); i++) {
        if (!ulna_onnx_wants(n, i))
            continue;
        ulna_onnx_value *inner = ulna_onnx_look_up(r, scope, name.bytes);
        if (inner && inner->sequence)
            n->results[i]->sequence = inner->sequence;
        else
            n->outputs[i] = ulna_onnx_tensor_of(r, inner);
    }
}

void ulna_onnx_call_function(ulna_onnx_node *n, const ulna_onnx_function *function) {
    ulna_onnx_reader *r = n->reader;
    spend(r, function->message);
    if (!ulna_onnx_descend(r))
        return;
    ulna_name_map attributes = bind_attributes(n, function->message);
    ulna_onnx_scope scope = {
        .opset = ulna_onnx_opset(r, function->message, FUNCTION_OPSET, n->opset),
        .attributes = &attributes,
    };
    bind_arguments(n, function->message, &scope);
    ulna_onnx_lower_nodes(r, &scope, function->message, FUNCTION_NODE);
    pass_results(n, function->message, &scope);
    r->depth--;
}
