/* Turns "dequantize, compute, quantize" into operators on quantized tensors. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/windows.h"

/* The most nodes, such as reshapes and clamps, that a quantization is moved back through to reach
 * the operator that computes. The bound keeps the search short. */
#define MAX_COMMUTING_NODES 8

/* The quantization that integer kernels are written for. */
static bool is_8_bit(const ulna_tensor *tensor) {
    return tensor->quant.count == 1 && tensor->quant.scales[0] > 0 &&
           (tensor->type == ULNA_INT8 || tensor->type == ULNA_UINT8);
}

/* The 8-bit tensor that `tensor` was dequantized from, or NULL. */
static ulna_tensor *dequantized_from(const ulna_tensor *tensor) {
    const ulna_node *convert = ulna_made_by(tensor, ULNA_OP_CONVERT);
    if (!convert || tensor->type != ULNA_FLOAT32 || !is_8_bit(convert->inputs[0]))
        return NULL;
    return convert->inputs[0];
}

/* The 8-bit tensor that `tensor` was dequantized from, or bitcast from to drop its quantization; or
 * NULL. */
static ulna_tensor *unwrapped_from(const ulna_tensor *tensor) {
    const ulna_node *bitcast = ulna_made_by(tensor, ULNA_OP_BITCAST);
    if (!bitcast)
        return dequantized_from(tensor);
    ulna_tensor *x = bitcast->inputs[0];
    return is_8_bit(x) && x->type == tensor->type && tensor->quant.count == 0 ? x : NULL;
}

/* Is every element of its output one of its data inputs', whatever the scale? */
static bool only_selects(const ulna_node *node) {
    const ulna_pool_attrs *pool = node->attrs;
    const ulna_resize_attrs *resize = node->attrs;
    switch (node->op) {
    case ULNA_OP_CONCAT:
        return true;
    case ULNA_OP_POOL:
        return pool->kind == ULNA_POOL_MAX && ulna_spatial_rank(node) > 0 &&
               ulna_windows_overlap_image(pool, ulna_spatial_rank(node));
    case ULNA_OP_RESIZE:
        return resize->mode == ULNA_RESIZE_NEAREST && resize->coordinates != ULNA_COORDINATES_CROP;
    default:
        return ulna_is_data_movement(node);
    }
}

bool ulna_delay_dequantization(ulna_rewriter *r, ulna_node *node) {
    const ulna_tensor *source = only_selects(node) ? unwrapped_from(node->inputs[0]) : NULL;
    if (!source)
        return false;
    size_t data_count = node->op == ULNA_OP_CONCAT ? node->input_count : 1;
    for (size_t i = 0; i < data_count; i++) {
        const ulna_tensor *other = unwrapped_from(node->inputs[i]);
        if (!other || !ulna_same_encoding(other, source) ||
            !ulna_same_encoding(node->inputs[i], node->outputs[0]))
            return false;
    }
    ulna_op unwrap = node->inputs[0]->producer->op;
    ulna_tensor **inputs = ulna_copy_inputs(r, node);
    ulna_tensor **results = ulna_scratch(r, node->output_count, sizeof(ulna_tensor *));
    if (!inputs || !results)
        return true;
    for (size_t i = 0; i < data_count; i++)
        inputs[i] = unwrapped_from(inputs[i]);
    ulna_build_node(&r->b, node->op, node->attrs, inputs, node->input_count, results,
                    node->output_count);
    ulna_remove_node(r, node);
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_BUILD_INTO(&r->b, node->outputs[i], unwrap, NULL, results[i]);
    return true;
}

static bool has_quantized_form(ulna_binary_kind kind) {
    return kind == ULNA_BINARY_ADD || kind == ULNA_BINARY_SUB || kind == ULNA_BINARY_MUL ||
           kind == ULNA_BINARY_MIN || kind == ULNA_BINARY_MAX || kind == ULNA_BINARY_PRELU ||
           kind == ULNA_BINARY_SQUARED_DIFFERENCE;
}

