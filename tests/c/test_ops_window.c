#include "support/testing.h"

/* A row of pixels with one channel, or a filter for it. */
#define ROW(graph, ...)                                                                            \
    add_constant(graph, F32, SHAPE(1, COUNT_ARGUMENTS(double, __VA_ARGS__), 1), REALS(__VA_ARGS__))

GRAPH_TEST(conv_strides_dilates_and_pads) {
    ulna_tensor *x = ROW(graph, 1, 2, 3, 4);
    ulna_tensor *w = ROW(graph, 10, 1);
    ASSERT_GIVES(SHAPE(1, 3, 1), REALS(112, 123, 134), graph, ULNA_OP_CONV,
                 INPUTS(x, w, VECTOR(graph, F32, 100)));
    ASSERT_GIVES(SHAPE(1, 2, 1), REALS(13, 24), graph, ULNA_OP_CONV, INPUTS(x, w),
                 ATTRS(conv, .window.dilations = {2}));
    ASSERT_GIVES(SHAPE(1, 3, 1), REALS(1, 23, 40), graph, ULNA_OP_CONV, INPUTS(x, w),
                 ATTRS(conv, .window = {.strides = {2}, .pads_before = {1}, .pads_after = {1}}));
    ASSERT_GIVES(SHAPE(1, 4, 1), REALS(12, 23, 34, 40), graph, ULNA_OP_CONV, INPUTS(x, w),
                 ATTRS(conv, .window.padding = ULNA_PADDING_SAME));
    ASSERT_GIVES(SHAPE(1, 4, 1), REALS(1, 12, 23, 34), graph, ULNA_OP_CONV, INPUTS(x, w),
                 ATTRS(conv, .window.padding = ULNA_PADDING_SAME_LOWER));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN, 1), graph, ULNA_OP_CONV,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN, 1)), w));
}

GRAPH_TEST(conv_refuses_impossible_windows) {
    ulna_tensor *x = ROW(graph, 1, 2, 3, 4);
    ulna_tensor *w = ROW(graph, 10, 1);
    ASSERT_REFUSED(graph, "does not fit", ULNA_OP_CONV, INPUTS(x, w),
                   ATTRS(conv, .window.dilations = {INT32_MAX}));
    ASSERT_REFUSED(graph, "cannot be negative", ULNA_OP_CONV, INPUTS(x, w),
                   ATTRS(conv, .window.strides = {-1}));
    ASSERT_REFUSED(graph, "cannot be negative", ULNA_OP_CONV, INPUTS(x, w),
                   ATTRS(conv, .window.pads_after = {INT32_MIN}));
    ASSERT_REFUSED(graph, "explicit pads", ULNA_OP_CONV, INPUTS(x, w),
                   ATTRS(conv, .window = {.padding = ULNA_PADDING_SAME, .pads_after = {1}}));
    ASSERT_REFUSED(graph, "multiple of 2", ULNA_OP_CONV, INPUTS(x, w), ATTRS(conv, .groups = 2));
    ASSERT_REFUSED(graph, "expect 2", ULNA_OP_CONV,
                   INPUTS(x, add_counting(graph, F32, SHAPE(1, 1, 2))));
    ASSERT_REFUSED(graph, "only for a transposed", ULNA_OP_CONV, INPUTS(x, w),
                   ATTRS(conv, .output_padding = {1}));
}

GRAPH_TEST(conv_reads_every_weight_layout) {
    /* With w[o][tap][i] = 4 o + 2 tap + i, each result spells out a filter. */
    static const double weights[][8] = {
        [ULNA_WEIGHTS_OHWI] = {0, 1, 2, 3, 4, 5, 6, 7},
        [ULNA_WEIGHTS_OIHW] = {0, 2, 1, 3, 4, 6, 5, 7},
        [ULNA_WEIGHTS_HWIO] = {0, 4, 1, 5, 2, 6, 3, 7},
        [ULNA_WEIGHTS_IHWO] = {0, 4, 2, 6, 1, 5, 3, 7},
        [ULNA_WEIGHTS_IOHW] = {0, 2, 4, 6, 1, 3, 5, 7},
        [ULNA_WEIGHTS_HWOI] = {0, 1, 4, 5, 2, 3, 6, 7},
    };
    ulna_tensor *x = add_constant(graph, F32, SHAPE(1, 2, 2), REALS(1000, 100, 10, 1));
    for (ulna_weight_layout layout = 0; layout <= ULNA_WEIGHTS_HWOI; layout++) {
        ulna_tensor *w = add_constant(graph, F32, SHAPE(2, 2, 2), (real_list){8, weights[layout]});
        ASSERT_GIVES(SHAPE(1, 1, 2), REALS(123, 4567), graph, ULNA_OP_CONV, INPUTS(x, w),
                     ATTRS(conv, .weight_layout = layout));
    }
}

