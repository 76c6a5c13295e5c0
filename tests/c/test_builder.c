/* Building graphs through the public API, and what validation refuses. */
#include <string.h>

#include "support/programs.h"

static ulna_error error;

static ulna_status try_input(ulna_graph *graph, ulna_tensor_desc desc) {
    ulna_tensor *tensor;
    desc.size = sizeof desc;
    return ulna_graph_add_input(graph, &desc, &tensor, &error);
}

TEST(shapes_and_types_are_inferred_as_nodes_are_added) {
    ulna_graph *graph = new_graph();
    ulna_tensor *a = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 1, 3));
    ulna_tensor *less = binary(ULNA_BINARY_LESS, a, add_input(graph, F32, SHAPE(2, 1)));
    assert_shape(&less->shape, SHAPE(ULNA_UNKNOWN, 2, 3));
    assert_int_equal(less->type, ULNA_BOOL);
    assert_ptr_equal(ulna_graph_first_node(graph), less->producer);
    assert_ptr_equal(a->first_use->node, less->producer);
    assert_shape(&unary(ULNA_UNARY_ABS, add_input(graph, F32, ANY_RANK))->shape, ANY_RANK);
    assert_string_equal(ulna_graph_format(graph), "builder");
    ulna_graph_release(graph);
}

TEST(bad_tensors_are_refused) {
    ulna_graph *graph = new_graph();
    const float scales[] = {1, 2}, zero = 0;
    const struct {
        ulna_tensor_desc desc;
        const char *message;
    } cases[] = {
        {{.name = "x"}, "'x' needs a type"},
        {{.type = 99}, "99 is not a type"},
        {{.type = ULNA_INT8, .shape.rank = 9}, "rank 9"},
        {{.type = ULNA_INT8, .shape = SHAPE(2, -3)}, "negative dimension"},
        {{.type = ULNA_INT8, .shape = SHAPE(INT64_C(1) << 40, 0, INT64_C(1) << 40)}, "too many"},
        {{.type = ULNA_FLOAT32, .quant = {1, .scales = scales}}, "cannot be quantized"},
        {{.type = ULNA_INT8, .quant = {1, .scales = &zero}}, "scale is 0"},
        {{.type = ULNA_INT8, .quant = {1}}, "incomplete"},
        {{.type = ULNA_INT8, .quant = {1, 0, 0, scales, (int32_t[]){200}}}, "zero point 200"},
        {{.name = "w", .type = ULNA_INT8, .shape = SHAPE(3), .quant = {2, .scales = scales}},
         "tensor 'w'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(try_input(graph, cases[i].desc), &error, cases[i].message);
    assert_int_equal(ulna_graph_input_count(graph), 0);
    ulna_graph_release(graph);
}

TEST(bad_nodes_are_refused_by_name) {
    ulna_graph *graph = new_graph(), *other = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(2));
    ASSERT_REFUSED(graph, "not an operator", 0x7777, INPUTS(x));
    ASSERT_REFUSED(graph, "node 'sum' (binary): has 1 inputs, but needs 2", ULNA_OP_BINARY,
                   .name = "sum", INPUTS(x));
    ASSERT_REFUSED(graph, "takes at most 1", ULNA_OP_UNARY, INPUTS(x, x));
    ASSERT_REFUSED(graph, "input 1 is missing", ULNA_OP_BINARY, INPUTS(x, NULL));
    ASSERT_REFUSED(graph, "kind cannot be 999", ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, 999));
    ASSERT_REFUSED(graph, "another graph", ULNA_OP_UNARY, INPUTS(add_input(other, F32, SCALAR)));
    ASSERT_REFUSED(graph, "does not apply", ULNA_OP_UNARY, INPUTS(x),
                   .layout = ULNA_CHANNELS_FIRST);
    ASSERT_REFUSED(graph, "does not know", ULNA_OP_BINARY, INPUTS(x, x), .attrs = (int32_t[]){0, 1},
                   .attrs_size = 8);
    assert_null(ulna_graph_first_node(graph));
    ulna_graph_release(graph);
    ulna_graph_release(other);
}

