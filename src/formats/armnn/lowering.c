/* What the lowerings of Arm NN's layers share. */
#include <string.h>

#include "formats/armnn/layer.h"

bool ulna_armnn_spend(const ulna_source_op *op, uint64_t cost) {
    if (op->b->status == ULNA_OK)
        op->b->status = ulna_expansion_spend(ulna_armnn_layer_of(op)->budget, cost, op->b->error);
    return op->b->status == ULNA_OK;
}

ulna_fb_table ulna_armnn_descriptor(const ulna_source_op *op) {
    const ulna_armnn_layer *layer = ulna_armnn_layer_of(op);
    /* These two kinds keep their constants in the descriptor's slot. */
    bool has_bare_constant = strcmp(layer->kind->name, "Constant") == 0 ||
                             strcmp(layer->kind->name, "QuantizedLstm") == 0;
    return has_bare_constant ? (ulna_fb_table){.buffer = layer->table.buffer}
                             : ulna_fb_child(layer->table, ULNA_ARMNN_DESCRIPTOR);
}

int32_t ulna_armnn_choice(const ulna_source_op *op, const char *name, int32_t fallback,
                          size_t count) {
    int32_t value = ulna_option_int(op, name, fallback);
    if (value >= 0 && (size_t)value < count)
        return value;
    ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "%s %d is not supported", name, value);
    return 0;
}

bool ulna_armnn_is_channels_first(const ulna_source_op *op, const char *name,
                                  ulna_armnn_layout fallback) {
    int32_t layout = ulna_armnn_choice(op, name, fallback, ULNA_ARMNN_NCDHW + 1);
    return layout == ULNA_ARMNN_NCHW || layout == ULNA_ARMNN_NCDHW;
}

ulna_tensor *ulna_armnn_like_output(const ulna_source_op *op) {
    return ulna_build_declare(op->b, op->output_descs->type, &op->output_descs->quant);
}

void ulna_armnn_build_on_image(ulna_source_op *op, ulna_armnn_layout fallback, ulna_op code,
                               const void *attrs, ulna_tensor **operands, size_t count) {
    ulna_builder *b = op->b;
    bool is_channels_first = ulna_armnn_is_channels_first(op, "dataLayout", fallback);
    int rank = is_channels_first ? ulna_lowering_rank(op, op->inputs[0]) : 0;
    if (is_channels_first)
        operands[0] = to_channels_last(b, operands[0], rank);
    /* These only move elements, so a change of quantization follows them. */
    bool moves = code == ULNA_OP_SPACE_TO_BATCH || code == ULNA_OP_BATCH_TO_SPACE ||
                 code == ULNA_OP_SPACE_TO_DEPTH || code == ULNA_OP_DEPTH_TO_SPACE;
    ulna_tensor *y = moves ? NULL : ulna_armnn_like_output(op);
    y = ulna_build_node(b, code, attrs, operands, count, &y, 1);
    ulna_lowering_set_output(op, 0, is_channels_first ? to_channels_first(b, y, rank, NULL) : y);
}

void ulna_armnn_lower_as(ulna_source_op *op, const char *name, ulna_tensor **inputs, size_t count) {
    ulna_armnn_layer adapted = *ulna_armnn_layer_of(op);
    adapted.op.inputs = inputs;
    adapted.op.input_count = count;
    adapted.op.claimed_shapes = NULL;
    ulna_lower_as(&adapted.op, name);
}
