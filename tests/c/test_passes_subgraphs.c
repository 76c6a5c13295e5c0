/* Branches and loops whose course is known. */
#include "graph/graph.h"
#include "support/rewrites.h"

static ulna_graph *add_subgraph(ulna_graph *graph, int32_t *index) {
    ulna_graph *subgraph = NULL;
    ulna_error error;
    assert_ok(ulna_graph_add_subgraph(graph, &subgraph, index, &error), &error);
    return subgraph;
}

/* The sine of x if `condition` holds, and else its cosine. */
static ulna_tensor *branch(ulna_tensor *condition, ulna_tensor *x) {
    int32_t indices[2];
    for (int i = 0; i < 2; i++) {
        ulna_tensor *inner = add_input(add_subgraph(x->graph, &indices[i]), F32, x->shape);
        add_output(i == 0 ? UNARY(SIN, inner) : UNARY(COS, inner));
    }
    return NODE(x->graph, ULNA_OP_IF, INPUTS(condition, x), ATTRS(if, indices[0], indices[1]));
}

TEST(a_known_branch_is_inlined_and_its_subgraphs_emptied) {
    for (int width = 3; width <= 4; width++) {
        ulna_tensor *x = BEGIN(DYNAMIC, width);
        runner run = optimize(branch(WITH(EQUAL, dimension_of(x, 1), 3), x));
        assert_operators(run, width == 3 ? "sin" : "cos");
        assert_int_equal(ulna_model_step_count(run.model), 1);
        close_runner(run);
    }
}

TEST(a_branch_on_a_dynamic_dimension_stays) {
    ulna_tensor *x = BEGIN(DYNAMIC, 3);
    assert_stays(branch(WITH(EQUAL, dimension_of(x, 0), 1), x));
}

/* Multiplies x by `matrix`, which is passed as an argument, `rounds` times. */
static ulna_tensor *loop(ulna_tensor *x, ulna_tensor *matrix, ulna_tensor *rounds) {
    int32_t indices[2];
    for (int i = 0; i < 2; i++) {
        ulna_graph *graph = add_subgraph(x->graph, &indices[i]);
        ulna_tensor *state = add_input(graph, F32, x->shape);
        ulna_tensor *left = add_input(graph, I64, SHAPE(1));
        ulna_tensor *weights = add_input(graph, F32, matrix->shape);
        if (i == 1)
            add_output(matmul_of(state, weights));
        add_output(i == 0 ? WITH(GREATER, left, 0) : WITH(SUB, left, 1));
    }
    return NODE(x->graph, ULNA_OP_WHILE, INPUTS(x, rounds, matrix),
                ATTRS(while, indices[0], indices[1]), .result_count = 2);
}

TEST(a_loop_of_one_round_at_most_is_inlined) {
    static const char *const expected[] = {"", "matmul", "while"};
    for (int rounds = 0; rounds < 3; rounds++) {
        ulna_tensor *x = BEGIN(2, 9);
        assert_becomes(loop(x, WEIGHTS(x, 9, 9), SIZE(x, rounds)), expected[rounds]);
    }
    ulna_tensor *x = BEGIN(DYNAMIC, 9);
    assert_stays(loop(x, WEIGHTS(x, 9, 9), dimension_of(x, 0)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_branch_is_inlined_and_its_subgraphs_emptied),
        cmocka_unit_test(a_branch_on_a_dynamic_dimension_stays),
        cmocka_unit_test(a_loop_of_one_round_at_most_is_inlined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
