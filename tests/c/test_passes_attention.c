#include "ops/matrix/attention.h"
#include "support/rewrites.h"

enum {
    HEADS = 4,
    DEPTH = 3,
    WIDTH = HEADS * DEPTH,
};

/* [batch, tokens, heads, depth] */
static ulna_tensor *project(ulna_tensor *x, int64_t heads) {
    ulna_tensor *y = dense_of(x, heads * DEPTH);
    return RESHAPE_TO(y, dimension_of(y, 0), dimension_of(y, 1), SIZE(x, heads), SIZE(x, DEPTH));
}

static ulna_tensor *scores_of(ulna_tensor *x) {
    ulna_tensor *q = TRANSPOSE(project(x, HEADS), 0, 2, 1, 3);
    ulna_tensor *k = TRANSPOSE(TRANSPOSE(project(x, HEADS), 0, 2, 1, 3), 0, 1, 3, 2);
    return WITH(DIV, matmul_of(q, k), sqrt(DEPTH));
}

static ulna_tensor *mix(ulna_tensor *weights, ulna_tensor *x) {
    ulna_tensor *y = matmul_of(weights, TRANSPOSE(project(x, HEADS), 0, 2, 1, 3));
    y = TRANSPOSE(y, 0, 2, 1, 3);
    return RESHAPE_TO(y, dimension_of(y, 0), dimension_of(y, 1), SIZE(x, WIDTH));
}

#define PROJECTION "matmul reshape "

TEST(attention_takes_in_its_transposes_and_its_mask) {
    ulna_tensor *x = BEGIN(DYNAMIC, DYNAMIC, WIDTH);
    ulna_tensor *mask = UNSQUEEZE(BESIDE(x, DYNAMIC, DYNAMIC), 1, 2);
    runner run = optimize(mix(softmax_of(BINARY(ADD, scores_of(x), mask), -1), x));
    assert_operators(run, "unsqueeze " PROJECTION PROJECTION PROJECTION "attention reshape");
    const ulna_attention_attrs *attrs = find_node(run, ULNA_OP_ATTENTION)->attrs;
    for (int i = 0; i < 4; i++)
        assert_true(attrs->tokens_first[i]);
    close_runner(run);
}

static ulna_tensor *hide_future(ulna_tensor *scores, double fill) {
    ulna_tensor *is_past = add_constant(scores->graph, PLAIN(ULNA_BOOL), SHAPE(3, 3),
                                        REALS(1, 0, 0, 1, 1, 0, 1, 1, 1));
    return NODE(scores->graph, ULNA_OP_SELECT, INPUTS(is_past, scores, scalar_for(scores, fill)));
}

TEST(a_select_of_a_triangle_is_causality_whatever_its_fill) {
    static const float fills[] = {-INFINITY, -3e38F, -1e9F, -5};
    for (size_t i = 0; i < ULNA_COUNT_OF(fills); i++) {
        ulna_tensor *x = BEGIN(DYNAMIC, 3, WIDTH);
        ulna_tensor *scores = hide_future(scores_of(x), fills[i]);
        runner run = optimize(mix(softmax_of(BINARY(ADD, scores, BESIDE(x, 1, 1, 3)), 3), x));
        assert_operators(run, PROJECTION PROJECTION PROJECTION "attention reshape");
        const ulna_node *node = find_node(run, ULNA_OP_ATTENTION);
        const ulna_attention_attrs *attrs = node->attrs;
        assert_true(attrs->causal && attrs->fill == fills[i]);
        assert_int_equal(attrs->masking, ULNA_MASKING_REPLACE);
        assert_null(node->inputs[ULNA_ATTENTION_MASK]);
        close_runner(run);
    }
}

TEST(compared_ranges_are_causality) {
    ulna_tensor *x = BEGIN(2, DYNAMIC, WIDTH);
    ulna_tensor *zero = add_constant(x->graph, I64, SCALAR, REALS(0));
    ulna_tensor *keys = NODE(x->graph, ULNA_OP_RANGE,
                             INPUTS(zero, SQUEEZE(dimension_of(x, 1), 0), scalar_for(zero, 1)));
    ulna_tensor *bias = NODE(x->graph, ULNA_OP_SELECT,
                             INPUTS(BINARY(GREATER, keys, UNSQUEEZE(keys, 1)),
                                    scalar_for(x, -INFINITY), scalar_for(x, 0)));
    runner run = optimize(mix(softmax_of(BINARY(ADD, scores_of(x), bias), 3), x));
    assert_operators(run, PROJECTION PROJECTION PROJECTION "attention reshape");
    const ulna_attention_attrs *attrs = find_node(run, ULNA_OP_ATTENTION)->attrs;
    assert_true(attrs->causal && attrs->masking == ULNA_MASKING_ADD && attrs->fill == -INFINITY);
    close_runner(run);
}

