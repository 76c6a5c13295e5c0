#include "ops/support/broadcast.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status check_select(const ulna_node *node, ulna_error *error) {
    if (node->inputs[0]->type != ULNA_BOOL)
        return ulna_refuse(error, "the condition must be bool, not %s",
                           ulna_type_name(node->inputs[0]->type));
    ULNA_TRY(ulna_check_same_type(node->inputs[1], node->inputs[2], error));
    return ulna_settle_converted(node->outputs[0], node->inputs[1], error);
}

static ulna_status infer_select(ulna_call *call) {
    ulna_shape *shape = &call->outputs[0]->shape;
    ULNA_TRY(ulna_broadcast_shapes(&call->inputs[1]->shape, &call->inputs[2]->shape, shape,
                                   call->error));
    return ulna_broadcast_shapes(&call->inputs[0]->shape, shape, shape, call->error);
}

static ulna_status run_select(ulna_call *call) {
    const uint8_t *condition = call->inputs[0]->data;
    const ulna_value *y = call->outputs[0];
    ulna_walk walk = ulna_broadcast_walk(&y->shape, call->inputs, 3);
    ULNA_FOR_EACH_POSITION (i, &walk) {
        int chosen = condition[walk.offsets[0]] ? 1 : 2;
        ulna_copy_elements(y, i, call->inputs[chosen], walk.offsets[chosen], 1);
    }
    return ULNA_OK;
}

const ulna_op_def ulna_select_op = {
    .op = ULNA_OP_SELECT,
    .name = "select",
    .min_inputs = 3,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .check = check_select,
    .infer = infer_select,
    .run = run_select,
};
