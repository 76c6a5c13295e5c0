/* Operators that repeat a tensor along its axes. */
#include "ops/support/broadcast.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status infer_tile(ulna_call *call) {
    ulna_shape *shape = &call->outputs[0]->shape;
    ulna_int_list repeats;
    *shape = call->inputs[0]->shape;
    ULNA_TRY(ulna_read_sizes(call->inputs[1], "the repeats", shape->rank, &repeats, call->error));
    for (int axis = 0; axis < shape->rank; axis++)
        ULNA_TRY(ulna_dim_multiply(shape->dims[axis], repeats.at[axis], &shape->dims[axis],
                                   call->error));
    return ULNA_OK;
}

/* Puts x in the corner of y, then doubles the filled part along each axis until that is full. */
static ulna_status run_tile(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    ulna_strides strides = ulna_dense_strides(&y->shape);
    ulna_walk walk = {.shape = x->shape, .strides = {strides, ulna_dense_strides(&x->shape)}};
    ulna_copy_walk(y, x, walk);
    walk.strides[1] = strides;
    for (int axis = y->shape.rank - 1; axis >= 0; axis--) {
        int64_t length = y->shape.dims[axis];
        for (int64_t filled = x->shape.dims[axis]; filled < length; filled *= 2) {
            walk.shape.dims[axis] = ulna_min(filled, length - filled);
            walk.offsets[0] = filled * strides.of[axis];
            ulna_copy_walk(y, y, walk);
        }
        walk.shape.dims[axis] = length;
    }
    return ULNA_OK;
}

static ulna_status infer_broadcast(ulna_call *call) {
    ulna_int_list sizes;
    ulna_shape asked;
    ULNA_TRY(ulna_read_sizes(call->inputs[1], "the shape", ULNA_UNKNOWN, &sizes, call->error));
    ULNA_TRY(ulna_shape_from_list(&sizes, &asked, call->error));
    if (asked.rank == ULNA_UNKNOWN)
        return ULNA_OK;
    return ulna_broadcast_shapes(&call->inputs[0]->shape, &asked, &call->outputs[0]->shape,
                                 call->error);
}

static ulna_status run_broadcast(ulna_call *call) {
    const ulna_value *const operands[] = {call->outputs[0], call->inputs[0]};
    ulna_copy_walk(operands[0], operands[1], ulna_broadcast_walk(&operands[0]->shape, operands, 2));
    return ULNA_OK;
}

const ulna_op_def ulna_tile_op = {
    .op = ULNA_OP_TILE,
    .name = "tile",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .check = ulna_check_movement,
    .infer = infer_tile,
    .run = run_tile,
};

const ulna_op_def ulna_broadcast_op = {
    .op = ULNA_OP_BROADCAST,
    .name = "broadcast",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .check = ulna_check_movement,
    .infer = infer_broadcast,
    .run = run_broadcast,
};