/* How many of an operator's first inputs are quantized when its output is; 0 if it never is. */
static size_t activation_count(const ulna_node *node) {
    switch (node->op) {
    case ULNA_OP_CONV:
    case ULNA_OP_CONV_TRANSPOSE:
    case ULNA_OP_MATMUL:
        if (ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE)
            return 0;
        return node->inputs[1]->quant.count > 0 ? 1 : 2;
    case ULNA_OP_BINARY:
        return has_quantized_form(((const ulna_binary_attrs *)node->attrs)->kind) ? 2 : 0;
    case ULNA_OP_CONCAT:
        return node->input_count;
    case ULNA_OP_PAD:
        return !node->inputs[2] || ulna_is_filled_with(node->inputs[2], 0) ? 1 : 0;
    case ULNA_OP_UNARY:
        /* Dequantizing rounds to f32, which decides whether a number is rounded up or down here. */
        return ulna_rounds_to_integer(node) ? 0 : 1;
    case ULNA_OP_POOL:
    case ULNA_OP_RESIZE:
    case ULNA_OP_REDUCE:
    case ULNA_OP_SOFTMAX:
        return 1;
    default:
        return 0;
    }
}

static bool can_quantize(const ulna_node *node, ulna_type type) {
    size_t count = activation_count(node);
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *source = dequantized_from(node->inputs[i]);
        bool is_weights = i == 1 && ulna_is_conv_or_matmul(node);
        if (!source || (source->type != type && !is_weights))
            return false;
    }
    return count > 0;
}

/* How many of an operator's first inputs may be quantized instead of its result, to the same
 * effect. */
static size_t commuting_count(const ulna_node *node) {
    size_t count = node->op == ULNA_OP_CONCAT
                       ? node->input_count
                       : ulna_is_data_movement(node) || ulna_is_unary(node, ULNA_UNARY_CLAMP);
    for (size_t i = 0; i < count; i++)
        if (node->inputs[i]->type != ULNA_FLOAT32)
            return 0;
    return count;
}

static bool leads_to_quantizable(const ulna_node *node, ulna_type type, int depth_left) {
    size_t count = node && depth_left > 0 ? commuting_count(node) : 0;
    for (size_t i = 0; i < count; i++) {
        const ulna_node *earlier = ulna_single_use_producer(node->inputs[i]);
        if (earlier &&
            (can_quantize(earlier, type) || leads_to_quantizable(earlier, type, depth_left - 1)))
            return true;
    }
    return false;
}

bool ulna_fold_quantization(ulna_rewriter *r, ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    if (node->op != ULNA_OP_CONVERT || !is_8_bit(y) || node->inputs[0]->type != ULNA_FLOAT32)
        return false;
    if (dequantized_from(node->inputs[0]))
        return ulna_replace_input(r, node, 0, dequantized_from(node->inputs[0]));
    const ulna_node *producer = ulna_single_use_producer(node->inputs[0]);
    if (!producer)
        return false;
    bool is_direct = can_quantize(producer, y->type);
    if (!is_direct && !leads_to_quantizable(producer, y->type, MAX_COMMUTING_NODES))
        return false;

    ulna_tensor **inputs = ulna_copy_inputs(r, producer);
    size_t count = is_direct ? activation_count(producer) : commuting_count(producer);
    r->b.name = producer->name;
    for (size_t i = 0; inputs && i < count; i++)
        inputs[i] = is_direct ? dequantized_from(inputs[i])
                              : ULNA_BUILD_INTO(&r->b, ulna_declare_like(r, y), ULNA_OP_CONVERT,
                                                NULL, inputs[i]);
    if (inputs && producer->op == ULNA_OP_PAD)
        inputs[2] = NULL;
    return ulna_replace_node(r, node, producer->op, producer->attrs, inputs, producer->input_count);
}

/* A convolution or matmul whose result stays in floats can still read quantized inputs. */
bool ulna_absorb_dequantization(ulna_rewriter *r, ulna_node *node) {
    ulna_tensor *x = ulna_is_conv_or_matmul(node) ? dequantized_from(node->inputs[0]) : NULL;
    return x && activation_count(node) == 1 && ulna_replace_input(r, node, 0, x);
}