TEST(a_refused_node_leaves_no_trace) {
    ulna_graph *graph = new_graph();
    ulna_tensor *a = add_input(graph, F32, SHAPE(2)), *b = add_input(graph, F32, SHAPE(3)), *y;
    ulna_tensor_desc declared = {.size = sizeof declared, .name = "y"};
    assert_ok(ulna_graph_add_tensor(graph, &declared, &y, &error), &error);
    ulna_node_desc desc = {sizeof desc, ULNA_OP_BINARY, INPUTS(a, b), .outputs = &y,
                           .output_count = 1};
    assert_fails(ulna_graph_add_node(graph, &desc, &error), &error, "[2]");
    assert_int_equal(a->use_count + b->use_count, 0);
    assert_int_equal(y->type, ULNA_TYPE_UNKNOWN);
    assert_fails(ulna_graph_add_output(graph, y, NULL, &error), &error, "nothing computes");
    ASSERT_REFUSED(graph, "before anything computes it", ULNA_OP_UNARY, INPUTS(y));

    desc.inputs = (ulna_tensor *[]){b, b};
    assert_ok(ulna_graph_add_node(graph, &desc, &error), &error);
    assert_shape(&y->shape, SHAPE(3));
    assert_fails(ulna_graph_add_node(graph, &desc, &error), &error, "already has a value");
    assert_int_equal(b->use_count, 2);
    ulna_graph_release(graph);
}

TEST(constants_are_copied_unless_borrowed) {
    ulna_graph *graph = new_graph();
    float data[] = {1, 2};
    ulna_tensor *copied, *borrowed;
    ulna_tensor_desc desc = {sizeof desc, "w", ULNA_FLOAT32, SHAPE(2), .data = data};
    assert_ok(ulna_graph_add_constant(graph, &desc, &copied, &error), &error);
    desc.borrow_data = true;
    assert_ok(ulna_graph_add_constant(graph, &desc, &borrowed, &error), &error);
    assert_ptr_equal(borrowed->data, data);
    assert_ptr_not_equal(copied->data, data);
    assert_memory_equal(copied->data, data, sizeof data);
    desc.data = NULL;
    assert_fails(ulna_graph_add_constant(graph, &desc, &copied, &error), &error, "has no data");
    ulna_graph_release(graph);
}

TEST(an_input_shape_can_be_declared_anew) {
    ulna_graph *graph = new_graph();
    ulna_tensor *y = binary(ULNA_BINARY_ADD, add_input(graph, F32, SHAPE(4, 3)),
                            add_random(graph, F32, SHAPE(3)));
    add_output(y);
    assert_fails(ulna_graph_set_input_shape(graph, 0, &SHAPE(4, 5), &error), &error, "[4,5]");
    assert_shape(&y->shape, SHAPE(4, 3));
    assert_ok(ulna_graph_set_input_shape(graph, 0, &SHAPE(ULNA_UNKNOWN, 3), &error), &error);
    assert_shape(&y->shape, SHAPE(ULNA_UNKNOWN, 3));
    assert_fails(ulna_graph_set_input_hint(graph, 0, &SHAPE(2, 2), &error), &error, "declared as");

    runner run = finish_graph(graph, REFERENCE);
    assert_shape(&ulna_session_input(run.session, 0)->shape, SHAPE(4, 3));
    close_runner(run);
}

TEST(compiling_leaves_the_graph_as_it_was) {
    ulna_graph *graph = new_graph();
    ulna_tensor *w = add_constant(graph, F32, SHAPE(2), REALS(1, 2));
    ulna_tensor *folded = unary(ULNA_UNARY_NEG, w);
    add_output(binary(ULNA_BINARY_MUL, add_input(graph, F32, SHAPE(2)), folded));
    for (int round = 0; round < 2; round++) {
        runner run = open_runner(graph, (run_setup){0});
        feed_input(run, 0, SHAPE(2), REALS(3, 4));
        assert_value(run_once(run), SHAPE(2), REALS(-3, -8));
        close_runner(run);
        assert_false(folded->is_constant);
        assert_non_null(w->data);
    }
    ulna_graph_release(graph);
}

TEST(structs_may_be_shorter_or_longer_than_this_release_knows) {
    struct {
        ulna_runtime_options known;
        void *later;
    } options;
    ulna_runtime *runtime;
    memset(&options, 0xff, sizeof options);
    options.known.size = sizeof(size_t);
    assert_ok(ulna_runtime_create(&options.known, &runtime, &error), &error);
    ulna_runtime_release(runtime);

    options.known = (ulna_runtime_options){.size = sizeof options};
    assert_fails(ulna_runtime_create(&options.known, &runtime, &error), &error, "does not know");
    options.later = NULL;
    assert_ok(ulna_runtime_create(&options.known, &runtime, &error), &error);
    ulna_runtime_release(runtime);

    options.known.size = 0;
    assert_fails(ulna_runtime_create(&options.known, &runtime, &error), &error,
                 "set it to sizeof(ulna_runtime_options)");
    assert_int_equal(ulna_runtime_create(&options.known, &runtime, NULL), ULNA_ERROR_ARGUMENT);
}

