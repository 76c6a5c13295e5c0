/* Convolutions and matmuls. */
#include <float.h>
#include <math.h>

#include "formats/tosa/export/lowering.h"
#include "ops/support/types.h"
#include "ops/window/geometry.h"

/* The input, weights and bias, all in integers or all in FP32. */
typedef struct operands {
    tosa_value x, weights, bias;
    int32_t x_zero, weights_zero;
    double *lsbs; /* the scale of each column's sums, or NULL for floats */
    int64_t columns;
} operands;

/* One zero point, and a scale for all or for each index of `axis`. */
static bool are_integer_weights(const ulna_tensor *weights, int axis, int64_t columns) {
    const ulna_quant *quant = &weights->quant;
    if (quant->count == 0 || ulna_type_bits(weights->type) > 8 ||
        (quant->count > 1 && (quant->block_size || quant->axis != axis || quant->count != columns)))
        return false;
    for (int64_t i = 0; i < quant->count; i++)
        if (quant->zero_points[i] != quant->zero_points[0] || quant->scales[i] <= 0)
            return false;
    return true;
}

/* Fills in `lsbs`, and the bias as multiples of them. False if the bias leaves the sums too little
 * room in 32 bits. */
static bool quantize_bias(tosa_program *p, const ulna_node *node, operands *f) {
    const ulna_quant *weights = &node->inputs[1]->quant;
    ulna_value bias = node->inputs[2] ? ulna_tensor_value(node->inputs[2]) : (ulna_value){0}, view;
    f->lsbs = ulna_tosa_allocate(p, f->columns, sizeof *f->lsbs);
    f->bias = ulna_tosa_constant(p, TOSA_INT32, TOSA_DIMS(f->columns), &view);
    for (int64_t i = 0; view.data && i < f->columns; i++) {
        f->lsbs[i] = (double)node->inputs[0]->quant.scales[0] * weights->scales[i % weights->count];
        double lsbs = bias.data ? ulna_value_get(&bias, i) / f->lsbs[i] : 0;
        if (!(fabs(lsbs) <= 0x1.8p30))
            return false;
        ulna_value_set(&view, i, lsbs);
    }
    return view.data;
}

static operands operands_of(tosa_program *p, const ulna_node *node, int column_axis,
                            int64_t columns) {
    const ulna_tensor *x = node->inputs[0], *weights = node->inputs[1], *bias = node->inputs[2];
    const ulna_tensor *y = node->outputs[0];
    operands f = {.columns = columns};
    if (ulna_tosa_is_quantized(x) && are_integer_weights(weights, column_axis, columns) &&
        (!bias || bias->data) && quantize_bias(p, node, &f)) {
        f.x = ulna_tosa_stored(p, x);
        f.weights = ulna_tosa_stored(p, weights);
        f.x_zero = ulna_tosa_coding_of(p, x).zero;
        f.weights_zero = weights->quant.zero_points[0] - ulna_tosa_offset_of(weights);
        return f;
    }
    if (ulna_tensor_is_plain(y))
        ulna_tosa_refuse(p, "TOSA multiplies integers of 8 bits, with a constant bias");
    ulna_value zeros;
    f.lsbs = NULL;
    f.x = ulna_tosa_real(p, x);
    f.weights = ulna_tosa_real(p, weights);
    f.bias = bias ? ulna_tosa_reshape(p, ulna_tosa_real(p, bias), TOSA_DIMS(columns))
                  : ulna_tosa_constant(p, TOSA_FP32, TOSA_DIMS(columns), &zeros);
    return f;
}

