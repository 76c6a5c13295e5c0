/* Joining tensors along an axis, and parting them again. */
#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status check_concat(const ulna_node *node, ulna_error *error) {
    for (size_t i = 1; i < node->input_count; i++)
        ULNA_TRY(ulna_check_same_type(node->inputs[0], node->inputs[i], error));
    return ulna_settle_converted(node->outputs[0], node->inputs[0], error);
}

static ulna_status infer_concat(ulna_call *call) {
    const ulna_concat_attrs *attrs = call->attrs;
    ulna_shape shape = call->inputs[0]->shape;
    int axis;
    ULNA_TRY(ulna_resolve_axis(attrs->axis, shape.rank, &axis, call->error));
    int64_t length = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const ulna_shape *part = &call->inputs[i]->shape;
        shape.dims[axis] = ULNA_UNKNOWN;
        if (!ulna_shape_compatible(&shape, part))
            return ulna_refuse(call->error, "input %zu has the shape %s, but needs %s", i,
                               ulna_shape_text(part).text, ulna_shape_text(&shape).text);
        for (int other = 0; other < shape.rank; other++)
            shape.dims[other] = ulna_dim_merge(shape.dims[other], part->dims[other]);
        ULNA_TRY(ulna_dim_add(length, part->dims[axis], &length, call->error));
    }
    shape.dims[axis] = length;
    call->outputs[0]->shape = shape;
    return ULNA_OK;
}

static ulna_status run_concat(ulna_call *call) {
    const ulna_concat_attrs *attrs = call->attrs;
    const ulna_value *y = call->outputs[0];
    int axis = ulna_axis_index(attrs->axis, y->shape.rank);
    ulna_walk walk = {.strides[0] = ulna_dense_strides(&y->shape)};
    for (size_t i = 0; i < call->input_count; i++) {
        walk.shape = call->inputs[i]->shape;
        walk.strides[1] = ulna_dense_strides(&walk.shape);
        ulna_copy_walk(y, call->inputs[i], walk);
        walk.offsets[0] += walk.shape.dims[axis] * walk.strides[0].of[axis];
    }
    return ULNA_OK;
}

static ulna_status split_evenly(ulna_call *call, int axis, int64_t length) {
    int64_t parts = (int64_t)call->output_count;
    int64_t size = ulna_divide_up(length, ulna_max(parts, 1));
    int64_t last = length - size * (parts - 1);
    if (last < 0)
        return ulna_refuse(call->error, "%" PRId64 " cannot be split into %" PRId64 " equal parts",
                           length, parts);
    for (int64_t i = 0; i < parts; i++)
        call->outputs[i]->shape.dims[axis] = i < parts - 1 ? size : last;
    return ULNA_OK;
}

static ulna_status split_by_sizes(ulna_call *call, int axis, int64_t length) {
    int64_t *remainder = NULL;
    int64_t total = 0;
    for (size_t i = 0; i < call->output_count; i++) {
        int64_t *size = &call->outputs[i]->shape.dims[axis];
        *size = ulna_integer_at(call->inputs[2], (int64_t)i);
        if (*size == -1 && !remainder)
            remainder = size;
        else if (*size < 0)
            return ulna_refuse(call->error, "the sizes cannot be negative, but for one -1");
        else
            ULNA_TRY(ulna_dim_add(total, *size, &total, call->error));
    }
    if (length == ULNA_UNKNOWN)
        return ULNA_OK;
    if (remainder ? total > length : total != length)
        return ulna_refuse(call->error,
                           "the sizes add up to %" PRId64 ", but the axis has %" PRId64, total,
                           length);
    if (remainder)
        *remainder = length - total;
    return ULNA_OK;
}

static ulna_status infer_split(ulna_call *call) {
    const ulna_value *sizes = call->inputs[2];
    ulna_shape shape = call->inputs[0]->shape;
    int axis;
    ULNA_TRY(ulna_read_axis(call->inputs[1], shape.rank, &axis, call->error));
    ULNA_TRY(ulna_expect_integers(sizes, "the sizes", call->error));
    ULNA_TRY(ulna_expect_count(sizes, "the sizes", (int64_t)call->output_count, call->error));
    int64_t length = ULNA_UNKNOWN;
    if (axis == ULNA_UNKNOWN) {
        shape = ulna_dynamic_shape(shape.rank);
    } else {
        length = shape.dims[axis];
        shape.dims[axis] = ULNA_UNKNOWN;
    }
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i]->shape = shape;
    if (sizes)
        return axis != ULNA_UNKNOWN && ulna_has_data(sizes) ? split_by_sizes(call, axis, length)
                                                            : ULNA_OK;
    return length != ULNA_UNKNOWN ? split_evenly(call, axis, length) : ULNA_OK;
}

static ulna_status run_split(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    int axis = ulna_axis_operand(call->inputs[1], x->shape.rank);
    ulna_walk walk = {.strides[1] = ulna_dense_strides(&x->shape)};
    for (size_t i = 0; i < call->output_count; i++) {
        walk.shape = call->outputs[i]->shape;
        walk.strides[0] = ulna_dense_strides(&walk.shape);
        ulna_copy_walk(call->outputs[i], x, walk);
        walk.offsets[1] += walk.shape.dims[axis] * walk.strides[1].of[axis];
    }
    return ULNA_OK;
}

static const ulna_attr_info concat_attrs[] = {
    ULNA_INT_ATTR(ulna_concat_attrs, axis),
    {0},
};

const ulna_op_def ulna_concat_op = {
    .op = ULNA_OP_CONCAT,
    .name = "concat",
    .min_inputs = 1,
    .max_inputs = ULNA_VARIADIC,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = concat_attrs,
    .attrs_size = sizeof(ulna_concat_attrs),
    .check = check_concat,
    .infer = infer_concat,
    .run = run_concat,
};

const ulna_op_def ulna_split_op = {
    .op = ULNA_OP_SPLIT,
    .name = "split",
    .min_inputs = 2,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = ULNA_VARIADIC,
    .shape_operands = 1U << 1 | 1U << 2,
    .check = ulna_check_movement,
    .infer = infer_split,
    .run = run_split,
};
