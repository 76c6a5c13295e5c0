/* Convolutions, matmuls and pools. */
#include <math.h>
#include <string.h>

#include "formats/tosa/import/lowering.h"

/* Convolutions and matmuls. Integers are centred, and 16-bit floats are summed in f32. */

static ulna_tensor *activation(const ulna_tosa_node *n, size_t input, size_t zero_point_input) {
    ulna_tensor *x = n->inputs[input];
    int32_t zero_point = ulna_tosa_zero_point(n, zero_point_input);
    return ulna_type_is_float(x->type) ? convert(n->b, x, ULNA_FLOAT32)
                                       : ulna_tosa_centred(n->b, x, x->type, zero_point);
}

/* The kernels widen constants as they pack them. */
static ulna_tensor *weights_of(const ulna_tosa_node *n, size_t zero_point_input) {
    ulna_tensor *weights = n->inputs[1];
    if (!weights->is_constant)
        return activation(n, 1, zero_point_input);
    return ulna_tosa_centred(n->b, weights, weights->type,
                             ulna_tosa_zero_point(n, zero_point_input));
}

static ulna_tensor *conv_or_matmul(const ulna_tosa_node *n, ulna_op op, const void *attrs,
                                   ulna_tensor *x, ulna_tensor *weights, ulna_tensor *bias) {
    ulna_type type = ulna_tosa_result_type(n);
    ulna_tensor *sums =
        ulna_build_declare(n->b, ulna_type_is_float(type) ? ULNA_FLOAT32 : type, NULL);
    return convert(n->b, ULNA_BUILD_INTO(n->b, sums, op, attrs, x, weights, bias), type);
}

/* Ulna's sums are at least as wide as any that TOSA allows. */
static void check_accumulator(const ulna_tosa_node *n, size_t slot, ulna_tosa_type for_integers) {
    ulna_tosa_type input = n->operands[0]->type;
    uint64_t type = ulna_fb_unsigned(n->attrs, slot, 4);
    bool is_allowed = ulna_type_is_float(n->inputs[0]->type)
                          ? type == TOSA_FP32 || (type == TOSA_FP16 && input == TOSA_FP16)
                          : type == for_integers;
    if (!is_allowed)
        ulna_tosa_invalid(n, "%s cannot be summed in %s", ulna_tosa_type_name(input),
                          ulna_tosa_type_name(type));
}

static void read_pads(const ulna_tosa_node *n, size_t slot, size_t axes, int32_t lowest,
                      ulna_window *window) {
    int32_t pads[6];
    ulna_tosa_ints(n, slot, "pad", lowest, 2 * axes, pads);
    for (size_t i = 0; i < axes; i++) {
        window->pads_before[i] = pads[2 * i];
        window->pads_after[i] = pads[2 * i + 1];
    }
}

static void expect_whole_strides(const ulna_tosa_node *n, const ulna_window *window, int axis,
                                 int64_t size) {
    int64_t room = n->inputs[0]->shape.dims[1 + axis] + window->pads_before[axis] +
                   window->pads_after[axis] - (size - 1) * ulna_max(window->dilations[axis], 1) - 1;
    if (room % window->strides[axis] != 0)
        ulna_tosa_invalid(n, "the last window along axis %d does not end with the padding",
                          1 + axis);
}

static ulna_tensor *bias_of(const ulna_tosa_node *n) {
    ulna_tensor *bias = n->inputs[2];
    int64_t channels = ulna_shape_last(&ulna_tosa_result(n)->shape);
    if (!ulna_tosa_expect_rank(n, 2, 1) || bias->shape.dims[0] == channels)
        return bias;
    return broadcast(n->b, bias, ULNA_INTEGERS(n->b, channels));
}