GRAPH_TEST(conv_has_groups_three_dimensions_and_both_layouts) {
    ulna_tensor *filters = add_constant(graph, F32, SHAPE(4, 1, 1, 1), REALS(1, 2, 3, 4));
    ASSERT_GIVES(SHAPE(1, 1, 1, 4), REALS(1, 2, 30, 40), graph, ULNA_OP_CONV,
                 INPUTS(add_constant(graph, F32, SHAPE(1, 1, 1, 2), REALS(1, 10)), filters),
                 ATTRS(conv, .groups = 2));
    ASSERT_GIVES(SHAPE(1, 4, 1, 2), REALS(0, 1, 0, 2, 6, 9, 8, 12), graph, ULNA_OP_CONV,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 2, 1, 2)), filters),
                 ATTRS(conv, .groups = 2), .layout = ULNA_CHANNELS_FIRST);
    ulna_tensor *across_planes = add_constant(graph, F32, SHAPE(1, 2, 1, 1, 1), REALS(10, 1));
    ASSERT_GIVES(SHAPE(1, 1, 2, 2, 1), REALS(4, 15, 26, 37), graph, ULNA_OP_CONV,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 2, 2, 2, 1)), across_planes));
}

GRAPH_TEST(conv_pads_quantized_images_with_real_zeros) {
    ulna_tensor *x =
        add_constant(graph, QUANTIZED(ULNA_UINT8, 0.5F, 200), SHAPE(1, 1, 1), REALS(-3));
    ulna_tensor *w =
        add_constant(graph, PER_AXIS(ULNA_INT8, 1, 0), SHAPE(2, 2, 1), REALS(2, 9, 5, 10));
    ASSERT_GIVES(SHAPE(1, 1, 2), REALS(-6, -15), graph, ULNA_OP_CONV, INPUTS(x, w),
                 ATTRS(conv, .window.padding = ULNA_PADDING_SAME),
                 .result = QUANTIZED(ULNA_INT16, 0.25F, 0));
}

GRAPH_TEST(conv_transpose_spreads_each_pixel) {
    ulna_tensor *x = ROW(graph, 1, 10);
    ulna_tensor *w = ROW(graph, 1, 2, 3);
    ASSERT_GIVES(SHAPE(1, 5, 1), REALS(1, 2, 13, 20, 30), graph, ULNA_OP_CONV_TRANSPOSE,
                 INPUTS(x, w), ATTRS(conv, .window.strides = {2}));
    ASSERT_GIVES(SHAPE(1, 4, 1), REALS(1, 2, 13, 20), graph, ULNA_OP_CONV_TRANSPOSE, INPUTS(x, w),
                 ATTRS(conv, .window = {.strides = {2}, .padding = ULNA_PADDING_SAME}));
    ASSERT_GIVES(SHAPE(1, 3, 1), REALS(2, 13, 20), graph, ULNA_OP_CONV_TRANSPOSE,
                 INPUTS(x, w, NULL, INTEGERS(graph, 3)),
                 ATTRS(conv, .window = {.strides = {2}, .padding = ULNA_PADDING_SAME}));
    ASSERT_GIVES(
        SHAPE(1, 5, 1), REALS(102, 113, 120, 130, 100), graph, ULNA_OP_CONV_TRANSPOSE,
        INPUTS(x, w, VECTOR(graph, F32, 100)),
        ATTRS(conv, .window = {.strides = {2}, .pads_before = {1}}, .output_padding = {1}));
    ASSERT_GIVES(SHAPE(1, 1, 4), REALS(0, 2, 10, 30), graph, ULNA_OP_CONV_TRANSPOSE,
                 INPUTS(add_constant(graph, F32, SHAPE(1, 1, 2), REALS(1, 10)),
                        add_counting(graph, F32, SHAPE(2, 1, 2))),
                 ATTRS(conv, .groups = 2));
    ASSERT_REFUSED(graph, "crops more", ULNA_OP_CONV_TRANSPOSE, INPUTS(x, w),
                   ATTRS(conv, .window.pads_after = {5}));
    ASSERT_REFUSED(graph, "too large", ULNA_OP_CONV_TRANSPOSE,
                   INPUTS(x, w, NULL, INTEGERS(graph, INT64_MAX)));
}

