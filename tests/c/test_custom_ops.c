/* Operators that a user registers. */
#include <stdio.h>
#include <string.h>

#include "support/programs.h"

static ulna_error error;

/* repeat(x, count) gives x[0] + the node's option, `count` times, as int32. */
static ulna_status infer_repeat(void *user, ulna_call *call) {
    (void)user;
    int64_t count = (int64_t)ulna_value_get(call->inputs[1], 0);
    call->outputs[0]->shape = (ulna_shape){1, {count}};
    call->outputs[0]->type = ULNA_INT32;
    call->scratch_size = 100;
    return ULNA_OK;
}

static ulna_status run_repeat(void *user, ulna_call *call) {
    ++*(int *)user;
    memset(call->scratch, 0xff, call->scratch_size);
    double number = ulna_value_get(call->inputs[0], 0);
    if (number < 0) {
        snprintf(call->error->message, sizeof call->error->message, "%g is negative", number);
        return ULNA_ERROR_INVALID;
    }
    for (int64_t i = 0; i < call->outputs[0]->shape.dims[0]; i++)
        ulna_value_set(call->outputs[0], i, number + *(const int8_t *)call->attrs);
    return ULNA_OK;
}

static ulna_graph *graph_with_repeat(int *run_count) {
    ulna_runtime *runtime = new_runtime((ulna_runtime_options){0});
    ulna_custom_op op = {sizeof op, "repeat", infer_repeat, run_repeat, 1U << 1, run_count};
    assert_ok(ulna_runtime_register_op(runtime, &op, &error), &error);
    assert_fails(ulna_runtime_register_op(runtime, &op, &error), &error, "already registered");
    op.run = NULL;
    assert_fails(ulna_runtime_register_op(runtime, &op, &error), &error, "a kernel");
    return new_graph_in(runtime);
}

static ulna_status add_repeat(ulna_tensor *x, ulna_tensor *count, ulna_type type, ulna_tensor **y) {
    ulna_tensor_desc declared = {.size = sizeof declared, .type = type};
    assert_ok(ulna_graph_add_tensor(x->graph, &declared, y, &error), &error);
    ulna_node_desc desc = {sizeof desc,
                           ULNA_OP_CUSTOM,
                           "mine",
                           (int8_t[]){5},
                           1,
                           INPUTS(x, count),
                           .outputs = y,
                           .output_count = 1,
                           .custom_name = "repeat"};
    return ulna_graph_add_node(x->graph, &desc, &error);
}

TEST(its_rule_gives_shape_and_type_and_it_is_never_folded) {
    int run_count = 0;
    ulna_graph *graph = graph_with_repeat(&run_count);
    ulna_tensor *x = add_constant(graph, F32, SCALAR, REALS(1)), *y;
    assert_fails(add_repeat(x, INTEGERS(graph, 2), ULNA_FLOAT32, &y), &error,
                 "declared as float32");
    assert_ok(add_repeat(x, INTEGERS(graph, 2), ULNA_TYPE_UNKNOWN, &y), &error);
    assert_int_equal(y->type, ULNA_INT32);
    assert_shape(&y->shape, SHAPE(2));
    add_output(y);
    runner run = finish_graph(graph, (run_setup){.backends = "cpu"});
    assert_kernels(run.model, "custom:repeat");
    assert_value(run_once(run), SHAPE(2), REALS(6, 6));
    run_once(run);
    assert_int_equal(run_count, 2);
    close_runner(run);
}

TEST(its_shapes_may_depend_on_data_and_its_errors_name_the_node) {
    int run_count = 0;
    ulna_graph *graph = graph_with_repeat(&run_count);
    ulna_tensor *x = add_input(graph, F32, SCALAR), *y;
    assert_ok(add_repeat(x, plus(add_input(graph, I32, SCALAR), 1), ULNA_INT32, &y), &error);
    add_output(plus(y, 10));
    runner run = finish_graph(graph, (run_setup){0});
    assert_value(run_once(run), SHAPE(1), REALS(15));
    feed_input(run, 1, SCALAR, REALS(-9));
    assert_fails(ulna_session_run(run.session, &error), &error, "negative dimension");
    feed_input(run, 1, SCALAR, REALS(2));
    feed_input(run, 0, SCALAR, REALS(-1));
    assert_fails(ulna_session_run(run.session, &error), &error,
                 "node 'mine' (repeat): -1 is negative");
    assert_int_equal(error.status, ULNA_ERROR_INVALID);
    feed_input(run, 0, SCALAR, REALS(1));
    assert_value(run_once(run), SHAPE(3), REALS(16, 16, 16));
    close_runner(run);
}

TEST(another_runtime_does_not_know_it) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SCALAR), *y;
    assert_fails(add_repeat(x, x, ULNA_INT32, &y), &error, "'repeat' is not registered");
    ulna_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_rule_gives_shape_and_type_and_it_is_never_folded),
        cmocka_unit_test(its_shapes_may_depend_on_data_and_its_errors_name_the_node),
        cmocka_unit_test(another_runtime_does_not_know_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
