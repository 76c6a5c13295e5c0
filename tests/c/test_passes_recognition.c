/* Activations, normalizations and softmax, as exporters spell them. */
#include "support/rewrites.h"

/* Wide enough to reach the flat parts of a gate. */
static ulna_tensor *wide_input(void) {
    return UNARY(TAN, WITH(MUL, BEGIN(200), 1.4));
}

TEST(silu_is_recognized) {
    ulna_tensor *x = BEGIN(50);
    assert_becomes(BINARY(MUL, UNARY(SIGMOID, x), x), "silu");

    x = BEGIN(50);
    assert_stays(BINARY(MUL, x, UNARY(SIGMOID, WITH(MUL, x, 1.702))));
    x = BEGIN(50);
    assert_stays(BINARY(MUL, BESIDE(x, 50), UNARY(SIGMOID, x)));
    x = BEGIN(50);
    ulna_tensor *gate = UNARY(SIGMOID, x);
    add_output(gate);
    assert_stays(BINARY(MUL, x, gate));
}

TEST(hard_swish_and_hard_sigmoid_are_recognized) {
    ulna_tensor *x = wide_input();
    assert_becomes(WITH(DIV, BINARY(MUL, x, clamp_of(WITH(ADD, x, 3), 0, 6)), 6),
                   "mul tan hard_swish");
    x = wide_input();
    assert_becomes(BINARY(MUL, x, WITH(MUL, clamp_of(WITH(ADD, x, 3), 0, 6), 0.1666667)),
                   "mul tan hard_swish");
    x = wide_input();
    assert_stays(BINARY(MUL, x, WITH(MUL, clamp_of(WITH(ADD, x, 3), 0, 6), 0.166667)));
    x = wide_input();
    assert_becomes(clamp_of(WITH(ADD, WITH(MUL, x, 0.2), 0.5), 0, 1), "mul tan hard_sigmoid");

    x = wide_input();
    assert_becomes(BINARY(MUL, x, WITH(DIV, clamp_of(WITH(ADD, x, 2), 0, 6), 6)),
                   "mul tan hard_sigmoid mul");
    assert_stays(WITH(DIV, clamp_of(WITH(ADD, wide_input(), 3), 0, 6), 5));
}

static ulna_tensor *erf_gate(ulna_tensor *x, double divisor) {
    return WITH(ADD, UNARY(ERF, WITH(DIV, x, divisor)), 1);
}

static ulna_tensor *tanh_gate(ulna_tensor *x, ulna_tensor *cube, double factor) {
    ulna_tensor *sum = BINARY(ADD, x, WITH(MUL, cube, factor));
    return WITH(ADD, UNARY(TANH, WITH(MUL, sum, 0.7978845608)), 1);
}

TEST(gelu_is_recognized) {
    ulna_tensor *x = BEGIN(50);
    assert_becomes(WITH(MUL, BINARY(MUL, x, erf_gate(x, M_SQRT2)), 0.5), "gelu");
    x = BEGIN(50);
    assert_becomes(BINARY(MUL, WITH(MUL, erf_gate(x, M_SQRT2), 0.5), x), "gelu");
    x = BEGIN(50);
    ulna_tensor *half = WITH(MUL, x, 0.5);
    assert_becomes(BINARY(MUL, half, tanh_gate(x, WITH(POW, x, 3), 0.044715)), "gelu_tanh");
    x = BEGIN(50);
    ulna_tensor *gate = tanh_gate(x, BINARY(MUL, BINARY(MUL, x, x), x), 0.044715);
    assert_becomes(BINARY(MUL, x, WITH(MUL, gate, 0.5)), "gelu_tanh");
}

TEST(what_only_resembles_gelu_stays) {
    ulna_tensor *x = BEGIN(50);
    assert_stays(WITH(MUL, BINARY(MUL, x, erf_gate(x, 1.41)), 0.5));
    x = BEGIN(50);
    assert_stays(BINARY(MUL, x, erf_gate(x, M_SQRT2)));
    x = BEGIN(50);
    assert_stays(WITH(MUL, BINARY(MUL, x, tanh_gate(x, WITH(POW, x, 3), 0.045)), 0.5));
}

TEST(leaky_relu_is_recognized) {
    ulna_tensor *x = BEGIN(50);
    assert_becomes(BINARY(MAX, WITH(MUL, x, 0.1), x), "leaky_relu");
    x = BEGIN(50);
    assert_stays(BINARY(MAX, WITH(MUL, x, 2), x));

    x = BEGIN(5, 10);
    ulna_tensor *positive = clamp_of(x, 0, INFINITY);
    ulna_tensor *negative = WITH(MUL, BINARY(SUB, x, UNARY(ABS, x)), 0.5);
    ulna_tensor *y = BINARY(ADD, positive, BINARY(MUL, negative, WEIGHTS(x, 10)));
    assert_becomes(matmul_of(y, WEIGHTS(x, 10, 3)), "prelu matmul");
}

