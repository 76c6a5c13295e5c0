#include "support/testing.h"

GRAPH_TEST(matmul_transposes_and_adds_a_bias) {
    ulna_tensor *a = add_constant(graph, F32, SHAPE(2, 2), REALS(1, 2, 3, 4));
    ulna_tensor *b = add_constant(graph, F32, SHAPE(2, 2), REALS(5, 6, 7, 8));
    ASSERT_GIVES(SHAPE(2, 2), REALS(19, 122, 43, 150), graph, ULNA_OP_MATMUL,
                 INPUTS(a, b, VECTOR(graph, F32, 0, 100)));
    ASSERT_GIVES(SHAPE(2, 2), REALS(26, 30, 38, 44), graph, ULNA_OP_MATMUL, INPUTS(a, b),
                 ATTRS(matmul, .transpose_a = true));
    ASSERT_GIVES(SHAPE(2, 2), REALS(17, 23, 39, 53), graph, ULNA_OP_MATMUL, INPUTS(a, b),
                 ATTRS(matmul, .transpose_b = true));
    ASSERT_REFUSED(graph, "inner dimensions", ULNA_OP_MATMUL,
                   INPUTS(a, add_counting(graph, F32, SHAPE(3, 2))));
    ASSERT_REFUSED(graph, "the bias must have 2 elements", ULNA_OP_MATMUL,
                   INPUTS(a, b, VECTOR(graph, F32, 1)));
    ASSERT_REFUSED(graph, "not plain int32", ULNA_OP_MATMUL,
                   INPUTS(a, add_counting(graph, I32, SHAPE(2, 2))));
}

GRAPH_TEST(matmul_takes_vectors_batches_and_nothing) {
    ulna_tensor *vector = VECTOR(graph, I32, 1, 10);
    ASSERT_GIVES(SCALAR, REALS(101), graph, ULNA_OP_MATMUL, INPUTS(vector, vector));
    ASSERT_GIVES(SHAPE(3), REALS(10, 32, 54), graph, ULNA_OP_MATMUL,
                 INPUTS(add_counting(graph, I32, SHAPE(3, 2)), vector));
    ASSERT_GIVES(SHAPE(2, 2, 1, 1), REALS(1, 3, 3, 13), graph, ULNA_OP_MATMUL,
                 INPUTS(add_counting(graph, I32, SHAPE(2, 1, 1, 2)),
                        add_counting(graph, I32, SHAPE(2, 2, 1))));
    ASSERT_GIVES(SHAPE(1, 2), REALS(4, 5), graph, ULNA_OP_MATMUL,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 0)),
                        add_counting(graph, F32, SHAPE(0, 2)), VECTOR(graph, F32, 4, 5)));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, 5, 4), graph, ULNA_OP_MATMUL,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 5, ULNA_UNKNOWN)),
                         add_input(graph, F32, SHAPE(3, 4))));
}

GRAPH_TEST(matmul_works_on_the_reals_behind_quantized_operands) {
    ulna_tensor *a = VECTOR(graph, QUANTIZED(ULNA_UINT8, 0.5F, 128), 1, -2.5);
    ulna_tensor *b =
        add_constant(graph, PER_AXIS(ULNA_INT8, 1, 0), SHAPE(2, 2), REALS(4, 2, 5, -10));
    ulna_tensor *bias = VECTOR(graph, PER_AXIS(ULNA_INT32, 0.5F, 0), 3, 10);
    ASSERT_GIVES(SHAPE(2), REALS(2, 40), graph, ULNA_OP_MATMUL, INPUTS(a, b, bias),
                 ATTRS(matmul, .transpose_b = true), .result = QUANTIZED(ULNA_INT8, 2, -7));
    ASSERT_GIVES(SHAPE(2), REALS(-1, 30), graph, ULNA_OP_MATMUL,
                 INPUTS(VECTOR(graph, F32, 1, -2.5), b), ATTRS(matmul, .transpose_b = true));
}

static ulna_tensor *sum_rounded_rows(ulna_graph *graph, ulna_dynamic_range mode, real_list rows) {
    return NODE(graph, ULNA_OP_MATMUL,
                INPUTS(add_constant(graph, F32, SHAPE(2, 2), rows),
                       VECTOR(graph, QUANTIZED(ULNA_INT8, 1, 0), 1, 1)),
                ATTRS(matmul, .dynamic_range = mode));
}

