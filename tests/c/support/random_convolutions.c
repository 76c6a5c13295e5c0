#include "support/random_layers.h"

int64_t random_channels(const generator *g, const ulna_tensor *x) {
    int64_t pixels = ulna_shape_count(&x->shape) / channels_of(g, x);
    int64_t channels =
        random_between(1, ulna_clamp(g->most_elements / pixels, 2, g->most_channels));
    return one_in(3) ? ulna_round_up(channels, 8) : channels;
}

/* Weights and bias, in one of the ways that models store them. */
typedef struct parameters {
    ulna_tensor *weights, *bias;
    ulna_dynamic_range dynamic_range;
} parameters;

/* `output_axis` is -1 where no one axis counts the outputs. */
static parameters random_parameters(const generator *g, ulna_tensor *x, ulna_shape shape,
                                    int output_axis, int64_t outputs) {
    double reach = sqrt(3.0 * (double)outputs / (double)ulna_shape_count(&shape));
    float scale = (float)reach / 150;
    encoding eight_bits = output_axis < 0 || one_in(4) ? QUANTIZED(ULNA_INT8, scale, 0)
                                                       : PER_AXIS(ULNA_INT8, scale, output_axis);
    if (g->style != IN_FLOATS && g->quantized_type == ULNA_UINT8 && one_in(2))
        eight_bits = QUANTIZED(ULNA_UINT8, scale, (int32_t)random_between(110, 146));
    encoding form = eight_bits;
    if (g->style == IN_FLOATS && !one_in(10))
        form = one_in(8) ? PLAIN(ULNA_FLOAT16) : F32;
    parameters p = {.weights = random_for(x, form, shape, -reach, reach)};
    if (g->style == IN_FLOATS && form.type == ULNA_INT8 && output_axis >= 0 && one_in(2))
        p.dynamic_range = (ulna_dynamic_range)random_between(1, ULNA_DYNAMIC_TENSOR);
    else if (g->style != IN_INTEGERS && form.type != ULNA_FLOAT32)
        p.weights = converted(p.weights, F32);
    if (one_in(4))
        return p;

    const ulna_node *dequantize = g->style == IN_PAIRS ? x->producer : NULL;
    const ulna_tensor *source =
        dequantize && dequantize->op == ULNA_OP_CONVERT ? dequantize->inputs[0] : x;
    form = F32;
    if (source->quant.count > 0)
        form = (encoding){ULNA_INT32, source->quant.scales[0] * scale,
                          .has_axis = eight_bits.has_axis};
    p.bias = random_for(x, form, SHAPE(outputs), -0.5, 0.5);
    if (g->style == IN_PAIRS && form.type != ULNA_FLOAT32)
        p.bias = converted(p.bias, F32);
    return p;
}

/* What exporters leave after a convolution or matmul, on the channels at `axis`. */
static ulna_tensor *random_affine(const generator *g, ulna_tensor *x, int axis) {
    if (g->style != IN_FLOATS || !one_in(3))
        return x;
    ulna_shape shape = {x->shape.rank - axis, {x->shape.dims[axis], 1, 1, 1}};
    if (x->shape.rank > 2 && axis == channel_axis(g, x) && one_in(2)) {
        ulna_tensor *inputs[5] = {x};
        for (int i = 1; i < 5; i++)
            inputs[i] = random_for(x, F32, SHAPE(shape.dims[0]), i == 4 ? 0.5 : -1, 1.5);
        return NODE(g->graph, ULNA_OP_BATCH_NORM, .inputs = inputs, .input_count = 5,
                    ATTRS(batch_norm, 1e-3F), .layout = g->layout);
    }
    for (int64_t left = random_between(1, 3); left > 0; left--) {
        ulna_tensor *constant = random_for(x, F32, one_in(4) ? SCALAR : shape, 0.6, 1.4);
        ulna_binary_kind kind = (ulna_binary_kind)random_between(0, ULNA_BINARY_DIV);
        bool swaps = kind != ULNA_BINARY_DIV && one_in(3);
        x = binary_of(kind, swaps ? constant : x, swaps ? x : constant);
    }
    return x;
}

ulna_tensor *dense_to(const generator *g, ulna_tensor *x, int64_t columns) {
    int last = x->shape.rank - 1;
    int64_t depth = x->shape.dims[last];
    bool is_transposed = one_in(2);
    parameters p = is_transposed ? random_parameters(g, x, SHAPE(columns, depth), 0, columns)
                                 : random_parameters(g, x, SHAPE(depth, columns), 1, columns);
    if (is_transposed && p.weights->quant.count == 0 && one_in(3)) {
        p.weights = TRANSPOSE(p.weights, 1, 0);
        is_transposed = false;
    }
    bool flattens = last > 1 && one_in(3);
    ulna_tensor *rows = flattens ? RESHAPE(x, -1, depth) : x;
    ulna_tensor *y = COMPUTE(g, ULNA_OP_MATMUL, INPUTS(rows, p.weights, p.bias),
                             ATTRS(matmul, false, is_transposed, p.dynamic_range));
    if (flattens) {
        ulna_tensor *sizes[ULNA_MAX_RANK];
        for (int axis = 0; axis <= last; axis++)
            sizes[axis] = axis < last ? size_along(g, x, axis) : SIZE(x, columns);
        y = reshaped_to(y,
                        NODE(g->graph, ULNA_OP_CONCAT, .inputs = sizes, .input_count = last + 1));
    }
    return random_affine(g, y, last);
}

