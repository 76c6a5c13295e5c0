/* Plain integers, lookups, top-k, sampling and computed weights on the default device, against the
 * reference. The arguments are patterns for the names of the tests to run, and to skip. */
#include "checks.h"

/* From a step of its own, so that what reads them is not worked out ahead of the run. */
static ulna_tensor *extreme_integers(ulna_graph *graph) {
    const int64_t numbers[] = {INT64_MIN, INT64_MAX, -7, 7, 0, -1, (INT64_C(1) << 40) + 1};
    return CONCAT(0, add_integers(graph, SHAPE(7), numbers), add_input(graph, I64, SHAPE(2)));
}

static ulna_tensor *cast_to(ulna_tensor *x, ulna_type type) {
    return NODE(x->graph, ULNA_OP_CAST, INPUTS(x), .result = PLAIN(type));
}

TEST(every_integer_operator_is_exact) {
    static const ulna_binary_kind kinds[] = {
        ULNA_BINARY_ADD,        ULNA_BINARY_SUB,         ULNA_BINARY_MUL,   ULNA_BINARY_DIV,
        ULNA_BINARY_FLOOR_DIV,  ULNA_BINARY_MOD,         ULNA_BINARY_REM,   ULNA_BINARY_MIN,
        ULNA_BINARY_MAX,        ULNA_BINARY_AND,         ULNA_BINARY_OR,    ULNA_BINARY_XOR,
        ULNA_BINARY_SHIFT_LEFT, ULNA_BINARY_SHIFT_RIGHT, ULNA_BINARY_EQUAL, ULNA_BINARY_LESS,
    };
    const size_t count = sizeof kinds / sizeof *kinds;
    ulna_graph *graph = new_graph();
    ulna_tensor *a = extreme_integers(graph);
    ulna_tensor *b = add_integers(graph, SHAPE(5, 1), (int64_t[]){-1, 2, -3, 64, INT64_MIN});
    for (size_t i = 0; i < count; i++)
        add_output(NODE(graph, ULNA_OP_BINARY, INPUTS(a, b), ATTRS(binary, kinds[i])));
    add_output(UNARY(ABS, a));
    add_output(UNARY(SIGN, a));
    add_output(UNARY(NOT, a));
    CHECK(clamp_of(a, -INFINITY, 5), 1 + count + 4, USUAL);
}

TEST(integers_are_cast_and_moved) {
    ulna_graph *graph = new_graph();
    ulna_tensor *a = extreme_integers(graph);
    ulna_tensor *floats =
        add_given_floats(graph, SHAPE(6), REALS(NAN, -2.9, 300.5, 1e30, -1e30, 0));
    add_output(cast_to(floats, ULNA_UINT8));
    add_output(NODE(graph, ULNA_OP_SELECT, INPUTS(cast_to(a, ULNA_BOOL), a, INTEGERS(graph, 9))));
    add_output(NODE(graph, ULNA_OP_GATHER, INPUTS(a, INTEGERS(graph, 6, 0, -1))));
    CHECK(TRANSPOSE(RESHAPE(a, 3, 3), 1, 0), 8, USUAL);
}

TEST(positions_keep_their_digits_under_fast_math) {
    ulna_graph *graph = new_graph();
    ulna_tensor *positions =
        CONCAT(0, INTEGERS(graph, 4099, 70001), add_input(graph, I64, SHAPE(1)));
    ulna_tensor *angles = WITH(MUL, cast_to(positions, ULNA_FLOAT32), 0.5);
    add_output(UNARY(COS, angles));
    CHECK(UNARY(SIN, angles), 5, .fast_math = true);
}

TEST(elements_and_slices_are_looked_up) {
    ulna_tensor *x = input(F32, SHAPE(2, 5, 4));
    ulna_graph *graph = x->graph;
    ulna_tensor *indices =
        add_integers(graph, SHAPE(2, 2, 2), (int64_t[]){4, 0, -1, 2, 1, 3, 0, -4});
    add_output(NODE(graph, ULNA_OP_GATHER_ELEMENTS, INPUTS(x, indices), ATTRS(gather, .axis = 1)));
    add_output(NODE(graph, ULNA_OP_GATHER_ND, INPUTS(x, indices), ATTRS(gather, .batch_dims = 1)));
    CHECK(NODE(graph, ULNA_OP_GATHER_ND,
               INPUTS(x, add_integers(graph, SHAPE(2, 2), (int64_t[]){1, 4, 0, -2}))),
          3, USUAL);
}

static void check_top_k(ulna_tensor *x, int64_t k, ulna_top_k_attrs attrs, size_t steps) {
    ulna_tensor *results[2] = {NULL};
    ulna_tensor *inputs[] = {x, INTEGERS(x->graph, k)};
    ulna_node_desc desc = {
        sizeof desc,        ULNA_OP_TOP_K,     .inputs = inputs, .input_count = 2,
        .outputs = results, .output_count = 2, .attrs = &attrs,  .attrs_size = sizeof attrs};
    assert_int_equal(ulna_graph_add_node(x->graph, &desc, NULL), ULNA_OK);
    add_output(results[0]);
    CHECK(results[1], steps, USUAL);
}

TEST(the_top_k_come_in_order_among_equals) {
    check_top_k(input(INT8, SHAPE(2, 700, 3)), 37, (ulna_top_k_attrs){1}, 1);
    for (int64_t k = 4; k <= 8; k += 4)
        check_top_k(add_given_floats(new_graph(), SHAPE(8),
                                     REALS(0, NAN, -0.0, INFINITY, -1, -NAN, 0, -INFINITY)),
                    k, (ulna_top_k_attrs){0, .smallest = k == 4}, 2);
}

TEST(every_kind_of_grid_is_sampled) {
    for (int i = 0; i < 9; i++) {
        ulna_tensor *x = input(F32, SHAPE(2, 3, 5, 3 + i % 2));
        CHECK(NODE(x->graph, ULNA_OP_GRID_SAMPLE,
                   INPUTS(x, WITH(MUL, add_input(x->graph, F32, SHAPE(2, 4, 3, 2)), 2)),
                   ATTRS(grid_sample, i % 2, i % 3, i / 3)),
              2, USUAL);
    }
}

TEST(weights_may_be_computed) {
    for (int is_integer = 0; is_integer < 2; is_integer++) {
        const encoding form = is_integer ? I32 : F32;
        ulna_tensor *x = input(form, SHAPE(2, 5, 6, 8));
        CHECK(NODE(x->graph, ULNA_OP_CONV,
                   INPUTS(x, add_input(x->graph, form, SHAPE(6, 4, 2, 3)),
                          add_input(x->graph, form, SHAPE(6))),
                   ATTRS(conv, {{2, 1}, .padding = ULNA_PADDING_SAME}, ULNA_WEIGHTS_OIHW, 2)),
              1, USUAL);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_integer_operator_is_exact),
        cmocka_unit_test(integers_are_cast_and_moved),
        cmocka_unit_test(positions_keep_their_digits_under_fast_math),
        cmocka_unit_test(elements_and_slices_are_looked_up),
        cmocka_unit_test(the_top_k_come_in_order_among_equals),
        cmocka_unit_test(every_kind_of_grid_is_sampled),
        cmocka_unit_test(weights_may_be_computed),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (argc > 2)
        cmocka_set_skip_filter(argv[2]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
