#include "support/testing.h"

static ulna_tensor *reduce(ulna_reduce_kind kind, ulna_tensor *x, ulna_tensor *axes) {
    return NODE(x->graph, ULNA_OP_REDUCE, INPUTS(x, axes), ATTRS(reduce, .kind = kind));
}

GRAPH_TEST(reduce_combines_along_any_axes) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(2, 3), REALS(1, -2, 3, 4, 5, -6));
    assert_computes(reduce(ULNA_REDUCE_SUM, x, NULL), SCALAR, REALS(5));
    assert_computes(reduce(ULNA_REDUCE_MEAN, x, INTEGERS(graph, 0)), SHAPE(3),
                    REALS(2.5, 1.5, -1.5));
    assert_computes(reduce(ULNA_REDUCE_MAX, x, INTEGERS(graph, 1, -1)), SHAPE(2), REALS(3, 5));
    assert_computes(reduce(ULNA_REDUCE_MIN, x, INTEGERS(graph, 1)), SHAPE(2), REALS(-2, -6));
    assert_computes(reduce(ULNA_REDUCE_PRODUCT, x, INTEGERS(graph, 1)), SHAPE(2), REALS(-6, -120));
    assert_computes(reduce(ULNA_REDUCE_SUM, x, add_counting(graph, I32, SHAPE(0))), SHAPE(2, 3),
                    REALS(1, -2, 3, 4, 5, -6));
    ASSERT_GIVES(SHAPE(1, 2, 1), REALS(10, 18), graph, ULNA_OP_REDUCE,
                 INPUTS(add_counting(graph, F32, SHAPE(2, 2, 2)), INTEGERS(graph, 0, 2)),
                 ATTRS(reduce, .keep_dims = true));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN), graph, ULNA_OP_REDUCE,
                  INPUTS(x, add_input(graph, I32, SCALAR)));
    ASSERT_INFERS(ANY_RANK, graph, ULNA_OP_REDUCE, INPUTS(x, add_input(graph, I32, SHAPE(2))));
    ASSERT_REFUSED(graph, "axis 2 is out of range", ULNA_OP_REDUCE, INPUTS(x, INTEGERS(graph, 2)));
}

GRAPH_TEST(reduce_gives_identities_for_nothing_and_passes_nan_on) {
    ulna_tensor *empty = add_counting(graph, F32, SHAPE(0));
    assert_computes(reduce(ULNA_REDUCE_SUM, empty, NULL), SCALAR, REALS(0));
    assert_computes(reduce(ULNA_REDUCE_PRODUCT, empty, NULL), SCALAR, REALS(1));
    assert_computes(reduce(ULNA_REDUCE_MEAN, empty, NULL), SCALAR, REALS(NAN));
    assert_computes(reduce(ULNA_REDUCE_MAX, empty, NULL), SCALAR, REALS(-INFINITY));
    assert_computes(reduce(ULNA_REDUCE_MIN, add_counting(graph, I32, SHAPE(0)), NULL), SCALAR,
                    REALS(INT32_MAX));
    assert_computes(reduce(ULNA_REDUCE_MIN, VECTOR(graph, F32, 1, NAN, 0), NULL), SCALAR,
                    REALS(NAN));
}

GRAPH_TEST(reduce_handles_integers_bool_and_quantization) {
    ulna_tensor *flags = VECTOR(graph, PLAIN(ULNA_BOOL), 1, 0, 1);
    assert_computes(reduce(ULNA_REDUCE_MAX, flags, NULL), SCALAR, REALS(1));
    assert_computes(reduce(ULNA_REDUCE_MIN, flags, NULL), SCALAR, REALS(0));
    assert_computes(reduce(ULNA_REDUCE_MEAN, VECTOR(graph, I32, -3, -4), NULL), SCALAR, REALS(-3));
    assert_computes(reduce(ULNA_REDUCE_SUM, INTEGERS(graph, INT64_MAX, 3, -INT64_MAX), NULL),
                    SCALAR, REALS(3));
    ASSERT_GIVES(SCALAR, REALS(1.25), graph, ULNA_OP_REDUCE,
                 INPUTS(VECTOR(graph, QUANTIZED(ULNA_UINT8, 0.5F, 9), 0.5, 2)),
                 ATTRS(reduce, .kind = ULNA_REDUCE_MEAN),
                 .result = QUANTIZED(ULNA_UINT8, 0.125F, 3));
}

