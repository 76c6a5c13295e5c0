/* Resetting single variables, copying state, and cancelling by a function. */
#include <ulna/state.h>

#include "support/expressions.h"
#include "support/programs.h"
#include "support/testing.h"

static ulna_error error;

/* Each output counts the runs, in a variable of its own. */
static runner open_counters(int count) {
    ulna_graph *graph = new_graph();
    for (int i = 0; i < count; i++) {
        ulna_tensor_desc desc = {sizeof desc, .type = ULNA_FLOAT32, .shape = SHAPE(1)};
        int32_t index = 0;
        assert_ok(ulna_graph_add_variable(graph, &desc, &index, &error), &error);
        ulna_tensor *runs = plus(NODE(graph, ULNA_OP_READ_VARIABLE, ATTRS(variable, index)), 1);
        ulna_node_desc assignment = {sizeof assignment,
                                     .op = ULNA_OP_ASSIGN_VARIABLE,
                                     .inputs = &runs,
                                     .input_count = 1,
                                     .attrs = &(ulna_variable_attrs){index},
                                     .attrs_size = sizeof(ulna_variable_attrs)};
        assert_ok(ulna_graph_add_node(graph, &assignment, &error), &error);
        add_output(runs);
    }
    return finish_graph(graph, (run_setup){0});
}

static void assert_counts(runner run, double first, double second) {
    assert_value(run_once(run), SHAPE(1), REALS(first));
    assert_value(ulna_session_output(run.session, 1), SHAPE(1), REALS(second));
}

TEST(one_variable_is_reset_and_all_are_copied) {
    runner run = open_counters(2), heir = open_counters(2), stranger = open_counters(1);
    assert_counts(run, 1, 1);
    assert_ok(ulna_session_reset_variable(run.session, 1, &error), &error);
    assert_counts(run, 2, 1);
    assert_ok(ulna_session_copy_state(heir.session, run.session, &error), &error);
    assert_counts(heir, 3, 2);
    assert_counts(run, 3, 2);
    assert_fails(ulna_session_reset_variable(run.session, 2, &error), &error, "no variable 2");
    assert_fails(ulna_session_copy_state(run.session, stranger.session, &error), &error,
                 "one graph");
    close_runner(run);
    close_runner(heir);
    close_runner(stranger);
}

static bool tries_to_run_again(void *session) {
    assert_fails(ulna_session_run(session, &error), &error, "in a run already");
    return true;
}

TEST(a_function_cancels_runs_until_it_is_taken_off) {
    runner run = open_counters(2);
    ulna_session_set_cancel_fn(run.session, tries_to_run_again, run.session);
    assert_int_equal(ulna_session_run(run.session, &error), ULNA_ERROR_CANCELLED);
    ulna_session_set_cancel_fn(run.session, NULL, NULL);
    assert_counts(run, 1, 1);
    close_runner(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_variable_is_reset_and_all_are_copied),
        cmocka_unit_test(a_function_cancels_runs_until_it_is_taken_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
