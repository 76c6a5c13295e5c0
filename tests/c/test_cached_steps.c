/* What derives from shapes and constants is ordinary steps, which run when their inputs change. */
#include <string.h>

#include "graph/graph.h"
#include "support/buffers.h"
#include "support/expressions.h"
#include "support/programs.h"
#include "support/random_graph.h"
#include "support/toy.h"

static ulna_error error;

static ulna_tensor *filled(ulna_tensor *x, double value, ulna_tensor *shape) {
    return NODE(x->graph, ULNA_OP_BROADCAST, INPUTS(scalar_for(x, value), shape));
}

static ulna_tensor *cast(ulna_tensor *x, encoding form) {
    return NODE(x->graph, ULNA_OP_CAST, INPUTS(x), .result = form);
}

/* x + ((2 * 3) + 1), where the bracket is computed on a tensor as wide as x. */
static ulna_tensor *add_sevens(ulna_tensor *x) {
    ulna_tensor *twos = filled(x, 2, dimension_of(x, 1));
    return BINARY(ADD, x, WITH(ADD, WITH(MUL, twos, 3), 1));
}

static ulna_graph *graph_of_sevens(void) {
    ulna_graph *graph = new_graph();
    add_output(add_sevens(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN))));
    return graph;
}

static runner open_on_toy(const ulna_graph *graph, toy_memory memory) {
    run_setup setup = on_toy(memory);
    setup.skip_passes = true;
    return open_runner(graph, setup);
}

static void assert_all(const ulna_value *value, double expected) {
    assert_true(value->size > 0);
    for (int64_t i = 0; i < ulna_shape_count(&value->shape); i++)
        assert_float_equal(ulna_value_get(value, i), expected, 0);
}

static bool runs_kernel(runner run, const char *part_of_name) {
    return strstr(run_profiled(run.session).text, part_of_name) != NULL;
}

TEST(a_convolution_of_a_shape_runs_on_the_cpu_when_that_shape_changes) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN, 5, 8));
    ulna_tensor *ones =
        filled(x, 1, CONCAT(0, SIZE(x, 1), dimension_of(x, 1), INTEGERS(graph, 5, 8)));
    ulna_tensor *weights = add_random(graph, F32, SHAPE(8, 1, 1, 8));
    add_output(BINARY(ADD, x, NODE(graph, ULNA_OP_CONV, .name = "conv", INPUTS(ones, weights))));
    runner run = open_runner(graph, (run_setup){.skip_passes = true});
    const ulna_node *conv =
        ulna_graph_output(ulna_model_graph(run.model), 0)->producer->inputs[1]->producer;
    const ulna_step_info *step = ulna_model_step_of(run.model, conv);
    assert_string_equal(step->backend, "cpu");
    assert_int_equal(step->node_count, 1); /* with the addition fused, it would run every time */

    const struct {
        int64_t batch, height;
        bool convolves;
    } runs[] = {{1, 4, true}, {1, 4, false}, {3, 4, false},
                {3, 9, true}, {2, 9, false}, {2, 4, true}};
    for (size_t i = 0; i < ULNA_COUNT_OF(runs); i++) {
        resize_input(run, 0, SHAPE(runs[i].batch, runs[i].height, 5, 8));
        kernel_log log = run_profiled(run.session);
        assert_int_equal(strcmp(log.text, "elementwise") != 0, runs[i].convolves);
        assert_null(strstr(log.text, "reference"));
        runner fresh = open_runner(graph, REFERENCE);
        assert_runners_agree(run, fresh, 1e-5);
        close_runner(fresh);
    }
    close_runner(run);
    ulna_graph_release(graph);
}

TEST(what_follows_from_constants_is_computed_once) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 100));
    ulna_tensor *shares = softmax_of(filled(x, 3, SIZE(x, 100)), 0);
    ulna_tensor *rows =
        NODE(graph, ULNA_OP_BROADCAST, INPUTS(shares, NODE(graph, ULNA_OP_SHAPE, INPUTS(x))));
    add_output(BINARY(ADD, BINARY(ADD, x, rows), add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 1))));
    runner run = finish_graph(graph, (run_setup){.skip_passes = true});
    assert_true(runs_kernel(run, "softmax"));
    for (int64_t count = 2; count < 5; count++) {
        resize_input(run, 0, SHAPE(count, 100));
        resize_input(run, 1, SHAPE(7, 1));
        assert_fails(ulna_session_run(run.session, &error), &error, "binary");
        resize_input(run, 1, SHAPE(count, 1));
        assert_false(runs_kernel(run, "softmax"));
        assert_float_equal(ulna_value_get(ulna_session_output(run.session, 0), 199), 0.01, 1e-6);
    }
    ulna_session_trim(run.session);
    assert_true(runs_kernel(run, "softmax"));
    assert_float_equal(ulna_value_get(ulna_session_output(run.session, 0), 199), 0.01, 1e-6);
    close_runner(run);
}

