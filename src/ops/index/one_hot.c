#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status check_one_hot(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_same_type(node->inputs[2], node->inputs[3], error));
    return ulna_settle_converted(node->outputs[0], node->inputs[2], error);
}

static ulna_status infer_one_hot(ulna_call *call) {
    const ulna_one_hot_attrs *attrs = call->attrs;
    const ulna_shape *indices = &call->inputs[0]->shape;
    ulna_int_list depth;
    int axis;
    ULNA_TRY(ulna_expect_integers(call->inputs[0], "the indices", call->error));
    ULNA_TRY(ulna_read_sizes(call->inputs[1], "the depth", 1, &depth, call->error));
    ULNA_TRY(ulna_expect_count(call->inputs[2], "the value for on", 1, call->error));
    ULNA_TRY(ulna_expect_count(call->inputs[3], "the value for off", 1, call->error));
    ULNA_TRY(ulna_expect_result_rank(indices->rank + 1, call->error));
    ULNA_TRY(ulna_resolve_axis(attrs->axis, indices->rank + 1, &axis, call->error));
    ulna_shape *shape = &call->outputs[0]->shape;
    shape->rank = indices->rank + 1;
    for (int i = 0; i < shape->rank; i++)
        shape->dims[i] = i == axis ? depth.at[0] : indices->dims[i - (i > axis)];
    return ULNA_OK;
}

static ulna_status run_one_hot(ulna_call *call) {
    const ulna_one_hot_attrs *attrs = call->attrs;
    const ulna_value *y = call->outputs[0];
    int axis = ulna_axis_index(attrs->axis, y->shape.rank);
    ulna_lines lines = ulna_lines_of(&y->shape, axis, axis);
    ulna_fill_elements(y, 0, ulna_shape_count(&y->shape), call->inputs[3]);
    for (int64_t line = 0; line < lines.count; line++) {
        int64_t index = ulna_integer_at(call->inputs[0], line);
        if (index >= 0 && index < lines.length)
            ulna_copy_elements(y, ulna_line_start(&lines, line) + index * lines.stride,
                               call->inputs[2], 0, 1);
    }
    return ULNA_OK;
}

static const ulna_attr_info one_hot_attrs[] = {
    ULNA_INT_ATTR(ulna_one_hot_attrs, axis),
    {0},
};

const ulna_op_def ulna_one_hot_op = {
    .op = ULNA_OP_ONE_HOT,
    .name = "one_hot",
    .min_inputs = 4,
    .max_inputs = 4,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .attrs = one_hot_attrs,
    .attrs_size = sizeof(ulna_one_hot_attrs),
    .check = check_one_hot,
    .infer = infer_one_hot,
    .run = run_one_hot,
};
