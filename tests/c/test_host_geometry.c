/* The windows and broadcasting that a plug-in gets through ulna_host. */
#include "runtime/model.h"
#include "support/testing.h"

static const ulna_host *const host = &ulna_host_table;

TEST(a_window_has_its_automatic_padding_resolved) {
    ulna_conv_attrs attrs = {{.strides = {2, 1}, .dilations = {1, 2}, .padding = ULNA_PADDING_SAME},
                             ULNA_WEIGHTS_HWIO,
                             .groups = 2};
    ulna_node node = {.op = ULNA_OP_CONV, .attrs = &attrs};
    ulna_shape input = {4, {1, 8, 5, 4}}, weights = {4, {3, 3, 2, 6}}, output = {4, {1, 4, 5, 6}};
    ulna_window_geometry window = host->window_geometry(&node, &input, &weights, &output);
    ulna_window_geometry expected = {
        1, 4, 6, 2, {{1, 1, 1, 1, 1, 0, 0}, {8, 4, 3, 2, 1, 0, 1}, {5, 5, 3, 1, 2, 2, 2}}};
    assert_memory_equal(&window, &expected, sizeof window);

    /* The first column's taps lie at -2, 0 and 2, and the last's at 2, 4 and 6. */
    assert_int_equal(ulna_window_taps_before(&window.axes[2], -2, 0), 1);
    assert_int_equal(ulna_window_taps_before(&window.axes[2], 2, 5), 2);

    ulna_weight_axes axes = host->weight_axes(&weights, attrs.weight_layout);
    ulna_weight_axes expected_axes = {6, 1, 2, 6, {1, 3, 3}, {0, 36, 12}};
    assert_memory_equal(&axes, &expected_axes, sizeof axes);
}

TEST(a_walk_repeats_the_operands_that_broadcast) {
    ulna_value column = {.shape = {2, {2, 1}}}, row = {.shape = {1, {3}}};
    ulna_shape result;
    assert_int_equal(host->broadcast_shapes(&column.shape, &row.shape, &result, NULL), ULNA_OK);
    assert_true(ulna_shape_equal(&result, &(ulna_shape){2, {2, 3}}));
    assert_int_equal(host->broadcast_strides(&row.shape, 2).of[0], 0);
    ulna_walk walk = host->broadcast_walk(&result, (const ulna_value *[]){&column, &row}, 2);
    for (int i = 0; i < 6; i++, ulna_walk_next(&walk)) {
        assert_int_equal(walk.offsets[0], i / 3);
        assert_int_equal(walk.offsets[1], i % 3);
    }
    assert_int_not_equal(host->broadcast_shapes(&row.shape, &(ulna_shape){1, {2}}, &result, NULL),
                         ULNA_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_has_its_automatic_padding_resolved),
        cmocka_unit_test(a_walk_repeats_the_operands_that_broadcast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
