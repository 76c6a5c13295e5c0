#include "support/testing.h"

GRAPH_TEST(gather_picks_along_an_axis) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(2, 3));
    ulna_tensor *rows = add_constant(graph, I32, SHAPE(2, 1), REALS(2, 0));
    ASSERT_GIVES(SHAPE(3), REALS(3, 4, 5), graph, ULNA_OP_GATHER,
                 INPUTS(x, NUMBER(graph, I32, -1)));
    ASSERT_GIVES(SHAPE(2, 2, 1), REALS(2, 0, 5, 3), graph, ULNA_OP_GATHER, INPUTS(x, rows),
                 ATTRS(gather, .axis = 1));
    ASSERT_GIVES(SHAPE(2, 1), REALS(2, 3), graph, ULNA_OP_GATHER, INPUTS(x, rows),
                 ATTRS(gather, .axis = 1, .batch_dims = 1));
    ASSERT_GIVES(SHAPE(0, 3), NO_REALS, graph, ULNA_OP_GATHER,
                 INPUTS(x, add_counting(graph, I64, SHAPE(0))));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, 7, 3), graph, ULNA_OP_GATHER,
                  INPUTS(x, add_input(graph, I32, SHAPE(ULNA_UNKNOWN, 7))));
    ASSERT_REFUSED(graph, "one of the 1 batch axes", ULNA_OP_GATHER, INPUTS(x, rows),
                   ATTRS(gather, .batch_dims = 1));
    ASSERT_REFUSED(graph, "do not share", ULNA_OP_GATHER, INPUTS(x, INTEGERS(graph, 0, 0, 0)),
                   ATTRS(gather, .axis = 1, .batch_dims = 1));
    ASSERT_REFUSED(graph, "integer type", ULNA_OP_GATHER, INPUTS(x, x));
    assert_run_fails(NODE(graph, ULNA_OP_GATHER, INPUTS(x, INTEGERS(graph, 2))),
                     "index 2 is out of range for an axis of 2");
}

GRAPH_TEST(gather_dequantizes_a_table) {
    ulna_tensor *table =
        add_constant(graph, PER_AXIS(ULNA_INT4, 1, 0), SHAPE(2, 2), REALS(-8, 7, 2.5, -5));
    ASSERT_GIVES(SHAPE(2, 2), REALS(2.5, -5, -8, 7), graph, ULNA_OP_GATHER,
                 INPUTS(table, INTEGERS(graph, 1, 0)), .result = F32);
    ASSERT_REFUSED(graph, "per axis", ULNA_OP_GATHER, INPUTS(table, INTEGERS(graph, 1, 0)));
}

GRAPH_TEST(gather_nd_picks_slices) {
    ulna_tensor *x = add_counting(graph, I32, SHAPE(2, 2, 2));
    ulna_tensor *pairs = add_constant(graph, I64, SHAPE(2, 2), REALS(1, 0, 0, -1));
    ASSERT_GIVES(SHAPE(2, 2), REALS(4, 5, 2, 3), graph, ULNA_OP_GATHER_ND, INPUTS(x, pairs));
    ASSERT_GIVES(SHAPE(2), REALS(2, 5), graph, ULNA_OP_GATHER_ND, INPUTS(x, pairs),
                 ATTRS(gather, .batch_dims = 1));
    ASSERT_GIVES(SHAPE(2, 2), REALS(8, 9, 8, 9), graph, ULNA_OP_GATHER_ND,
                 INPUTS(VECTOR(graph, I32, 8, 9), add_counting(graph, I32, SHAPE(2, 0))));
    ASSERT_INFERS(ANY_RANK, graph, ULNA_OP_GATHER_ND,
                  INPUTS(x, add_input(graph, I32, SHAPE(3, ULNA_UNKNOWN))));
    ASSERT_REFUSED(graph, "too many", ULNA_OP_GATHER_ND, INPUTS(x, INTEGERS(graph, 0, 0, 0, 0)));
    ASSERT_REFUSED(graph, "does not apply", ULNA_OP_GATHER_ND, INPUTS(x, pairs),
                   ATTRS(gather, .axis = 1));
    assert_run_fails(NODE(graph, ULNA_OP_GATHER_ND, INPUTS(x, INTEGERS(graph, 0, INT64_MIN))),
                     "out of range");
}