GRAPH_TEST(pool_treats_padding_as_asked) {
    ulna_tensor *x = ROW(graph, -3, -6, -9);
    ulna_window padded = {.strides = {2}, .pads_before = {1}};
    ASSERT_GIVES(SHAPE(1, 2, 1), REALS(-3, -6), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_MAX, {2}, padded));
    ASSERT_GIVES(SHAPE(1, 2, 1), REALS(-3, -7.5), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_AVERAGE, {2}, padded));
    ASSERT_GIVES(SHAPE(1, 2, 1), REALS(-1.5, -7.5), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_AVERAGE, {2}, padded, .count_padding = true));
    ASSERT_GIVES(SHAPE(1, 2, 1), REALS(-4.5, -9), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_AVERAGE, {2}, {.strides = {2}}, .ceil_mode = true,
                       .count_padding = true));
    ASSERT_GIVES(SHAPE(1, 1, 1), REALS(-6), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_AVERAGE, {2}, {.dilations = {2}}));
    ASSERT_GIVES(SHAPE(1, 3, 1), REALS(-3, -3, -3), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_MAX, {INT32_MAX}, {.padding = ULNA_PADDING_SAME}));
    ASSERT_REFUSED(graph, "at least 1", ULNA_OP_POOL, INPUTS(x));
    ASSERT_REFUSED(graph, "does not fit", ULNA_OP_POOL, INPUTS(x), ATTRS(pool, .size = {4}));
}

GRAPH_TEST(pool_has_l2_three_dimensions_and_both_layouts) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(1, 2, 1, 2), REALS(1, 7, 7, 17));
    ASSERT_GIVES(SHAPE(1, 1, 1, 2), REALS(5, 13), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_L2, {2, 1}));
    ASSERT_GIVES(SHAPE(1, 2, 1, 1), REALS(5, 13), graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_L2, {1, 2}), .layout = ULNA_CHANNELS_FIRST);
    ASSERT_GIVES(SHAPE(1, 1, 2, 1, 1), REALS(2.5, 4.5), graph, ULNA_OP_POOL,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 2, 2, 2, 1))),
                 ATTRS(pool, ULNA_POOL_AVERAGE, {2, 1, 2}));
    ASSERT_GIVES(SHAPE(1, 2, 1, 2, 1), REALS(2, 3, 6, 7), graph, ULNA_OP_POOL,
                 INPUTS(add_counting(graph, QUANTIZED(ULNA_INT8, 0.5F, -9), SHAPE(1, 2, 2, 2, 1))),
                 ATTRS(pool, ULNA_POOL_MAX, {2, 1, 1}), .layout = ULNA_CHANNELS_FIRST);
}

GRAPH_TEST(a_channels_first_network_keeps_its_results_when_optimized) {
    const ulna_layout nchw = ULNA_CHANNELS_FIRST;
    ulna_tensor *x = add_input(graph, F32, SHAPE(2, 3, 6, 8));
    ulna_tensor *factors = VECTOR(graph, F32, 1, 2, 3, 4, 5, 6);
    x = NODE(graph, ULNA_OP_CONV, INPUTS(x, add_random(graph, F32, SHAPE(6, 3, 3, 3))),
             .layout = nchw);
    x = NODE(graph, ULNA_OP_BATCH_NORM, INPUTS(x, factors, factors, factors, factors),
             .layout = nchw);
    x = NODE(graph, ULNA_OP_CHANNEL_SHUFFLE, INPUTS(x), ATTRS(channel_shuffle, .groups = 2),
             .layout = nchw);
    x = NODE(graph, ULNA_OP_NORMALIZE, INPUTS(x, add_random(graph, F32, SHAPE(6, 1, 1))),
             ATTRS(normalize, .first_axis = 2, .last_axis = 3));
    for (int within_channel = 0; within_channel < 2; within_channel++)
        x = NODE(graph, ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
                 ATTRS(local_response_norm, 3, within_channel, 1, 0.5F, 0.75F), .layout = nchw);
    x = NODE(graph, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, ULNA_POOL_L2, {2, 3}), .layout = nchw);
    assert_shape(&x->shape, SHAPE(2, 6, 3, 4));
    add_output(x);
    assert_matches_reference(graph, (run_setup){.threads = 2});
    ASSERT_REFUSED(graph, "layout 1 does not apply", ULNA_OP_NORMALIZE, INPUTS(x), .layout = nchw);
}

static void assert_stretched(ulna_graph *graph, ulna_resize_attrs attrs, real_list expected) {
    ASSERT_GIVES(SHAPE(4), expected, graph, ULNA_OP_RESIZE,
                 INPUTS(VECTOR(graph, F32, 0, 12), INTEGERS(graph, 4)), .attrs = &attrs,
                 .attrs_size = sizeof attrs);
}