TEST(a_scaled_tanh_is_a_cap_unless_a_mask_comes_first) {
    ulna_tensor *x = BEGIN(2, 3, WIDTH);
    runner run = optimize(mix(softmax_of(WITH(MUL, UNARY(TANH, scores_of(x)), -3), 3), x));
    assert_true(((const ulna_attention_attrs *)find_node(run, ULNA_OP_ATTENTION)->attrs)->softcap ==
                3);
    close_runner(run);

    x = BEGIN(2, 3, WIDTH);
    run = optimize(mix(softmax_of(UNARY(TANH, hide_future(scores_of(x), -1e9)), 3), x));
    assert_non_null(find_node(run, ULNA_OP_SOFTMAX));
    close_runner(run);
}

TEST(a_mask_that_hides_nothing_goes) {
    for (int is_hidden = 0; is_hidden < 2; is_hidden++) {
        ulna_tensor *x = BEGIN(DYNAMIC, 2, WIDTH);
        ulna_tensor *shape = CONCAT(0, dimension_of(x, 0), INTEGERS(x->graph, 1, 2, 2));
        ulna_tensor *row = add_constant(x->graph, PLAIN(ULNA_BOOL), SHAPE(2), REALS(1, !is_hidden));
        ulna_tensor *shown = NODE(x->graph, ULNA_OP_BROADCAST, INPUTS(row, shape));
        ulna_tensor *mask =
            NODE(x->graph, ULNA_OP_SELECT, INPUTS(shown, scalar_for(x, 0), scalar_for(x, -1e30)));
        runner run = optimize(mix(softmax_of(BINARY(ADD, scores_of(x), mask), -1), x));
        const ulna_node *node = find_node(run, ULNA_OP_ATTENTION);
        assert_null(node->inputs[ULNA_ATTENTION_BIAS]);
        assert_int_equal(ulna_hides_keys(node), is_hidden);
        close_runner(run);
    }
}

TEST(keys_may_be_transposed_as_a_stack_of_matrices) {
    ulna_tensor *x = BEGIN(DYNAMIC, HEADS, DYNAMIC, DEPTH);
    ulna_tensor *tokens = dimension_of(x, 2);
    ulna_tensor *k = TRANSPOSE(RESHAPE_TO(x, SIZE(x, -1), tokens, SIZE(x, DEPTH)), 0, 2, 1);
    k = RESHAPE_TO(k, dimension_of(x, 0), INTEGERS(x->graph, HEADS, DEPTH), tokens);
    assert_becomes(matmul_of(softmax_of(matmul_of(x, k), -1), x), "attention");
}

TEST(the_guard_against_rows_that_are_all_masked_goes) {
    ulna_tensor *x = BEGIN(1, 2, WIDTH);
    ulna_tensor *mask =
        add_constant(x->graph, F32, SHAPE(2, 2), REALS(-INFINITY, -INFINITY, 0, -INFINITY));
    ulna_tensor *weights = softmax_of(BINARY(ADD, scores_of(x), mask), -1);
    weights =
        NODE(x->graph, ULNA_OP_SELECT, INPUTS(UNARY(IS_NAN, weights), scalar_for(x, 0), weights));
    assert_becomes(mix(weights, x), PROJECTION PROJECTION PROJECTION "attention reshape");
}

TEST(one_projection_for_all_three_is_not_transposed) {
    ulna_tensor *x = RESHAPE(dense_of(BEGIN(DYNAMIC, 5, WIDTH), 3 * WIDTH), 0, 5, 3, HEADS, DEPTH);
    ulna_tensor **parts = split_of(TRANSPOSE(x, 2, 0, 3, 1, 4), 0, 3);
    ulna_tensor *q = WITH(MUL, SQUEEZE(parts[0], 0), 0.5);
    ulna_tensor *k = TRANSPOSE(SQUEEZE(parts[1], 0), 0, 1, 3, 2);
    ulna_tensor *weights = softmax_of(matmul_of(q, k), -1);
    ulna_tensor *y = TRANSPOSE(matmul_of(weights, SQUEEZE(parts[2], 0)), 0, 2, 1, 3);
    assert_becomes(y, PROJECTION "gather gather gather attention");
}

static ulna_tensor *plain_attention(ulna_tensor *q, ulna_tensor *k, ulna_tensor *v, int axis) {
    ulna_tensor *scores = NODE(q->graph, ULNA_OP_MATMUL, INPUTS(q, k), ATTRS(matmul, false, true));
    return matmul_of(softmax_of(scores, axis), v);
}

TEST(attention_without_heads_is_recognized) {
    ulna_tensor *x = BEGIN(DYNAMIC, 5, 4);
    assert_becomes(plain_attention(x, x, x, -1), "unsqueeze attention squeeze");
}

TEST(what_is_not_attention_stays) {
    ulna_tensor *x = BEGIN(2, 2, 5, 4);
    assert_stays(plain_attention(x, x, x, 2));
    x = BEGIN(2, 5, 4);
    assert_stays(plain_attention(x, BESIDE(x, 1, 5, 4), x, 2));

    x = BEGIN(2, 2, 5, 4);
    ulna_tensor *y = plain_attention(x, x, x, 3);
    add_output(y->producer->inputs[0]);
    assert_stays(y);
}

