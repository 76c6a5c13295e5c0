#include "ops/support/types.h"
#include "ops/support/walk.h"

static ulna_status check_nonzero(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_not_complex(node, error));
    return ulna_settle_indices(node->outputs[0], error);
}

static ulna_status infer_nonzero(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    ulna_value *y = call->outputs[0];
    for (int axis = 0; axis < x->shape.rank; axis++)
        ULNA_TRY(ulna_expect_index_fits(y, x->shape.dims[axis] - 1, call->error));
    int64_t found = ULNA_UNKNOWN;
    if (ulna_has_data(x)) {
        found = 0;
        for (int64_t i = 0, count = ulna_shape_count(&x->shape); i < count; i++)
            found += ulna_value_get(x, i) != 0;
    }
    y->shape = (ulna_shape){2, {found, x->shape.rank}};
    return ULNA_OK;
}

static ulna_status run_nonzero(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    ulna_walk walk = {.shape = x->shape};
    int64_t written = 0;
    ULNA_FOR_EACH_POSITION (i, &walk)
        if (ulna_value_get(x, i) != 0)
            for (int axis = 0; axis < x->shape.rank; axis++)
                ulna_value_set_integer(call->outputs[0], written++, walk.position[axis]);
    return ULNA_OK;
}

const ulna_op_def ulna_nonzero_op = {
    .op = ULNA_OP_NONZERO,
    .name = "nonzero",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 0,
    .check = check_nonzero,
    .infer = infer_nonzero,
    .run = run_nonzero,
    .operations = ulna_count_input_elements,
};