/* Converts the sums, whose last axis has the columns, to the node's output. */
static tosa_value store_sums(tosa_program *p, const ulna_node *node, const operands *f,
                             tosa_value sums) {
    const ulna_tensor *y = node->outputs[0];
    if (!f->lsbs)
        return ulna_tosa_store(p, sums, y);
    bool is_uniform = node->inputs[1]->quant.count == 1;
    if (ulna_tosa_is_quantized(y) ||
        (is_uniform && y->type == ULNA_INT32 && ulna_tensor_is_plain(y)))
        return is_uniform
                   ? ulna_tosa_from_multiples(p, sums, f->lsbs[0], node)
                   : ulna_tosa_rescale(p, sums, 0, f->lsbs, f->columns, ulna_tosa_coding_of(p, y));
    ulna_value view;
    tosa_value lsbs = ulna_tosa_constant(p, TOSA_FP32, TOSA_DIMS(f->columns), &view);
    for (int64_t i = 0; view.data && i < f->columns; i++)
        ulna_value_set(&view, i, f->lsbs[i]);
    return ulna_tosa_store(
        p, ulna_tosa_binary(p, TOSA_MUL, ulna_tosa_cast(p, sums, TOSA_FP32), lsbs), y);
}

/* Rounds each run of `length` floats to 8 bits, over its own range. */
static tosa_value round_dynamically(tosa_program *p, tosa_value input, ulna_dynamic_range range,
                                    int64_t length) {
    if (range == ULNA_DYNAMIC_NONE)
        return input;
    int64_t count = ulna_shape_count(&input.shape);
    length = range == ULNA_DYNAMIC_TENSOR ? count : length;
    bool is_symmetric = range == ULNA_DYNAMIC_ROWS_SYMMETRIC;
    tosa_value x = ulna_tosa_reshape(p, input, TOSA_DIMS(count / length, length));
    tosa_value low = ulna_tosa_with(p, TOSA_MINIMUM, ulna_tosa_reduce(p, TOSA_REDUCE_MIN, x, 2), 0);
    tosa_value high =
        ulna_tosa_with(p, TOSA_MAXIMUM, ulna_tosa_reduce(p, TOSA_REDUCE_MAX, x, 2), 0);
    tosa_value span =
        is_symmetric ? ulna_tosa_binary(p, TOSA_MAXIMUM, high, ulna_tosa_unary(p, TOSA_ABS, low))
                     : ulna_tosa_binary(p, TOSA_SUB, high, low);
    tosa_value lsb = ulna_tosa_with(p, TOSA_MUL, span, 1.0 / (is_symmetric ? INT8_MAX : UINT8_MAX));
    lsb = ulna_tosa_with(p, TOSA_MAXIMUM, lsb, FLT_MIN);
    tosa_value per_lsb = ulna_tosa_unary(p, TOSA_RECIPROCAL, lsb);
    x = ulna_tosa_round(p, ulna_tosa_binary(p, TOSA_MUL, x, per_lsb));
    if (!is_symmetric) {
        low = ulna_tosa_round(p, ulna_tosa_binary(p, TOSA_MUL, low, per_lsb));
        x = ulna_tosa_binary(p, TOSA_MINIMUM, x, ulna_tosa_with(p, TOSA_ADD, low, UINT8_MAX));
    }
    return ulna_tosa_reshape(p, ulna_tosa_binary(p, TOSA_MUL, x, lsb), input.shape);
}

static tosa_value convolve(tosa_program *p, ulna_tosa_op op, const operands *f,
                           const tosa_window *window, ulna_shape shape) {
    int axes = shape.rank - 2;
    ulna_tosa_type type = f->lsbs ? TOSA_INT32 : TOSA_FP32;
    tosa_attrs attrs = {{TOSA_INTS(window->pads, 2 * axes), TOSA_INTS(window->strides, axes)}};
    if (op != TOSA_TRANSPOSE_CONV2D)
        attrs.at[2] = (struct tosa_attr)TOSA_INTS(window->dilations, axes);
    attrs.at[op == TOSA_TRANSPOSE_CONV2D ? 3 : 4].scalar = (int32_t)type;
    return TOSA_EMIT(p, op, &attrs, type, shape, f->x, f->weights, f->bias,
                     ulna_tosa_number(p, f->x.type, f->x_zero),
                     ulna_tosa_number(p, f->weights.type, f->weights_zero));
}

/* Convolutions */