/* Fills `sizes` with those of a window that fits the image. */
static ulna_window random_window(const generator *g, const ulna_tensor *x, int size, int stride,
                                 int32_t sizes[3]) {
    ulna_window window = {.padding = (ulna_padding)random_between(0, ULNA_PADDING_SAME_LOWER)};
    bool is_square = size > 0 || !one_in(5);
    bool is_centred = stride > 0 || one_in(2);
    for (int i = 0; i < x->shape.rank - 2; i++) {
        bool repeats = i > 0 && is_square;
        int any_size = x->shape.rank == 5 ? PICK(int, 1, 2, 3) : PICK(int, 1, 2, 3, 3, 3, 4, 5, 7);
        sizes[i] = repeats ? sizes[0] : size > 0 ? size : any_size;
        window.strides[i] = repeats      ? window.strides[0]
                            : stride > 0 ? stride
                                         : PICK(int, 1, 1, 2, 2, 3);
        window.dilations[i] = repeats ? window.dilations[0] : one_in(8) ? 2 : 1;
        int32_t span = (sizes[i] - 1) * window.dilations[i];
        if (window.padding != ULNA_PADDING_EXPLICIT)
            continue;
        bool is_tight = x->shape.dims[spatial_axis(g, i)] <= span;
        window.pads_before[i] = span / 2;
        window.pads_after[i] = span - span / 2;
        if (!is_centred && !is_tight) {
            window.pads_before[i] = (int32_t)random_between(0, span / 2);
            window.pads_after[i] = (int32_t)random_between(0, span - span / 2);
        }
    }
    return window;
}

/* Moves some of a window's padding into a PAD. */
static ulna_tensor *pad_apart(const generator *g, ulna_tensor *x, ulna_window *window) {
    int64_t pads[2 * ULNA_MAX_RANK] = {0};
    bool takes_all = !one_in(4);
    for (int i = 0; i < x->shape.rank - 2; i++) {
        pads[2 * spatial_axis(g, i)] = window->pads_before[i];
        pads[2 * spatial_axis(g, i) + 1] = takes_all ? window->pads_after[i] : 0;
        window->pads_before[i] = 0;
        window->pads_after[i] *= !takes_all;
    }
    ulna_tensor *amounts = add_integers(g->graph, SHAPE(x->shape.rank, 2), pads);
    return NODE(g->graph, ULNA_OP_PAD, INPUTS(x, amounts, one_in(6) ? scalar_for(x, 0.5) : NULL));
}

/* Gives the shape, and finds the axis O. */
static ulna_shape weight_shape(ulna_weight_layout layout, int64_t outputs, int64_t inputs,
                               const int32_t *sizes, int spatial_rank, int *output_axis) {
    static const char *const spellings[] = {"OSI", "OIS", "SIO", "ISO", "IOS", "SOI"};
    ulna_shape shape = {0};
    for (const char *letter = spellings[layout]; *letter; letter++) {
        if (*letter == 'O')
            *output_axis = shape.rank;
        if (*letter != 'S')
            shape.dims[shape.rank++] = *letter == 'O' ? outputs : inputs;
        for (int i = 0; *letter == 'S' && i < spatial_rank; i++)
            shape.dims[shape.rank++] = sizes[i];
    }
    return shape;
}

static int64_t random_groups(int64_t channels) {
    int64_t groups = PICK(int64_t, 1, 1, 1, 1, 2, 3, 4, channels, channels);
    return channels % groups == 0 ? groups : 1;
}

ulna_tensor *conv_like(const generator *g, ulna_tensor *x, conv_outline outline) {
    int64_t inputs = channels_of(g, x);
    int64_t groups = outline.groups ? outline.groups : random_groups(inputs);
    int64_t outputs = outline.channels;
    if (outputs == 0)
        outputs = groups == inputs && groups > 1 ? inputs * PICK(int, 1, 1, 1, 2)
                                                 : ulna_round_up(random_channels(g, x), groups);
    int32_t sizes[3] = {0};
    ulna_conv_attrs attrs = {random_window(g, x, outline.size, outline.stride, sizes),
                             .groups = (int32_t)groups};
    attrs.weight_layout = (ulna_weight_layout)random_between(0, ULNA_WEIGHTS_HWOI);
    if (one_in(4))
        x = pad_apart(g, x, &attrs.window);
    int axis = 0;
    ulna_shape shape = weight_shape(attrs.weight_layout, outputs, inputs / groups, sizes,
                                    x->shape.rank - 2, &axis);
    parameters p = random_parameters(g, x, shape, axis, outputs);
    attrs.dynamic_range = p.dynamic_range;
    x = COMPUTE(g, ULNA_OP_CONV, INPUTS(x, p.weights, p.bias), .attrs = &attrs,
                .attrs_size = sizeof attrs, .layout = g->layout);
    x = random_affine(g, x, channel_axis(g, x));
    return one_in(3) ? x : random_activation(g, x);
}