GRAPH_TEST(arg_reduce_breaks_ties_as_asked) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(2, 3), REALS(7, 1, 7, 2, 2, 9));
    ASSERT_GIVES(SHAPE(2), REALS(0, 2), graph, ULNA_OP_ARG_REDUCE, INPUTS(x, INTEGERS(graph, 1)));
    ASSERT_GIVES(SHAPE(2, 1), REALS(2, 2), graph, ULNA_OP_ARG_REDUCE,
                 INPUTS(x, INTEGERS(graph, -1)),
                 ATTRS(arg_reduce, .keep_dims = true, .last_index = true));
    ASSERT_GIVES(SHAPE(3), REALS(1, 0, 0), graph, ULNA_OP_ARG_REDUCE, INPUTS(x, INTEGERS(graph, 0)),
                 ATTRS(arg_reduce, .smallest = true), .result = I32);
    ASSERT_REFUSED(graph, "is empty", ULNA_OP_ARG_REDUCE,
                   INPUTS(add_counting(graph, F32, SHAPE(2, 0)), INTEGERS(graph, 1)));
    ASSERT_REFUSED(graph, "plain integers", ULNA_OP_ARG_REDUCE, INPUTS(x, INTEGERS(graph, 1)),
                   .result = F32);
    ASSERT_REFUSED(graph, "cannot hold 199", ULNA_OP_ARG_REDUCE,
                   INPUTS(add_counting(graph, F32, SHAPE(200)), INTEGERS(graph, 0)),
                   .result = PLAIN(ULNA_INT8));
}

GRAPH_TEST(cumulate_runs_either_way) {
    ulna_tensor *x = VECTOR(graph, I32, 2, 3, 4);
    ASSERT_GIVES(SHAPE(3), REALS(2, 5, 9), graph, ULNA_OP_CUMULATE, INPUTS(x, INTEGERS(graph, 0)));
    ASSERT_GIVES(SHAPE(3), REALS(7, 4, 0), graph, ULNA_OP_CUMULATE, INPUTS(x, INTEGERS(graph, 0)),
                 ATTRS(cumulate, .exclusive = true, .reverse = true));
    ASSERT_GIVES(SHAPE(3), REALS(1, 2, 6), graph, ULNA_OP_CUMULATE, INPUTS(x, INTEGERS(graph, 0)),
                 ATTRS(cumulate, .product = true, .exclusive = true));
    ASSERT_GIVES(SHAPE(2, 2), REALS(0, 1, 2, 4), graph, ULNA_OP_CUMULATE,
                 INPUTS(add_counting(graph, F32, SHAPE(2, 2)), INTEGERS(graph, 0)));
    ASSERT_REFUSED(graph, "out of range", ULNA_OP_CUMULATE, INPUTS(x, INTEGERS(graph, 1)));
}

GRAPH_TEST(top_k_sorts_stably) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(4, 2), REALS(3, 1, 9, 1, 3, 0, 5, 1));
    const ulna_node *top =
        NODE(graph, ULNA_OP_TOP_K, INPUTS(x, INTEGERS(graph, 3)), .result_count = 2)->producer;
    assert_computes(top->outputs[0], SHAPE(3, 2), REALS(9, 1, 5, 1, 3, 1));
    assert_computes(top->outputs[1], SHAPE(3, 2), REALS(1, 0, 3, 1, 0, 3));
    ASSERT_GIVES(SHAPE(4, 1), REALS(1, 1, 0, 1), graph, ULNA_OP_TOP_K,
                 INPUTS(x, INTEGERS(graph, 1)), ATTRS(top_k, .axis = -1, .smallest = true),
                 .result_count = 2);
    ASSERT_GIVES(SHAPE(0, 2), NO_REALS, graph, ULNA_OP_TOP_K, INPUTS(x, INTEGERS(graph, 0)),
                 .result_count = 2);
    ASSERT_REFUSED(graph, "only 4", ULNA_OP_TOP_K, INPUTS(x, INTEGERS(graph, 5)),
                   .result_count = 2);
    ASSERT_REFUSED(graph, "negative", ULNA_OP_TOP_K, INPUTS(x, INTEGERS(graph, -1)),
                   .result_count = 2);
}

