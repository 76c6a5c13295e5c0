/* Comparing values, and verifying a session. */
#include <ulna/verify.h>

#include "support/programs.h"

static ulna_error error;

#define VALUE(code, c_type, ...)                                                                   \
    (&(ulna_value){.type = code,                                                                   \
                   .shape = SHAPE(COUNT_ARGUMENTS(c_type, __VA_ARGS__)),                           \
                   .data = (c_type[]){__VA_ARGS__},                                                \
                   .size = sizeof((c_type[]){__VA_ARGS__})})
#define FLOATS(...) VALUE(ULNA_FLOAT32, float, __VA_ARGS__)

static ulna_comparison compare(const ulna_value *actual, const ulna_value *expected,
                               ulna_tolerance tolerance) {
    ulna_comparison worst = {.size = sizeof worst};
    tolerance.size = sizeof tolerance;
    assert_ok(ulna_value_compare(actual, expected, &tolerance, &worst, &error), &error);
    return worst;
}

TEST(floats_may_differ_by_a_share_of_the_largest_finite_one) {
    const ulna_value *expected = FLOATS(NAN, INFINITY, -8, 1);
    ulna_tolerance eighth = {.share = 0.125}, boundless = {.margin = INFINITY};
    assert_true(compare(FLOATS(-NAN, INFINITY, -8, 2), expected, eighth).agrees);
    ulna_comparison worst = compare(FLOATS(NAN, INFINITY, -8.5F, 3), expected, eighth);
    assert_false(worst.agrees);
    assert_int_equal(worst.index, 3);
    assert_true(worst.difference == 2 && worst.allowed == 1);

    assert_false(compare(FLOATS(0, INFINITY, -8, 1), expected, boundless).agrees);
    assert_false(compare(FLOATS(NAN, -INFINITY, -8, 1), expected, boundless).agrees);
    assert_false(compare(FLOATS(NAN, INFINITY, -8, NAN), expected, boundless).agrees);
}

TEST(a_mask_excuses_no_error_beside_it) {
    const ulna_value *expected = FLOATS(-1e9F, 1);
    ulna_tolerance usual = {.share = 1e-4};
    assert_true(compare(FLOATS(-1.00001e9F, 1), expected, usual).agrees);
    assert_false(compare(FLOATS(-1e9F, 2), expected, usual).agrees);
}

TEST(integers_are_exact_unless_they_are_quantized) {
    ulna_tolerance usual = {.share = 0.5, .lsbs = 1};
    assert_false(compare(VALUE(ULNA_INT64, int64_t, INT64_MAX),
                         VALUE(ULNA_INT64, int64_t, INT64_MAX - 1), usual)
                     .agrees);

    ulna_value *expected = VALUE(ULNA_INT8, int8_t, 5, 5);
    ulna_value *near = VALUE(ULNA_INT8, int8_t, 6, 4), *far = VALUE(ULNA_INT8, int8_t, 7, 5);
    expected->quant = near->quant = far->quant =
        (ulna_quant){.count = 2, .scales = (float[]){0.25F, 100}};
    assert_true(compare(near, expected, usual).agrees);
    ulna_comparison worst = compare(far, expected, usual);
    assert_false(worst.agrees);
    assert_true(worst.difference == 0.5 && worst.lsb == 0.25);
}

TEST(values_that_cannot_be_compared_are_refused) {
    ulna_comparison worst = {.size = sizeof worst};
    assert_fails(ulna_value_compare(FLOATS(1), FLOATS(1, 2), NULL, &worst, &error), &error,
                 "the shape is [1], where [2] is expected");
    ulna_value *cut = FLOATS(1, 2);
    cut->size--;
    assert_fails(ulna_value_compare(cut, FLOATS(1, 2), NULL, &worst, &error), &error, "lacks");
    assert_fails(ulna_value_compare(NULL, FLOATS(1), NULL, &worst, &error), &error, "NULL");
}

static ulna_graph *loop_after_product(double factor) {
    ulna_graph *graph = new_graph();
    ulna_tensor *product = NODE(graph, ULNA_OP_MATMUL,
                                INPUTS(add_input(graph, F32, SHAPE(1, 2)),
                                       add_constant(graph, F32, SHAPE(2, 1), REALS(1, factor))));
    add_output(add_doubling_loop(product, add_constant(graph, I32, SCALAR, REALS(3))));
    return graph;
}

static void count_faults(void *count, const ulna_finding *finding) {
    *(size_t *)count += finding->verdict == ULNA_VERDICT_WRONG;
}

