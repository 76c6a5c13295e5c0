/* Scaling integers in fixed point, exactly as integer-only hardware does. */
#include "ops/support/broadcast.h"
#include "ops/support/types.h"

static ulna_status check_rescale(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_arithmetic(node, error));
    const ulna_tensor *ends[] = {node->inputs[0], node->outputs[0]};
    for (size_t i = 0; i < 2; i++) {
        ulna_type type = ends[i]->type;
        if (!ulna_type_is_integer(type) || type == ULNA_UINT64)
            return ulna_refuse(error, "it cannot rescale %s", ulna_type_name(type));
        if (ends[i]->quant.count > (type == ULNA_INT64 ? 0 : 1))
            return ulna_refuse(error, "a tensor may have one zero point, and an int64 none");
        if (!ulna_tensor_is_plain(node->inputs[1 + i]))
            return ulna_refuse(error, "the multiplier and the shift must be plain integers");
    }
    return ULNA_OK;
}

static ulna_status infer_rescale(ulna_call *call) {
    ulna_shape *shape = &call->outputs[0]->shape;
    ULNA_TRY(ulna_broadcast_shapes(&call->inputs[0]->shape, &call->inputs[1]->shape, shape,
                                   call->error));
    return ulna_broadcast_shapes(&call->inputs[2]->shape, shape, shape, call->error);
}

static int64_t zero_point_of(const ulna_value *value) {
    return value->quant.count > 0 ? value->quant.zero_points[0] : 0;
}

/* A product beyond 64 bits wraps around. */
static int64_t scale(int64_t centred, int64_t multiplier, int64_t shift, bool rounds_twice) {
    uint64_t product = (uint64_t)centred * (uint64_t)multiplier;
    if (rounds_twice && shift > 31)
        product += centred < 0 ? -(UINT64_C(1) << 30) : UINT64_C(1) << 30;
    uint64_t half = shift > 0 ? product >> (shift - 1) & 1U : 0;
    return ((int64_t)product >> shift) + (int64_t)half;
}

static ulna_status run_rescale(ulna_call *call) {
    const ulna_rescale_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    const int64_t zero = zero_point_of(y);
    const int64_t low = ulna_type_min(y->type) - zero, high = ulna_type_max(y->type) - zero;

    ulna_walk walk = ulna_broadcast_walk(&y->shape, call->inputs, 3);
    ULNA_FOR_EACH_POSITION (i, &walk) {
        int64_t shift = ulna_value_get_integer(call->inputs[2], walk.offsets[2]);
        if (shift < 0 || shift > 63)
            return ulna_refuse(call->error, "a shift must be from 0 to 63, not %" PRId64, shift);
        int64_t centred = scale(ulna_value_get_integer(x, walk.offsets[0]) - zero_point_of(x),
                                ulna_value_get_integer(call->inputs[1], walk.offsets[1]), shift,
                                attrs->double_rounding);
        ulna_value_set_integer(y, i, ulna_clamp(centred, low, high) + zero);
    }
    return ULNA_OK;
}

static const ulna_attr_info rescale_attrs[] = {
    ULNA_BOOL_ATTR(ulna_rescale_attrs, double_rounding),
    {0},
};

const ulna_op_def ulna_rescale_op = {
    .op = ULNA_OP_RESCALE,
    .name = "rescale",
    .min_inputs = 3,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = rescale_attrs,
    .attrs_size = sizeof(ulna_rescale_attrs),
    .check = check_rescale,
    .infer = infer_rescale,
    .run = run_rescale,
};
