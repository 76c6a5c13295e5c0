/* TRANSPOSE, and the operators that are a transposition between two reshapes. */
#include "ops/layout/geometry.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status infer_transpose(ulna_call *call) {
    const ulna_shape *from = &call->inputs[0]->shape;
    ulna_shape *to = &call->outputs[0]->shape;
    ulna_int_list order;
    ULNA_TRY(ulna_read_int_list(call->inputs[1], "the order", from->rank, &order, call->error));
    *to = ulna_dynamic_shape(from->rank);
    if (!order.is_known)
        return ULNA_OK;
    uint32_t mask;
    ULNA_TRY(ulna_axis_mask(&order, from->rank, false, &mask, call->error));
    for (int axis = 0; axis < from->rank; axis++)
        to->dims[axis] = from->dims[ulna_axis_index(order.at[axis], from->rank)];
    return ULNA_OK;
}

static ulna_status check_depth(const ulna_node *node, ulna_error *error) {
    const ulna_depth_attrs *attrs = node->attrs;
    ULNA_TRY(ulna_check_positive(attrs->block_size, "block_size", error));
    return ulna_check_movement(node, error);
}

static ulna_status infer_space_to_depth(ulna_call *call) {
    const ulna_depth_attrs *attrs = call->attrs;
    int64_t block = attrs->block_size;
    ULNA_TRY(ulna_expect_rank(call->inputs[0], "the input", 4, 4, call->error));
    call->outputs[0]->shape = call->inputs[0]->shape;
    int64_t *dims = call->outputs[0]->shape.dims;
    ULNA_TRY(ulna_dim_divide(dims[1], block, "the height", &dims[1], call->error));
    ULNA_TRY(ulna_dim_divide(dims[2], block, "the width", &dims[2], call->error));
    return ulna_dim_multiply(dims[3], block * block, &dims[3], call->error);
}

static ulna_status infer_depth_to_space(ulna_call *call) {
    const ulna_depth_attrs *attrs = call->attrs;
    int64_t block = attrs->block_size;
    ULNA_TRY(ulna_expect_rank(call->inputs[0], "the input", 4, 4, call->error));
    call->outputs[0]->shape = call->inputs[0]->shape;
    int64_t *dims = call->outputs[0]->shape.dims;
    ULNA_TRY(ulna_dim_multiply(dims[1], block, &dims[1], call->error));
    ULNA_TRY(ulna_dim_multiply(dims[2], block, &dims[2], call->error));
    return ulna_dim_divide(dims[3], block * block, "the depth", &dims[3], call->error);
}

static ulna_status check_channel_shuffle(const ulna_node *node, ulna_error *error) {
    const ulna_channel_shuffle_attrs *attrs = node->attrs;
    ULNA_TRY(ulna_check_positive(attrs->groups, "groups", error));
    return ulna_check_movement(node, error);
}

static ulna_status infer_channel_shuffle(ulna_call *call) {
    const ulna_channel_shuffle_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    int64_t group_size;
    ULNA_TRY(ulna_expect_rank(x, "the input", 1, ULNA_MAX_RANK, call->error));
    ULNA_TRY(ulna_dim_divide(ulna_shape_last(&x->shape), attrs->groups, "the number of channels",
                             &group_size, call->error));
    return ulna_infer_same_shape(call);
}

static ulna_transposition space_to_depth(const ulna_depth_attrs *attrs, const int64_t *dims) {
    int64_t block = attrs->block_size;
    ulna_shape shape = {6, {dims[0], dims[1] / block, block, dims[2] / block, block, dims[3]}};
    if (attrs->channel_major)
        return (ulna_transposition){shape, {0, 1, 3, 5, 2, 4}};
    return (ulna_transposition){shape, {0, 1, 3, 2, 4, 5}};
}

static ulna_transposition depth_to_space(const ulna_depth_attrs *attrs, const int64_t *dims) {
    int64_t block = attrs->block_size;
    int64_t channels = dims[3] / (block * block);
    if (attrs->channel_major)
        return (ulna_transposition){{6, {dims[0], dims[1], dims[2], channels, block, block}},
                                    {0, 1, 4, 2, 5, 3}};
    return (ulna_transposition){{6, {dims[0], dims[1], dims[2], block, block, channels}},
                                {0, 1, 3, 2, 4, 5}};
}

static ulna_transposition channel_shuffle(const ulna_channel_shuffle_attrs *attrs,
                                          const ulna_shape *shape) {
    int64_t pixels = ulna_shape_span(shape, 0, shape->rank - 1);
    int64_t group_size = ulna_shape_last(shape) / attrs->groups;
    return (ulna_transposition){{3, {pixels, attrs->groups, group_size}}, {0, 2, 1}};
}

ulna_transposition ulna_transposition_of(const ulna_node *node, const ulna_value *const *inputs) {
    const ulna_shape *shape = &inputs[0]->shape;
    if (node->op == ULNA_OP_SPACE_TO_DEPTH)
        return space_to_depth(node->attrs, shape->dims);
    if (node->op == ULNA_OP_DEPTH_TO_SPACE)
        return depth_to_space(node->attrs, shape->dims);
    if (node->op == ULNA_OP_CHANNEL_SHUFFLE)
        return channel_shuffle(node->attrs, shape);
    ulna_transposition transposition = {.shape = *shape};
    for (int axis = 0; axis < shape->rank; axis++)
        transposition.order[axis] = ulna_axis_index(ulna_integer_at(inputs[1], axis), shape->rank);
    return transposition;
}

static ulna_status run_transposition(ulna_call *call) {
    ulna_transposition transposition = ulna_transposition_of(call->node, call->inputs);
    ulna_copy_transposed(call->outputs[0], call->inputs[0], &transposition.shape,
                         transposition.order);
    return ULNA_OK;
}

static const ulna_attr_info depth_attrs[] = {
    ULNA_INT_ATTR(ulna_depth_attrs, block_size),
    ULNA_BOOL_ATTR(ulna_depth_attrs, channel_major),
    {0},
};

static const ulna_attr_info channel_shuffle_attrs[] = {
    ULNA_INT_ATTR(ulna_channel_shuffle_attrs, groups),
    {0},
};

const ulna_op_def ulna_transpose_op = {
    .op = ULNA_OP_TRANSPOSE,
    .name = "transpose",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .check = ulna_check_movement,
    .infer = infer_transpose,
    .run = run_transposition,
};

const ulna_op_def ulna_space_to_depth_op = {
    .op = ULNA_OP_SPACE_TO_DEPTH,
    .name = "space_to_depth",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES,
    .attrs = depth_attrs,
    .attrs_size = sizeof(ulna_depth_attrs),
    .check = check_depth,
    .infer = infer_space_to_depth,
    .run = run_transposition,
};

const ulna_op_def ulna_depth_to_space_op = {
    .op = ULNA_OP_DEPTH_TO_SPACE,
    .name = "depth_to_space",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES,
    .attrs = depth_attrs,
    .attrs_size = sizeof(ulna_depth_attrs),
    .check = check_depth,
    .infer = infer_depth_to_space,
    .run = run_transposition,
};

const ulna_op_def ulna_channel_shuffle_op = {
    .op = ULNA_OP_CHANNEL_SHUFFLE,
    .name = "channel_shuffle",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES,
    .attrs = channel_shuffle_attrs,
    .attrs_size = sizeof(ulna_channel_shuffle_attrs),
    .check = check_channel_shuffle,
    .infer = infer_channel_shuffle,
    .run = run_transposition,
};
