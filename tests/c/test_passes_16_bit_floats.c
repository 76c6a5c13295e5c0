/* Networks of 16-bit floats, on a back end that works in float32. */
#include "support/rewrites.h"
#include "support/testing.h"
#include "support/variants.h"

#define F16 PLAIN(ULNA_FLOAT16)

static void assert_runs_as(ulna_graph *graph, const char *backends, const char *kernels) {
    assert_matches_reference(
        graph, (run_setup){.backends = backends, .tolerance = 4e-3, .kernels = kernels});
}

static ulna_tensor *dense(ulna_tensor *x, int64_t columns) {
    int64_t depth = x->shape.dims[x->shape.rank - 1];
    return matmul_of(x, random_for(x, encoding_of(x), SHAPE(depth, columns), -0.1, 0.1));
}

TEST(only_the_ends_convert_and_the_weights_stay_small) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F16, SHAPE(3, 256));
    ulna_tensor **parts = split_of(UNARY(TANH, dense(x, 256)), 1, 2);
    add_output(softmax_of(dense(BINARY(MUL, parts[0], parts[1]), 5), -1));
    assert_runs_as(graph, "cpu",
                   "elementwise matmul_compressed *split elementwise matmul* softmax*");
    assert_runs_as(graph, "reference,cpu", "reference:matmul *");
    ulna_graph_release(graph);
}

TEST(a_table_is_widened_after_its_rows_are_picked) {
    ulna_graph *graph = new_graph();
    ulna_tensor *indices = WITH(REM, add_input(graph, I32, SHAPE(4)), 50);
    ulna_tensor *rows =
        NODE(graph, ULNA_OP_GATHER, INPUTS(add_random(graph, F16, SHAPE(50, 8)), indices));
    add_output(converted(dense(rows, 20), F32));
    assert_runs_as(graph, "cpu", "* gather elementwise matmul*");
    ulna_graph_release(graph);
}

TEST(outputs_keep_their_types) {
    for (int i = 0; i < 2; i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *y = dense(add_input(graph, i ? PLAIN(ULNA_BFLOAT16) : F16, SHAPE(2, 4)), 3);
        add_output(y);
        add_output(WITH(GREATER, UNARY(EXP, y), 100));
        add_output(NODE(graph, ULNA_OP_SHAPE, INPUTS(y)));
        assert_runs_as(graph, "cpu", "* matmul *");
        ulna_graph_release(graph);
    }
}

TEST(a_graph_without_gemms_keeps_its_rounding) {
    ulna_graph *graph = new_graph();
    add_output(rounded(add_input(graph, F32, SHAPE(99)), F16));
    assert_matches_reference(graph, (run_setup){.backends = "cpu", .tolerance = 1e-9});
    ulna_graph_release(graph);
}

static ulna_tensor *cast_to(ulna_tensor *x, encoding form) {
    return NODE(x->graph, ULNA_OP_CAST, INPUTS(x), .result = form);
}

TEST(the_models_own_casts_still_overflow) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(3, 8));
    ulna_tensor *y = dense(cast_to(x, F16), 8);
    ulna_tensor *large = WITH(MUL, WITH(ADD, cast_to(y, F32), 5), 1e5);
    add_output(cast_to(cast_to(large, F16), F32));
    add_output(WITH(MUL, RESHAPE(cast_to(WITH(ADD, large, 1), F16), -1), 1e-3));
    add_output(cast_to(BINARY(ADD, y, cast_to(scalar_for(x, -1e9), F16)), F32));
    assert_runs_as(graph, "cpu", NULL);
    ulna_graph_release(graph);
}

TEST(a_cast_that_cannot_overflow_is_only_rounding) {
    ulna_graph *graph = new_graph();
    ulna_tensor *scores = dense(add_input(graph, F16, SHAPE(3, 8)), 8);
    add_output(cast_to(dense(cast_to(softmax_of(cast_to(scores, F32), -1), F16), 4), F32));
    assert_runs_as(graph, "cpu", "elementwise matmul softmax matmul");
    ulna_graph_release(graph);
}

TEST(a_node_with_no_kernel_for_16_bits_is_widened) {
    ulna_graph *graph = new_graph();
    add_output(NODE(graph, ULNA_OP_CUMULATE,
                    INPUTS(add_input(graph, F16, SHAPE(99)), INTEGERS(graph, 0))));
    assert_runs_as(graph, "cpu", "elementwise cumulate elementwise");
    ulna_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_ends_convert_and_the_weights_stay_small),
        cmocka_unit_test(a_table_is_widened_after_its_rows_are_picked),
        cmocka_unit_test(outputs_keep_their_types),
        cmocka_unit_test(a_graph_without_gemms_keeps_its_rounding),
        cmocka_unit_test(the_models_own_casts_still_overflow),
        cmocka_unit_test(a_cast_that_cannot_overflow_is_only_rounding),
        cmocka_unit_test(a_node_with_no_kernel_for_16_bits_is_widened),
    };
    leave_out_isa("neonfp16"); /* whose work in float16 test_cpu_f16.c checks */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
