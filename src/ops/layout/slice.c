#include "ops/layout/geometry.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

enum {
    STARTS = 1,
    ENDS,
    AXES,
    STEPS,
};

/* Going backwards, the position past the end is -1. */
static int64_t clamp_position(int64_t position, int64_t length, int64_t step) {
    int64_t lowest = step < 0 ? -1 : 0;
    return ulna_clamp(position < 0 ? position + length : position, lowest, lowest + length);
}

static void slice_axis(ulna_slice *slice, int axis, int64_t start, int64_t end, int64_t step) {
    int64_t length = slice->shape.dims[axis];
    if (length == ULNA_UNKNOWN || length == 0)
        return;
    step = ulna_clamp(step, -length, length);
    start = clamp_position(start, length, step);
    end = clamp_position(end, length, step);
    int64_t distance = step > 0 ? end - start : start - end;
    slice->shape.dims[axis] = ulna_divide_up(ulna_max(distance, 0), step > 0 ? step : -step);
    slice->starts[axis] = distance > 0 ? start : 0;
    slice->strides[axis] = step;
}

ulna_slice ulna_slice_of(const ulna_value *const *inputs) {
    ulna_slice slice = {.shape = inputs[0]->shape};
    int rank = slice.shape.rank;
    for (int axis = 0; axis < rank; axis++)
        slice.strides[axis] = 1;
    for (int64_t i = 0; i < ulna_shape_count(&inputs[STARTS]->shape); i++)
        slice_axis(&slice,
                   ulna_axis_index(inputs[AXES] ? ulna_integer_at(inputs[AXES], i) : i, rank),
                   ulna_integer_at(inputs[STARTS], i), ulna_integer_at(inputs[ENDS], i),
                   inputs[STEPS] ? ulna_integer_at(inputs[STEPS], i) : 1);
    return slice;
}

/* The axes that may be sliced: all of them, until the list is known. */
static ulna_status find_sliced_axes(ulna_call *call, int count, uint32_t *mask) {
    int rank = call->inputs[0]->shape.rank;
    if (count > rank)
        return ulna_refuse(call->error, "%d axes are sliced, but the input has %d", count, rank);
    *mask = count == ULNA_UNKNOWN || call->inputs[AXES] ? ~0U : (1U << count) - 1;
    if (!call->inputs[AXES])
        return ULNA_OK;
    ulna_int_list axes;
    ULNA_TRY(ulna_read_int_list(call->inputs[AXES], "the axes", count, &axes, call->error));
    return axes.is_known ? ulna_axis_mask(&axes, rank, false, mask, call->error) : ULNA_OK;
}

static ulna_status expect_inside(const ulna_call *call, const ulna_int_list *starts,
                                 const ulna_int_list *ends) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    const ulna_value *axes = call->inputs[AXES];
    for (int i = 0; i < starts->count; i++) {
        int axis = ulna_axis_index(axes ? ulna_integer_at(axes, i) : i, shape->rank);
        int64_t size = shape->dims[axis] == ULNA_UNKNOWN ? INT64_MAX : shape->dims[axis];
        int64_t end = ends->at[i] == INT64_MAX ? size : ends->at[i];
        if (starts->at[i] < 0 || starts->at[i] > end || end > size)
            return ulna_refuse(call->error,
                               "%" PRId64 " to %" PRId64 " is out of range for axis %d of %s",
                               starts->at[i], end, axis, ulna_shape_text(shape).text);
    }
    return ULNA_OK;
}

static ulna_status infer_slice(ulna_call *call) {
    const ulna_slice_attrs *attrs = call->attrs;
    const ulna_value *const *inputs = call->inputs;
    ulna_int_list starts, ends, steps = {.is_known = true};
    ULNA_TRY(ulna_read_int_list(inputs[STARTS], "the starts", ULNA_UNKNOWN, &starts, call->error));
    ULNA_TRY(ulna_read_int_list(inputs[ENDS], "the ends", starts.count, &ends, call->error));
    if (inputs[STEPS])
        ULNA_TRY(ulna_read_int_list(inputs[STEPS], "the steps", ends.count, &steps, call->error));
    for (int i = 0; i < steps.count; i++)
        if (steps.at[i] == 0)
            return ulna_refuse(call->error, "a step cannot be 0");
    uint32_t sliced;
    ULNA_TRY(find_sliced_axes(call, ends.count, &sliced));

    ulna_shape *shape = &call->outputs[0]->shape;
    if (starts.is_known && ends.is_known && steps.is_known &&
        (!inputs[AXES] || ulna_has_data(inputs[AXES]))) {
        *shape = ulna_slice_of(inputs).shape;
        return attrs->stays_inside ? expect_inside(call, &starts, &ends) : ULNA_OK;
    }
    *shape = inputs[0]->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        if (sliced >> axis & 1U)
            shape->dims[axis] = ULNA_UNKNOWN;
    return ULNA_OK;
}

static ulna_status run_slice(ulna_call *call) {
    ulna_slice slice = ulna_slice_of(call->inputs);
    ulna_strides strides = ulna_dense_strides(&call->inputs[0]->shape);
    ulna_walk walk = {.shape = slice.shape, .strides[0] = ulna_dense_strides(&slice.shape)};
    for (int axis = 0; axis < slice.shape.rank; axis++) {
        walk.offsets[1] += slice.starts[axis] * strides.of[axis];
        walk.strides[1].of[axis] = slice.strides[axis] * strides.of[axis];
    }
    ulna_copy_walk(call->outputs[0], call->inputs[0], walk);
    return ULNA_OK;
}

const ulna_op_def ulna_slice_op = {
    .op = ULNA_OP_SLICE,
    .name = "slice",
    .min_inputs = 3,
    .max_inputs = 5,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1 | 1U << 2 | 1U << 3 | 1U << 4,
    .attrs = (const ulna_attr_info[]){ULNA_BOOL_ATTR(ulna_slice_attrs, stays_inside), {0}},
    .attrs_size = sizeof(ulna_slice_attrs),
    .check = ulna_check_movement,
    .infer = infer_slice,
    .run = run_slice,
};