static ulna_tensor *lower_conv(ulna_tosa_node *n) {
    bool is_depthwise = n->op == TOSA_DEPTHWISE_CONV2D;
    int axes = n->op == TOSA_CONV3D ? 3 : 2;
    if (!ulna_tosa_expect_rank(n, 0, axes + 2) || !ulna_tosa_expect_rank(n, 1, axes + 2))
        return NULL;
    ulna_conv_attrs attrs = {0};
    read_pads(n, 0, (size_t)axes, 0, &attrs.window);
    ulna_tosa_ints(n, 1, "stride", 1, (size_t)axes, attrs.window.strides);
    ulna_tosa_ints(n, 2, "dilation", 1, (size_t)axes, attrs.window.dilations);
    check_accumulator(n, 4, ulna_tosa_result(n)->type);
    const int64_t *dims = n->inputs[1]->shape.dims;
    for (int axis = 0; axis < axes; axis++)
        expect_whole_strides(n, &attrs.window, axis, dims[axis + !is_depthwise]);

    ulna_tensor *weights = weights_of(n, 4);
    if (is_depthwise) {
        attrs.weight_layout = ULNA_WEIGHTS_HWIO;
        attrs.groups = (int32_t)dims[2];
        weights = ulna_tosa_reshaped(n->b, weights,
                                     (ulna_shape){4, {dims[0], dims[1], 1, dims[2] * dims[3]}});
    }
    return conv_or_matmul(n, ULNA_OP_CONV, &attrs, activation(n, 0, 3), weights, bias_of(n));
}

/* Its padding adds to the output, where Ulna's crops it. */
static ulna_tensor *lower_transposed_conv(ulna_tosa_node *n) {
    if (!ulna_tosa_expect_rank(n, 0, 4) || !ulna_tosa_expect_rank(n, 1, 4))
        return NULL;
    ulna_conv_attrs attrs = {0};
    ulna_window *window = &attrs.window;
    read_pads(n, 0, 2, -INT32_MAX, window);
    ulna_tosa_ints(n, 1, "stride", 1, 2, window->strides);
    check_accumulator(n, 3, ulna_tosa_result(n)->type);
    for (int i = 0; i < 2; i++) {
        window->pads_before[i] *= -1;
        window->pads_after[i] *= -1;
        if (ulna_max(window->pads_before[i], window->pads_after[i]) >=
            n->inputs[1]->shape.dims[1 + i])
            return ulna_tosa_invalid(n, "out_pad crops a whole kernel");
    }
    return conv_or_matmul(n, ULNA_OP_CONV_TRANSPOSE, &attrs, activation(n, 0, 3), weights_of(n, 4),
                          bias_of(n));
}

static ulna_tensor *lower_matmul(ulna_tosa_node *n) {
    if (!ulna_tosa_expect_rank(n, 0, 3) || !ulna_tosa_expect_rank(n, 1, 3))
        return NULL;
    const int64_t *dims = n->inputs[1]->shape.dims;
    ulna_tensor *right = weights_of(n, 3);
    if (dims[0] == 1)
        right = ulna_tosa_reshaped(n->b, right, (ulna_shape){2, {dims[1], dims[2]}});
    return conv_or_matmul(n, ULNA_OP_MATMUL, NULL, activation(n, 0, 2), right, NULL);
}

/* Pools */

static ulna_pool_attrs pool_attrs(const ulna_tosa_node *n) {
    ulna_pool_attrs attrs = {.kind = (ulna_pool_kind)n->kind};
    ulna_tosa_ints(n, 0, "kernel", 1, 2, attrs.size);
    ulna_tosa_ints(n, 1, "stride", 1, 2, attrs.window.strides);
    read_pads(n, 2, 2, 0, &attrs.window);
    for (int i = 0; i < 2 && ulna_tosa_expect_rank(n, 0, 4); i++) {
        if (ulna_max(attrs.window.pads_before[i], attrs.window.pads_after[i]) >= attrs.size[i])
            ulna_tosa_invalid(n, "the padding must be smaller than the kernel");
        expect_whole_strides(n, &attrs.window, i, attrs.size[i]);
    }
    return attrs;
}

static ulna_tensor *lower_max_pool(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    ulna_pool_attrs attrs = pool_attrs(n);
    ulna_tensor *x = n->inputs[0];
    if (!ulna_tosa_ignores_nan(n, 3))
        return ULNA_BUILD(b, ULNA_OP_POOL, &attrs, x);
    ulna_tensor *is_number = cast(b, equal(b, x, x), ULNA_UINT8);
    ulna_tensor *has_number =
        with_number(b, ULNA_BINARY_NOT_EQUAL, ULNA_BUILD(b, ULNA_OP_POOL, &attrs, is_number), 0);
    ulna_tensor *numbers = ulna_tosa_replace_nan(b, x, ulna_build_scalar(b, x->type, -INFINITY));
    return choose(b, has_number, ULNA_BUILD(b, ULNA_OP_POOL, &attrs, numbers),
                  ulna_build_scalar(b, x->type, NAN));
}

