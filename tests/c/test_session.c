/* Sessions: inputs and outputs, shapes that change, and signatures. */
#include <fenv.h>

#include "support/programs.h"

static ulna_error error;

/* -x, for a matrix with two columns. */
static runner open_negation(void) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x;
    ulna_tensor_desc desc = {sizeof desc, "x", ULNA_FLOAT32, SHAPE(ULNA_UNKNOWN, 2), .data = NULL};
    assert_ok(ulna_graph_add_input(graph, &desc, &x, &error), &error);
    assert_ok(ulna_graph_add_output(graph, unary(ULNA_UNARY_NEG, x), "y", &error), &error);
    return finish_graph(graph, (run_setup){0});
}

TEST(a_session_outlives_its_parents) {
    runner run = open_negation();
    ulna_model_release(run.model);
    assert_value(ulna_session_input(run.session, 0), SHAPE(1, 2), REALS(0, 0));
    assert_ok(ulna_session_set_input(run.session, 0, (float[]){1, -2}, 8, &error), &error);
    assert_value(run_once(run), SHAPE(1, 2), REALS(-1, 2));
    assert_value(ulna_session_input(run.session, 0), SHAPE(1, 2), REALS(1, -2));
    ulna_session_release(run.session);
}

TEST(misuse_gets_a_message) {
    runner run = open_negation();
    ulna_session *session = run.session;
    size_t index = 9;
    assert_fails(ulna_session_set_input(session, 0, "abc", 3, &error), &error,
                 "input 'x' is float32[1,2] and takes 8 bytes, but was given 3");
    assert_fails(ulna_session_set_input(session, 1, "", 0, &error), &error, "there is no input 1");
    assert_fails(ulna_session_resize_input(session, 0, &SHAPE(1, 3), &error), &error,
                 "has shape [?,2], so it cannot take [1,3]");
    assert_fails(ulna_session_resize_input(session, 0, &SHAPE(ULNA_UNKNOWN, 2), &error), &error,
                 "not fully known");
    assert_fails(ulna_session_find_input(session, "y", &index, &error), &error, "it has 'x'");
    assert_fails(ulna_session_select_signature(session, "s", &error), &error, "no signature 's'");
    assert_fails(ulna_session_run(NULL, &error), &error, "NULL");
    assert_null(ulna_session_input(session, 1));
    assert_null(ulna_session_output(session, 1));

    assert_ok(ulna_session_find_output(session, "y", &index, &error), &error);
    assert_int_equal(index, 0);
    assert_shape(&run_once(run)->shape, SHAPE(1, 2));
    close_runner(run);
}

TEST(inputs_grow_shrink_and_become_empty) {
    runner run = open_negation();
    feed_input(run, 0, SHAPE(2, 2), REALS(1, 2, 3, 4));
    assert_value(run_once(run), SHAPE(2, 2), REALS(-1, -2, -3, -4));
    resize_input(run, 0, SHAPE(2, 2));
    assert_value(run_once(run), SHAPE(2, 2), REALS(-1, -2, -3, -4));
    resize_input(run, 0, SHAPE(0, 2));
    assert_value(run_once(run), SHAPE(0, 2), NO_REALS);
    resize_input(run, 0, SHAPE(1, 2));
    assert_value(run_once(run), SHAPE(1, 2), REALS(0, 0));
    close_runner(run);
}

TEST(preparing_tells_the_shapes_of_outputs) {
    runner run = open_negation();
    resize_input(run, 0, SHAPE(7, 2));
    assert_ok(ulna_session_prepare(run.session, &error), &error);
    assert_shape(&ulna_session_output(run.session, 0)->shape, SHAPE(7, 2));
    assert_string_equal(ulna_session_output(run.session, 0)->name, "y");
    close_runner(run);
}

TEST(the_rank_may_change_between_runs) {
    ulna_graph *graph = new_graph();
    add_output(plus(add_input(graph, F32, ANY_RANK), 1));
    runner run = finish_graph(graph, (run_setup){0});
    assert_value(run_once(run), SCALAR, REALS(1));
    feed_input(run, 0, SHAPE(1, 1, 2), REALS(1, 2));
    assert_value(run_once(run), SHAPE(1, 1, 2), REALS(2, 3));
    close_runner(run);
}

TEST(resizing_repacks_nothing) {
    ulna_graph *graph = new_graph();
    add_output(NODE(graph, ULNA_OP_MATMUL,
                    INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 24)),
                           add_random(graph, F32, SHAPE(24, 40)))));
    runner expected = open_runner(graph, REFERENCE), run = finish_graph(graph, (run_setup){0});
    size_t weight_bytes = memory_of(run.session).weight_bytes;
    for (int64_t rows = 1; rows < 100; rows = 3 * rows + 1) {
        resize_input(run, 0, SHAPE(rows, 24));
        assert_runners_agree(run, expected, 1e-5);
        assert_int_equal(memory_of(run.session).weight_bytes, weight_bytes);
    }
    close_runner(run);
    close_runner(expected);
}