GRAPH_TEST(resize_places_pixels_by_its_coordinates) {
    ulna_resize_attrs linear = {.mode = ULNA_RESIZE_LINEAR};
    assert_stretched(graph, linear, REALS(0, 3, 9, 12));
    linear.coordinates = ULNA_COORDINATES_ASYMMETRIC;
    assert_stretched(graph, linear, REALS(0, 6, 12, 12));
    linear.coordinates = ULNA_COORDINATES_ALIGN_CORNERS;
    assert_stretched(graph, linear, REALS(0, 4, 8, 12));
    ulna_resize_attrs nearest = {.coordinates = ULNA_COORDINATES_ASYMMETRIC};
    assert_stretched(graph, nearest, REALS(0, 0, 12, 12));
    nearest.rounding = ULNA_ROUND_HALF_UP;
    assert_stretched(graph, nearest, REALS(0, 12, 12, 12));
    ulna_resize_attrs cubic = {ULNA_RESIZE_CUBIC, ULNA_COORDINATES_ASYMMETRIC,
                               .cubic_coefficient = -0.5F};
    assert_stretched(graph, cubic, REALS(0, 6, 12, 12.75));
}

GRAPH_TEST(resize_scales_crops_and_antialiases) {
    ulna_tensor *x = VECTOR(graph, F32, 0, 8, 16, 24);
    ASSERT_GIVES(SHAPE(2), REALS(4, 20), graph, ULNA_OP_RESIZE,
                 INPUTS(x, NULL, VECTOR(graph, F32, 0.5)), ATTRS(resize, ULNA_RESIZE_LINEAR));
    ASSERT_GIVES(SHAPE(2), REALS(5, 19), graph, ULNA_OP_RESIZE, INPUTS(x, INTEGERS(graph, 2)),
                 ATTRS(resize, ULNA_RESIZE_LINEAR, .antialias = true));
    ASSERT_GIVES(SHAPE(3), REALS(12, 24, -1), graph, ULNA_OP_RESIZE,
                 INPUTS(x, INTEGERS(graph, 3), NULL, VECTOR(graph, F32, 0.5, 1.5)),
                 ATTRS(resize, ULNA_RESIZE_LINEAR, ULNA_COORDINATES_CROP, .extrapolation = -1));
    ASSERT_GIVES(SHAPE(3, 3), REALS(0, 0.5, 1, 1, 1.5, 2, 2, 2.5, 3), graph, ULNA_OP_RESIZE,
                 INPUTS(add_counting(graph, F32, SHAPE(2, 2)), INTEGERS(graph, 3, 3)),
                 ATTRS(resize, ULNA_RESIZE_LINEAR, ULNA_COORDINATES_ALIGN_CORNERS));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, 6), graph, ULNA_OP_RESIZE,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 3)), INTEGERS(graph, -1, 6)));
    ASSERT_REFUSED(graph, "sizes or scales", ULNA_OP_RESIZE, INPUTS(x));
    ASSERT_REFUSED(graph, "out of range", ULNA_OP_RESIZE,
                   INPUTS(x, NULL, VECTOR(graph, F32, 1e30)));
    ASSERT_REFUSED(graph, "out of range", ULNA_OP_RESIZE, INPUTS(x, NULL, VECTOR(graph, F32, NAN)));
    ASSERT_REFUSED(graph, "empty input", ULNA_OP_RESIZE,
                   INPUTS(add_counting(graph, F32, SHAPE(0)), INTEGERS(graph, 2)));
}

/* Tap by tap, the one output would take 16^8 reads. */
GRAPH_TEST(a_wide_filter_reads_each_pixel_once) {
    ulna_tensor *x = NODE(graph, ULNA_OP_BROADCAST,
                          INPUTS(NUMBER(graph, F32, 3), INTEGERS(graph, 2, 2, 2, 2, 2, 2, 2, 2)));
    ulna_tensor *sizes = INTEGERS(graph, 1, 1, 1, 1, 1, 1, 1, 1);
    ulna_tensor *scales = VECTOR(graph, F32, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1);
    ASSERT_GIVES(SHAPE(1, 1, 1, 1, 1, 1, 1, 1), REALS(3), graph, ULNA_OP_RESIZE,
                 INPUTS(x, sizes, scales),
                 ATTRS(resize, ULNA_RESIZE_CUBIC, .cubic_coefficient = -0.75F, .antialias = true));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conv_strides_dilates_and_pads),
        cmocka_unit_test(conv_refuses_impossible_windows),
        cmocka_unit_test(conv_reads_every_weight_layout),
        cmocka_unit_test(conv_has_groups_three_dimensions_and_both_layouts),
        cmocka_unit_test(conv_pads_quantized_images_with_real_zeros),
        cmocka_unit_test(conv_transpose_spreads_each_pixel),
        cmocka_unit_test(pool_treats_padding_as_asked),
        cmocka_unit_test(pool_has_l2_three_dimensions_and_both_layouts),
        cmocka_unit_test(a_channels_first_network_keeps_its_results_when_optimized),
        cmocka_unit_test(resize_places_pixels_by_its_coordinates),
        cmocka_unit_test(resize_scales_crops_and_antialiases),
        cmocka_unit_test(a_wide_filter_reads_each_pixel_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
