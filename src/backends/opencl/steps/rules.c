#include "backends/opencl/steps/rules.h"

#include "backends/opencl/steps/sources.h"
#include "graph/block_types.h"
#include "graph/match.h"
#include "ops/support/types.h"
#include "ops/window/geometry.h"

static bool is_depthwise(const ulna_node *node) {
    const ulna_conv_attrs *attrs = node->attrs;
    const ulna_tensor *weights = node->inputs[1];
    return attrs->groups > 1 && weights->is_constant &&
           ulna_weight_axes_of(&weights->shape, attrs->weight_layout).inputs == 1;
}

static bool is_dense(const ulna_node *node) {
    const ulna_tensor *b = node->inputs[1], *bias = node->inputs[2];
    return b->is_constant && b->shape.rank == 2 && ulna_shape_count(&b->shape) > 0 &&
           (!bias || bias->is_constant) && !((const ulna_matmul_attrs *)node->attrs)->transpose_a;
}

/* Plain integers take this way too, since nothing is gained by packing them. */
static bool has_computed_filters(const ulna_node *node) {
    const ulna_tensor *weights = node->inputs[1], *bias = node->inputs[2];
    return !weights->is_constant || (bias && !bias->is_constant) ||
           ulna_tensor_is_plain(node->inputs[0]);
}

static bool is_plain_integer(const ulna_tensor *tensor) {
    return ulna_tensor_is_plain(tensor) && tensor->type != ULNA_BOOL;
}

/* Chains compute in f32, which is good enough only to turn the smaller integers into reals. */
static bool needs_exact_integers(const ulna_node *node) {
    const ulna_type type = node->inputs[0]->type;
    bool has_integers = false;
    for (size_t i = 0; i < node->input_count; i++)
        has_integers |= is_plain_integer(node->inputs[i]);
    if (ulna_is_conversion(node) && (ulna_type_bits(type) <= 16 || type == ULNA_INT32))
        has_integers = false;
    return has_integers || is_plain_integer(node->outputs[0]);
}

const ocl_rule *ocl_rule_of(const ulna_node *node) {
    switch (node->op) {
    case ULNA_OP_CONV:
        if (has_computed_filters(node))
            return &ocl_computed_conv_rule;
        return is_depthwise(node) ? &ocl_depthwise_rule : &ocl_conv_rule;
    case ULNA_OP_CONV_TRANSPOSE:
        return &ocl_conv_rule;
    case ULNA_OP_MATMUL:
        if (ulna_dynamic_range_of(node) == ULNA_DYNAMIC_BLOCKS)
            return &ocl_block_matmul_rule;
        return is_dense(node) ? &ocl_dense_rule : &ocl_matmul_rule;
    case ULNA_OP_ATTENTION:
        return &ocl_attention_rule;
    case ULNA_OP_CACHED_ATTENTION:
        return &ocl_cached_attention_rule;
    case ULNA_OP_ROTATE:
        return &ocl_rotate_rule;
    case ULNA_OP_UNARY:
    case ULNA_OP_BINARY:
    case ULNA_OP_SELECT:
    case ULNA_OP_CONVERT:
    case ULNA_OP_CAST:
        return needs_exact_integers(node) ? &ocl_integer_rule : &ocl_elementwise_rule;
    case ULNA_OP_BATCH_NORM:
        return &ocl_elementwise_rule;
    case ULNA_OP_POOL:
        return &ocl_pool_rule;
    case ULNA_OP_LOCAL_RESPONSE_NORM:
        return &ocl_local_response_rule;
    case ULNA_OP_REDUCE:
        return &ocl_reduce_rule;
    case ULNA_OP_ARG_REDUCE:
        return &ocl_arg_reduce_rule;
    case ULNA_OP_SOFTMAX:
        return &ocl_softmax_rule;
    case ULNA_OP_NORMALIZE:
        return &ocl_normalize_rule;
    case ULNA_OP_RESHAPE:
    case ULNA_OP_SQUEEZE:
    case ULNA_OP_UNSQUEEZE:
    case ULNA_OP_BITCAST:
        return &ocl_view_rule;
    case ULNA_OP_TRANSPOSE:
    case ULNA_OP_SPACE_TO_DEPTH:
    case ULNA_OP_DEPTH_TO_SPACE:
    case ULNA_OP_CHANNEL_SHUFFLE:
    case ULNA_OP_SLICE:
    case ULNA_OP_TILE:
    case ULNA_OP_BROADCAST:
        return &ocl_rearrange_rule;
    case ULNA_OP_CONCAT:
        return &ocl_concat_rule;
    case ULNA_OP_SPLIT:
        return &ocl_split_rule;
    case ULNA_OP_GATHER:
        if (ulna_is_block_type(node->inputs[0]->type) || node->inputs[0]->quant.block_size > 0)
            return &ocl_block_gather_rule;
        return ocl_gathers_one_slice(node) ? &ocl_rearrange_rule : &ocl_gather_rule;
    case ULNA_OP_GATHER_ND:
    case ULNA_OP_GATHER_ELEMENTS:
        return &ocl_gather_rule;
    case ULNA_OP_TOP_K:
        return &ocl_top_k_rule;
    case ULNA_OP_GRID_SAMPLE:
        return &ocl_grid_sample_rule;
    case ULNA_OP_PAD:
        return &ocl_pad_rule;
    case ULNA_OP_RESIZE:
        return &ocl_resize_rule;
    case ULNA_OP_READ_FRAME:
        return &ocl_read_frame_rule;
    default:
        return NULL;
    }
}
