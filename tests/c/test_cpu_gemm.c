/* The cpu back end's convolutions and matmuls with constant weights, against the reference. */
#include "base/numbers.h"
#include "support/testing.h"
#include "support/variants.h"

/* The types of a layer's operands. */
typedef struct scheme {
    encoding data, weights;
    ulna_dynamic_range dynamic_range;
} scheme;

enum {
    STATIC_SCHEMES = 7,
    SCHEMES = 10,
};

static scheme scheme_at(int index) {
    const scheme schemes[SCHEMES] = {
        {F32, F32},
        {QUANTIZED(ULNA_INT8, 0.02F, -7), PER_AXIS(ULNA_INT8, 0.002F, 0)},
        {QUANTIZED(ULNA_UINT8, 0.02F, 90), QUANTIZED(ULNA_UINT8, 0.002F, 151)},
        {QUANTIZED(ULNA_UINT8, 0.02F, 0), QUANTIZED(ULNA_INT8, 0.002F, -11)},
        {QUANTIZED(ULNA_INT16, 1e-4F, 0), PER_AXIS(ULNA_INT8, 0.002F, 0)},
        {F32, PLAIN(ULNA_FLOAT16)},
        {F32, PER_AXIS(ULNA_INT8, 0.002F, 0)},
        {F32, PER_AXIS(ULNA_INT8, 0.002F, 0), ULNA_DYNAMIC_ROWS_SYMMETRIC},
        {F32, PER_AXIS(ULNA_INT8, 0.002F, 0), ULNA_DYNAMIC_ROWS},
        {F32, QUANTIZED(ULNA_UINT8, 0.002F, 120), ULNA_DYNAMIC_TENSOR},
    };
    return schemes[index];
}

/* Wide enough for the sums of so many random products. */
static encoding result_of(scheme types, int64_t depth) {
    encoding result = types.data;
    result.scale *= 0.3F * sqrtf((float)depth);
    return result;
}

static ulna_tensor *add_conv(ulna_tensor *x, scheme types, ulna_op op, ulna_shape weights,
                             ulna_conv_attrs attrs) {
    ulna_graph *graph = x->graph;
    int64_t depth = ulna_shape_count(&weights) / weights.dims[0];
    int64_t outputs = weights.dims[0] * (op == ULNA_OP_CONV ? 1 : ulna_max(attrs.groups, 1));
    attrs.dynamic_range = types.dynamic_range;
    return NODE(graph, op,
                INPUTS(x, add_random(graph, types.weights, weights),
                       add_random(graph, F32, SHAPE(outputs))),
                .attrs = &attrs, .attrs_size = sizeof attrs, .result = result_of(types, depth));
}

static ulna_tensor *add_square_conv(ulna_tensor *x, scheme types, int64_t outputs, int64_t size,
                                    int32_t stride, int32_t groups) {
    ulna_conv_attrs attrs = {{{stride, stride}, .padding = ULNA_PADDING_SAME}, .groups = groups};
    return add_conv(x, types, ULNA_OP_CONV, SHAPE(outputs, size, size, x->shape.dims[3] / groups),
                    attrs);
}

static ulna_tensor *add_relu(ulna_tensor *x) {
    return NODE(x->graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, ULNA_UNARY_CLAMP, 0, 6));
}

/* A convolution of 1 to 3 dimensions, with any window. */
static ulna_graph *random_convolution(scheme types, ulna_op op) {
    ulna_graph *graph = new_graph();
    int rank = (int)random_between(3, 5);
    ulna_conv_attrs attrs = {.groups = (int32_t)random_between(1, 2)};
    ulna_shape image = {rank, {random_between(1, 2)}}, weights = {rank, {random_between(1, 70)}};
    for (int axis = 0; axis < rank - 2; axis++) {
        int64_t size = weights.dims[axis + 1] = random_between(1, rank == 5 ? 2 : 4);
        int32_t stride = (int32_t)random_between(1, op == ULNA_OP_CONV ? 3 : size);
        int32_t dilation =
            stride % 2 == 0 && op != ULNA_OP_CONV ? 1 : (int32_t)random_between(1, 2);
        attrs.window.strides[axis] = stride;
        attrs.window.dilations[axis] = dilation;
        attrs.window.pads_before[axis] = (int32_t)random_between(0, size - 1);
        attrs.window.pads_after[axis] = (int32_t)random_between(0, size - 1);
        attrs.output_padding[axis] =
            op == ULNA_OP_CONV ? 0 : (int32_t)random_between(0, stride - 1);
        image.dims[axis + 1] = size * dilation + random_between(0, rank == 5 ? 1 : 7);
    }
    int64_t channels = random_between(2, 21);
    image.dims[rank - 1] = channels * attrs.groups;
    weights.dims[rank - 1] = op == ULNA_OP_CONV ? channels : channels * attrs.groups;
    weights.dims[0] *= op == ULNA_OP_CONV ? attrs.groups : 1;
    add_output(add_conv(add_input(graph, types.data, image), types, op, weights, attrs));
    return graph;
}

