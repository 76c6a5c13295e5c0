/* What an input's contents or sizes cannot do to a session on the cpu back end. */
#include <fenv.h>
#include <string.h>

#include <ulna/memory.h>

#include "support/expressions.h"
#include "support/programs.h"

static ulna_error error;

/* `y` reads input 0, which has one index into an axis of 4. */
static void assert_indices_are_checked(ulna_tensor *y) {
    add_output(y);
    runner run = finish_graph(y->graph, (run_setup){.backends = "cpu"});
    const ulna_value *indices = ulna_session_input(run.session, 0);
    const double strays[] = {4, -5, INT32_MAX, INT32_MIN, 0x1p32, -0x1p63};
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++) {
        ulna_value_set(indices, 0, strays[i]);
        assert_int_equal(ulna_session_run(run.session, &error), ULNA_ERROR_INVALID);
        ulna_value_set(indices, 0, -4);
        run_once(run);
    }
    close_runner(run);
}

TEST(an_index_out_of_range_is_an_error_and_the_session_goes_on) {
    const ulna_op ops[] = {ULNA_OP_GATHER, ULNA_OP_GATHER_ND, ULNA_OP_GATHER_ELEMENTS,
                           ULNA_OP_SCATTER_ND, ULNA_OP_SCATTER_ELEMENTS};
    for (size_t i = 0; i < 2 * sizeof ops / sizeof *ops; i++) {
        ulna_op op = ops[i / 2];
        ulna_graph *graph = new_graph();
        ulna_tensor *indices = add_input(graph, i % 2 ? I32 : I64, SHAPE(1, 1));
        ulna_tensor *table = add_random(graph, F32, SHAPE(4, 1));
        bool scatters = op == ULNA_OP_SCATTER_ND || op == ULNA_OP_SCATTER_ELEMENTS;
        assert_indices_are_checked(
            scatters ? NODE(graph, op, INPUTS(table, indices, add_random(graph, F32, SHAPE(1, 1))))
                     : NODE(graph, op, INPUTS(table, indices)));
    }
}

TEST(an_embedding_in_blocks_checks_its_indices_too) {
    ulna_graph *graph = new_graph();
    ulna_tensor *indices = add_input(graph, I64, SHAPE(1));
    ulna_tensor *table = add_random(graph, PER_BLOCK(ULNA_INT4, 0.1F, 1, 16), SHAPE(4, 32));
    assert_indices_are_checked(NODE(graph, ULNA_OP_GATHER, INPUTS(table, indices), .result = F32));
}

TEST(the_bounds_of_a_slice_are_clamped) {
    ulna_graph *graph = new_graph();
    ulna_tensor *start = add_input(graph, I64, SHAPE(1)), *end = add_input(graph, I64, SHAPE(1));
    ulna_tensor *x = add_constant(graph, F32, SHAPE(3), REALS(1, 2, 3));
    add_output(NODE(graph, ULNA_OP_SLICE, INPUTS(x, start, end)));
    runner run = finish_graph(graph, (run_setup){.backends = "cpu"});
    feed_input(run, 0, SHAPE(1), REALS(-0x1p63));
    feed_input(run, 1, SHAPE(1), REALS(0x1p62));
    assert_value(run_once(run), SHAPE(3), REALS(1, 2, 3));
    feed_input(run, 0, SHAPE(1), REALS(0x1p62));
    assert_value(run_once(run), SHAPE(0), NO_REALS);
    close_runner(run);
}

TEST(constants_are_checked_although_the_input_has_an_open_rank) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, ANY_RANK), *three = add_random(graph, F32, SHAPE(3));
    ulna_tensor *filters = add_random(graph, F32, SHAPE(64, 1, 1, 3));
    ulna_tensor *matrix = add_random(graph, F32, SHAPE(3, 64));
    ASSERT_REFUSED(graph, "do not fit together", ULNA_OP_CONV, INPUTS(x, three));
    ASSERT_REFUSED(graph, "do not fit together", ULNA_OP_CONV, INPUTS(x, filters, three));
    ASSERT_REFUSED(graph, "do not fit together", ULNA_OP_MATMUL, INPUTS(x, matrix, three));

    /* With so many open ranks, only the run can tell. */
    add_output(NODE(graph, ULNA_OP_RECURRENT, INPUTS(x, matrix, three, NULL, x, x),
                    ATTRS(recurrent, .kind = ULNA_CELL_LSTM)));
    runner run = finish_graph(graph, (run_setup){.backends = "cpu"});
    assert_kernels(run.model, "reference:recurrent");
    assert_string_equal(ulna_model_step(run.model, 0)->backend, "runtime");
    assert_int_equal(ulna_session_run(run.session, &error), ULNA_ERROR_INVALID);
    close_runner(run);
}

/* The outer sum of an input with itself. */
static runner open_squaring(ulna_runtime_options options) {
    ulna_graph *graph = new_graph_with(options);
    ulna_tensor *column = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 1));
    add_output(BINARY(ADD, column, TRANSPOSE(column, 1, 0)));
    return finish_graph(graph, (run_setup){0});
}

