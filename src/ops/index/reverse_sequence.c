#include "ops/index/addressing.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status infer_reverse_sequence(ulna_call *call) {
    const ulna_reverse_sequence_attrs *attrs = call->attrs;
    const ulna_shape *shape = &call->inputs[0]->shape;
    int batch_axis, time_axis;
    ULNA_TRY(ulna_resolve_axis(attrs->batch_axis, shape->rank, &batch_axis, call->error));
    ULNA_TRY(ulna_resolve_axis(attrs->time_axis, shape->rank, &time_axis, call->error));
    if (batch_axis == time_axis)
        return ulna_refuse(call->error, "axis %d cannot be both the batch and time", batch_axis);
    ULNA_TRY(ulna_expect_integers(call->inputs[1], "the lengths", call->error));
    ULNA_TRY(
        ulna_expect_count(call->inputs[1], "the lengths", shape->dims[batch_axis], call->error));
    return ulna_infer_same_shape(call);
}

static ulna_status run_reverse_sequence(ulna_call *call) {
    const ulna_reverse_sequence_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    int batch_axis = ulna_axis_index(attrs->batch_axis, x->shape.rank);
    int time_axis = ulna_axis_index(attrs->time_axis, x->shape.rank);
    ulna_strides strides = ulna_dense_strides(&x->shape);
    ulna_copy_elements(y, 0, x, 0, ulna_shape_count(&x->shape));

    ulna_walk reversed = {.shape = x->shape, .strides = {strides, strides}};
    reversed.shape.dims[batch_axis] = 1;
    reversed.strides[1].of[time_axis] *= -1;
    for (int64_t batch = 0; batch < x->shape.dims[batch_axis]; batch++) {
        int64_t length;
        ULNA_TRY(ulna_read_length(call->inputs[1], batch, x->shape.dims[time_axis], &length,
                                  call->error));
        reversed.shape.dims[time_axis] = length;
        reversed.offsets[0] = batch * strides.of[batch_axis];
        reversed.offsets[1] = reversed.offsets[0] + (length - 1) * strides.of[time_axis];
        ulna_copy_walk(y, x, reversed);
    }
    return ULNA_OK;
}

static const ulna_attr_info reverse_sequence_attrs[] = {
    ULNA_INT_ATTR(ulna_reverse_sequence_attrs, batch_axis),
    ULNA_INT_ATTR(ulna_reverse_sequence_attrs, time_axis),
    {0},
};

const ulna_op_def ulna_reverse_sequence_op = {
    .op = ULNA_OP_REVERSE_SEQUENCE,
    .name = "reverse_sequence",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = reverse_sequence_attrs,
    .attrs_size = sizeof(ulna_reverse_sequence_attrs),
    .check = ulna_check_movement,
    .infer = infer_reverse_sequence,
    .run = run_reverse_sequence,
};