TEST(convolutions_take_any_window_and_type) {
    for (int trial = 0; trial < 120; trial++)
        ASSERT_VARIANTS_MATCH(random_convolution(scheme_at(trial % SCHEMES), ULNA_OP_CONV),
                              "[cw]*");
}

TEST(transposed_convolutions_take_any_window_and_type) {
    for (int trial = 0; trial < 70; trial++)
        ASSERT_VARIANTS_MATCH(
            random_convolution(scheme_at(trial % STATIC_SCHEMES), ULNA_OP_CONV_TRANSPOSE),
            "conv_transpose");
}

TEST(integer_three_by_threes_are_exact) {
    for (int i = 1; i <= 3; i++) {
        ulna_graph *graph = new_graph();
        scheme types = scheme_at(i);
        ulna_tensor *x = add_input(graph, types.data, SHAPE(1, 14 + i, 15, 67));
        add_output(add_square_conv(x, types, 70, 3, 1, 1));
        ASSERT_VARIANTS_MATCH(graph, "[cw]*");
    }
}

TEST(depthwise_convolutions_take_any_window_and_type) {
    for (int trial = 0; trial < 120; trial++) {
        ulna_graph *graph = new_graph();
        scheme types = scheme_at(trial % SCHEMES);
        int32_t channels = (int32_t)random_between(2, 75), stride = (int32_t)random_between(1, 3);
        int32_t dilation = stride > 1 ? 1 : (int32_t)random_between(1, 3);
        ulna_shape image =
            SHAPE(random_between(1, 2), random_between(1, 12), random_between(1, 20), channels);
        ulna_shape weights = SHAPE(channels * (trial % 7 == 0 ? 3 : 1), random_between(1, 7),
                                   random_between(1, 8), 1);
        ulna_conv_attrs attrs = {{{stride, stride}, {dilation, dilation}, ULNA_PADDING_SAME},
                                 .groups = channels};
        add_output(
            add_conv(add_input(graph, types.data, image), types, ULNA_OP_CONV, weights, attrs));
        ASSERT_VARIANTS_MATCH(graph, "depthwise");
    }
}

TEST(a_depthwise_convolution_runs_down_one_column) {
    for (int i = 0; i < SCHEMES; i++) {
        ulna_graph *graph = new_graph();
        ulna_conv_attrs attrs = {{{1 + i % 2, 1}, .pads_before = {i % 3}}, .groups = 37};
        ulna_tensor *x = add_input(graph, scheme_at(i).data, SHAPE(2, 11 + 3 * i, 1, 37));
        add_output(add_conv(x, scheme_at(i), ULNA_OP_CONV, SHAPE(37, 2 + i, 1, 1), attrs));
        ASSERT_VARIANTS_MATCH(graph, "depthwise");
    }
}

TEST(inverted_residuals_are_one_step) {
    for (int trial = 0; trial < 12; trial++) {
        ulna_graph *graph = new_graph();
        scheme types = scheme_at(trial % 3);
        int32_t wide = (int32_t)random_between(20, 100), stride = 1 + trial / 6;
        ulna_tensor *x =
            add_input(graph, types.data, SHAPE(1 + trial % 2, 43, 41, random_between(3, 26)));
        ulna_tensor *y = add_relu(add_square_conv(x, types, wide, 1, 1, 1));
        y = add_relu(add_square_conv(y, types, wide, trial % 4 == 0 ? 5 : 3, stride, wide));
        y = add_square_conv(y, types, x->shape.dims[3], 1, 1, 1);
        if (stride == 1)
            y = NODE(graph, ULNA_OP_BINARY, INPUTS(y, x), ATTRS(binary, ULNA_BINARY_ADD),
                     .result = result_of(types, 400));
        add_output(y);
        ASSERT_VARIANTS_MATCH(graph, "conv+depthwise+conv");
    }
}

