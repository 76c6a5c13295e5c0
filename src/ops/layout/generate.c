/* Operators that make a vector from a shape or from bounds. */
#include "ops/elementwise/binary.h"
#include "ops/support/types.h"

static ulna_status check_shape(const ulna_node *node, ulna_error *error) {
    return ulna_settle_indices(node->outputs[0], error);
}

static ulna_status infer_shape(ulna_call *call) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        ULNA_TRY(ulna_expect_index_fits(call->outputs[0], shape->dims[axis], call->error));
    call->outputs[0]->shape = (ulna_shape){1, {shape->rank}};
    return ULNA_OK;
}

static ulna_status run_shape(ulna_call *call) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        ulna_value_set_integer(call->outputs[0], axis, shape->dims[axis]);
    return ULNA_OK;
}

typedef struct range {
    ulna_domain domain;
    ulna_number start, limit, step;
} range;

static range range_of(const ulna_call *call) {
    range r = {.domain = ulna_domain_of(call->outputs[0])};
    for (int i = 0; i < 3; i++)
        r.domain = ulna_domain_with(r.domain, call->inputs[i]);
    r.start = ulna_number_get(r.domain, call->inputs[0], 0);
    r.limit = ulna_number_get(r.domain, call->inputs[1], 0);
    r.step = ulna_number_get(r.domain, call->inputs[2], 0);
    return r;
}

/* May be infinite or NaN. Integers' lengths are exact as far as memory could hold them. */
static double range_length(range r, ulna_type type) {
    int direction = ulna_number_compare(r.domain, r.step, (ulna_number){0});
    if (r.domain == ULNA_DOMAIN_REAL) {
        /* In float32, 0.3 / 0.1 is 3; with more precision it is a little over. */
        double steps = type == ULNA_FLOAT32
                           ? (float)(r.limit.real - r.start.real) / (float)r.step.real
                           : (r.limit.real - r.start.real) / r.step.real;
        return ulna_real_max(ceil(steps), 0);
    }
    if (ulna_number_compare(r.domain, r.limit, r.start) != direction)
        return 0;
    uint64_t distance = direction > 0 ? r.limit.bits - r.start.bits : r.start.bits - r.limit.bits;
    uint64_t length = (distance - 1) / (direction > 0 ? r.step.bits : -r.step.bits) + 1;
    return (double)length;
}

static ulna_status check_range(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_same_type(node->inputs[0], node->inputs[1], error));
    ULNA_TRY(ulna_check_same_type(node->inputs[0], node->inputs[2], error));
    return ulna_check_arithmetic(node, error);
}

static ulna_status infer_range(ulna_call *call) {
    static const char *const names[] = {"the start", "the limit", "the step"};
    bool is_known = true;
    for (int i = 0; i < 3; i++) {
        ULNA_TRY(ulna_expect_count(call->inputs[i], names[i], 1, call->error));
        is_known = is_known && ulna_has_data(call->inputs[i]);
    }
    call->outputs[0]->shape = ulna_dynamic_shape(1);
    if (!is_known)
        return ULNA_OK;
    range r = range_of(call);
    if (ulna_number_compare(r.domain, r.step, (ulna_number){0}) == 0)
        return ulna_refuse(call->error, "the step cannot be 0");
    double length = range_length(r, call->inputs[0]->type);
    if (!(length < 0x1p53))
        return ulna_refuse(call->error, "the range would have %g elements", length);
    call->outputs[0]->shape.dims[0] = (int64_t)length;
    return ULNA_OK;
}

static ulna_status run_range(ulna_call *call) {
    const ulna_value *y = call->outputs[0];
    range r = range_of(call);
    for (int64_t i = 0; i < y->shape.dims[0]; i++) {
        ulna_number offset =
            ulna_binary_combine(ULNA_BINARY_MUL, r.domain, ulna_number_from(r.domain, i), r.step);
        ulna_number_set(r.domain, y, i,
                        ulna_binary_combine(ULNA_BINARY_ADD, r.domain, r.start, offset));
    }
    return ULNA_OK;
}

const ulna_op_def ulna_shape_op = {
    .op = ULNA_OP_SHAPE,
    .name = "shape",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_READS_SHAPES,
    .check = check_shape,
    .infer = infer_shape,
    .run = run_shape,
};

const ulna_op_def ulna_range_op = {
    .op = ULNA_OP_RANGE,
    .name = "range",
    .min_inputs = 3,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 0 | 1U << 1 | 1U << 2,
    .check = check_range,
    .infer = infer_range,
    .run = run_range,
};