/* As PyTorch writes it. */
static ulna_tensor *standardized(ulna_tensor *x, int mean_axis, int variance_axis) {
    ulna_tensor *centred = BINARY(SUB, x, REDUCE(MEAN, x, mean_axis));
    ulna_tensor *variance = REDUCE(MEAN, WITH(POW, centred, 2), variance_axis);
    return BINARY(DIV, centred, UNARY(SQRT, WITH(ADD, variance, 1e-3)));
}

TEST(layer_norm_is_recognized) {
    ulna_tensor *x = standardized(BEGIN(DYNAMIC, DYNAMIC, 8), -1, 2);
    assert_becomes(BINARY(ADD, BINARY(MUL, WEIGHTS(x, 8), x), WEIGHTS(x, 8)), "normalize");

    x = standardized(BEGIN(3, 8), 1, 1);
    assert_becomes(BINARY(MUL, BINARY(ADD, x, WEIGHTS(x, 8)), WEIGHTS(x, 8)), "normalize mul");
    assert_becomes(standardized(BEGIN(8, 8), 0, 1), "reduce sub normalize");
}

TEST(layer_norm_is_recognized_as_keras_writes_it) {
    ulna_tensor *x = BEGIN(DYNAMIC, 5, 8);
    ulna_tensor *mean = REDUCE(MEAN, x, 2);
    ulna_tensor *variance = REDUCE(MEAN, BINARY(SQUARED_DIFFERENCE, x, mean), 2);
    ulna_tensor *factor = BINARY(MUL, UNARY(RSQRT, WITH(ADD, variance, 1e-3)), WEIGHTS(x, 8));
    ulna_tensor *shift = BINARY(SUB, WEIGHTS(x, 8), BINARY(MUL, mean, factor));
    assert_becomes(BINARY(ADD, BINARY(MUL, x, factor), shift), "normalize");
}

TEST(a_variance_may_be_corrected_for_the_rounding_of_the_mean) {
    ulna_tensor *x = BEGIN(DYNAMIC, 8);
    ulna_tensor *mean = REDUCE(MEAN, x, 1), *centred = BINARY(SUB, x, mean);
    ulna_tensor *variance = BINARY(SUB, REDUCE(MEAN, BINARY(SQUARED_DIFFERENCE, x, mean), 1),
                                   UNARY(SQUARE, REDUCE(MEAN, centred, 1)));
    ulna_tensor *factor = UNARY(RSQRT, WITH(ADD, WITH(MAX, variance, 0), 1e-3));
    assert_becomes(BINARY(MUL, centred, BINARY(MUL, factor, WEIGHTS(x, 8))), "normalize");
}

TEST(layer_norm_is_recognized_as_flax_writes_it) {
    ulna_tensor *x = BEGIN(DYNAMIC, 8);
    ulna_tensor *mean = REDUCE(MEAN, x, 1);
    ulna_tensor *mean_square = REDUCE(MEAN, UNARY(SQUARE, x), 1);
    ulna_tensor *variance = WITH(MAX, BINARY(SUB, mean_square, UNARY(SQUARE, mean)), 0);
    ulna_tensor *factor = BINARY(MUL, UNARY(RSQRT, WITH(ADD, variance, 1e-3)), WEIGHTS(x, 8));
    assert_becomes(BINARY(MUL, BINARY(SUB, x, mean), factor), "normalize");
}

TEST(rms_and_unit_length_are_recognized) {
    ulna_tensor *x = BEGIN(DYNAMIC, 8);
    ulna_tensor *root = UNARY(SQRT, WITH(ADD, REDUCE(MEAN, WITH(POW, x, 2), -1), 1e-5));
    ulna_tensor *y = BINARY(MUL, x, BINARY(DIV, scalar_for(x, 1), root));
    assert_becomes(BINARY(MUL, WEIGHTS(x, 8), y), "normalize");

    x = BEGIN(DYNAMIC, 8);
    ulna_tensor *length = UNARY(SQRT, REDUCE(SUM, UNARY(SQUARE, x), 1));
    assert_becomes(BINARY(DIV, x, WITH(MAX, length, 0x1p-30)), "normalize");
}

