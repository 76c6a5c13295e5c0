#include "support/testing.h"

GRAPH_TEST(unary_functions_have_their_known_values) {
    static const struct {
        ulna_unary_attrs attrs;
        double x, y;
    } cases[] = {
        {{ULNA_UNARY_CLAMP, 0, 6}, 7, 6},
        {{ULNA_UNARY_CLAMP, 0, INFINITY}, NAN, NAN},
        {{ULNA_UNARY_LINEAR, 2, 3}, 4, 11},
        {{ULNA_UNARY_ABS}, -2, 2},
        {{ULNA_UNARY_NEG}, 2, -2},
        {{ULNA_UNARY_SIGN}, -0.1, -1},
        {{ULNA_UNARY_SQUARE}, -3, 9},
        {{ULNA_UNARY_SQRT}, 9, 3},
        {{ULNA_UNARY_RSQRT}, 4, 0.5},
        {{ULNA_UNARY_RECIPROCAL}, 0, INFINITY},
        {{ULNA_UNARY_EXP}, 1, M_E},
        {{ULNA_UNARY_LOG}, 2, M_LN2},
        {{ULNA_UNARY_ERF}, 1, 0.8427008},
        {{ULNA_UNARY_FLOOR}, -1.5, -2},
        {{ULNA_UNARY_CEIL}, -1.5, -1},
        {{ULNA_UNARY_ROUND}, 2.5, 2},
        {{ULNA_UNARY_SIN}, M_PI / 6, 0.5},
        {{ULNA_UNARY_COS}, M_PI / 3, 0.5},
        {{ULNA_UNARY_TAN}, M_PI / 4, 1},
        {{ULNA_UNARY_ASIN}, 0.5, M_PI / 6},
        {{ULNA_UNARY_ACOS}, 0.5, M_PI / 3},
        {{ULNA_UNARY_ATAN}, 1, M_PI / 4},
        {{ULNA_UNARY_SINH}, M_LN2, 0.75},
        {{ULNA_UNARY_COSH}, M_LN2, 1.25},
        {{ULNA_UNARY_TANH}, M_LN2, 0.6},
        {{ULNA_UNARY_ASINH}, 0.75, M_LN2},
        {{ULNA_UNARY_ACOSH}, 1.25, M_LN2},
        {{ULNA_UNARY_ATANH}, 0.6, M_LN2},
        {{ULNA_UNARY_SIGMOID}, M_LN2, 2.0 / 3},
        {{ULNA_UNARY_SIGMOID}, -1000, 0},
        {{ULNA_UNARY_HARD_SIGMOID, 0.25F, 0.5F}, 1, 0.75},
        {{ULNA_UNARY_HARD_SWISH}, -1.5, -0.375},
        {{ULNA_UNARY_SILU}, M_LN2, M_LN2 * 2 / 3},
        {{ULNA_UNARY_GELU}, 1, 0.8413447},
        {{ULNA_UNARY_GELU_TANH}, 1, 0.8411920},
        {{ULNA_UNARY_LEAKY_RELU, 0.5F}, -3, -1.5},
        {{ULNA_UNARY_ELU, 4}, -M_LN2, -2},
        {{ULNA_UNARY_SOFTPLUS}, 0, M_LN2},
        {{ULNA_UNARY_SOFTPLUS}, 1000, 1000},
        {{ULNA_UNARY_SOFTSIGN}, -3, -0.75},
        {{ULNA_UNARY_IS_NAN}, NAN, 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        ASSERT_GIVES(SCALAR, REALS(cases[i].y), graph, ULNA_OP_UNARY,
                     INPUTS(NUMBER(graph, F32, cases[i].x)), .attrs = &cases[i].attrs,
                     .attrs_size = sizeof cases[i].attrs);
}

GRAPH_TEST(unary_is_exact_on_integers_and_real_on_quantized) {
    ulna_tensor *bytes = VECTOR(graph, PLAIN(ULNA_INT8), -128, 5);
    ASSERT_GIVES(SHAPE(2), REALS(-128, 5), graph, ULNA_OP_UNARY, INPUTS(bytes),
                 ATTRS(unary, ULNA_UNARY_ABS));
    ASSERT_GIVES(SHAPE(2), REALS(127, -6), graph, ULNA_OP_UNARY, INPUTS(bytes),
                 ATTRS(unary, ULNA_UNARY_NOT));
    ASSERT_GIVES(SHAPE(2), REALS(0, 5), graph, ULNA_OP_UNARY, INPUTS(bytes),
                 ATTRS(unary, ULNA_UNARY_CLAMP, 0, INFINITY));
    ASSERT_GIVES(SHAPE(2), REALS(1, 0), graph, ULNA_OP_UNARY,
                 INPUTS(VECTOR(graph, PLAIN(ULNA_BOOL), 0, 1)), ATTRS(unary, ULNA_UNARY_NOT));
    ASSERT_GIVES(SHAPE(2), REALS(2.25, 63.75), graph, ULNA_OP_UNARY,
                 INPUTS(VECTOR(graph, QUANTIZED(ULNA_INT8, 0.5F, 3), -1.5, 20)),
                 ATTRS(unary, ULNA_UNARY_SQUARE), .result = QUANTIZED(ULNA_UINT8, 0.25F, 0));
    ASSERT_REFUSED(graph, "needs bool or plain integers", ULNA_OP_UNARY,
                   INPUTS(NUMBER(graph, F32, 1)), ATTRS(unary, ULNA_UNARY_NOT));
    ASSERT_REFUSED(graph, "NaN", ULNA_OP_UNARY, INPUTS(bytes),
                   ATTRS(unary, ULNA_UNARY_CLAMP, NAN, 1));
    ASSERT_REFUSED(graph, "kind cannot be -1", ULNA_OP_UNARY, INPUTS(bytes),
                   ATTRS(unary, .kind = -1));
    ASSERT_REFUSED(graph, "complex64", ULNA_OP_UNARY,
                   INPUTS(NUMBER(graph, PLAIN(ULNA_COMPLEX64), 1)));
}

typedef struct binary_case {
    ulna_binary_kind kind;
    double a, b, y;
} binary_case;

static void assert_binary(ulna_graph *graph, encoding form, binary_case c) {
    ASSERT_GIVES(SCALAR, REALS(c.y), graph, ULNA_OP_BINARY,
                 INPUTS(NUMBER(graph, form, c.a), NUMBER(graph, form, c.b)), ATTRS(binary, c.kind));
}

GRAPH_TEST(binary_agrees_on_floats_and_integers) {
    static const binary_case cases[] = {
        {ULNA_BINARY_ADD, -7, 2, -5},       {ULNA_BINARY_SUB, -7, 2, -9},
        {ULNA_BINARY_MUL, -7, 2, -14},      {ULNA_BINARY_DIV, -8, 2, -4},
        {ULNA_BINARY_FLOOR_DIV, -7, 2, -4}, {ULNA_BINARY_MOD, -7, 2, 1},
        {ULNA_BINARY_MOD, 7, -2, -1},       {ULNA_BINARY_REM, -7, 2, -1},
        {ULNA_BINARY_POW, -2, 3, -8},       {ULNA_BINARY_MIN, -7, 2, -7},
        {ULNA_BINARY_MAX, -7, 2, 2},        {ULNA_BINARY_SQUARED_DIFFERENCE, -7, 2, 81},
        {ULNA_BINARY_PRELU, -7, 2, -14},    {ULNA_BINARY_PRELU, 7, 2, 7},
        {ULNA_BINARY_EQUAL, 2, 2, 1},       {ULNA_BINARY_NOT_EQUAL, 2, 2, 0},
        {ULNA_BINARY_LESS, 2, 2, 0},        {ULNA_BINARY_LESS_EQUAL, 2, 2, 1},
        {ULNA_BINARY_GREATER, 2, -7, 1},    {ULNA_BINARY_GREATER_EQUAL, -7, 2, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_binary(graph, F32, cases[i]);
        assert_binary(graph, I32, cases[i]);
    }
    assert_binary(graph, F32, (binary_case){ULNA_BINARY_ATAN2, 1, -1, 3 * M_PI / 4});
    assert_binary(graph, F32, (binary_case){ULNA_BINARY_MAX, NAN, 1, NAN});
    assert_binary(graph, F32, (binary_case){ULNA_BINARY_EQUAL, NAN, NAN, 0});
}

GRAPH_TEST(binary_integers_wrap_and_never_trap) {
    static const binary_case cases[] = {
        {ULNA_BINARY_DIV, -7, 2, -3},
        {ULNA_BINARY_DIV, -0x1p63, -1, -0x1p63},
        {ULNA_BINARY_REM, -0x1p63, -1, 0},
        {ULNA_BINARY_MUL, 0x1p62, 4, 0},
        {ULNA_BINARY_POW, 2, -1, 0},
        {ULNA_BINARY_POW, -1, -3, -1},
        {ULNA_BINARY_AND, 6, 3, 2},
        {ULNA_BINARY_OR, 6, 3, 7},
        {ULNA_BINARY_XOR, 6, 3, 5},
        {ULNA_BINARY_SHIFT_LEFT, 3, 2, 12},
        {ULNA_BINARY_SHIFT_LEFT, 3, 64, 0},
        {ULNA_BINARY_SHIFT_RIGHT, -7, 1, -4},
        {ULNA_BINARY_SHIFT_RIGHT, -7, 99, -1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_binary(graph, I64, cases[i]);
    assert_binary(graph, PLAIN(ULNA_UINT64), (binary_case){ULNA_BINARY_LESS, 1, 0x1p63, 1});
    ASSERT_GIVES(SHAPE(1), REALS(1), graph, ULNA_OP_BINARY,
                 INPUTS(INTEGERS(graph, INT64_MAX), INTEGERS(graph, INT64_MAX - 1)),
                 ATTRS(binary, ULNA_BINARY_SUB));
    assert_run_fails(NODE(graph, ULNA_OP_BINARY, INPUTS(INTEGERS(graph, 1), INTEGERS(graph, 0)),
                          ATTRS(binary, ULNA_BINARY_MOD)),
                     "divided by zero");
}

GRAPH_TEST(binary_broadcasts_and_requantizes) {
    ulna_tensor *column =
        add_constant(graph, QUANTIZED(ULNA_INT8, 0.5F, -4), SHAPE(2, 1), REALS(0.5, 50));
    ulna_tensor *row = VECTOR(graph, QUANTIZED(ULNA_UINT8, 2, 128), -2, 0, 20);
    ASSERT_GIVES(SHAPE(2, 3), REALS(-1.5, 0.5, 20.5, 48, 50, 63.5), graph, ULNA_OP_BINARY,
                 INPUTS(column, row), .result = QUANTIZED(ULNA_INT8, 0.5F, 0));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, 3), graph, ULNA_OP_BINARY,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN)),
                         add_input(graph, F32, SHAPE(1, 3))));
    ASSERT_REFUSED(graph, "[2] and [3] do not broadcast", ULNA_OP_BINARY,
                   INPUTS(INTEGERS(graph, 1, 2), INTEGERS(graph, 1, 2, 3)));
    ASSERT_REFUSED(graph, "types differ", ULNA_OP_BINARY,
                   INPUTS(INTEGERS(graph, 1), NUMBER(graph, F32, 1)));
    ASSERT_REFUSED(graph, "'xor' needs", ULNA_OP_BINARY, INPUTS(row, row),
                   ATTRS(binary, ULNA_BINARY_XOR));
}