GRAPH_TEST(gather_elements_replaces_one_coordinate) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(2, 3));
    ulna_tensor *indices = add_constant(graph, I32, SHAPE(2, 2), REALS(1, 0, -1, 1));
    ASSERT_GIVES(SHAPE(2, 2), REALS(3, 1, 3, 4), graph, ULNA_OP_GATHER_ELEMENTS,
                 INPUTS(x, indices));
    ASSERT_GIVES(SHAPE(2, 2), REALS(1, 0, 5, 4), graph, ULNA_OP_GATHER_ELEMENTS, INPUTS(x, indices),
                 ATTRS(gather, .axis = 1));
    ASSERT_REFUSED(graph, "reach past", ULNA_OP_GATHER_ELEMENTS,
                   INPUTS(x, add_counting(graph, I32, SHAPE(1, 4))));
    assert_run_fails(
        NODE(graph, ULNA_OP_GATHER_ELEMENTS, INPUTS(x, add_counting(graph, I32, SHAPE(1, 3)))),
        "index 2");
}

static void assert_scattered(ulna_graph *graph, ulna_scatter_kind kind, double expected) {
    ASSERT_GIVES(SHAPE(2), REALS(1, expected), graph, ULNA_OP_SCATTER_ELEMENTS,
                 INPUTS(VECTOR(graph, I32, 1, 5), INTEGERS(graph, 1, -1), VECTOR(graph, I32, 7, 2)),
                 ATTRS(scatter, .kind = kind));
}

GRAPH_TEST(scatter_applies_updates_in_order) {
    assert_scattered(graph, ULNA_SCATTER_REPLACE, 2);
    assert_scattered(graph, ULNA_SCATTER_ADD, 14);
    assert_scattered(graph, ULNA_SCATTER_SUB, -4);
    assert_scattered(graph, ULNA_SCATTER_MUL, 70);
    assert_scattered(graph, ULNA_SCATTER_MAX, 7);
    assert_scattered(graph, ULNA_SCATTER_MIN, 2);
}

GRAPH_TEST(scatter_nd_places_slices) {
    ulna_tensor *x = add_counting(graph, QUANTIZED(ULNA_INT8, 1, 0), SHAPE(2, 2));
    ulna_tensor *row = VECTOR(graph, QUANTIZED(ULNA_INT8, 2, 5), 8, -6);
    ASSERT_GIVES(SHAPE(2, 2), REALS(0, 1, 8, -6), graph, ULNA_OP_SCATTER_ND,
                 INPUTS(x, INTEGERS(graph, 1), row));
    ASSERT_GIVES(SHAPE(2, 2), REALS(8, -5, 2, 3), graph, ULNA_OP_SCATTER_ND,
                 INPUTS(x, INTEGERS(graph, 0), row), ATTRS(scatter, .kind = ULNA_SCATTER_ADD));
    ASSERT_REFUSED(graph, "must have the shape [], not [2]", ULNA_OP_SCATTER_ND,
                   INPUTS(x, INTEGERS(graph, 0, 0), row));
    assert_run_fails(NODE(graph, ULNA_OP_SCATTER_ND, INPUTS(x, INTEGERS(graph, -3), row)),
                     "index -3");
}

GRAPH_TEST(one_hot_ignores_indices_out_of_range) {
    ulna_tensor *on = NUMBER(graph, F32, 5);
    ulna_tensor *off = NUMBER(graph, F32, -1);
    ASSERT_GIVES(SHAPE(3, 2), REALS(-1, 5, -1, -1, -1, -1), graph, ULNA_OP_ONE_HOT,
                 INPUTS(INTEGERS(graph, 1, -1, 2), INTEGERS(graph, 2), on, off),
                 ATTRS(one_hot, .axis = -1));
    ASSERT_GIVES(SHAPE(2, 3), REALS(-1, 5, 5, 5, -1, -1), graph, ULNA_OP_ONE_HOT,
                 INPUTS(INTEGERS(graph, 1, 0, 0), INTEGERS(graph, 2), on, off));
    ASSERT_REFUSED(graph, "negative", ULNA_OP_ONE_HOT,
                   INPUTS(INTEGERS(graph, 1), INTEGERS(graph, -2), on, off));
    ASSERT_REFUSED(graph, "too many elements", ULNA_OP_ONE_HOT,
                   INPUTS(INTEGERS(graph, 1), INTEGERS(graph, INT64_MAX), on, off));
}

