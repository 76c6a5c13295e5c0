/* Float operators between conversions become operators on quantized tensors. */
#include "support/rewrites.h"

#define UINT8(scale, zero_point) QUANTIZED(ULNA_UINT8, scale, zero_point)

static ulna_tensor *dequantized_input(ulna_shape shape) {
    return converted(add_input(new_graph(), UINT8(0.01F, 120), shape), F32);
}

/* In NCHW, as ONNX has it. */
static ulna_tensor *qdq_conv(ulna_tensor *x) {
    ulna_graph *graph = x->graph;
    ulna_shape shape = SHAPE(4, x->shape.dims[1], 3, 3);
    ulna_tensor *weights = converted(add_random(graph, PER_AXIS(ULNA_INT8, 0.002F, 0), shape), F32);
    ulna_tensor *bias = converted(add_random(graph, PER_AXIS(ULNA_INT32, 2e-5F, 0), SHAPE(4)), F32);
    return NODE(graph, ULNA_OP_CONV, INPUTS(x, weights, bias),
                ATTRS(conv, .window = {SAME}, .weight_layout = ULNA_WEIGHTS_OIHW),
                .layout = ULNA_CHANNELS_FIRST);
}

TEST(a_convolution_runs_on_8_bits) {
    ulna_tensor *y = clamp_of(qdq_conv(dequantized_input(SHAPE(1, 3, 5, 5))), 0, INFINITY);
    y = qdq_conv(rounded(y, UINT8(0.01F, 0)));
    runner run = optimize(converted(y, UINT8(0.02F, 128)));
    assert_operators(run, "transpose conv conv transpose");
    const ulna_node *conv = find_node(run, ULNA_OP_CONV);
    assert_int_equal(conv->inputs[0]->type, ULNA_UINT8);
    assert_int_equal(conv->inputs[1]->type, ULNA_INT8);
    assert_int_equal(conv->inputs[2]->type, ULNA_INT32);
    close_runner(run);
}

TEST(a_clamp_that_the_quantization_does_not_imply_is_kept) {
    ulna_tensor *y = clamp_of(qdq_conv(dequantized_input(SHAPE(1, 3, 5, 5))), 0, INFINITY);
    assert_becomes(converted(y, UINT8(0.02F, 128)), "transpose conv clamp transpose");
}

TEST(other_operators_run_on_8_bits) {
    ulna_tensor *x = dequantized_input(SHAPE(DYNAMIC, 6));
    ulna_tensor *y = rounded(UNARY(SIGMOID, x), UINT8(1.0F / 256, 0));
    y = rounded(BINARY(ADD, x, y), UINT8(0.02F, 100));
    y = rounded(CONCAT(1, x, y), UINT8(0.03F, 110));
    y = rounded(RESHAPE(y, 0, 3, 4), UINT8(0.03F, 110));
    assert_becomes(rounded(REDUCE(MEAN, y, 1), UINT8(0.01F, 128)),
                   "sigmoid add concat reshape reduce convert");
}

TEST(a_result_that_is_needed_in_floats_stays_in_floats) {
    ulna_tensor *y = UNARY(SIGMOID, dequantized_input(SHAPE(20)));
    add_output(y);
    assert_stays(converted(y, UINT8(0.01F, 0)));

    ulna_tensor *x = dequantized_input(SHAPE(20));
    assert_stays(converted(BINARY(ADD, x, BESIDE(x, 20)), UINT8(0.02F, 128)));
    assert_stays(
        converted(UNARY(SIN, UNARY(EXP, dequantized_input(SHAPE(20)))), UINT8(0.01F, 128)));
}

TEST(a_gemm_with_a_float_result_still_reads_8_bits) {
    ulna_tensor *y = WITH(PRELU, qdq_conv(dequantized_input(SHAPE(1, 3, 5, 5))), 0.125);
    runner run = optimize(converted(y, UINT8(0.02F, 128)));
    assert_operators(run, "transpose conv leaky_relu convert transpose");
    assert_int_equal(find_node(run, ULNA_OP_CONV)->inputs[0]->type, ULNA_UINT8);
    close_runner(run);
}

TEST(a_quantization_reaches_gemms_through_a_concat) {
    ulna_tensor *x = dequantized_input(SHAPE(1, 3, 5, 5));
    ulna_tensor *left = clamp_of(qdq_conv(x), 0, INFINITY);
    ulna_tensor *y = CONCAT(1, left, qdq_conv(x));
    assert_becomes(converted(y, UINT8(0.02F, 128)), "transpose conv clamp conv concat transpose");
}

TEST(a_rounding_is_never_dropped) {
    assert_stays(rounded(BEGIN(20), UINT8(0.1F, 128)));
    ulna_tensor *coarse = rounded(dequantized_input(SHAPE(20)), UINT8(0.2F, 128));
    assert_becomes(converted(coarse, UINT8(0.01F, 120)), "convert convert");
}

TEST(a_quantization_that_is_dropped_and_attached_again_goes) {
    ulna_tensor *x = add_input(new_graph(), UINT8(0.01F, 120), SHAPE(3, 4));
    ulna_tensor *plain = NODE(x->graph, ULNA_OP_BITCAST, INPUTS(x), .result = PLAIN(ULNA_UINT8));
    assert_becomes(
        NODE(x->graph, ULNA_OP_BITCAST, INPUTS(TRANSPOSE(plain, 1, 0)), .result = encoding_of(x)),
        "transpose");
}

TEST(a_pool_that_may_give_minus_infinity_stays_in_floats) {
    for (int32_t pad = 1; pad <= 2; pad++) {
        ulna_tensor *x = dequantized_input(SHAPE(1, 5, 3));
        x = NODE(x->graph, ULNA_OP_POOL, INPUTS(x),
                 ATTRS(pool, ULNA_POOL_MAX, {2}, .window.pads_before = {pad}));
        assert_becomes(x, pad == 1 ? "pool convert" : "convert pool");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_convolution_runs_on_8_bits),
        cmocka_unit_test(a_clamp_that_the_quantization_does_not_imply_is_kept),
        cmocka_unit_test(other_operators_run_on_8_bits),
        cmocka_unit_test(a_result_that_is_needed_in_floats_stays_in_floats),
        cmocka_unit_test(a_gemm_with_a_float_result_still_reads_8_bits),
        cmocka_unit_test(a_quantization_reaches_gemms_through_a_concat),
        cmocka_unit_test(a_rounding_is_never_dropped),
        cmocka_unit_test(a_quantization_that_is_dropped_and_attached_again_goes),
        cmocka_unit_test(a_pool_that_may_give_minus_infinity_stays_in_floats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