GRAPH_TEST(select_broadcasts_all_three) {
    ulna_tensor *condition = add_constant(graph, PLAIN(ULNA_BOOL), SHAPE(2, 1), REALS(1, 0));
    ASSERT_GIVES(SHAPE(2, 2), REALS(1, 2, 9, 9), graph, ULNA_OP_SELECT,
                 INPUTS(condition, INTEGERS(graph, 1, 2), INTEGERS(graph, 9)));
    ASSERT_REFUSED(graph, "must be bool", ULNA_OP_SELECT,
                   INPUTS(INTEGERS(graph, 1), INTEGERS(graph, 1), INTEGERS(graph, 1)));
}

GRAPH_TEST(convert_rounds_to_f16) {
    ulna_tensor *x = VECTOR(graph, F32, 2049, 2051, 65520, 0x1p-24, 0x1p-26);
    ulna_tensor *half = NODE(graph, ULNA_OP_CONVERT, INPUTS(x), .result = PLAIN(ULNA_FLOAT16));
    ASSERT_GIVES(SHAPE(5), REALS(0x6800, 0x6802, 0x7c00, 1, 0), graph, ULNA_OP_BITCAST,
                 INPUTS(half), .result = PLAIN(ULNA_UINT16));
    ASSERT_GIVES(SHAPE(5), REALS(2048, 2052, INFINITY, 0x1p-24, 0), graph, ULNA_OP_CONVERT,
                 INPUTS(half), .result = F32);
    ulna_tensor *brain = NODE(graph, ULNA_OP_CONVERT, INPUTS(VECTOR(graph, F32, 257, 259)),
                              .result = PLAIN(ULNA_BFLOAT16));
    ASSERT_GIVES(SHAPE(2), REALS(256, 260), graph, ULNA_OP_CONVERT, INPUTS(brain), .result = F32);
    ASSERT_REFUSED(graph, "must be declared", ULNA_OP_CONVERT, INPUTS(x));
}