ulna_tensor *random_conv(const generator *g, ulna_tensor *x) {
    return conv_like(g, x, (conv_outline){0});
}

static bool can_grow(const generator *g, const ulna_tensor *x) {
    return ulna_shape_count(&x->shape) << (x->shape.rank - 2) <= g->most_elements;
}

ulna_tensor *random_conv_transpose(const generator *g, ulna_tensor *x) {
    if (!can_grow(g, x))
        return random_conv(g, x);
    int64_t inputs = channels_of(g, x);
    int64_t groups = random_groups(inputs);
    int64_t group_outputs = ulna_divide_up(random_between(1, inputs + 2), groups);
    int32_t sizes[3] = {0};
    ulna_conv_attrs attrs = {.window.padding = (ulna_padding)random_between(0, 2),
                             .groups = (int32_t)groups};
    attrs.weight_layout = (ulna_weight_layout)random_between(0, ULNA_WEIGHTS_HWOI);
    for (int i = 0; i < x->shape.rank - 2; i++) {
        sizes[i] = i > 0 && !one_in(4) ? sizes[0] : (int32_t)random_between(1, 4);
        attrs.window.strides[i] = PICK(int, 1, 2, 2, 2);
        if (attrs.window.padding == ULNA_PADDING_EXPLICIT) {
            attrs.window.pads_before[i] = attrs.window.pads_after[i] = (sizes[i] - 1) / 2;
            attrs.output_padding[i] = attrs.window.strides[i] > 1 && one_in(3);
        }
    }
    int axis = 0;
    ulna_shape shape =
        weight_shape(attrs.weight_layout, group_outputs, inputs, sizes, x->shape.rank - 2, &axis);
    parameters p = random_parameters(g, x, shape, -1, groups * group_outputs);
    x = COMPUTE(g, ULNA_OP_CONV_TRANSPOSE, INPUTS(x, p.weights, p.bias), .attrs = &attrs,
                .attrs_size = sizeof attrs, .layout = g->layout);
    return random_affine(g, x, channel_axis(g, x));
}

ulna_tensor *random_pool(const generator *g, ulna_tensor *x) {
    ulna_pool_attrs attrs = {.kind = one_in(2) ? ULNA_POOL_MAX : ULNA_POOL_AVERAGE};
    attrs.window = random_window(g, x, PICK(int, 0, 2, 3), 0, attrs.size);
    for (int i = 0; i < 3; i++) {
        attrs.window.dilations[i] = 1;
        attrs.window.pads_before[i] =
            (int32_t)ulna_min(attrs.window.pads_before[i], attrs.size[i] / 2);
        attrs.window.pads_after[i] =
            (int32_t)ulna_min(attrs.window.pads_after[i], attrs.size[i] / 2);
    }
    attrs.ceil_mode = attrs.window.padding == ULNA_PADDING_EXPLICIT && one_in(4);
    attrs.count_padding = attrs.kind == ULNA_POOL_AVERAGE && one_in(2);
    if (one_in(4))
        x = pad_apart(g, x, &attrs.window);
    node_spec spec = {ULNA_OP_POOL, INPUTS(x), .attrs = &attrs, .attrs_size = sizeof attrs,
                      .layout = g->layout};
    return one_in(3) ? compute(g, spec) : add_node(g->graph, spec);
}

ulna_tensor *random_resize(const generator *g, ulna_tensor *x) {
    double factors[ULNA_MAX_RANK] = {1, 1, 1, 1, 1};
    double factor = can_grow(g, x) ? PICK(double, 2, 2, 1.5, 1, 0.5) : 0.5;
    for (int i = 0; i < x->shape.rank - 2; i++)
        if (x->shape.dims[spatial_axis(g, i)] > 1)
            factors[spatial_axis(g, i)] = factor;
    ulna_tensor *scales =
        add_constant(g->graph, F32, SHAPE(x->shape.rank), (real_list){x->shape.rank, factors});
    ulna_resize_attrs attrs = {.mode = one_in(2) ? ULNA_RESIZE_NEAREST : ULNA_RESIZE_LINEAR};
    attrs.coordinates = (ulna_coordinates)random_between(0, ULNA_COORDINATES_PYTORCH_HALF_PIXEL);
    attrs.rounding = (ulna_rounding)random_between(0, ULNA_ROUND_HALF_UP);
    return NODE(g->graph, ULNA_OP_RESIZE, INPUTS(x, NULL, scales), .attrs = &attrs,
                .attrs_size = sizeof attrs);
}
