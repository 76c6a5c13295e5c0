/* Cases for convolutions, pooling and matmuls, alone and as networks combine them. */
#include "conformance/cases.h"

enum {
    VARIANTS = 5 /* of an operator in one case */
};

static ulna_window some_window(sketch *s, int size) {
    ulna_window window = {.padding = between(s, ULNA_PADDING_EXPLICIT, ULNA_PADDING_SAME_LOWER)};
    for (int axis = 0; axis < 2; axis++) {
        window.strides[axis] = PICK(s, 1, 1, 2, 2, 3);
        window.dilations[axis] = size <= 3 ? PICK(s, 1, 1, 1, 2) : 1;
        if (window.padding == ULNA_PADDING_EXPLICIT) {
            window.pads_before[axis] = between(s, 0, size / 2);
            window.pads_after[axis] = between(s, 0, size / 2);
        }
    }
    return window;
}

static ulna_tensor *conv(sketch *s, ulna_tensor *x, int size, int channels, ulna_conv_attrs attrs) {
    int64_t depth = x->shape.dims[3] / (attrs.groups ? attrs.groups : 1);
    ulna_tensor *weights = attrs.weight_layout == ULNA_WEIGHTS_OIHW
                               ? add_weights(s, SHAPE(channels, depth, size, size), 0)
                           : attrs.weight_layout == ULNA_WEIGHTS_IHWO
                               ? add_weights(s, SHAPE(depth, size, size, channels), 3)
                               : add_weights(s, SHAPE(channels, size, size, depth), 0);
    ulna_tensor *bias = between(s, 0, 4) ? add_bias(s, x, weights, channels) : NULL;
    return COMPUTE(s, ULNA_OP_CONV, INPUTS(x, weights, bias), .attrs = &attrs,
                   .attrs_size = sizeof attrs);
}

static ulna_tensor *same_conv(sketch *s, ulna_tensor *x, int size, int channels, int groups) {
    return conv(s, x, size, channels,
                (ulna_conv_attrs){.window.padding = ULNA_PADDING_SAME, .groups = groups});
}

static void convolutions(sketch *s) {
    for (int i = 0; i < VARIANTS; i++) {
        int size = LIST(int, 3, 3, 2, 5, 7)[i];
        ulna_conv_attrs attrs = {some_window(s, size),
                                 .weight_layout = i % 2 ? ULNA_WEIGHTS_OIHW : ULNA_WEIGHTS_OHWI};
        ulna_tensor *x = add_image(s, size > 3 ? 3 : some_channels(s));
        conv(s, x, size, some_channels(s), attrs);
    }
    same_conv(s, add_image(s, 32), 3, 33, 1);
    same_conv(s, add_image(s, 12), 3, 15, 3);
}

static void pointwise(sketch *s) {
    for (int i = 0; i < VARIANTS; i++) {
        ulna_tensor *x = add_image(s, some_channels(s));
        int stride = i == 0 ? 2 : 1;
        conv(s, x, 1, some_channels(s), (ulna_conv_attrs){.window.strides = {stride, stride}});
    }
}

static void depthwise(sketch *s) {
    for (int i = 0; i < VARIANTS; i++) {
        int size = LIST(int, 3, 3, 3, 5, 7)[i], channels = some_channels(s);
        ulna_conv_attrs attrs = {some_window(s, size), .groups = channels,
                                 .weight_layout = i % 2 ? ULNA_WEIGHTS_OIHW : ULNA_WEIGHTS_IHWO};
        conv(s, add_image(s, channels), size, i == 2 ? 2 * channels : channels, attrs);
    }
}

static void transposed_convolutions(sketch *s) {
    for (int size = 2; size <= 4; size++) {
        ulna_tensor *x = add_image(s, between(s, 3, 12));
        int channels = between(s, 1, 9);
        ulna_tensor *weights = add_weights(s, SHAPE(channels, size, size, x->shape.dims[3]), 0);
        ulna_tensor *bias = add_bias(s, x, weights, channels);
        ulna_padding padding = size == 3 ? ULNA_PADDING_EXPLICIT : ULNA_PADDING_SAME;
        COMPUTE(s, ULNA_OP_CONV_TRANSPOSE, INPUTS(x, weights, bias),
                ATTRS(conv, .window = {.strides = {2, 2}, .padding = padding}));
    }
}

static void pools(sketch *s) {
    for (int i = 0; i < 2 * VARIANTS; i++) {
        int size = between(s, 2, 4);
        ulna_pool_attrs attrs = {i % 3, {size, size}, some_window(s, size), .count_padding = i / 6};
        attrs.ceil_mode = attrs.window.padding == ULNA_PADDING_EXPLICIT && i % 2;
        ulna_tensor *x = add_image(s, some_channels(s));
        NODE(s, ULNA_OP_POOL, INPUTS(x), .attrs = &attrs, .attrs_size = sizeof attrs);
    }
}

