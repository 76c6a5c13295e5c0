#include "ops/support/number.h"
#include "ops/support/types.h"
#include "ops/support/walk.h"

static ulna_status check_local_response_norm(const ulna_node *node, ulna_error *error) {
    const ulna_local_response_norm_attrs *attrs = node->attrs;
    ULNA_TRY(ulna_check_positive(attrs->size, "size", error));
    ULNA_TRY(ulna_check_finite(attrs->bias, "bias", error));
    ULNA_TRY(ulna_check_finite(attrs->alpha, "alpha", error));
    ULNA_TRY(ulna_check_finite(attrs->beta, "beta", error));
    return ulna_check_real_arithmetic(node, error);
}

static ulna_status infer_local_response_norm(ulna_call *call) {
    const ulna_local_response_norm_attrs *attrs = call->attrs;
    ULNA_TRY(ulna_expect_rank(call->inputs[0], "the input", attrs->within_channel ? 3 : 1,
                              ULNA_MAX_RANK, call->error));
    return ulna_infer_same_shape(call);
}

/* The sum of squares in the window around the present position of a walk over x. */
static double energy_around(const ulna_local_response_norm_attrs *attrs, const ulna_value *x,
                            const ulna_walk *centre) {
    int channel_axis = x->shape.rank - 1;
    int first_axis = attrs->within_channel ? 1 : channel_axis;
    ulna_walk window = {.shape.rank = attrs->within_channel ? x->shape.rank - 2 : 1,
                        .offsets[0] = centre->offsets[0]};
    for (int i = 0; i < window.shape.rank; i++) {
        int axis = first_axis + i;
        int64_t behind = ulna_min((attrs->size - 1) / 2, centre->position[axis]);
        int64_t ahead = ulna_min(attrs->size / 2, x->shape.dims[axis] - 1 - centre->position[axis]);
        window.shape.dims[i] = behind + 1 + ahead;
        window.strides[0].of[i] = centre->strides[0].of[axis];
        window.offsets[0] -= behind * centre->strides[0].of[axis];
    }
    double energy = 0;
    ULNA_FOR_EACH_POSITION (tap, &window) {
        double real = ulna_value_get(x, window.offsets[0]);
        energy += real * real;
    }
    return energy;
}

static ulna_status run_local_response_norm(ulna_call *call) {
    const ulna_local_response_norm_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    ulna_walk walk = {.shape = x->shape, .strides[0] = ulna_dense_strides(&x->shape)};
    ULNA_FOR_EACH_POSITION (i, &walk) {
        if (ulna_is_interrupted(call->interruption))
            break;
        double base = attrs->bias + attrs->alpha * energy_around(attrs, x, &walk);
        ulna_value_set(call->outputs[0], i, ulna_value_get(x, i) / pow(base, attrs->beta));
    }
    return ULNA_OK;
}

static const ulna_attr_info local_response_norm_attrs[] = {
    ULNA_INT_ATTR(ulna_local_response_norm_attrs, size),
    ULNA_BOOL_ATTR(ulna_local_response_norm_attrs, within_channel),
    ULNA_FLOAT_ATTR(ulna_local_response_norm_attrs, bias),
    ULNA_FLOAT_ATTR(ulna_local_response_norm_attrs, alpha),
    ULNA_FLOAT_ATTR(ulna_local_response_norm_attrs, beta),
    {0},
};

const ulna_op_def ulna_local_response_norm_op = {
    .op = ULNA_OP_LOCAL_RESPONSE_NORM,
    .name = "local_response_norm",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES | ULNA_OP_HIDES_WORK,
    .attrs = local_response_norm_attrs,
    .attrs_size = sizeof(ulna_local_response_norm_attrs),
    .check = check_local_response_norm,
    .infer = infer_local_response_norm,
    .run = run_local_response_norm,
};
