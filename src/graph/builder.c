#include "graph/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

ulna_tensor *ulna_build_fail(ulna_builder *b, ulna_status status, const char *format, ...) {
    if (b->status != ULNA_OK)
        return NULL;
    char message[sizeof b->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    b->status = ulna_fail(b->error, status, "%s", message);
    return NULL;
}

/* Has inference already computed the node, from constants alone? Dequantizing is kept, for the
 * passes to see which operands are quantized. */
static bool is_worth_folding(const ulna_node *node) {
    if (node->output_count == 0 || !node->outputs[0]->data)
        return false;
    if (node->op == ULNA_OP_CONVERT && node->inputs[0]->quant.count > 0)
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->is_constant)
            return false;
    return true;
}

ulna_tensor *ulna_build_node(ulna_builder *b, ulna_op op, const void *attrs,
                             ulna_tensor *const *inputs, size_t input_count, ulna_tensor **outputs,
                             size_t output_count) {
    if (b->status != ULNA_OK)
        return NULL;
    const ulna_op_def *def = ulna_op_lookup(op);
    ulna_node_desc desc = {
        .op = op,
        .name = b->name,
        .attrs = attrs,
        .attrs_size = def ? def->attrs_size : 0,
        .inputs = inputs,
        .input_count = input_count,
        .outputs = outputs,
        .output_count = output_count,
    };
    ulna_node *node;
    b->status = ulna_graph_insert_node(b->graph, &desc, b->before, &node, b->error);
    if (b->status == ULNA_OK && is_worth_folding(node))
        b->status = ulna_node_fold(node, b->error);
    return b->status == ULNA_OK && output_count > 0 ? outputs[0] : NULL;
}

ulna_tensor *ulna_build_declare(ulna_builder *b, ulna_type type, const ulna_quant *quant) {
    ulna_tensor_desc desc = {.size = sizeof desc, .name = b->name, .type = type};
    ulna_tensor *tensor = NULL;
    if (quant)
        desc.quant = *quant;
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_tensor(b->graph, &desc, &tensor, b->error);
    return b->status == ULNA_OK ? tensor : NULL;
}

ulna_tensor *ulna_build_constant(ulna_builder *b, ulna_type type, ulna_shape shape,
                                 const void *data) {
    ulna_tensor_desc desc = {sizeof desc, b->name, type, shape, .data = data};
    ulna_tensor *tensor = NULL;
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_constant(b->graph, &desc, &tensor, b->error);
    return b->status == ULNA_OK ? tensor : NULL;
}

ulna_tensor *ulna_build_scalar(ulna_builder *b, ulna_type type, double value) {
    _Alignas(8) uint8_t bytes[8] = {0};
    ulna_value_set(&(ulna_value){.type = type, .data = bytes}, 0, value);
    return ulna_build_constant(b, type, (ulna_shape){0}, bytes);
}

ulna_tensor *ulna_build_integers(ulna_builder *b, const int64_t *values, size_t count) {
    return ulna_build_constant(b, ULNA_INT64, (ulna_shape){1, {(int64_t)count}}, values);
}

ulna_tensor *ulna_build_view(ulna_builder *b, const ulna_tensor *constant, ulna_tensor_desc desc) {
    ulna_tensor *view = NULL;
    desc.data = constant->data;
    desc.borrow_data = true;
    if (b->status == ULNA_OK)
        b->status =
            ulna_graph_add_stored_constant(b->graph, &desc, constant->storage, &view, b->error);
    return b->status == ULNA_OK ? view : NULL;
}
