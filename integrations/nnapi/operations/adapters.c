#include "nnapi/operations/adapters.h"

/* Elements */

/* NNAPI casts the stored values, not the real ones. */
void nn_adapt_cast(ulna_source_op *op) {
    ulna_type type = op->output_descs[0].type;
    ulna_tensor *x = ulna_lowering_stored(op, op->inputs[0]);
    if (type == ULNA_UINT8 && op->inputs[0]->type != type)
        x = clamp(op->b, x, 0, UINT8_MAX);
    x = cast(op->b, x, type);
    ulna_lowering_set_moved_output(op, 0, x);
}

/* Integers round down, and give 0 where the divisor is 0. */
void nn_adapt_divide(ulna_source_op *op) {
    ulna_builder *b = op->b;
    if (op->inputs[0]->type != ULNA_INT32) {
        nn_lower_shared(op);
        return;
    }
    ulna_tensor *zero = ulna_build_scalar(b, ULNA_INT32, 0);
    ulna_tensor *is_zero = equal(b, op->inputs[1], zero);
    op->inputs[0] = choose(b, is_zero, zero, op->inputs[0]);
    op->inputs[1] = choose(b, is_zero, ulna_build_scalar(b, ULNA_INT32, 1), op->inputs[1]);
    ulna_lower_as(op, "FLOOR_DIV");
}

/* The two choices may be quantized differently. */
void nn_adapt_select(ulna_source_op *op) {
    const ulna_tensor_desc *y = &op->output_descs[0];
    for (size_t i = 1; i < 3; i++)
        if (!ulna_quant_equal(&op->inputs[i]->quant, &y->quant))
            op->inputs[i] = ULNA_BUILD_INTO(op->b, ulna_build_declare(op->b, y->type, &y->quant),
                                            ULNA_OP_CONVERT, NULL, op->inputs[i]);
    nn_lower_shared(op);
}

/* Layout */

void nn_adapt_batch_to_space(ulna_source_op *op) {
    op->inputs[op->input_count++] =
        ulna_build_constant(op->b, ULNA_INT32, (ulna_shape){2, {2, 2}}, (const int32_t[4]){0});
    nn_lower_shared(op);
}

void nn_adapt_concatenation(ulna_source_op *op) {
    if (op->inputs[0]->shape.rank > 4)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it takes at most 4 axes");
    nn_lower_shared(op);
}

/* Unlike TFLite, NNAPI applies the bounds of a dropped axis, which must select one element with a
 * positive stride. */
void nn_adapt_strided_slice(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_value strides = ulna_tensor_value(op->inputs[3]);
    int64_t known = op->inputs[3]->is_constant ? ulna_shape_count(&strides.shape) : 0;
    uint32_t mask = (uint32_t)ulna_option_int(op, "dropped_mask", 0);
    int rank = mask ? ulna_lowering_rank(op, op->inputs[0]) : 0;
    int64_t dropped[ULNA_MAX_RANK];
    size_t count = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (!(mask >> axis & 1))
            continue;
        if (axis < known && ulna_value_get(&strides, axis) < 0)
            ulna_build_fail(b, ULNA_ERROR_INVALID, "axis %d is dropped, but runs backward", axis);
        dropped[count++] = axis;
    }
    nn_lower_shared(op);
    if (count > 0)
        op->outputs[0] = squeeze_axes(b, op->outputs[0], ulna_build_integers(b, dropped, count));
}

/* For a quantized tensor, the padding value is an INT32 that holds a stored value. */
void nn_adapt_pad(ulna_source_op *op) {
    const ulna_tensor *x = op->inputs[0];
    op->inputs[2] =
        ulna_lowering_relabel(op, cast(op->b, op->inputs[2], x->type), x->type, &x->quant);
    nn_lower_shared(op);
}

void nn_adapt_split(ulna_source_op *op) {
    int32_t count = ulna_option_int(op, "num_splits", 0);
    if (count < 0 || (size_t)count != op->output_count)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it has %zu outputs for %d parts",
                        op->output_count, count);
    ulna_tensor *x = op->inputs[0];
    op->inputs[0] = op->inputs[1];
    op->inputs[1] = x;
    nn_lower_shared(op);
}

/* With no order given, the axes are reversed. */
void nn_adapt_transpose(ulna_source_op *op) {
    if (!op->inputs[1]) {
        int64_t order[ULNA_MAX_RANK];
        int rank = ulna_lowering_rank(op, op->inputs[0]);
        for (int axis = 0; axis < rank; axis++)
            order[axis] = rank - 1 - axis;
        op->inputs[1] = ulna_build_integers(op->b, order, (size_t)rank);
    }
    nn_lower_shared(op);
}

