/* Operators that give the same bytes another shape. */
#include "ops/support/copy.h"
#include "ops/support/types.h"

static void replace_zeros_with_ones(ulna_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] += shape->dims[axis] == 0;
}

/* The size that an entry of -1 stands for. Copied axes cancel out, even if they are unknown, and
 * so do empty ones, as in TensorFlow. */
static int64_t remaining_size(ulna_shape from, ulna_shape to, int inferred_axis, uint32_t copied) {
    to.dims[inferred_axis] = 1;
    for (int axis = 0; axis < to.rank; axis++)
        if (copied >> axis & 1U)
            from.dims[axis] = to.dims[axis] = 1;
    if (ulna_shape_count(&to) == 0) {
        replace_zeros_with_ones(&from);
        replace_zeros_with_ones(&to);
    }
    int64_t count = ulna_shape_count(&from);
    int64_t taken = ulna_shape_count(&to);
    return count >= 0 && taken > 0 ? count / taken : ULNA_UNKNOWN;
}

static ulna_status infer_reshape(ulna_call *call) {
    const ulna_reshape_attrs *attrs = call->attrs;
    const ulna_shape *from = &call->inputs[0]->shape;
    ulna_shape *to = &call->outputs[0]->shape;
    ulna_int_list sizes;
    ULNA_TRY(ulna_read_int_list(call->inputs[1], "the shape", ULNA_UNKNOWN, &sizes, call->error));
    ULNA_TRY(ulna_shape_from_list(&sizes, to, call->error));
    if (!sizes.is_known)
        return ULNA_OK;

    int inferred_axis = ULNA_UNKNOWN;
    uint32_t copied = 0;
    for (int axis = 0; axis < to->rank; axis++) {
        if (sizes.at[axis] == -1) {
            if (inferred_axis != ULNA_UNKNOWN)
                return ulna_refuse(call->error, "only one entry of the shape can be -1");
            inferred_axis = axis;
        } else if (sizes.at[axis] == 0 && attrs->zero_copies) {
            if (axis >= from->rank)
                return ulna_refuse(call->error, "the input %s has no axis %d to copy",
                                   ulna_shape_text(from).text, axis);
            to->dims[axis] = from->dims[axis];
            copied |= 1U << axis;
        }
    }
    ULNA_TRY(ulna_shape_check(to, call->error));
    const ulna_shape asked = *to;
    if (inferred_axis != ULNA_UNKNOWN)
        to->dims[inferred_axis] = remaining_size(*from, asked, inferred_axis, copied);
    if (!ulna_dims_agree(ulna_shape_count(from), ulna_shape_count(to)))
        return ulna_refuse(call->error, "the shape %s cannot become %s", ulna_shape_text(from).text,
                           ulna_shape_text(&asked).text);
    return ULNA_OK;
}

static uint32_t axes_of_size_one(const ulna_shape *shape) {
    uint32_t mask = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] == 1)
            mask |= 1U << axis;
    return mask;
}

static ulna_status infer_squeeze(ulna_call *call) {
    const ulna_shape *from = &call->inputs[0]->shape;
    ulna_shape *to = &call->outputs[0]->shape;
    if (!call->inputs[1]) {
        if (ulna_shape_is_known(from))
            *to = ulna_shape_without(from, axes_of_size_one(from), false);
        return ULNA_OK;
    }
    ulna_int_list axes;
    ULNA_TRY(ulna_read_int_list(call->inputs[1], "the axes", ULNA_UNKNOWN, &axes, call->error));
    if (!axes.is_known) {
        if (axes.count != ULNA_UNKNOWN && axes.count <= from->rank)
            *to = ulna_dynamic_shape(from->rank - axes.count);
        return ULNA_OK;
    }
    uint32_t mask;
    ULNA_TRY(ulna_axis_mask(&axes, from->rank, false, &mask, call->error));
    for (int axis = 0; axis < from->rank; axis++)
        if ((mask >> axis & 1U) && !ulna_dims_agree(from->dims[axis], 1))
            return ulna_refuse(call->error, "axis %d of %s cannot be squeezed, as it is not 1",
                               axis, ulna_shape_text(from).text);
    *to = ulna_shape_without(from, mask, false);
    return ULNA_OK;
}

static ulna_status infer_unsqueeze(ulna_call *call) {
    const ulna_shape *from = &call->inputs[0]->shape;
    ulna_shape *to = &call->outputs[0]->shape;
    ulna_int_list axes;
    ULNA_TRY(ulna_read_int_list(call->inputs[1], "the axes", ULNA_UNKNOWN, &axes, call->error));
    if (axes.count == ULNA_UNKNOWN)
        return ULNA_OK;
    ULNA_TRY(ulna_expect_result_rank(from->rank + axes.count, call->error));
    *to = ulna_dynamic_shape(from->rank + axes.count);
    if (!axes.is_known)
        return ULNA_OK;
    uint32_t mask;
    ULNA_TRY(ulna_axis_mask(&axes, to->rank, false, &mask, call->error));
    for (int axis = 0, next = 0; axis < to->rank; axis++)
        to->dims[axis] = mask >> axis & 1U ? 1 : from->dims[next++];
    return ULNA_OK;
}

static const ulna_attr_info reshape_attrs[] = {
    ULNA_BOOL_ATTR(ulna_reshape_attrs, zero_copies),
    {0},
};

const ulna_op_def ulna_reshape_op = {
    .op = ULNA_OP_RESHAPE,
    .name = "reshape",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .flags = ULNA_OP_IS_VIEW,
    .attrs = reshape_attrs,
    .attrs_size = sizeof(ulna_reshape_attrs),
    .check = ulna_check_movement,
    .infer = infer_reshape,
    .run = ulna_run_view,
};

const ulna_op_def ulna_squeeze_op = {
    .op = ULNA_OP_SQUEEZE,
    .name = "squeeze",
    .min_inputs = 1,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .flags = ULNA_OP_IS_VIEW,
    .check = ulna_check_movement,
    .infer = infer_squeeze,
    .run = ulna_run_view,
};

const ulna_op_def ulna_unsqueeze_op = {
    .op = ULNA_OP_UNSQUEEZE,
    .name = "unsqueeze",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .flags = ULNA_OP_IS_VIEW,
    .check = ulna_check_movement,
    .infer = infer_unsqueeze,
    .run = ulna_run_view,
};