GRAPH_TEST(convert_quantizes_where_cast_takes_stored_numbers) {
    ulna_tensor *quantized =
        NODE(graph, ULNA_OP_CONVERT, INPUTS(VECTOR(graph, F32, 0.25, 0.75, 1000, NAN)),
             .result = QUANTIZED(ULNA_INT8, 0.5F, 10));
    ASSERT_GIVES(SHAPE(4), REALS(10, 12, 127, 10), graph, ULNA_OP_CAST, INPUTS(quantized),
                 .result = I32);
    ASSERT_GIVES(
        SHAPE(4), REALS(1, 2, 2.5, 5), graph, ULNA_OP_CONVERT,
        INPUTS(add_constant(graph, PER_BLOCK(ULNA_INT4, 1, 0, 2), SHAPE(4), REALS(1, 2, 2.5, 5))),
        .result = F32);
    ASSERT_GIVES(SHAPE(2), REALS(-1, 2), graph, ULNA_OP_CAST, INPUTS(VECTOR(graph, F32, -1.9, 2.9)),
                 .result = I32);
    ASSERT_GIVES(SHAPE(2), REALS(1, 0), graph, ULNA_OP_CAST, INPUTS(VECTOR(graph, F32, 0.1, 0)),
                 .result = PLAIN(ULNA_BOOL));
    ASSERT_GIVES(SHAPE(1), REALS(44), graph, ULNA_OP_CAST, INPUTS(INTEGERS(graph, 300)),
                 .result = PLAIN(ULNA_UINT8));
    ASSERT_GIVES(SHAPE(1), REALS(255), graph, ULNA_OP_CONVERT, INPUTS(INTEGERS(graph, 300)),
                 .result = PLAIN(ULNA_UINT8));
}