/* By layout: where the outputs, the taps and the inputs lie, if all taps count as one axis. */
static const int32_t weight_orders[][3] = {
    [ULNA_WEIGHTS_OHWI] = {0, 1, 2}, [ULNA_WEIGHTS_OIHW] = {0, 2, 1},
    [ULNA_WEIGHTS_HWIO] = {2, 0, 1}, [ULNA_WEIGHTS_IHWO] = {2, 1, 0},
    [ULNA_WEIGHTS_IOHW] = {1, 2, 0}, [ULNA_WEIGHTS_HWOI] = {1, 0, 2},
};

/* Gives [outputs, taps, inputs]. */
static tosa_value sort_weights(tosa_program *p, tosa_value weights, ulna_weight_layout layout) {
    ulna_weight_axes axes = ulna_weight_axes_of(&weights.shape, layout);
    const int32_t *order = weight_orders[layout];
    ulna_shape shape = {.rank = 3};
    shape.dims[order[0]] = axes.outputs;
    shape.dims[order[1]] = axes.sizes[0] * axes.sizes[1] * axes.sizes[2];
    shape.dims[order[2]] = axes.inputs;
    return ulna_tosa_transpose(p, ulna_tosa_reshape(p, weights, shape), order);
}

static tosa_window transposed_window(tosa_program *p, const ulna_window_geometry *g,
                                     tosa_value *x) {
    tosa_window window = {0};
    for (int i = 0; i < 2; i++) {
        const ulna_window_axis *axis = &g->axes[1 + i];
        if (axis->dilation > 1 || ulna_max(axis->pad_before, axis->pad_after) >= axis->size)
            ulna_tosa_refuse(p, "in TOSA it has no dilation, and crops less than its kernel");
        window.sizes[i] = (int32_t)axis->size;
        window.strides[i] = (int32_t)axis->stride;
        window.pads[i + i] = (int32_t)-axis->pad_before;
        window.pads[i + i + 1] = (int32_t)-axis->pad_after;
    }
    *x = ulna_tosa_reshape(
        p, *x, TOSA_DIMS(g->batch, g->axes[1].input, g->axes[2].input, g->input_channels));
    return window;
}

/* TOSA has no groups, so each is a convolution of its own. */
static tosa_value convolve_groups(tosa_program *p, ulna_tosa_op op, const operands *all,
                                  const tosa_window *window, ulna_shape shape, int64_t groups) {
    int last = shape.rank - 1;
    int64_t inputs = all->x.shape.dims[last] / groups, outputs = shape.dims[last] /= groups;
    ulna_shape filters = {shape.rank,
                          {outputs, window->sizes[0], window->sizes[1], window->sizes[2]}};
    filters.dims[last] = inputs;
    tosa_value *parts = ulna_tosa_allocate(p, groups, sizeof *parts);
    for (int64_t i = 0; parts && i < groups; i++) {
        operands f = *all;
        f.x = ulna_tosa_slice_axis(p, f.x, last, i * inputs, inputs);
        f.bias = ulna_tosa_slice_axis(p, f.bias, 0, i * outputs, outputs);
        f.weights = op == TOSA_TRANSPOSE_CONV2D
                        ? ulna_tosa_slice_axis(p, f.weights, 2, i * inputs, inputs)
                        : ulna_tosa_slice_axis(p, f.weights, 0, i * outputs, outputs);
        f.weights = ulna_tosa_reshape(p, f.weights, filters);
        parts[i] = convolve(p, op, &f, window, shape);
    }
    return parts ? ulna_tosa_concat(p, parts, (size_t)groups, last) : all->x;
}