TEST(a_statistic_that_broadcasts_the_other_way_is_no_normalization) {
    ulna_tensor *x = BEGIN(6, 6);
    ulna_tensor *spread = NODE(x->graph, ULNA_OP_REDUCE, INPUTS(UNARY(SQUARE, x), SIZE(x, 1)),
                               ATTRS(reduce, ULNA_REDUCE_MEAN, .keep_dims = false));
    assert_stays(BINARY(MUL, x, UNARY(RSQRT, spread)));
}

/* From -4 to 4. */
static ulna_tensor *some_indices(ulna_shape shape) {
    return WITH(REM, add_input(new_graph(), I32, shape), 5);
}

static ulna_tensor *compared_with(ulna_tensor *column, real_list row) {
    ulna_tensor *is_hot = BINARY(EQUAL, column, add_constant(column->graph, I32, SHAPE(3), row));
    return NODE(column->graph, ULNA_OP_CAST, INPUTS(is_hot), .result = F32);
}

TEST(one_hot_vectors_times_a_matrix_are_a_lookup) {
    ulna_tensor *x =
        dense_of(compared_with(some_indices(SHAPE(DYNAMIC, 60, 1)), REALS(0, 1, 2)), 4);
    assert_becomes(UNARY(TANH, BINARY(ADD, x, WEIGHTS(x, 4))), "rem squeeze clamp gather");

    x = some_indices(SHAPE(60));
    ulna_tensor *on = add_constant(x->graph, F32, SCALAR, REALS(1));
    x = NODE(x->graph, ULNA_OP_ONE_HOT, INPUTS(x, scalar_for(x, 3), on, scalar_for(on, 0)),
             ATTRS(one_hot, -1));
    assert_becomes(dense_of(x, 4), "rem clamp gather");

    assert_stays(dense_of(compared_with(some_indices(SHAPE(60, 1)), REALS(0, 2, 1)), 4));
    assert_stays(dense_of(compared_with(some_indices(SHAPE(60, 3)), REALS(0, 1, 2)), 4));
}

TEST(softmax_is_recognized) {
    ulna_tensor *x = BEGIN(DYNAMIC, 7);
    ulna_tensor *powers = UNARY(EXP, BINARY(SUB, x, REDUCE(MAX, x, 1)));
    assert_becomes(BINARY(DIV, powers, REDUCE(SUM, powers, 1)), "softmax");

    x = BEGIN(7, 7);
    powers = UNARY(EXP, BINARY(SUB, x, REDUCE(MAX, x, 0)));
    assert_stays(BINARY(DIV, powers, REDUCE(SUM, powers, 1)));
    powers = UNARY(EXP, BEGIN(3, 7));
    assert_stays(BINARY(DIV, powers, REDUCE(SUM, powers, 1)));

    x = BEGIN(DYNAMIC, 7);
    x = BINARY(SUB, x, REDUCE(MAX, x, 1));
    assert_becomes(BINARY(SUB, x, UNARY(LOG, REDUCE(SUM, UNARY(EXP, x), 1))), "softmax");
    x = BEGIN(3, 7);
    powers = UNARY(EXP, BINARY(SUB, x, REDUCE(MAX, x, 1)));
    assert_stays(BINARY(SUB, x, UNARY(LOG, REDUCE(SUM, powers, 1))));
}

TEST(a_table_takes_the_type_that_its_function_was_given) {
    ulna_tensor *x = some_indices(SHAPE(60));
    x = NODE(x->graph, ULNA_OP_GATHER, INPUTS(WEIGHTS(x, 5, 2), x));
    x = NODE(x->graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, ULNA_UNARY_IS_NAN), .result = F32);
    assert_becomes(x, "rem gather");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silu_is_recognized),
        cmocka_unit_test(hard_swish_and_hard_sigmoid_are_recognized),
        cmocka_unit_test(gelu_is_recognized),
        cmocka_unit_test(what_only_resembles_gelu_stays),
        cmocka_unit_test(leaky_relu_is_recognized),
        cmocka_unit_test(layer_norm_is_recognized),
        cmocka_unit_test(layer_norm_is_recognized_as_keras_writes_it),
        cmocka_unit_test(a_variance_may_be_corrected_for_the_rounding_of_the_mean),
        cmocka_unit_test(layer_norm_is_recognized_as_flax_writes_it),
        cmocka_unit_test(rms_and_unit_length_are_recognized),
        cmocka_unit_test(a_statistic_that_broadcasts_the_other_way_is_no_normalization),
        cmocka_unit_test(one_hot_vectors_times_a_matrix_are_a_lookup),
        cmocka_unit_test(softmax_is_recognized),
        cmocka_unit_test(a_table_takes_the_type_that_its_function_was_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