TEST(matmuls_follow_new_heights) {
    for (int i = 0; i < SCHEMES; i++) {
        ulna_graph *graph = new_graph();
        scheme types = scheme_at(i);
        int64_t depth = random_between(130, 300), columns = random_between(130, 300);
        ulna_tensor *x = add_input(graph, types.data, SHAPE(ULNA_UNKNOWN, depth));
        add_output(NODE(graph, ULNA_OP_MATMUL,
                        INPUTS(x, add_random(graph, types.weights, SHAPE(columns, depth))),
                        ATTRS(matmul, .transpose_b = true, .dynamic_range = types.dynamic_range),
                        .result = result_of(types, depth)));
        ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul*", SHAPE(1, depth), SHAPE(7, depth),
                                      SHAPE(0, depth), SHAPE(61, depth));
    }
}

TEST(large_8bit_values_do_not_saturate) {
    for (int trial = 0; trial < 6; trial++) {
        ulna_graph *graph = new_graph();
        /* Inputs and weights span their types, so about half of the pairs add up to over 256. */
        scheme types = {trial % 2 ? QUANTIZED(ULNA_UINT8, 0.002F, 0)
                                  : QUANTIZED(ULNA_INT8, 0.002F, -128),
                        PER_AXIS(ULNA_INT8, 0.004F, 0)};
        ulna_tensor *x = add_input(graph, types.data, SHAPE(1, 1 + 4 * trial, 7, 32 + 20 * trial));
        add_output(
            NODE(graph, ULNA_OP_CONV,
                 INPUTS(x, add_random(graph, types.weights, SHAPE(75, 1, 1, x->shape.dims[3]))),
                 .result = F32));
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

TEST(zeros_are_skipped_at_any_width_and_density) {
    for (int trial = 0; trial < 30; trial++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x =
            add_input(graph, F32, SHAPE(1, random_between(3, 13), 6, random_between(64, 99)));
        x = NODE(graph, ULNA_OP_UNARY, INPUTS(x),
                 ATTRS(unary, ULNA_UNARY_LINEAR, 1, (float)(trial % 4 - 2) / 2));
        add_output(add_square_conv(add_relu(x), scheme_at(0), 48 + 11 * trial,
                                   trial % 5 == 0 ? 2 : 1, 1, 1));
        ASSERT_VARIANTS_MATCH(graph, "elementwise conv");
    }
}

TEST(activations_and_residuals_are_fused) {
    const ulna_unary_kind kinds[] = {ULNA_UNARY_CLAMP, ULNA_UNARY_LEAKY_RELU, ULNA_UNARY_HARD_SWISH,
                                     ULNA_UNARY_SILU,  ULNA_UNARY_TANH,       ULNA_UNARY_GELU};
    for (size_t i = 0; i < 2 * ULNA_COUNT_OF(kinds); i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_strided_input(graph, F32, SHAPE(1, 9, 7, 37));
        ulna_tensor *y = add_square_conv(x, scheme_at(0), 37, 1, 1, 1);
        for (size_t place = 0; place < 2; place++)
            y = place == i % 2
                    ? NODE(graph, ULNA_OP_UNARY, INPUTS(y), ATTRS(unary, kinds[i / 2], 0.1F, 2))
                    : NODE(graph, ULNA_OP_BINARY, INPUTS(x, y), ATTRS(binary, ULNA_BINARY_ADD));
        add_strided_output(y);
        ASSERT_VARIANTS_MATCH(graph, "*slice conv *concat");
    }
}

TEST(a_real_activation_is_quantized_on_the_way_out) {
    for (int i = 0; i < 8; i++) {
        ulna_graph *graph = new_graph();
        scheme types = scheme_at(i / 2);
        ulna_tensor *x = add_input(graph, types.data, SHAPE(1, 9, 7, 21));
        x = NODE(graph, ULNA_OP_CONV,
                 INPUTS(x, add_random(graph, types.weights, SHAPE(53, 1, 1, 21))), .result = F32);
        x = NODE(graph, ULNA_OP_UNARY, INPUTS(x),
                 ATTRS(unary, i % 2 ? ULNA_UNARY_SILU : ULNA_UNARY_CLAMP, -0.3F, 0.4F));
        add_output(
            NODE(graph, ULNA_OP_CONVERT, INPUTS(x), .result = QUANTIZED(ULNA_INT8, 0.01F, -90)));
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

/* What Ulna's quantizer writes: each channel has a factor of its own. */
TEST(channel_factors_ride_between_an_activation_and_quantizing) {
    const ulna_unary_kind kinds[] = {ULNA_UNARY_CLAMP, ULNA_UNARY_SILU, ULNA_UNARY_GELU};
    const encoding results[] = {QUANTIZED(ULNA_INT8, 0.004F, -90),
                                QUANTIZED(ULNA_UINT8, 0.004F, 30), QUANTIZED(ULNA_INT16, 1e-3F, 0)};
    for (int i = 0; i < 3 * SCHEMES; i++) {
        ulna_graph *graph = new_graph();
        const scheme types = scheme_at(i % SCHEMES);
        ulna_tensor *x = add_input(graph, types.data, SHAPE(1, 1 + i % 4, 3 + i % 5 * 6, 22));
        x = NODE(graph, ULNA_OP_CONV,
                 INPUTS(x, add_random(graph, types.weights, SHAPE(53, 1, 1, 22))),
                 ATTRS(conv, .dynamic_range = types.dynamic_range), .result = F32);
        x = NODE(graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, kinds[i / SCHEMES], 0.1F, 0.4F));
        x = NODE(graph, ULNA_OP_BINARY, INPUTS(x, add_random(graph, F32, SHAPE(53))),
                 ATTRS(binary, ULNA_BINARY_MUL));
        add_output(NODE(graph, ULNA_OP_CONVERT, INPUTS(x), .result = results[i % 3]));
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

TEST(a_dynamic_layer_can_store_bytes) {
    for (int i = STATIC_SCHEMES; i < SCHEMES; i++) {
        ulna_graph *graph = new_graph();
        const encoding bytes = QUANTIZED(ULNA_UINT8, 0.02F, 120);
        ulna_tensor *x = add_input(graph, F32, SHAPE(2, 9, 7, 22));
        x = NODE(graph, ULNA_OP_CONV,
                 INPUTS(x, add_random(graph, scheme_at(i).weights, SHAPE(53, 1, 1, 22))),
                 ATTRS(conv, .dynamic_range = scheme_at(i).dynamic_range), .result = bytes);
        add_output(x);
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

TEST(gated_floats_are_quantized_as_they_are_packed) {
    for (int i = 1; i <= 4; i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_input(graph, F32, SHAPE(2, 5, 7, 15 + 14 * i));
        x = NODE(graph, ULNA_OP_BINARY,
                 INPUTS(x, add_input(graph, F32, SHAPE(2, 1, 1, 15 + 14 * i))),
                 ATTRS(binary, ULNA_BINARY_MUL));
        x = NODE(graph, ULNA_OP_CONVERT, INPUTS(x), .result = scheme_at(i).data);
        add_output(add_square_conv(x, scheme_at(i), 41, 1 + i % 2 * 2, 1, 1));
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

/* AVX2's byte instruction holds 255 times a pair of weights that add up to 128, and no more. With 3
 * channels, the pairs fall differently in each tap. */
TEST(weights_at_the_edge_of_saturating_give_exact_sums) {
    enum {
        DEPTH = 12
    };
    static const double pairs[][2] = {{64, 64},    {127, 1}, {-128, 0},
                                      {127, -127}, {65, 64}, {-1, -128}};
    const encoding bytes = QUANTIZED(ULNA_UINT8, 1, 0), codes = QUANTIZED(ULNA_INT8, 1, 0);
    for (size_t trial = 0; trial < 2 * ULNA_COUNT_OF(pairs); trial++) {
        const double *pair = pairs[trial / 2];
        const int64_t channels = 3 + (int64_t)trial % 2, taps = DEPTH / channels;
        double weights[DEPTH], largest[DEPTH];
        for (int i = 0; i < DEPTH; i++) {
            weights[i] = pair[(i + 1) / 2 % 2];
            largest[i] = UINT8_MAX;
        }
        ulna_graph *graph = new_graph();
        const ulna_shape shape = SHAPE(1, taps, 1, channels);
        add_output(NODE(graph, ULNA_OP_CONV,
                        INPUTS(add_input(graph, bytes, shape),
                               add_constant(graph, codes, shape, (real_list){DEPTH, weights})),
                        .result = F32));
        for (size_t isa = 0; use_isa(isa); isa++) {
            runner run = open_runner(graph, (run_setup){.backends = "cpu", .skip_passes = true});
            feed_input(run, 0, shape, (real_list){DEPTH, largest});
            assert_value(run_once(run), SHAPE(1, 1, 1, 1),
                         REALS(UINT8_MAX * (pair[0] + pair[1]) * DEPTH / 2));
            close_runner(run);
        }
        ulna_graph_release(graph);
    }
}

TEST(a_residual_may_turn_out_to_broadcast) {
    ulna_graph *graph = new_graph();
    ulna_shape dynamic = SHAPE(1, ULNA_UNKNOWN, 5, 19);
    ulna_tensor *x = add_input(graph, F32, dynamic), *other = add_input(graph, F32, dynamic);
    ulna_tensor *y = add_square_conv(x, scheme_at(0), 19, 1, 1, 1);
    add_output(
        add_relu(NODE(graph, ULNA_OP_BINARY, INPUTS(y, other), ATTRS(binary, ULNA_BINARY_ADD))));
    runner actual = open_runner(graph, (run_setup){.kernels = "conv"}),
           expected = open_runner(graph, REFERENCE);
    for (int i = 0; i < 4; i++) {
        resize_input(actual, 0, SHAPE(1, i % 2 ? 1 : 6, 5, 19));
        resize_input(actual, 1, SHAPE(1, i / 2 ? 1 : 6, 5, 19));
        assert_runners_agree(actual, expected, 1e-5);
    }
    close_runner(actual);
    close_runner(expected);
    ulna_graph_release(graph);
}

TEST(gates_and_planes_are_fused_into_input_packing) {
    ulna_graph *graph = new_graph();
    ulna_tensor *planes = add_input(graph, F32, SHAPE(2, 3, 11, 13));
    ulna_tensor *x = NODE(graph, ULNA_OP_TRANSPOSE, INPUTS(planes, INTEGERS(graph, 0, 2, 3, 1)));
    x = add_square_conv(x, scheme_at(0), 23, 3, 2, 1);
    x = NODE(graph, ULNA_OP_BINARY, INPUTS(x, add_input(graph, F32, SHAPE(2, 1, 1, 23))),
             ATTRS(binary, ULNA_BINARY_MUL));
    add_output(add_square_conv(x, scheme_at(0), 9, 1, 1, 1));
    ASSERT_VARIANTS_MATCH(graph, "conv conv");
}

TEST(fast_math_stays_within_its_bound) {
    ulna_graph *graph = new_graph();
    add_output(
        add_square_conv(add_input(graph, F32, SHAPE(1, 9, 9, 62)), scheme_at(0), 50, 1, 1, 1));
    for (size_t isa = 0; use_isa(isa); isa++)
        assert_matches_reference(graph, (run_setup){.fast_math = true, .tolerance = 1e-2});
    ulna_graph_release(graph);
}

TEST(a_clamp_holds_under_a_negative_scale) {
    const encoding usual = QUANTIZED(ULNA_INT8, 0.5F, 0), negative = QUANTIZED(ULNA_INT8, -0.5F, 0);
    for (int has_residual = 0; has_residual < 2; has_residual++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_input(graph, usual, SHAPE(3, 1));
        ulna_tensor *weights = add_constant(graph, usual, SHAPE(1, 1), REALS(2 - has_residual));
        ulna_tensor *y = NODE(graph, ULNA_OP_MATMUL, INPUTS(x, weights),
                              .result = has_residual ? usual : negative);
        if (has_residual)
            y = NODE(graph, ULNA_OP_BINARY, INPUTS(y, x), ATTRS(binary, ULNA_BINARY_ADD),
                     .result = negative);
        add_output(add_relu(y));
        runner run = open_runner(graph, (run_setup){.backends = "cpu", .skip_passes = true});
        feed_input(run, 0, SHAPE(3, 1), REALS(-1, 2, 5));
        assert_value(run_once(run), SHAPE(3, 1), REALS(0, 4, 6));
        close_runner(run);
        ulna_graph_release(graph);
    }
}

static void assert_requantizes(float weight_scale, real_list biases, real_list expected) {
    ulna_graph *graph = new_graph();
    const encoding bytes = QUANTIZED(ULNA_INT8, 1, 0);
    ulna_tensor *x = add_input(graph, bytes, SHAPE(1, 1));
    ulna_tensor *weights =
        add_constant(graph, QUANTIZED(ULNA_INT8, weight_scale, 0), SHAPE(1, 4),
                     REALS(weight_scale, 3 * weight_scale, 5 * weight_scale, -3 * weight_scale));
    add_output(NODE(graph, ULNA_OP_MATMUL,
                    INPUTS(x, weights, add_constant(graph, F32, SHAPE(4), biases)),
                    .result = bytes));
    for (size_t i = 0; use_isa(i); i++) {
        runner run = open_runner(graph, (run_setup){.backends = "cpu", .skip_passes = true});
        feed_input(run, 0, SHAPE(1, 1), REALS(8));
        assert_value(run_once(run), SHAPE(1, 4), expected);
        close_runner(run);
    }
    ulna_graph_release(graph);
}

/* Each of these would come out otherwise in fixed point. */
TEST(requantizing_keeps_ties_and_biases_that_integers_would_lose) {
    assert_requantizes(0.0625F, REALS(0, 0, 0, 0), REALS(0, 2, 2, -2));
    assert_requantizes(1e-9F, REALS(100, -100, 7, 0), REALS(100, -100, 7, 0));
    assert_requantizes(0.3F, REALS(0.12, 0.32, 0.46, 0), REALS(3, 8, 12, -7));
}

/* Each sum is 225 * 255 * 255, which is 223.2 * 2^16. */
TEST(large_depthwise_sums_are_rescaled_exactly) {
    const encoding uint8 = QUANTIZED(ULNA_UINT8, 1, 0);
    double largest[2 * 15 * 15];
    for (size_t i = 0; i < ULNA_COUNT_OF(largest); i++)
        largest[i] = UINT8_MAX;
    const real_list reals = {ULNA_COUNT_OF(largest), largest};
    ulna_graph *graph = new_graph();
    ulna_tensor *sums = NODE(graph, ULNA_OP_CONV,
                             INPUTS(add_input(graph, uint8, SHAPE(1, 15, 15, 2)),
                                    add_constant(graph, uint8, SHAPE(2, 15, 15, 1), reals)),
                             ATTRS(conv, .groups = 2), .result = I32);
    add_output(NODE(graph, ULNA_OP_RESCALE, INPUTS(sums, INTEGERS(graph, 1), INTEGERS(graph, 16)),
                    .result = uint8));
    for (size_t isa = 0; use_isa(isa); isa++) {
        runner run = open_runner(graph, (run_setup){.backends = "cpu", .skip_passes = true});
        assert_kernels(run.model, "depthwise");
        feed_input(run, 0, SHAPE(1, 15, 15, 2), reals);
        assert_value(run_once(run), SHAPE(1, 1, 1, 2), REALS(223, 223));
        close_runner(run);
    }
    ulna_graph_release(graph);
}

/* The depthwise kernel's float sums of so many quantized values could be rounded too much. */
TEST(a_depthwise_window_may_be_very_long) {
    for (int i = 0; i < 2; i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_input(graph, scheme_at(i).data, SHAPE(1, 5020, 3));
        add_output(add_conv(x, scheme_at(i), ULNA_OP_CONV, SHAPE(3, 5000, 1),
                            (ulna_conv_attrs){.groups = 3}));
        ASSERT_VARIANTS_MATCH(graph, i == 0 ? "depthwise" : "conv");
    }
}

TEST(a_depthwise_window_may_reach_far_beyond_the_image) {
    for (int i = 0; i < SCHEMES; i++) {
        ulna_graph *graph = new_graph();
        ulna_conv_attrs attrs = {{.padding = ULNA_PADDING_SAME}, .groups = 5};
        attrs.window.dilations[i % 2] = 1 << 29;
        ulna_tensor *x = add_input(graph, scheme_at(i).data, SHAPE(1, 9, 7, 5));
        add_output(add_conv(x, scheme_at(i), ULNA_OP_CONV, SHAPE(5, 3, 3, 1), attrs));
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

/* An expansion, a depthwise layer and a projection with a residual, then a deep strided one. */
static ulna_graph *new_bottleneck_network(encoding form) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, form, SHAPE(1, 9, 7, 22));
    ulna_tensor *y = NODE(graph, ULNA_OP_CONV,
                          INPUTS(x, add_random(graph, form, SHAPE(38, 1, 1, 22)),
                                 add_random(graph, form, SHAPE(38))));
    y = NODE(graph, ULNA_OP_CONV, INPUTS(y, add_random(graph, form, SHAPE(38, 3, 3, 1))),
             ATTRS(conv, .groups = 38, .window.padding = ULNA_PADDING_SAME));
    y = NODE(graph, ULNA_OP_CONV, INPUTS(y, add_random(graph, form, SHAPE(22, 1, 1, 38))));
    y = NODE(graph, ULNA_OP_BINARY, INPUTS(y, x), ATTRS(binary, .kind = ULNA_BINARY_ADD));
    add_output(NODE(graph, ULNA_OP_CONV, INPUTS(y, add_random(graph, form, SHAPE(13, 7, 7, 22))),
                    ATTRS(conv, .window = {.strides = {2, 2}, .padding = ULNA_PADDING_SAME})));
    return graph;
}

/* A bf16 has 8 bits of precision, and three layers round to them. */
TEST(fast_math_stays_within_the_precision_of_16_bits) {
    const run_setup setup = {.backends = "cpu",
                             .fast_math = true,
                             .tolerance = 3 * 0x1p-8,
                             .kernels = "*conv+depthwise* conv*"};
    for (int is_f16 = 0; is_f16 <= 1; is_f16++) {
        ulna_graph *graph = new_bottleneck_network(is_f16 ? PLAIN(ULNA_FLOAT16) : F32);
        for (size_t i = 0; use_isa(i); i++)
            assert_matches_reference(graph, setup);
        ulna_graph_release(graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_take_any_window_and_type),
        cmocka_unit_test(transposed_convolutions_take_any_window_and_type),
        cmocka_unit_test(integer_three_by_threes_are_exact),
        cmocka_unit_test(depthwise_convolutions_take_any_window_and_type),
        cmocka_unit_test(a_depthwise_convolution_runs_down_one_column),
        cmocka_unit_test(inverted_residuals_are_one_step),
        cmocka_unit_test(matmuls_follow_new_heights),
        cmocka_unit_test(large_8bit_values_do_not_saturate),
        cmocka_unit_test(zeros_are_skipped_at_any_width_and_density),
        cmocka_unit_test(activations_and_residuals_are_fused),
        cmocka_unit_test(a_real_activation_is_quantized_on_the_way_out),
        cmocka_unit_test(channel_factors_ride_between_an_activation_and_quantizing),
        cmocka_unit_test(a_dynamic_layer_can_store_bytes),
        cmocka_unit_test(gated_floats_are_quantized_as_they_are_packed),
        cmocka_unit_test(weights_at_the_edge_of_saturating_give_exact_sums),
        cmocka_unit_test(a_residual_may_turn_out_to_broadcast),
        cmocka_unit_test(gates_and_planes_are_fused_into_input_packing),
        cmocka_unit_test(fast_math_stays_within_its_bound),
        cmocka_unit_test(fast_math_stays_within_the_precision_of_16_bits),
        cmocka_unit_test(a_clamp_holds_under_a_negative_scale),
        cmocka_unit_test(requantizing_keeps_ties_and_biases_that_integers_would_lose),
        cmocka_unit_test(large_depthwise_sums_are_rescaled_exactly),
        cmocka_unit_test(a_depthwise_window_may_be_very_long),
        cmocka_unit_test(a_depthwise_window_may_reach_far_beyond_the_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