TEST(a_layer_answers_for_its_own_error_alone) {
    ulna_graph *graph = loop_after_product(2), *other = loop_after_product(3), *empty = new_graph();
    runner run = open_runner(graph, (run_setup){0});
    feed_input(run, 0, SHAPE(1, 2), REALS(1, 10));
    assert_ok(ulna_session_verify(run.session, graph, NULL, &error), &error);

    size_t faults = 0;
    ulna_verify_options options = {.size = sizeof options, .visit = count_faults, .user = &faults};
    assert_fails(ulna_session_verify(run.session, other, &options, &error), &error,
                 "it holds 21 for 31");
    assert_int_equal(error.status, ULNA_ERROR_BACKEND);
    assert_int_equal(faults, 1);
    assert_value(run_once(run), SHAPE(1, 1), REALS(21 * 8));

    add_output(add_input(empty, F32, SHAPE(1, 2)));
    assert_fails(ulna_session_verify(run.session, empty, NULL, &error), &error, "not compiled");
    assert_int_equal(ulna_session_verify(run.session, NULL, NULL, NULL), ULNA_ERROR_ARGUMENT);
    close_runner(run);
    ulna_graph_release(graph);
    ulna_graph_release(other);
    ulna_graph_release(empty);
}

static void keep_verdict(void *verdict, const ulna_finding *finding) {
    *(ulna_verdict *)verdict = finding->verdict;
}

/* Runs `faulty`, whose one node stands for a kernel that is off, against `graph`. Releases both. */
static ulna_verdict verdict_on(ulna_graph *faulty, ulna_graph *graph, real_list x) {
    runner run = open_runner(faulty, REFERENCE);
    feed_input(run, 0, SHAPE(2, 3), x);
    ulna_verdict verdict = ULNA_VERDICT_AGREES;
    ulna_verify_options options = {sizeof options, .visit = keep_verdict, .user = &verdict};
    ulna_status status = ulna_session_verify(run.session, graph, &options, &error);
    assert_int_equal(status, verdict == ULNA_VERDICT_WRONG ? ULNA_ERROR_BACKEND : ULNA_OK);
    close_runner(run);
    ulna_graph_release(faulty);
    ulna_graph_release(graph);
    return verdict;
}

static ulna_graph *weighted_sum(real_list weights) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(2, 3));
    add_output(
        NODE(graph, ULNA_OP_MATMUL, INPUTS(x, add_constant(graph, F32, SHAPE(3, 1), weights))));
    return graph;
}

TEST(cancellation_excuses_one_rounding_and_only_where_it_occurs) {
    const real_list x = REALS(1e5, 1e5, 0, 0, 0, 1), right = REALS(1, -1, 1);
    assert_int_equal(verdict_on(weighted_sum(REALS(1 + 0x1p-23, -1, 1)), weighted_sum(right), x),
                     ULNA_VERDICT_ILL_CONDITIONED);
    assert_int_equal(verdict_on(weighted_sum(REALS(1 + 0x1p-20, -1, 1)), weighted_sum(right), x),
                     ULNA_VERDICT_WRONG);
    assert_int_equal(verdict_on(weighted_sum(REALS(1, -1, 1.001)), weighted_sum(right), x),
                     ULNA_VERDICT_WRONG);
}

static ulna_graph *one_unary(ulna_unary_attrs attrs) {
    ulna_graph *graph = new_graph();
    add_output(NODE(graph, ULNA_OP_UNARY, INPUTS(add_input(graph, F32, SHAPE(2, 3))),
                    .attrs = &attrs, .attrs_size = sizeof attrs));
    return graph;
}

/* The least change of a whole number moves its floor by 1. */
TEST(a_jump_excuses_nothing) {
    ulna_graph *one_less = one_unary((ulna_unary_attrs){ULNA_UNARY_LINEAR, 1, -1});
    ulna_graph *right = one_unary((ulna_unary_attrs){.kind = ULNA_UNARY_FLOOR});
    assert_int_equal(verdict_on(one_less, right, REALS(1, 2, 3, 4, 5, 6)), ULNA_VERDICT_WRONG);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_may_differ_by_a_share_of_the_largest_finite_one),
        cmocka_unit_test(a_mask_excuses_no_error_beside_it),
        cmocka_unit_test(integers_are_exact_unless_they_are_quantized),
        cmocka_unit_test(values_that_cannot_be_compared_are_refused),
        cmocka_unit_test(a_layer_answers_for_its_own_error_alone),
        cmocka_unit_test(cancellation_excuses_one_rounding_and_only_where_it_occurs),
        cmocka_unit_test(a_jump_excuses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