TEST(a_mask_may_broadcast_the_scores) {
    ulna_tensor *x = BEGIN(1, 2, 4, 4);
    ulna_tensor *scores = BINARY(ADD, matmul_of(x, x), BESIDE(x, 3, 1, 4, 4));
    assert_becomes(matmul_of(softmax_of(scores, -1), x), "transpose attention");
    x = BEGIN(DYNAMIC, 2, 5, 4);
    assert_becomes(plain_attention(x, BESIDE(x, 1, 2, 5, 4), BESIDE(x, DYNAMIC, 2, 5, 4), 3),
                   "attention");
}

/* Two heads become four: each twice, or else both and both again. */
static ulna_tensor *repeat_heads(ulna_tensor *x, int new_axis) {
    ulna_tensor *wide = moved(ULNA_OP_BROADCAST, UNSQUEEZE(x, new_axis), SHAPE(1, 2, 2, 1, 1));
    return RESHAPE(wide, 1, HEADS, -1, DEPTH);
}

TEST(repeated_keys_and_values_are_shared) {
    for (int new_axis = 1; new_axis <= 2; new_axis++) {
        ulna_tensor *q = BEGIN(1, HEADS, DYNAMIC, DEPTH);
        ulna_tensor *k = repeat_heads(BESIDE(q, 1, 2, DYNAMIC, DEPTH), new_axis);
        ulna_tensor *v = repeat_heads(BESIDE(q, 1, 2, DYNAMIC, DEPTH), new_axis);
        assert_becomes(plain_attention(q, k, v, -1),
                       new_axis == 2 ? "attention"
                                     : "unsqueeze broadcast reshape unsqueeze broadcast reshape "
                                       "attention");
    }
}

TEST(a_dynamically_quantized_matmul_is_no_part_of_attention) {
    for (int rounding = 0; rounding < 2; rounding++) {
        ulna_dynamic_range ranges[2] = {ULNA_DYNAMIC_NONE, ULNA_DYNAMIC_NONE};
        ranges[rounding] = ULNA_DYNAMIC_ROWS;
        ulna_tensor *x = BEGIN(1, 2, 4, 4);
        ulna_tensor *scores =
            NODE(x->graph, ULNA_OP_MATMUL, INPUTS(x, x), ATTRS(matmul, .dynamic_range = ranges[0]));
        assert_stays(NODE(x->graph, ULNA_OP_MATMUL, INPUTS(softmax_of(scores, -1), x),
                          ATTRS(matmul, .dynamic_range = ranges[1])));
    }
}

TEST(a_change_of_type_on_the_way_is_kept) {
    ulna_tensor *x = add_input(new_graph(), PLAIN(ULNA_FLOAT16), SHAPE(1, 2, 4, 4));
    ulna_tensor *scores = NODE(x->graph, ULNA_OP_BINARY, INPUTS(matmul_of(x, x), x),
                               ATTRS(binary, ULNA_BINARY_ADD), .result = F32);
    assert_stays(matmul_of(softmax_of(scores, -1), BESIDE(x, 1, 2, 4, 4)));

    x = add_input(new_graph(), QUANTIZED(ULNA_INT8, 0.01F, 0), SHAPE(1, 5, 3, 2, 4));
    ulna_tensor *index = add_constant(x->graph, I64, SCALAR, REALS(1));
    ulna_tensor *packed = TRANSPOSE(x, 2, 0, 3, 1, 4);
    add_output(packed);
    ulna_tensor *q = NODE(x->graph, ULNA_OP_GATHER, INPUTS(packed, index), .result = F32);
    ulna_tensor *k = BESIDE(x, 1, 2, 5, 4);
    runner run = optimize(plain_attention(q, k, k, -1));
    assert_int_equal(find_node(run, ULNA_OP_ATTENTION)->inputs[0]->type, ULNA_FLOAT32);
    close_runner(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attention_takes_in_its_transposes_and_its_mask),
        cmocka_unit_test(a_select_of_a_triangle_is_causality_whatever_its_fill),
        cmocka_unit_test(compared_ranges_are_causality),
        cmocka_unit_test(a_scaled_tanh_is_a_cap_unless_a_mask_comes_first),
        cmocka_unit_test(a_mask_may_broadcast_the_scores),
        cmocka_unit_test(a_mask_that_hides_nothing_goes),
        cmocka_unit_test(keys_may_be_transposed_as_a_stack_of_matrices),
        cmocka_unit_test(the_guard_against_rows_that_are_all_masked_goes),
        cmocka_unit_test(one_projection_for_all_three_is_not_transposed),
        cmocka_unit_test(attention_without_heads_is_recognized),
        cmocka_unit_test(what_is_not_attention_stays),
        cmocka_unit_test(repeated_keys_and_values_are_shared),
        cmocka_unit_test(a_dynamically_quantized_matmul_is_no_part_of_attention),
        cmocka_unit_test(a_change_of_type_on_the_way_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