GRAPH_TEST(softmax_is_stable) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(2, 2), REALS(0, 1000, log(3), -INFINITY));
    ASSERT_GIVES(SHAPE(2, 2), REALS(0.25, 1, 0.75, 0), graph, ULNA_OP_SOFTMAX, INPUTS(x),
                 ATTRS(softmax, .beta = 1));
    ASSERT_GIVES(SHAPE(2), REALS(log(0.9), log(0.1)), graph, ULNA_OP_SOFTMAX,
                 INPUTS(VECTOR(graph, F32, 0, log(3))), ATTRS(softmax, .beta = -2, .log = true));
    ASSERT_GIVES(SHAPE(2), REALS(0.5, 0.5), graph, ULNA_OP_SOFTMAX,
                 INPUTS(VECTOR(graph, QUANTIZED(ULNA_INT8, 1, 0), 4, 4)), ATTRS(softmax, .beta = 1),
                 .result = QUANTIZED(ULNA_INT8, 0x1p-8F, -128));
    ASSERT_REFUSED(graph, "beta cannot be inf", ULNA_OP_SOFTMAX, INPUTS(x),
                   ATTRS(softmax, .beta = INFINITY));
    ASSERT_REFUSED(graph, "not plain int64", ULNA_OP_SOFTMAX, INPUTS(INTEGERS(graph, 1, 2)),
                   ATTRS(softmax, .beta = 1));
}

GRAPH_TEST(normalize_has_three_kinds) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(2, 2), REALS(1, 7, 0, 0));
    ASSERT_GIVES(SHAPE(2, 2), REALS(9.4, 21.2, 10, 20), graph, ULNA_OP_NORMALIZE,
                 INPUTS(x, VECTOR(graph, F32, 1, 2), VECTOR(graph, F32, 10, 20)),
                 ATTRS(normalize, ULNA_NORMALIZE_STANDARD, -1, -1, .epsilon = 16));
    ASSERT_GIVES(SHAPE(2, 2), REALS(1.0 / 6, 7.0 / 6, 0, 0), graph, ULNA_OP_NORMALIZE, INPUTS(x),
                 ATTRS(normalize, ULNA_NORMALIZE_RMS, 1, 1, .epsilon = 11));
    ASSERT_GIVES(SHAPE(2, 2), REALS(1, 1, 0, 0), graph, ULNA_OP_NORMALIZE, INPUTS(x),
                 ATTRS(normalize, ULNA_NORMALIZE_L2, 0, 0, .epsilon = 1e-6F));
    ASSERT_REFUSED(graph, "comes after", ULNA_OP_NORMALIZE, INPUTS(x),
                   ATTRS(normalize, .first_axis = 1, .last_axis = 0));
    ASSERT_REFUSED(graph, "does not broadcast", ULNA_OP_NORMALIZE,
                   INPUTS(x, VECTOR(graph, F32, 1, 2, 3)));
    ASSERT_REFUSED(graph, "negative", ULNA_OP_NORMALIZE, INPUTS(x),
                   ATTRS(normalize, .epsilon = -1));
}

GRAPH_TEST(instance_normalization_takes_either_layout) {
    ulna_tensor *nhwc = add_constant(graph, F32, SHAPE(1, 2, 1, 2), REALS(1, 30, 3, 10));
    ASSERT_GIVES(SHAPE(1, 2, 1, 2), REALS(-2, 3, 2, -3), graph, ULNA_OP_NORMALIZE,
                 INPUTS(nhwc, VECTOR(graph, F32, 2, 3)),
                 ATTRS(normalize, .first_axis = 1, .last_axis = 2));
    ulna_tensor *nchw = add_constant(graph, F32, SHAPE(1, 2, 2, 1), REALS(1, 3, 30, 10));
    ASSERT_GIVES(SHAPE(1, 2, 2, 1), REALS(-2, 2, 3, -3), graph, ULNA_OP_NORMALIZE,
                 INPUTS(nchw, add_constant(graph, F32, SHAPE(2, 1, 1), REALS(2, 3))),
                 ATTRS(normalize, .first_axis = 2, .last_axis = 3));
}