static void resizes(sketch *s) {
    ulna_tensor *x = add_image(s, between(s, 1, 9));
    ulna_tensor *sizes[] = {INTEGERS(s, -1, 23, 29, -1), INTEGERS(s, -1, 4, 7, -1)};
    for (int i = 0; i < 6; i++)
        NODE(s, ULNA_OP_RESIZE, INPUTS(x, sizes[i % 2]),
             ATTRS(resize, .mode = i < 3 ? ULNA_RESIZE_LINEAR : ULNA_RESIZE_NEAREST,
                   .coordinates = i % 3,
                   .rounding = i == 4 ? ULNA_ROUND_FLOOR : ULNA_ROUND_HALF_UP));
}

static ulna_tensor *dense(sketch *s, ulna_tensor *x, int columns, bool is_transposed) {
    int64_t depth = x->shape.dims[x->shape.rank - 1];
    ulna_tensor *weights = is_transposed ? add_weights(s, SHAPE(columns, depth), 0)
                                         : add_weights(s, SHAPE(depth, columns), 1);
    ulna_tensor *bias = add_bias(s, x, weights, columns);
    return COMPUTE(s, ULNA_OP_MATMUL, INPUTS(x, weights, bias),
                   ATTRS(matmul, .transpose_b = is_transposed));
}

static void fully_connected(sketch *s) {
    dense(s, add_input(s, SHAPE(1, 301), 1), 101, true);
    dense(s, add_input(s, SHAPE(3, 64), 1), 32, true);
    dense(s, add_input(s, SHAPE(2, 19, 35), 1), 47, false);
    dense(s, add_input(s, SHAPE(5, 1), 1), 1, false);
}

static void matmuls(sketch *s) {
    ulna_tensor *a = add_input(s, SHAPE(2, 3, 17, 6), 1);
    COMPUTE(s, ULNA_OP_MATMUL, INPUTS(a, add_input(s, SHAPE(2, 3, 6, 21), 1)));
    COMPUTE(s, ULNA_OP_MATMUL, INPUTS(a, add_input(s, SHAPE(2, 1, 9, 6), 1)),
            ATTRS(matmul, .transpose_b = true));
    COMPUTE(s, ULNA_OP_MATMUL, INPUTS(a, add_input(s, SHAPE(2, 3, 17, 5), 1)),
            ATTRS(matmul, .transpose_a = true));
}

static void attention(sketch *s) {
    ulna_tensor *queries = add_input(s, SHAPE(2, 4, 13, 16), 1);
    ulna_tensor *keys = add_input(s, SHAPE(2, 2, 21, 16), 1);
    ulna_tensor *values = add_input_like(s, keys);
    ulna_tensor *mask = add_operand(s, SHAPE(13, 21), -4, 0);
    COMPUTE(s, ULNA_OP_ATTENTION, INPUTS(queries, keys, values, mask),
            ATTRS(attention, .scale = 0.25F));
    COMPUTE(s, ULNA_OP_ATTENTION, INPUTS(keys, values, keys),
            ATTRS(attention, .scale = 0.3F, .tokens_first = {true, true, true, true}));
    s->roundings = 3;
}

static ulna_tensor *relu6(sketch *s, ulna_tensor *x) {
    return NODE(s, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, ULNA_UNARY_CLAMP, 0, 6));
}

static void inverted_residual(sketch *s) {
    ulna_tensor *x = add_image(s, 12);
    ulna_tensor *y = relu6(s, same_conv(s, x, 1, 40, 1));
    y = relu6(s, same_conv(s, y, 3, 40, 40));
    y = same_conv(s, y, 1, 12, 1);
    COMPUTE(s, ULNA_OP_BINARY, INPUTS(x, y), ATTRS(binary, ULNA_BINARY_ADD));
    s->roundings = 4;
}

/* The first convolution has two readers, so it cannot take in the activation of one. */
static void classifier(sketch *s) {
    ulna_tensor *x = same_conv(s, add_image(s, 3), 3, 10, 1);
    ulna_tensor *branch = same_conv(s, relu6(s, x), 1, 7, 1);
    x = COMPUTE(s, ULNA_OP_CONCAT, INPUTS(branch, x), ATTRS(concat, 3));
    x = NODE(s, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, .size = {2, 2}, .window.strides = {2, 2}));
    x = COMPUTE(s, ULNA_OP_REDUCE, INPUTS(x, INTEGERS(s, 1, 2)),
                ATTRS(reduce, .kind = ULNA_REDUCE_MEAN));
    dense(s, x, 11, true);
    s->roundings = 4;
}

const conformance_case layer_cases[] = {
    {"convolutions", convolutions, REALS},
    {"pointwise", pointwise, REALS},
    {"depthwise", depthwise, REALS},
    {"transposed_convolutions", transposed_convolutions, REALS},
    {"pools", pools, REALS},
    {"resizes", resizes, REALS},
    {"fully_connected", fully_connected, REALS},
    {"matrix_products", matmuls, REALS},
    {"attention", attention, FLOATS},
    {"inverted_residual", inverted_residual, REALS},
    {"classifier", classifier, REALS},
    {0},
};