TEST(only_the_last_of_a_chain_is_kept) {
    enum {
        LENGTH = 10000
    };
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN));
    ulna_tensor *y = filled(x, 1, dimension_of(x, 0));
    for (int i = 0; i < 20; i++)
        y = softmax_of(y, 0);
    add_output(BINARY(ADD, x, y));
    runner run = finish_graph(graph, REFERENCE);
    resize_input(run, 0, SHAPE(LENGTH));
    run_once(run);
    assert_in_range(memory_of(run.session).arena_bytes, 0, 4 * LENGTH * sizeof(float));
    close_runner(run);
}

TEST(floats_on_the_way_to_a_shape_are_shape_arithmetic) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, ANY_RANK);
    ulna_tensor *sizes = cast(NODE(graph, ULNA_OP_SHAPE, INPUTS(x)), F32);
    add_output(filled(x, 1, cast(UNARY(FLOOR, WITH(MUL, sizes, 1.5)), I64)));
    runner run = finish_graph(graph, REFERENCE);
    assert_kernels(run.model,
                   "shape:shape shape:cast shape:binary shape:unary shape:cast reference:*");
    resize_input(run, 0, SHAPE(3, 4));
    assert_ok(ulna_session_prepare(run.session, &error), &error);
    assert_shape(&ulna_session_output(run.session, 0)->shape, SHAPE(4, 6));
    close_runner(run);
}

TEST(preparing_finds_a_shape_that_cached_steps_compute) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN));
    ulna_tensor *ones = filled(x, 1, NODE(graph, ULNA_OP_SHAPE, INPUTS(x)));
    ulna_tensor *count = cast(RESHAPE(REDUCE(SUM, ones, 0, 1), 1), I64);
    add_output(BINARY(ADD, reshaped_to(UNARY(NEG, x), count), cast(count, F32)));
    runner run = finish_graph(graph, (run_setup){.skip_passes = true});
    for (int64_t rows = 1; rows < 4; rows++) {
        resize_input(run, 0, SHAPE(rows, 5));
        assert_ok(ulna_session_prepare(run.session, &error), &error);
        assert_shape(&ulna_session_output(run.session, 0)->shape, SHAPE(5 * rows));
        assert_all(run_once(run), 5.0 * (double)rows);
    }
    close_runner(run);
}

static bool count_down(void *user) {
    return --*(int *)user < 0;
}

TEST(a_run_that_is_cancelled_at_any_point_keeps_nothing_wrong) {
    ulna_graph *graph = graph_of_sevens();
    offer_backend(graph, toy_backend());
    for (toy_memory memory = 0; memory < TOY_MEMORY_COUNT; memory++) {
        runner run = open_on_toy(graph, memory);
        ulna_status status = ULNA_ERROR_CANCELLED;
        for (int questions = 0; status == ULNA_ERROR_CANCELLED; questions++) {
            resize_input(run, 0, SHAPE(2, 100 + 50 * questions));
            ulna_session_set_cancel_fn(run.session, count_down, &(int){questions});
            status = ulna_session_run(run.session, &error);
            ulna_session_set_cancel_fn(run.session, NULL, NULL);
            assert_all(run_once(run), 7);
        }
        assert_ok(status, &error);
        close_runner(run);
    }
    ulna_graph_release(graph);
}

TEST(results_stay_in_a_memory_domain) {
    ulna_graph *graph = graph_of_sevens();
    offer_backend(graph, toy_backend());
    for (toy_memory memory = 0; memory < TOY_MEMORY_COUNT; memory++) {
        runner run = open_on_toy(graph, memory);
        for (int64_t i = 0; i < 8; i++) {
            resize_input(run, 0, SHAPE(1 + i % 2, 10 + i / 4 * 90));
            assert_int_equal(runs_kernel(run, "toy_multiply"), i % 4 == 0);
            assert_all(ulna_session_output(run.session, 0), 7);
            assert_all(run_once(run), 7);
        }
        close_runner(run);
    }
    ulna_graph_release(graph);
}

TEST(the_runtime_computes_what_no_listed_back_end_takes) {
    ulna_graph *graph = graph_of_sevens();
    offer_backend(graph, toy_backend());
    runner run = finish_graph(graph, (run_setup){.backends = "toy", .skip_passes = true});
    resize_input(run, 0, SHAPE(2, 3));
    assert_true(runs_kernel(run, "reference:broadcast"));
    assert_all(run_once(run), 7);
    close_runner(run);
}

static ulna_status zero_broadcasts(void *user, const ulna_step_info *step,
                                   const ulna_tensor *tensor, const ulna_value *value,
                                   ulna_error *failure) {
    (void)step, (void)failure;
    if (tensor->producer->op == ULNA_OP_BROADCAST) {
        memset(value->data, 0, value->size);
        ++*(int *)user;
    }
    return ULNA_OK;
}