/* Reads the option "axis", and makes it non-negative. */
static int read_axis(const ulna_source_op *op, int rank) {
    int32_t axis = ulna_option_int(op, "axis", -1);
    if (axis >= -rank && axis < rank)
        return axis < 0 ? axis + rank : axis;
    ulna_build_fail(op->b, ULNA_ERROR_INVALID, "there is no axis %d among %d", axis, rank);
    return 0;
}

static ulna_tensor *swap_axes(ulna_builder *b, ulna_tensor *x, int rank, int first, int second) {
    int64_t order[ULNA_MAX_RANK + 1] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    order[first] = second;
    order[second] = first;
    return transpose(b, x, ulna_build_integers(b, order, (size_t)rank));
}

void nn_adapt_channel_shuffle(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    int rank = ulna_lowering_rank(op, x);
    int axis = read_axis(op, rank);
    int32_t groups = ulna_option_int(op, "groups", 0);
    int64_t channels = ulna_lowering_static_dim(op, x, axis);
    if (groups < 1 || channels % groups != 0) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "%lld channels do not make %d groups",
                        (long long)channels, groups);
        return;
    }
    ulna_tensor *shape =
        JOIN_INTEGERS(b, dimensions(b, x, 0, axis), ULNA_INTEGERS(b, groups, channels / groups),
                      dimensions(b, x, axis + 1, ULNA_MAX_RANK));
    ulna_tensor *y = swap_axes(b, reshape(b, x, shape), rank + 1, axis, axis + 1);
    ulna_lowering_set_moved_output(op, 0, reshape(b, y, shape_of(b, x)));
}

/* Normalizations */

void nn_adapt_local_response_norm(ulna_source_op *op) {
    int rank = ulna_lowering_rank(op, op->inputs[0]);
    int axis = read_axis(op, rank);
    bool is_last = axis >= rank - 1;
    if (!is_last)
        op->inputs[0] = swap_axes(op->b, op->inputs[0], rank, axis, rank - 1);
    nn_lower_shared(op);
    if (!is_last)
        op->outputs[0] = swap_axes(op->b, op->outputs[0], rank, axis, rank - 1);
}

void nn_adapt_instance_norm(ulna_source_op *op) {
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_STANDARD, 1, 2,
                                  ulna_option_float(op, "epsilon", 0)};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_NORMALIZE, &attrs, op->inputs[0],
                    op->inputs[1], op->inputs[2]);
}

/* Images */

/* TFLite infers the groups from the channels. */
void nn_adapt_grouped_conv(ulna_source_op *op) {
    int32_t groups = ulna_option_int(op, "groups", 0);
    int64_t channels = ulna_lowering_static_dim(op, op->inputs[0], -1);
    int64_t each = ulna_lowering_static_dim(op, op->inputs[1], -1);
    if (channels != groups * each)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "%lld channels do not make %d groups of %lld",
                        (long long)channels, groups, (long long)each);
    nn_lower_shared(op);
}

void nn_adapt_transpose_conv(ulna_source_op *op) {
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *weights = op->inputs[1];
    ulna_tensor *bias = op->inputs[2];
    ulna_tensor *shape = ulna_lowering_input(op, 3);
    if (!shape) {
        ulna_conv_attrs attrs = {ulna_lowering_window(op, 2), ULNA_WEIGHTS_OHWI, .groups = 1};
        ULNA_BUILD_ACTIVATED(op, ULNA_OP_CONV_TRANSPOSE, &attrs, x, weights,
                             ulna_lowering_bias(op, x, weights, bias));
        return;
    }
    if (ulna_option_bool(op, "nchw", false))
        shape = gather(op->b, shape, 0, ULNA_INTEGERS(op->b, 0, 2, 3, 1));
    op->inputs[0] = shape;
    op->inputs[2] = x;
    op->inputs[3] = bias;
    nn_lower_shared(op);
}

void nn_adapt_resize(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *size;
    if (ulna_has_option(op, "width")) {
        size = ULNA_INTEGERS(b, ulna_option_int(op, "height", 0), ulna_option_int(op, "width", 0));
    } else {
        float scales[] = {ulna_option_float(op, "height_scale", 0),
                          ulna_option_float(op, "width_scale", 0)};
        size = multiply(b, cast(b, dimensions(b, op->inputs[0], 1, 3), ULNA_FLOAT32),
                        ulna_build_constant(b, ULNA_FLOAT32, (ulna_shape){1, {2}}, scales));
        size = cast(b, size, ULNA_INT64);
    }
    op->inputs[op->input_count++] = size;
    nn_lower_shared(op);
}