GRAPH_TEST(matmul_rounds_its_input_over_a_dynamic_range) {
    assert_computes(sum_rounded_rows(graph, ULNA_DYNAMIC_ROWS, REALS(255, 1.4, 510, 2.6)), SHAPE(2),
                    REALS(256, 512));
    assert_computes(sum_rounded_rows(graph, ULNA_DYNAMIC_TENSOR, REALS(100, 1.4, 510, 2.6)),
                    SHAPE(2), REALS(102, 512));
    assert_computes(sum_rounded_rows(graph, ULNA_DYNAMIC_ROWS_SYMMETRIC, REALS(-127, 1.4, 0, 0)),
                    SHAPE(2), REALS(-126, 0));
}

GRAPH_TEST(attention_weighs_values_by_softmax) {
    ulna_tensor *q = add_constant(graph, F32, SHAPE(1, 1, 2, 1), REALS(0, 1));
    ulna_tensor *k = add_constant(graph, F32, SHAPE(1, 1, 2, 1), REALS(0, 2 * log(3)));
    ulna_tensor *v = add_constant(graph, F32, SHAPE(1, 1, 2, 1), REALS(4, 8));
    ASSERT_GIVES(SHAPE(1, 1, 2, 1), REALS(6, 7), graph, ULNA_OP_ATTENTION, INPUTS(q, k, v),
                 ATTRS(attention, .scale = 0.5F));
    ulna_tensor *mask =
        add_constant(graph, F32, SHAPE(2, 2), REALS(-INFINITY, -INFINITY, 0, -INFINITY));
    ASSERT_GIVES(SHAPE(1, 1, 2, 1), REALS(0, 4), graph, ULNA_OP_ATTENTION, INPUTS(q, k, v, mask),
                 ATTRS(attention, .scale = 0.5F));
    ASSERT_REFUSED(graph, "do not fit together", ULNA_OP_ATTENTION,
                   INPUTS(q, k, add_counting(graph, F32, SHAPE(1, 1, 3, 1))));
    ASSERT_REFUSED(graph, "the bias has the shape [3]", ULNA_OP_ATTENTION,
                   INPUTS(q, k, v, add_counting(graph, F32, SHAPE(3))));
    ASSERT_REFUSED(graph, "scale cannot be nan", ULNA_OP_ATTENTION, INPUTS(q, k, v),
                   ATTRS(attention, .scale = NAN));
}

GRAPH_TEST(attention_shares_keys_among_heads_in_either_order) {
    ulna_tensor *q = add_counting(graph, F32, SHAPE(1, 4, 1, 1));
    ulna_tensor *kv = add_constant(graph, F32, SHAPE(1, 2, 2, 1), REALS(1, 10, 3, 30));
    ASSERT_GIVES(SHAPE(1, 4, 1, 1), REALS(5.5, 5.5, 16.5, 16.5), graph, ULNA_OP_ATTENTION,
                 INPUTS(q, kv, kv));
    ASSERT_GIVES(SHAPE(1, 1, 4, 1), REALS(2, 2, 20, 20), graph, ULNA_OP_ATTENTION,
                 INPUTS(q, kv, kv), ATTRS(attention, .tokens_first = {false, true, true, true}));
    ASSERT_REFUSED(graph, "multiple of 2", ULNA_OP_ATTENTION,
                   INPUTS(add_counting(graph, F32, SHAPE(1, 3, 1, 1)), kv, kv));
}

/* Two queries score four keys alike, so each gives the mean of the values that it sees. */
static void assert_means(ulna_graph *graph, real_list means, ulna_tensor *mask, ulna_tensor *count,
                         ulna_tensor *first, ulna_tensor *offset, ulna_attention_attrs attrs) {
    ulna_tensor *q = add_constant(graph, F32, SHAPE(1, 1, 2, 1), REALS(1, 2));
    ulna_tensor *v = add_constant(graph, F32, SHAPE(1, 1, 4, 1), REALS(12, 24, 48, 96));
    ASSERT_GIVES(SHAPE(1, 1, 2, 1), means, graph, ULNA_OP_ATTENTION,
                 INPUTS(q, v, v, NULL, mask, count, first, offset), .attrs = &attrs,
                 .attrs_size = sizeof attrs);
}
#define ASSERT_MEANS(means, mask, count, first, offset, ...)                                       \
    assert_means(graph, means, mask, count, first, offset, (ulna_attention_attrs){__VA_ARGS__})