TEST(an_observer_sees_them_in_each_run_and_its_changes_do_not_last) {
    runner run = finish_graph(graph_of_sevens(), (run_setup){.skip_passes = true});
    resize_input(run, 0, SHAPE(2, 3));
    assert_all(run_once(run), 7);
    int seen = 0;
    ulna_session_set_observer(run.session, zero_broadcasts, &seen);
    assert_all(run_once(run), 1);
    assert_all(run_once(run), 1);
    assert_int_equal(seen, 2);
    ulna_session_set_observer(run.session, NULL, NULL);
    assert_all(run_once(run), 7);
    close_runner(run);
}

TEST(bound_outputs_are_written_in_every_run) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN));
    add_output(filled(x, 2, dimension_of(x, 0)));
    /* This one is a view of a cached result, which must not move into the user's buffer. */
    add_output(reshaped_to(filled(x, 3, dimension_of(x, 0)), add_input(graph, I64, SHAPE(1))));
    runner run = finish_graph(graph, (run_setup){.skip_passes = true});
    resize_input(run, 0, SHAPE(2));
    feed_input(run, 1, SHAPE(1), REALS(2));
    assert_true(runs_kernel(run, "broadcast"));
    ulna_buffer *buffers[] = {new_buffer(FLOATS_OF(2)), new_buffer(FLOATS_OF(2))};
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = 0; i < 2; i++) {
            write_floats(buffers[i], REALS(0, 0));
            bind_output(run, i, buffers[(i + round) % 2], 0);
        }
        assert_false(runs_kernel(run, "broadcast"));
        assert_floats(buffers[round % 2], REALS(2, 2));
        assert_floats(buffers[1 - round % 2], REALS(3, 3));
    }
    ulna_buffer_release(buffers[0]);
    ulna_buffer_release(buffers[1]);
    close_runner(run);
}

TEST(a_loop_body_computes_them_once_for_all_its_rounds) {
    ulna_graph *graph = new_graph();
    int32_t test_index, body_index;
    const ulna_shape matrix = SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN);
    ulna_graph *test = new_subgraph(graph, &test_index), *body = new_subgraph(graph, &body_index);
    add_output(WITH(LESS, REDUCE(MAX, add_input(test, F32, matrix), 0, 1), 20));
    add_output(add_sevens(add_input(body, F32, matrix)));
    add_output(NODE(graph, ULNA_OP_WHILE, INPUTS(add_input(graph, F32, matrix)),
                    ATTRS(while, test_index, body_index)));
    runner run = finish_graph(graph, (run_setup){.skip_passes = true});
    for (int64_t width = 3; width < 5; width++) {
        resize_input(run, 0, SHAPE(2, width));
        kernel_log log = run_profiled(run.session);
        const char *first = strstr(log.text, "broadcast");
        assert_non_null(first);
        assert_null(strstr(first + 1, "broadcast"));
        assert_all(ulna_session_output(run.session, 0), 21);
    }
    close_runner(run);
}

/* Back ends are offered nodes whose operands are all constants, when those are too large to fold.
 */
TEST(random_graphs_of_constants_give_what_they_give_for_an_input) {
    for (uint64_t seed = 1; seed <= 100; seed++) {
        random_graph made = make_random_graph(seed);
        assert_ok(ulna_graph_set_input_shape(made.graph, 0, &made.shapes[0], &error), &error);
        runner expected = open_runner(made.graph, (run_setup){.skip_passes = true});
        const ulna_value *input = ulna_session_input(expected.session, 0);
        fill_random(input);
        ulna_tensor *x = ulna_graph_input(made.graph, 0), *constant;
        ulna_tensor_desc desc = ulna_tensor_describe(x);
        desc.size = sizeof desc;
        desc.data = input->data;
        assert_ok(ulna_graph_add_constant(made.graph, &desc, &constant, &error), &error);
        ulna_tensor_replace_uses(x, constant);
        runner actual = finish_graph(made.graph, (run_setup){.skip_passes = true});
        run_once(expected);
        run_once(actual);
        run_once(actual);
        for (size_t i = 0; i < ulna_session_output_count(actual.session); i++)
            assert_values_agree(ulna_session_output(actual.session, i),
                                ulna_session_output(expected.session, i), 1e-4);
        close_runner(actual);
        close_runner(expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_convolution_of_a_shape_runs_on_the_cpu_when_that_shape_changes),
        cmocka_unit_test(what_follows_from_constants_is_computed_once),
        cmocka_unit_test(only_the_last_of_a_chain_is_kept),
        cmocka_unit_test(floats_on_the_way_to_a_shape_are_shape_arithmetic),
        cmocka_unit_test(preparing_finds_a_shape_that_cached_steps_compute),
        cmocka_unit_test(a_run_that_is_cancelled_at_any_point_keeps_nothing_wrong),
        cmocka_unit_test(results_stay_in_a_memory_domain),
        cmocka_unit_test(the_runtime_computes_what_no_listed_back_end_takes),
        cmocka_unit_test(an_observer_sees_them_in_each_run_and_its_changes_do_not_last),
        cmocka_unit_test(bound_outputs_are_written_in_every_run),
        cmocka_unit_test(a_loop_body_computes_them_once_for_all_its_rounds),
        cmocka_unit_test(random_graphs_of_constants_give_what_they_give_for_an_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