TEST(a_session_recovers_from_shapes_that_disagree) {
    ulna_graph *graph = new_graph();
    ulna_tensor *a = add_input(graph, F32, SHAPE(ULNA_UNKNOWN));
    ulna_tensor *b = add_input(graph, F32, SHAPE(ULNA_UNKNOWN));
    add_output(NODE(graph, ULNA_OP_BINARY, .name = "sum", INPUTS(unary(ULNA_UNARY_ABS, a), b)));
    runner run = finish_graph(graph, (run_setup){0});
    feed_input(run, 0, SHAPE(2), REALS(-1, 2));
    feed_input(run, 1, SHAPE(2), REALS(10, 20));
    assert_value(run_once(run), SHAPE(2), REALS(11, 22));
    resize_input(run, 1, SHAPE(3));
    assert_fails(ulna_session_run(run.session, &error), &error, "node 'sum' (binary)");
    feed_input(run, 1, SHAPE(2), REALS(30, 40));
    assert_value(run_once(run), SHAPE(2), REALS(31, 42));
    close_runner(run);
}

TEST(shape_arithmetic_runs_only_when_shapes_change) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN));
    ulna_tensor *shape = NODE(graph, ULNA_OP_SHAPE, INPUTS(x));
    ulna_tensor *swapped = NODE(graph, ULNA_OP_GATHER, INPUTS(shape, INTEGERS(graph, 1, 0)));
    add_output(NODE(graph, ULNA_OP_RESHAPE, INPUTS(unary(ULNA_UNARY_NEG, x), swapped)));
    add_output(swapped);
    runner run = finish_graph(graph, REFERENCE);
    assert_kernels(run.model, "shape:shape shape:gather reference:unary view:reshape");

    feed_input(run, 0, SHAPE(1, 2), REALS(1, 2));
    assert_string_equal(run_profiled(run.session).text, "reference:unary view:reshape");
    assert_value(ulna_session_output(run.session, 0), SHAPE(2, 1), REALS(-1, -2));
    feed_input(run, 0, SHAPE(3, 1), REALS(1, 2, 3));
    assert_value(run_once(run), SHAPE(1, 3), REALS(-1, -2, -3));
    assert_value(ulna_session_output(run.session, 1), SHAPE(2), REALS(1, 3));
    close_runner(run);
}

TEST(shapes_follow_the_data_of_an_input) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(4));
    add_output(NODE(graph, ULNA_OP_RESHAPE, INPUTS(x, add_input(graph, I32, SHAPE(2)))));
    runner run = finish_graph(graph, (run_setup){0});
    feed_input(run, 0, SHAPE(4), REALS(1, 2, 3, 4));
    feed_input(run, 1, SHAPE(2), REALS(4, 1));
    assert_value(run_once(run), SHAPE(4, 1), REALS(1, 2, 3, 4));
    feed_input(run, 1, SHAPE(2), REALS(2, 2));
    assert_value(run_once(run), SHAPE(2, 2), REALS(1, 2, 3, 4));
    close_runner(run);
}

TEST(shapes_follow_computed_data) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(4));
    ulna_tensor *negated = unary(ULNA_UNARY_NEG, x), *shifted = plus(x, -1);
    add_output(negated);
    ulna_tensor *where = NODE(graph, ULNA_OP_NONZERO, INPUTS(shifted));
    add_output(plus(NODE(graph, ULNA_OP_GATHER_ND, INPUTS(negated, where)), 10));
    runner run = finish_graph(graph, (run_setup){0});

    feed_input(run, 0, SHAPE(4), REALS(1, 2, 1, 3));
    assert_value(run_once(run), SHAPE(4), REALS(-1, -2, -1, -3));
    assert_value(ulna_session_output(run.session, 1), SHAPE(2), REALS(8, 7));
    feed_input(run, 0, SHAPE(4), REALS(1, 1, 1, 1));
    run_once(run);
    assert_value(ulna_session_output(run.session, 1), SHAPE(0), NO_REALS);
    feed_input(run, 0, SHAPE(4), REALS(2, 3, 4, 5));
    assert_value(run_once(run), SHAPE(4), REALS(-2, -3, -4, -5));
    assert_value(ulna_session_output(run.session, 1), SHAPE(4), REALS(8, 7, 6, 5));
    close_runner(run);
}

