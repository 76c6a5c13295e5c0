#include "ops/layout/geometry.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

ulna_pads ulna_pads_of(const ulna_value *pads, int rank) {
    ulna_pads amounts = {0};
    for (int axis = 0; axis < rank; axis++) {
        amounts.before[axis] = ulna_integer_at(pads, 2 * axis);
        amounts.after[axis] = ulna_integer_at(pads, 2 * axis + 1);
    }
    return amounts;
}

int64_t ulna_pad_source(ulna_pad_mode mode, int64_t position, int64_t length) {
    if (mode == ULNA_PAD_EDGE || length == 1 || (position >= 0 && position < length))
        return ulna_clamp(position, 0, length - 1);
    int64_t period = mode == ULNA_PAD_WRAP      ? length
                     : mode == ULNA_PAD_REFLECT ? 2 * length - 2
                                                : 2 * length;
    int64_t phase = (position % period + period) % period;
    if (phase < length)
        return phase;
    return mode == ULNA_PAD_REFLECT ? period - phase : period - phase - 1;
}

static ulna_status check_pad(const ulna_node *node, ulna_error *error) {
    const ulna_tensor *value = node->inputs[2];
    if (value && (value->type == ULNA_COMPLEX64) != (node->inputs[0]->type == ULNA_COMPLEX64))
        return ulna_refuse(error, "%s cannot be padded with %s",
                           ulna_type_name(node->inputs[0]->type), ulna_type_name(value->type));
    return ulna_settle_converted(node->outputs[0], node->inputs[0], error);
}

static ulna_status pad_dim(ulna_call *call, int axis, int64_t before, int64_t after) {
    const ulna_pad_attrs *attrs = call->attrs;
    int64_t length = call->inputs[0]->shape.dims[axis];
    if (length == ULNA_UNKNOWN)
        return ULNA_OK;
    if (before < -length || after < -(length + ulna_min(before, 0)))
        return ulna_refuse(call->error, "axis %d has %" PRId64 " elements, too few to crop", axis,
                           length);
    int64_t kept = length + ulna_min(before, 0) + ulna_min(after, 0);
    if (kept == 0 && (before > 0 || after > 0) && attrs->mode != ULNA_PAD_CONSTANT)
        return ulna_refuse(call->error, "axis %d is empty, so only a constant can pad it", axis);
    int64_t *padded = &call->outputs[0]->shape.dims[axis];
    ULNA_TRY(ulna_dim_add(kept, ulna_max(before, 0), padded, call->error));
    return ulna_dim_add(*padded, ulna_max(after, 0), padded, call->error);
}

static ulna_status infer_pad(ulna_call *call) {
    int rank = call->inputs[0]->shape.rank;
    ulna_int_list pads;
    ULNA_TRY(ulna_read_int_list(call->inputs[1], "the pads", 2 * rank, &pads, call->error));
    ULNA_TRY(ulna_expect_count(call->inputs[2], "the value", 1, call->error));
    call->outputs[0]->shape = ulna_dynamic_shape(rank);
    for (int axis = 0; pads.is_known && axis < rank; axis++)
        ULNA_TRY(pad_dim(call, axis, pads.at[2 * axis], pads.at[2 * axis + 1]));
    return ULNA_OK;
}

/* A walk over what cropping leaves of x, and its place in y. */
static ulna_walk interior_of(const ulna_value *y, const ulna_value *x, const ulna_pads *pads) {
    ulna_walk walk = {.shape = x->shape,
                      .strides = {ulna_dense_strides(&y->shape), ulna_dense_strides(&x->shape)}};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        walk.shape.dims[axis] += ulna_min(pads->before[axis], 0) + ulna_min(pads->after[axis], 0);
        walk.offsets[0] += ulna_max(pads->before[axis], 0) * walk.strides[0].of[axis];
        walk.offsets[1] += ulna_max(-pads->before[axis], 0) * walk.strides[1].of[axis];
    }
    return walk;
}

/* Grows the filled part of y to the edges, one axis at a time, copying whole slabs. */
static void extend_interior(const ulna_value *y, ulna_pad_mode mode, const ulna_pads *pads,
                            const ulna_walk *interior) {
    ulna_walk slab = {.shape = interior->shape,
                      .strides = {interior->strides[0], interior->strides[0]}};
    int64_t corner = interior->offsets[0];
    for (int axis = y->shape.rank - 1; axis >= 0; axis--) {
        int64_t stride = slab.strides[0].of[axis];
        int64_t before = ulna_max(pads->before[axis], 0);
        int64_t length = interior->shape.dims[axis];
        slab.shape.dims[axis] = 1;
        for (int64_t position = -before; position < y->shape.dims[axis] - before; position++) {
            slab.offsets[0] = corner + position * stride;
            slab.offsets[1] = corner + ulna_pad_source(mode, position, length) * stride;
            if (slab.offsets[0] != slab.offsets[1])
                ulna_copy_walk(y, y, slab);
        }
        slab.shape.dims[axis] = y->shape.dims[axis];
        corner -= before * stride;
    }
}

static ulna_status run_pad(ulna_call *call) {
    const ulna_pad_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    ulna_pads pads = ulna_pads_of(call->inputs[1], x->shape.rank);
    ulna_walk interior = interior_of(y, x, &pads);
    if (attrs->mode == ULNA_PAD_CONSTANT)
        ulna_fill_elements(y, 0, ulna_shape_count(&y->shape), call->inputs[2]);
    ulna_copy_walk(y, x, interior);
    if (attrs->mode != ULNA_PAD_CONSTANT)
        extend_interior(y, attrs->mode, &pads, &interior);
    return ULNA_OK;
}

static const char *const mode_names[] = {"constant", "reflect", "symmetric", "edge", "wrap", NULL};

static const ulna_attr_info pad_attrs[] = {
    ULNA_ENUM_ATTR(ulna_pad_attrs, mode, mode_names),
    {0},
};

const ulna_op_def ulna_pad_op = {
    .op = ULNA_OP_PAD,
    .name = "pad",
    .min_inputs = 2,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .attrs = pad_attrs,
    .attrs_size = sizeof(ulna_pad_attrs),
    .check = check_pad,
    .infer = infer_pad,
    .run = run_pad,
};
