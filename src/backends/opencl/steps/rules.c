#include "backends/opencl/steps/rules.h"

#include "backends/opencl/steps/sources.h"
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

const ocl_rule *ocl_rule_of(const ulna_node *node) {
    switch (node->op) {
    case ULNA_OP_CONV:
        return is_depthwise(node) ? &ocl_depthwise_rule : &ocl_conv_rule;
    case ULNA_OP_CONV_TRANSPOSE:
        return &ocl_conv_rule;
    case ULNA_OP_MATMUL:
        return is_dense(node) ? &ocl_dense_rule : &ocl_matmul_rule;
    case ULNA_OP_ATTENTION:
        return &ocl_attention_rule;
    case ULNA_OP_UNARY:
    case ULNA_OP_BINARY:
    case ULNA_OP_SELECT:
    case ULNA_OP_CONVERT:
    case ULNA_OP_CAST:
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
        return ocl_gathers_one_slice(node) ? &ocl_rearrange_rule : &ocl_gather_rule;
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