TEST(short_attributes_are_extended_with_zeros) {
    ulna_graph *graph = new_graph();
    const int32_t kind = ULNA_UNARY_LINEAR;
    ulna_tensor *y = NODE(graph, ULNA_OP_UNARY, INPUTS(add_input(graph, F32, SCALAR)),
                          .attrs = &kind, .attrs_size = sizeof kind);
    assert_memory_equal(y->producer->attrs, &(ulna_unary_attrs){.kind = ULNA_UNARY_LINEAR},
                        sizeof(ulna_unary_attrs));
    ulna_graph_release(graph);
}

static ulna_graph *limited_graph(ulna_limits limits) {
    limits.size = sizeof limits;
    return new_graph_with((ulna_runtime_options){.limits = &limits});
}

TEST(the_node_limit_holds) {
    ulna_graph *graph = limited_graph((ulna_limits){.nodes = 2});
    ulna_tensor *y = plus(plus(add_input(graph, F32, SCALAR), 1), 1);
    ASSERT_REFUSED(graph, "limit of 2 nodes", ULNA_OP_UNARY, INPUTS(y));
    ulna_graph_release(graph);
}

TEST(the_tensor_limit_holds_for_inputs_and_results) {
    ulna_graph *graph = limited_graph((ulna_limits){.tensor_bytes = 400});
    ulna_tensor *column = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 1));
    add_output(binary(ULNA_BINARY_ADD, column, add_input(graph, F32, SHAPE(10))));
    runner run = finish_graph(graph, REFERENCE);
    assert_fails(ulna_session_resize_input(run.session, 0, &SHAPE(101, 1), &error), &error,
                 "above the limit of 400");
    resize_input(run, 0, SHAPE(11, 1));
    assert_int_equal(ulna_session_run(run.session, &error), ULNA_ERROR_LIMIT);
    resize_input(run, 0, SHAPE(10, 1));
    assert_shape(&run_once(run)->shape, SHAPE(10, 10));
    close_runner(run);
}

TEST(the_loop_limit_counts_each_run_anew) {
    ulna_graph *graph = limited_graph((ulna_limits){.loop_iterations = 5});
    ulna_tensor *x = add_input(graph, F32, SCALAR);
    add_output(add_doubling_loop(x, add_input(graph, I32, SCALAR)));
    runner run = finish_graph(graph, REFERENCE);
    feed_input(run, 0, SCALAR, REALS(1));
    feed_input(run, 1, SCALAR, REALS(6));
    assert_fails(ulna_session_run(run.session, &error), &error, "5 loop iterations");
    feed_input(run, 1, SCALAR, REALS(5));
    assert_value(run_once(run), SCALAR, REALS(32));
    assert_value(run_once(run), SCALAR, REALS(32));
    close_runner(run);
}

static ulna_status try_call(ulna_graph *caller, int32_t callee) {
    ulna_node_desc desc = {sizeof desc, ULNA_OP_CALL_ONCE, ATTRS(call_once, callee)};
    return ulna_graph_add_node(caller, &desc, &error);
}

TEST(subgraphs_neither_recurse_nor_nest_too_deep) {
    ulna_graph *graph = limited_graph((ulna_limits){.nesting = 2});
    int32_t first, second, third;
    ulna_graph *inner = new_subgraph(graph, &first), *middle = new_subgraph(graph, &second),
               *outer = new_subgraph(graph, &third);
    assert_fails(try_call(inner, first), &error, "cannot call subgraph 1");
    assert_fails(try_call(inner, 0), &error, "cannot call subgraph 0");
    assert_fails(try_call(inner, 7), &error, "cannot call subgraph 7");
    assert_ok(try_call(middle, first), &error);
    assert_fails(try_call(inner, second), &error, "cannot change once a node refers to it");
    assert_ok(try_call(outer, second), &error);
    assert_fails(try_call(graph, third), &error, "nested more than 2 deep");
    ulna_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_and_types_are_inferred_as_nodes_are_added),
        cmocka_unit_test(bad_tensors_are_refused),
        cmocka_unit_test(bad_nodes_are_refused_by_name),
        cmocka_unit_test(a_refused_node_leaves_no_trace),
        cmocka_unit_test(constants_are_copied_unless_borrowed),
        cmocka_unit_test(an_input_shape_can_be_declared_anew),
        cmocka_unit_test(compiling_leaves_the_graph_as_it_was),
        cmocka_unit_test(structs_may_be_shorter_or_longer_than_this_release_knows),
        cmocka_unit_test(short_attributes_are_extended_with_zeros),
        cmocka_unit_test(the_node_limit_holds),
        cmocka_unit_test(the_tensor_limit_holds_for_inputs_and_results),
        cmocka_unit_test(the_loop_limit_counts_each_run_anew),
        cmocka_unit_test(subgraphs_neither_recurse_nor_nest_too_deep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