TEST(the_memory_limit_holds_and_counts_only_what_is_in_use) {
    ulna_limits limits = {.size = sizeof limits, .memory_bytes = 1 << 20};
    runner run = open_squaring((ulna_runtime_options){.limits = &limits});
    for (int round = 0; round < 5; round++) {
        resize_input(run, 0, SHAPE(600, 1));
        assert_int_equal(ulna_session_run(run.session, &error), ULNA_ERROR_MEMORY);
        resize_input(run, 0, SHAPE(400, 1));
        assert_shape(&run_once(run)->shape, SHAPE(400, 400));
        ulna_session_trim(run.session);
    }
    close_runner(run);
}

TEST(the_memory_limit_counts_a_graphs_own_bookkeeping) {
    ulna_limits limits = {.size = sizeof limits, .memory_bytes = 1 << 20};
    ulna_runtime *runtime = new_runtime((ulna_runtime_options){.limits = &limits});
    for (int round = 0; round < 2; round++) {
        ulna_graph *graph;
        assert_ok(ulna_graph_create(runtime, &graph, &error), &error);
        ulna_tensor *x = add_input(graph, F32, SHAPE(1));
        size_t count = 0;
        while (count < 100000 &&
               try_add_node(graph, (node_spec){ULNA_OP_UNARY, INPUTS(x)}, &x, &error) == ULNA_OK)
            count++;
        assert_int_equal(error.status, ULNA_ERROR_MEMORY);
        assert_in_range(count, 500, 10000);
        ulna_graph_release(graph);
    }
    ulna_runtime_release(runtime);
}

TEST(nodes_of_one_name_share_it) {
    static char name[100000];
    memset(name, 'n', sizeof name - 1);
    ulna_limits limits = {.size = sizeof limits, .memory_bytes = 4 << 20};
    ulna_runtime *runtime = new_runtime((ulna_runtime_options){.limits = &limits});
    ulna_graph *graph;
    assert_ok(ulna_graph_create(runtime, &graph, &error), &error);
    ulna_tensor *x = add_input(graph, F32, SHAPE(1));
    for (int i = 0; i < 200; i++)
        x = NODE(graph, ULNA_OP_UNARY, INPUTS(x), .name = name);
    add_output(x);
    close_runner(open_runner(graph, REFERENCE));
    assert_string_equal(x->producer->name, name);
    ulna_graph_release(graph);
    ulna_runtime_release(runtime);
}

TEST(changing_shapes_leave_memory_flat) {
    ledger counts = {0};
    ulna_allocator allocator = ledger_allocator(&counts);
    runner run = open_squaring((ulna_runtime_options){.allocator = &allocator});
    size_t settled = 0;
    for (int i = 0; i < 20000; i++) {
        resize_input(run, 0, SHAPE(i * 7 % 23, 1));
        run_once(run);
        settled = i < 100 ? counts.bytes_held : settled;
    }
    assert_int_equal(counts.bytes_held, settled);
    close_runner(run);
}

TEST(the_callers_floating_point_mode_neither_matters_nor_changes) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(5));
    ulna_tensor *folded = UNARY(LOG, scalar_for(x, 0));
    add_output(BINARY(DIV, scalar_for(x, 1), x));
    add_output(BINARY(MUL, folded, x));
    const float numbers[] = {0, 1e-40F, INFINITY, NAN, 25};

    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
#ifdef __GLIBC__
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#endif
    runner run = open_runner(graph, (run_setup){.backends = "cpu"});
    assert_ok(ulna_session_set_input(run.session, 0, numbers, sizeof numbers, &error), &error);
    const float *inverses = run_once(run)->data;
    int rounding = fegetround(), raised = fetestexcept(FE_ALL_EXCEPT);
    fesetenv(FE_DFL_ENV);

    assert_int_equal(rounding, FE_UPWARD);
    assert_int_equal(raised, 0);
    assert_true(isinf(inverses[0]) && isinf(inverses[1]) && inverses[2] == 0 && isnan(inverses[3]));
    assert_true(inverses[4] == 0.04F); /* which lies below 1/25 */
    close_runner(run);
    ulna_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_out_of_range_is_an_error_and_the_session_goes_on),
        cmocka_unit_test(an_embedding_in_blocks_checks_its_indices_too),
        cmocka_unit_test(the_bounds_of_a_slice_are_clamped),
        cmocka_unit_test(constants_are_checked_although_the_input_has_an_open_rank),
        cmocka_unit_test(the_memory_limit_holds_and_counts_only_what_is_in_use),
        cmocka_unit_test(the_memory_limit_counts_a_graphs_own_bookkeeping),
        cmocka_unit_test(nodes_of_one_name_share_it),
        cmocka_unit_test(changing_shapes_leave_memory_flat),
        cmocka_unit_test(the_callers_floating_point_mode_neither_matters_nor_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