GRAPH_TEST(nonzero_follows_its_data_from_run_to_run) {
    add_output(NODE(graph, ULNA_OP_NONZERO, INPUTS(add_input(graph, F32, SHAPE(2, 2)))));
    runner run = open_runner(graph, REFERENCE);
    feed_input(run, 0, SHAPE(2, 2), REALS(0, NAN, -2, 0));
    assert_value(run_once(run), SHAPE(2, 2), REALS(0, 1, 1, 0));
    feed_input(run, 0, SHAPE(2, 2), REALS(0, 0, -0.0, 0));
    assert_value(run_once(run), SHAPE(0, 2), NO_REALS);
    close_runner(run);
    ASSERT_GIVES(SHAPE(1, 0), NO_REALS, graph, ULNA_OP_NONZERO, INPUTS(NUMBER(graph, I32, 3)));
}

GRAPH_TEST(unique_keeps_first_appearances_or_sorts) {
    ulna_tensor *x = VECTOR(graph, F32, 4, 1, 4, 3, 1, 4);
    const ulna_node *first = NODE(graph, ULNA_OP_UNIQUE, INPUTS(x), .result_count = 4)->producer;
    assert_computes(first->outputs[0], SHAPE(3), REALS(4, 1, 3));
    assert_computes(first->outputs[1], SHAPE(6), REALS(0, 1, 0, 2, 1, 0));
    assert_computes(first->outputs[2], SHAPE(3), REALS(0, 1, 3));
    assert_computes(first->outputs[3], SHAPE(3), REALS(3, 2, 1));
    ulna_tensor *columns = add_constant(graph, I32, SHAPE(2, 3), REALS(1, 1, 1, 5, 2, 5));
    const ulna_node *sorted = NODE(graph, ULNA_OP_UNIQUE, INPUTS(columns),
                                   ATTRS(unique, .axis = 1, .sorted = true), .result_count = 2)
                                  ->producer;
    assert_computes(sorted->outputs[0], SHAPE(2, 2), REALS(1, 1, 2, 5));
    assert_computes(sorted->outputs[1], SHAPE(3), REALS(1, 0, 1));
    ASSERT_GIVES(SHAPE(0), NO_REALS, graph, ULNA_OP_UNIQUE,
                 INPUTS(add_counting(graph, F32, SHAPE(0))));
}

GRAPH_TEST(unique_counts_thousands_of_values) {
    ulna_tensor *x = add_counting(graph, I32, SHAPE(4096));
    for (int modulus = 2047; modulus <= 2049; modulus++) {
        ulna_tensor *negated = NODE(graph, ULNA_OP_BINARY, INPUTS(x, NUMBER(graph, I32, -modulus)),
                                    ATTRS(binary, ULNA_BINARY_MOD));
        ASSERT_GIVES(SHAPE(1), REALS(modulus), graph, ULNA_OP_SHAPE,
                     INPUTS(NODE(graph, ULNA_OP_UNIQUE, INPUTS(negated))));
    }
}

GRAPH_TEST(reverse_sequence_turns_each_prefix) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(2, 3));
    ASSERT_GIVES(SHAPE(2, 3), REALS(1, 0, 2, 5, 4, 3), graph, ULNA_OP_REVERSE_SEQUENCE,
                 INPUTS(x, INTEGERS(graph, 2, 3)), ATTRS(reverse_sequence, .time_axis = 1));
    ASSERT_GIVES(SHAPE(2, 3), REALS(0, 1, 5, 3, 4, 2), graph, ULNA_OP_REVERSE_SEQUENCE,
                 INPUTS(x, INTEGERS(graph, 0, 1, 2)), ATTRS(reverse_sequence, .batch_axis = 1));
    ASSERT_REFUSED(graph, "both the batch and time", ULNA_OP_REVERSE_SEQUENCE,
                   INPUTS(x, INTEGERS(graph, 1, 1)));
    assert_run_fails(NODE(graph, ULNA_OP_REVERSE_SEQUENCE, INPUTS(x, INTEGERS(graph, 1, 4)),
                          ATTRS(reverse_sequence, .time_axis = 1)),
                     "length 4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gather_picks_along_an_axis),
        cmocka_unit_test(gather_dequantizes_a_table),
        cmocka_unit_test(gather_nd_picks_slices),
        cmocka_unit_test(gather_elements_replaces_one_coordinate),
        cmocka_unit_test(scatter_applies_updates_in_order),
        cmocka_unit_test(scatter_nd_places_slices),
        cmocka_unit_test(one_hot_ignores_indices_out_of_range),
        cmocka_unit_test(nonzero_follows_its_data_from_run_to_run),
        cmocka_unit_test(unique_keeps_first_appearances_or_sorts),
        cmocka_unit_test(unique_counts_thousands_of_values),
        cmocka_unit_test(reverse_sequence_turns_each_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