GRAPH_TEST(batch_norm_takes_either_layout) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(1, 2, 2), REALS(1, 2, 3, 8));
    ulna_tensor *scale = VECTOR(graph, F32, 4, 3);
    ulna_tensor *bias = VECTOR(graph, F32, 10, 20);
    ulna_tensor *mean = VECTOR(graph, F32, 1, 2);
    ulna_tensor *variance = VECTOR(graph, F32, 3, 8);
    ASSERT_GIVES(SHAPE(1, 2, 2), REALS(10, 20, 14, 26), graph, ULNA_OP_BATCH_NORM,
                 INPUTS(x, scale, bias, mean, variance), ATTRS(batch_norm, .epsilon = 1));
    ASSERT_GIVES(SHAPE(1, 2, 2), REALS(10, 12, 21, 26), graph, ULNA_OP_BATCH_NORM,
                 INPUTS(x, scale, bias, mean, variance), ATTRS(batch_norm, .epsilon = 1),
                 .layout = ULNA_CHANNELS_FIRST);
    ASSERT_REFUSED(graph, "the mean must have 2 elements", ULNA_OP_BATCH_NORM,
                   INPUTS(x, scale, bias, VECTOR(graph, F32, 1), variance));
}

GRAPH_TEST(local_response_norm_looks_across_channels) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(1, 1, 3), REALS(1, 2, 3));
    ASSERT_GIVES(SHAPE(1, 1, 3), REALS(1.0 / 11, 2.0 / 29, 3.0 / 27), graph,
                 ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
                 ATTRS(local_response_norm, .size = 3, .bias = 1, .alpha = 2, .beta = 1));
    ASSERT_GIVES(SHAPE(1, 3, 1), REALS(1 / sqrt(5), 2 / sqrt(13), 1), graph,
                 ULNA_OP_LOCAL_RESPONSE_NORM,
                 INPUTS(add_constant(graph, F32, SHAPE(1, 3, 1), REALS(1, 2, 3))),
                 ATTRS(local_response_norm, .size = 2, .alpha = 1, .beta = 0.5F),
                 .layout = ULNA_CHANNELS_FIRST);
    ASSERT_GIVES(SHAPE(1, 1, 3), REALS(1.0 / 14, 2.0 / 14, 3.0 / 14), graph,
                 ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
                 ATTRS(local_response_norm, .size = INT32_MAX, .alpha = 1, .beta = 1));
    ASSERT_REFUSED(graph, "at least 1", ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x));
}

GRAPH_TEST(local_response_norm_looks_within_a_channel) {
    ulna_tensor *x = add_constant(graph, F32, SHAPE(1, 2, 2, 2), REALS(1, 1, 2, 1, 3, 1, 4, 1));
    ASSERT_GIVES(
        SHAPE(1, 2, 2, 2), REALS(1.0 / 30, 0.25, 2.0 / 20, 0.5, 3.0 / 25, 0.5, 0.25, 1), graph,
        ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
        ATTRS(local_response_norm, .size = 2, .within_channel = true, .alpha = 1, .beta = 1));
    ASSERT_GIVES(
        SHAPE(1, 1, 1, 3), REALS(1.0 / 5, 2.0 / 14, 3.0 / 13), graph, ULNA_OP_LOCAL_RESPONSE_NORM,
        INPUTS(add_constant(graph, F32, SHAPE(1, 1, 1, 3), REALS(1, 2, 3))),
        ATTRS(local_response_norm, .size = 3, .within_channel = true, .alpha = 1, .beta = 1),
        .layout = ULNA_CHANNELS_FIRST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduce_combines_along_any_axes),
        cmocka_unit_test(reduce_gives_identities_for_nothing_and_passes_nan_on),
        cmocka_unit_test(reduce_handles_integers_bool_and_quantization),
        cmocka_unit_test(arg_reduce_breaks_ties_as_asked),
        cmocka_unit_test(cumulate_runs_either_way),
        cmocka_unit_test(top_k_sorts_stably),
        cmocka_unit_test(softmax_is_stable),
        cmocka_unit_test(normalize_has_three_kinds),
        cmocka_unit_test(instance_normalization_takes_either_layout),
        cmocka_unit_test(batch_norm_takes_either_layout),
        cmocka_unit_test(local_response_norm_looks_across_channels),
        cmocka_unit_test(local_response_norm_looks_within_a_channel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