/* How many of a window's taps along an axis lie on the image. */
static int64_t taps_inside(const ulna_pool_attrs *pool, const ulna_shape *image, int axis,
                           int64_t output) {
    int64_t start = output * pool->window.strides[axis] - pool->window.pads_before[axis];
    return ulna_min(start + pool->size[axis], image->dims[1 + axis]) - ulna_max(start, 0);
}

/* Divides each window's sum by its count, with the fixed-point reciprocal that TOSA specifies. */
static ulna_tensor *divide_sums(const ulna_tosa_node *n, const ulna_pool_attrs *pool,
                                ulna_tensor *sums, ulna_tensor *y) {
    ulna_builder *b = n->b;
    const ulna_shape *image = &n->inputs[0]->shape;
    ulna_shape shape = {3, {1, 1, 1}};
    for (int i = 0; i < 2; i++)
        if (pool->window.pads_before[i] || pool->window.pads_after[i])
            shape.dims[i] = sums->shape.dims[1 + i];
    ulna_value multipliers, shifts;
    ulna_tensor *multiplier = ulna_tosa_blank(b, ULNA_INT32, shape, &multipliers);
    ulna_tensor *shift = ulna_tosa_blank(b, ULNA_INT8, shape, &shifts);
    for (int64_t i = 0; shift && i < ulna_shape_count(&shape); i++) {
        int64_t count = taps_inside(pool, image, 0, i / shape.dims[1]) *
                        taps_inside(pool, image, 1, i % shape.dims[1]);
        int bits = 0;
        while (bits < 32 && INT64_C(1) << bits < count)
            bits++;
        ulna_value_set_integer(&multipliers, i, (((INT64_C(1) << 30) + 1) << bits) / count);
        ulna_value_set_integer(&shifts, i, 30 + bits);
    }
    return ULNA_BUILD_INTO(b, y, ULNA_OP_RESCALE, NULL, sums, multiplier, shift);
}

/* The sums of integers are a depthwise convolution with ones. */
static ulna_tensor *lower_average_pool(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    ulna_pool_attrs pool = pool_attrs(n);
    check_accumulator(n, 3, TOSA_INT32);
    ulna_type type = n->inputs[0]->type;
    ulna_tensor *x = activation(n, 0, 1);
    ulna_tensor *y = ulna_tosa_declare(b, type, ulna_tosa_zero_point(n, 2));
    if (ulna_type_is_float(type))
        return convert(b, ULNA_BUILD(b, ULNA_OP_POOL, &pool, x), type);

    int64_t channels = ulna_shape_last(&n->inputs[0]->shape);
    ulna_value filters;
    ulna_tensor *ones = ulna_tosa_blank(
        b, ULNA_INT8, (ulna_shape){4, {pool.size[0], pool.size[1], 1, channels}}, &filters);
    if (!ones)
        return NULL;
    memset(filters.data, 1, (size_t)ulna_shape_count(&filters.shape));
    ulna_conv_attrs conv = {pool.window, ULNA_WEIGHTS_HWIO, .groups = (int32_t)channels};
    ulna_tensor *sums = ULNA_BUILD_INTO(b, ulna_build_declare(b, ULNA_INT32, NULL), ULNA_OP_CONV,
                                        &conv, x, ulna_tosa_centred(b, ones, ULNA_INT8, 0));
    return sums ? divide_sums(n, &pool, sums, y) : NULL;
}

const ulna_tosa_row ulna_tosa_window_rows[] = {
    {TOSA_AVG_POOL2D, lower_average_pool, ULNA_POOL_AVERAGE, ULNA_TOSA_CENTRED},
    {TOSA_CONV2D, lower_conv, 0, ULNA_TOSA_CENTRED},
    {TOSA_CONV3D, lower_conv, 0, ULNA_TOSA_CENTRED},
    {TOSA_DEPTHWISE_CONV2D, lower_conv, 0, ULNA_TOSA_CENTRED},
    {TOSA_MATMUL, lower_matmul, 0, ULNA_TOSA_CENTRED},
    {TOSA_MAX_POOL2D, lower_max_pool, ULNA_POOL_MAX, ULNA_TOSA_CENTRED},
    {TOSA_TRANSPOSE_CONV2D, lower_transposed_conv, 0, ULNA_TOSA_CENTRED},
    {0},
};