GRAPH_TEST(bitcast_adds_or_consumes_an_axis) {
    ulna_tensor *bytes =
        NODE(graph, ULNA_OP_BITCAST, INPUTS(NUMBER(graph, F32, 1)), .result = PLAIN(ULNA_UINT8));
    assert_computes(bytes, SHAPE(4), REALS(0, 0, 0x80, 0x3f));
    ASSERT_GIVES(SCALAR, REALS(0x3f800000), graph, ULNA_OP_BITCAST, INPUTS(bytes), .result = I32);
    ASSERT_REFUSED(graph, "last axis of 8", ULNA_OP_BITCAST, INPUTS(bytes), .result = I64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unary_functions_have_their_known_values),
        cmocka_unit_test(unary_is_exact_on_integers_and_real_on_quantized),
        cmocka_unit_test(binary_agrees_on_floats_and_integers),
        cmocka_unit_test(binary_integers_wrap_and_never_trap),
        cmocka_unit_test(binary_broadcasts_and_requantizes),
        cmocka_unit_test(select_broadcasts_all_three),
        cmocka_unit_test(convert_rounds_to_f16),
        cmocka_unit_test(convert_quantizes_where_cast_takes_stored_numbers),
        cmocka_unit_test(bitcast_adds_or_consumes_an_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
