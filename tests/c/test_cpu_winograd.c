/* Winograd's convolution against the reference, with each scheme and each way to get its filters.
 */
#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

#define ANY ULNA_UNKNOWN

static ulna_tensor *convolved(ulna_tensor *x, ulna_shape filters, ulna_window window) {
    ulna_graph *graph = x->graph;
    return NODE(
        graph, ULNA_OP_CONV,
        INPUTS(x, add_random(graph, F32, filters), add_random(graph, F32, SHAPE(filters.dims[0]))),
        ATTRS(conv, window));
}

static const ulna_window same = {.padding = ULNA_PADDING_SAME};

TEST(images_follow_new_shapes) {
    ulna_graph *graph = new_graph();
    add_output(
        convolved(add_input(graph, F32, SHAPE(ANY, ANY, ANY, 45)), SHAPE(77, 3, 3, 45), same));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "winograd4x4", SHAPE(1, 1, 1, 45), SHAPE(2, 5, 9, 45),
                                  SHAPE(1, 30, 27, 45));
}

TEST(dilated_windows_run_on_each_phase) {
    for (int32_t i = 0; i < 3; i++) {
        const ulna_window window = {
            .dilations = {1 + i, 2 + i % 2}, .pads_before = {i, 3}, .pads_after = {2, i}};
        ulna_graph *graph = new_graph();
        ulna_tensor *y = convolved(add_special_floats(graph, SHAPE(2, 21, 20 + i, 40)),
                                   SHAPE(40, 3, 3, 40), window);
        add_output(i ? BINARY(ADD, UNARY(SIN, WITH(MUL, y, 0.01)), y) : y);
        ASSERT_VARIANTS_MATCH(graph, "concat winograd*");
    }
}

TEST(large_filters_are_transformed_in_each_run) {
    ulna_graph *graph = new_graph();
    add_output(
        convolved(add_input(graph, F32, SHAPE(1, ANY, ANY, 70)), SHAPE(470, 3, 3, 70), same));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "winograd4x4", SHAPE(1, 4, 11, 70), SHAPE(1, 7, 10, 70));

    graph = new_graph();
    add_output(convolved(add_input(graph, F32, SHAPE(1, ANY, 140)), SHAPE(99, 7, 140), same));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "winograd4", SHAPE(1, 61, 140));
}

TEST(lines_take_any_length_of_window) {
    for (int32_t taps = 3; taps <= 13; taps++) {
        const int32_t dilation = (int32_t)random_between(1, 4), reach = (taps - 1) * dilation;
        const ulna_window window = {.dilations = {dilation},
                                    .pads_before = {taps % 2 ? reach : reach / 2},
                                    .pads_after = {taps % 2 ? 0 : reach}};
        ulna_graph *graph = new_graph();
        ulna_tensor *y =
            convolved(add_input(graph, F32, SHAPE(ANY, ANY, 45)), SHAPE(40, taps, 45), window);
        /* The sine has no fast path, and so runs as a chain over each block. */
        add_output(taps % 3 ? y : BINARY(ADD, UNARY(SIN, WITH(MUL, y, 0.01)), y));
        ASSERT_RESIZED_VARIANTS_MATCH(graph, "winograd4", SHAPE(1, 2, 45), SHAPE(2, 99 + taps, 45));
    }
}

TEST(a_line_may_run_along_any_axis_of_an_image) {
    const ulna_shape images[] = {SHAPE(1, 3, 70, 48), SHAPE(2, 70, 3, 48), SHAPE(1, 8, 130, 48)};
    const ulna_shape filters[] = {SHAPE(32, 1, 7, 48), SHAPE(32, 7, 1, 48), SHAPE(32, 5, 1, 48)};
    for (int i = 0; i < 3; i++) {
        ulna_graph *graph = new_graph();
        add_strided_output(convolved(add_strided_input(graph, F32, images[i]), filters[i], same));
        ASSERT_VARIANTS_MATCH(graph, "*winograd4 *");
    }
}

TEST(an_extreme_sample_reaches_only_its_own_windows) {
    for (int32_t taps = 3; taps <= 7; taps += 2) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_special_floats(graph, SHAPE(1, 150, 48));
        add_output(
            convolved(x, SHAPE(40, taps, 48), (ulna_window){.dilations = {2}, ULNA_PADDING_SAME}));
        ASSERT_VARIANTS_MATCH(graph, "concat winograd4");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_follow_new_shapes),
        cmocka_unit_test(dilated_windows_run_on_each_phase),
        cmocka_unit_test(large_filters_are_transformed_in_each_run),
        cmocka_unit_test(lines_take_any_length_of_window),
        cmocka_unit_test(a_line_may_run_along_any_axis_of_an_image),
        cmocka_unit_test(an_extreme_sample_reaches_only_its_own_windows),
    };
    leave_out_isa("sme2"); /* which multiplies too quickly for these layers to gain */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