GRAPH_TEST(attention_hides_keys_in_each_way) {
    ulna_tensor *three = INTEGERS(graph, 3), *one = INTEGERS(graph, 1);
    ulna_tensor *mask =
        add_constant(graph, PLAIN(ULNA_BOOL), SHAPE(2, 4), REALS(1, 0, 1, 0, 0, 0, 0, 0));
    ASSERT_MEANS(REALS(12, 18), NULL, NULL, NULL, NULL, .causal = true);
    ASSERT_MEANS(REALS(28, 45), NULL, NULL, NULL, NULL, .causal = true, .bottom_right = true);
    ASSERT_MEANS(REALS(18, 28), NULL, three, NULL, NULL, .causal = true, .bottom_right = true);
    ASSERT_MEANS(REALS(18, 36), NULL, NULL, NULL, one, .causal = true, .window = 2);
    ASSERT_MEANS(REALS(18, 28), NULL, NULL, NULL, NULL, .window_ahead = 2);
    ASSERT_MEANS(REALS(36, 36), NULL, three, one, NULL, .scale = 0);
    ASSERT_MEANS(REALS(0, 0), NULL, NULL, NULL, INTEGERS(graph, INT64_MIN), .causal = true);
    ASSERT_MEANS(REALS(30, 0), mask, NULL, NULL, NULL, .masking = ULNA_MASKING_OMIT);
    ASSERT_MEANS(REALS(30, 45), mask, NULL, NULL, NULL, .masking = ULNA_MASKING_ADD, .fill = -1e9F);
    ASSERT_MEANS(REALS(30, NAN), mask, NULL, NULL, NULL, .masking = ULNA_MASKING_REPLACE,
                 .fill = -INFINITY);
    ASSERT_MEANS(REALS(30, 0), mask, NULL, NULL, NULL, .masking = ULNA_MASKING_REPLACE,
                 .fill = -INFINITY, .clearing = ULNA_CLEARING_NAN);
    ASSERT_MEANS(REALS(15, 0), mask, NULL, NULL, NULL, .masking = ULNA_MASKING_REPLACE,
                 .clearing = ULNA_CLEARING_HIDDEN);
    ASSERT_MEANS(REALS(45, 45), NULL, NULL, NULL, NULL, .scale = 1, .softcap = 0.5F);
}

GRAPH_TEST(attention_refuses_masks_that_make_no_sense) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(1, 1, 2, 1));
    ASSERT_REFUSED(graph, "the mask must be bool", ULNA_OP_ATTENTION, INPUTS(x, x, x, NULL, x));
    ASSERT_REFUSED(graph, "the count of keys must be plain int", ULNA_OP_ATTENTION,
                   INPUTS(x, x, x, NULL, NULL, x));
    ASSERT_REFUSED(graph, "the count of keys has the shape [2]", ULNA_OP_ATTENTION,
                   INPUTS(x, x, x, NULL, NULL, INTEGERS(graph, 1, 2)));
    ASSERT_REFUSED(graph, "window", ULNA_OP_ATTENTION, INPUTS(x, x, x),
                   ATTRS(attention, .window = -1));
    ASSERT_REFUSED(graph, "softcap", ULNA_OP_ATTENTION, INPUTS(x, x, x),
                   ATTRS(attention, .softcap = NAN));
    ASSERT_REFUSED(graph, "no fill", ULNA_OP_ATTENTION, INPUTS(x, x, x),
                   ATTRS(attention, .fill = -1));
    ASSERT_REFUSED(graph, "fill must be", ULNA_OP_ATTENTION, INPUTS(x, x, x),
                   ATTRS(attention, .masking = ULNA_MASKING_ADD, .fill = INFINITY));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matmul_transposes_and_adds_a_bias),
        cmocka_unit_test(matmul_takes_vectors_batches_and_nothing),
        cmocka_unit_test(matmul_works_on_the_reals_behind_quantized_operands),
        cmocka_unit_test(matmul_rounds_its_input_over_a_dynamic_range),
        cmocka_unit_test(attention_weighs_values_by_softmax),
        cmocka_unit_test(attention_shares_keys_among_heads_in_either_order),
        cmocka_unit_test(attention_hides_keys_in_each_way),
        cmocka_unit_test(attention_refuses_masks_that_make_no_sense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