static tosa_value lower_conv(tosa_program *p, const ulna_node *node) {
    const ulna_conv_attrs *attrs = node->attrs;
    const ulna_shape *image = &node->inputs[0]->shape, *weights = &node->inputs[1]->shape;
    ulna_window_geometry g =
        ulna_window_geometry_of(node, image, weights, &node->outputs[0]->shape);
    bool is_transposed = node->op == ULNA_OP_CONV_TRANSPOSE;
    int axes = image->rank == 5 ? 3 : 2;
    if (is_transposed && axes == 3)
        return ulna_tosa_refuse(p, "in TOSA it has two axes");
    const int32_t *order = weight_orders[attrs->weight_layout];
    operands f = operands_of(p, node, order[0] + (order[1] < order[0] ? image->rank - 3 : 0),
                             g.output_channels);
    f.x = round_dynamically(p, f.x, attrs->dynamic_range, ulna_shape_span(image, 1, image->rank));
    f.weights = sort_weights(p, f.weights, attrs->weight_layout);
    tosa_window window =
        is_transposed ? transposed_window(p, &g, &f.x) : ulna_tosa_fit_window(p, &g, axes, &f.x);

    ulna_shape shape = {axes + 2, {g.batch}};
    for (int i = 0; i < axes; i++)
        shape.dims[1 + i] = g.axes[3 - axes + i].output;
    shape.dims[axes + 1] = g.output_channels;
    ulna_tosa_op op = is_transposed ? TOSA_TRANSPOSE_CONV2D : axes == 3 ? TOSA_CONV3D : TOSA_CONV2D;
    if (op != TOSA_CONV2D || g.groups == 1 || g.groups != g.input_channels)
        return store_sums(p, node, &f, convolve_groups(p, op, &f, &window, shape, g.groups));
    f.weights = ulna_tosa_reshape(
        p, ulna_tosa_transpose(p, f.weights, (const int32_t[]){1, 0, 2}),
        TOSA_DIMS(window.sizes[0], window.sizes[1], g.groups, g.output_channels / g.groups));
    return store_sums(p, node, &f, convolve(p, TOSA_DEPTHWISE_CONV2D, &f, &window, shape));
}

/* Matrices */

/* Gives an operand at least two axes, with its depth on the last. */
static tosa_value as_rows(tosa_program *p, tosa_value x, bool has_rows) {
    if (x.shape.rank == 1)
        return ulna_tosa_reshape(p, x, TOSA_DIMS(1, x.shape.dims[0]));
    return has_rows ? x : ulna_tosa_flip(p, x);
}

static tosa_value lower_matmul(tosa_program *p, const ulna_node *node) {
    const ulna_matmul_attrs *attrs = node->attrs;
    const ulna_shape *right = &node->inputs[1]->shape;
    int column_axis = right->rank < 2 ? -1 : right->rank - (attrs->transpose_b ? 2 : 1);
    operands f = operands_of(p, node, column_axis, column_axis < 0 ? 1 : right->dims[column_axis]);
    f.x = as_rows(p, f.x, !attrs->transpose_a);
    int64_t depth = ulna_shape_last(&f.x.shape);
    f.x = round_dynamically(p, f.x, attrs->dynamic_range, depth);

    if (f.weights.data && right->rank <= 2) { /* TOSA's fully connected layer is a convolution */
        int64_t rows = ulna_shape_count(&f.x.shape) / depth;
        f.x = ulna_tosa_reshape(p, f.x, TOSA_DIMS(rows, 1, 1, depth));
        f.weights = ulna_tosa_reshape(p, as_rows(p, f.weights, attrs->transpose_b),
                                      TOSA_DIMS(f.columns, 1, 1, depth));
        tosa_window point = {.strides = {1, 1}, .dilations = {1, 1}};
        return store_sums(p, node, &f,
                          convolve(p, TOSA_CONV2D, &f, &point, TOSA_DIMS(rows, 1, 1, f.columns)));
    }
    if (attrs->transpose_b || right->rank == 1)
        f.weights = ulna_tosa_flip(p, as_rows(p, f.weights, true));
    tosa_value sums = ulna_tosa_matmul(p, f.x, f.weights, f.x_zero, f.weights_zero);
    return store_sums(p, node, &f,
                      node->inputs[2] ? ulna_tosa_binary(p, TOSA_ADD, sums, f.bias) : sums);
}

const tosa_row ulna_tosa_conv_matmul_exports[] = {
    {ULNA_OP_CONV, lower_conv},
    {ULNA_OP_CONV_TRANSPOSE, lower_conv},
    {ULNA_OP_MATMUL, lower_matmul},
    {ULNA_OP_ATTENTION, ulna_tosa_lower_attention},
    {0},
};