TEST(an_output_may_be_an_input_a_constant_or_another_output) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(2)), *y = plus(x, 1);
    add_output(x);
    add_output(add_constant(graph, F32, SCALAR, REALS(5)));
    add_output(y);
    add_output(y);
    add_output(NODE(graph, ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, 2, 1))));
    runner run = finish_graph(graph, (run_setup){0});
    feed_input(run, 0, SHAPE(2), REALS(1, 2));
    run_once(run);

    /* The outputs last while the next input is written. */
    feed_input(run, 0, SHAPE(2), REALS(7, 7));
    assert_value(ulna_session_output(run.session, 0), SHAPE(2), REALS(1, 2));
    assert_value(ulna_session_output(run.session, 1), SCALAR, REALS(5));
    assert_value(ulna_session_output(run.session, 2), SHAPE(2), REALS(2, 3));
    assert_value(ulna_session_output(run.session, 3), SHAPE(2), REALS(2, 3));
    assert_value(ulna_session_output(run.session, 4), SHAPE(2, 1), REALS(1, 2));
    close_runner(run);
}

TEST(signatures_have_their_own_ports) {
    ulna_graph *graph = new_graph();
    int32_t index;
    ulna_graph *other = new_subgraph(graph, &index);
    add_output(plus(add_input(graph, F32, SCALAR), 1));
    ulna_tensor *a = add_input(other, I32, SCALAR);
    add_output(binary(ULNA_BINARY_SUB, a, add_input(other, I32, SCALAR)));
    assert_ok(ulna_graph_add_signature(other, "subtract", (const char *[]){"a", "b"}, NULL, &error),
              &error);
    assert_fails(ulna_graph_add_signature(graph, "subtract", NULL, NULL, &error), &error,
                 "two signatures");
    runner run = finish_graph(graph, (run_setup){0});
    assert_string_equal(ulna_model_signature_name(run.model, 0), "subtract");
    assert_null(ulna_model_signature_name(run.model, 1));

    size_t b;
    feed_input(run, 0, SCALAR, REALS(4));
    assert_ok(ulna_session_select_signature(run.session, "subtract", &error), &error);
    assert_int_equal(ulna_session_input_count(run.session), 2);
    assert_ok(ulna_session_find_input(run.session, "b", &b, &error), &error);
    feed_input(run, b, SCALAR, REALS(3));
    assert_value(run_once(run), SCALAR, REALS(-3));
    assert_ok(ulna_session_select_signature(run.session, NULL, &error), &error);
    assert_value(run_once(run), SCALAR, REALS(5));
    close_runner(run);
}

TEST(the_callers_rounding_mode_is_neither_used_nor_changed) {
    ulna_graph *graph = new_graph();
    add_output(unary(ULNA_UNARY_ROUND, add_input(graph, F32, SHAPE(2))));
    runner run = finish_graph(graph, (run_setup){0});
    feed_input(run, 0, SHAPE(2), REALS(0.25, 2.5));
    fesetround(FE_UPWARD);
    const ulna_value *output = run_once(run);
    volatile float quarter = 0.25F;
    volatile float rounded = nearbyintf(quarter);
    fesetround(FE_TONEAREST);
    assert_true(rounded == 1);
    assert_value(output, SHAPE(2), REALS(0, 2));
    close_runner(run);
}

TEST(a_short_memory_report_is_not_overrun) {
    runner run = open_negation();
    ulna_memory_report report = {.size = offsetof(ulna_memory_report, live_bytes),
                                 .live_bytes = 77};
    run_once(run);
    ulna_session_report_memory(run.session, &report);
    assert_int_equal(report.arena_bytes, 64);
    assert_int_equal(report.live_bytes, 77);
    close_runner(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_outlives_its_parents),
        cmocka_unit_test(misuse_gets_a_message),
        cmocka_unit_test(inputs_grow_shrink_and_become_empty),
        cmocka_unit_test(preparing_tells_the_shapes_of_outputs),
        cmocka_unit_test(the_rank_may_change_between_runs),
        cmocka_unit_test(resizing_repacks_nothing),
        cmocka_unit_test(a_session_recovers_from_shapes_that_disagree),
        cmocka_unit_test(shape_arithmetic_runs_only_when_shapes_change),
        cmocka_unit_test(shapes_follow_the_data_of_an_input),
        cmocka_unit_test(shapes_follow_computed_data),
        cmocka_unit_test(an_output_may_be_an_input_a_constant_or_another_output),
        cmocka_unit_test(signatures_have_their_own_ports),
        cmocka_unit_test(the_callers_rounding_mode_is_neither_used_nor_changed),
        cmocka_unit_test(a_short_memory_report_is_not_overrun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
