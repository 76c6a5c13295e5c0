/* The cpu back end's convolutions with few columns, against the reference. The narrower the
 * vectors, the more of them go to panels instead. */
#include "base/numbers.h"
#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

static ulna_tensor *add_conv(ulna_tensor *x, ulna_op op, ulna_shape weights, ulna_window window) {
    ulna_graph *graph = x->graph;
    return NODE(
        graph, op,
        INPUTS(x, add_random(graph, F32, weights), add_random(graph, F32, SHAPE(weights.dims[0]))),
        ATTRS(conv, .window = window));
}

TEST(any_window_of_one_or_two_dimensions_is_taken) {
    for (int trial = 0; trial < 40; trial++) {
        const int rank = 3 + trial % 2;
        ulna_shape image = {rank, {random_between(1, 2)}}, weights = {rank, {1}};
        ulna_window window = {0};
        for (int axis = 0; axis < rank - 2; axis++) {
            weights.dims[axis + 1] = random_between(4, 6);
            window.strides[axis] = (int32_t)random_between(1, 3);
            window.dilations[axis] = (int32_t)random_between(1, 2);
            window.pads_before[axis] = (int32_t)random_between(0, 12);
            window.pads_after[axis] = (int32_t)random_between(0, 12);
            image.dims[axis + 1] =
                axis == rank - 3 ? random_between(130, 200) : random_between(11, 14);
        }
        image.dims[rank - 1] = weights.dims[rank - 1] = rank == 3 ? 19 : random_between(1, 7);
        window.strides[rank - 3] = rank == 3 ? 1 : window.strides[1];
        ulna_graph *graph = new_graph();
        add_output(add_conv(add_input(graph, F32, image), ULNA_OP_CONV, weights, window));
        ASSERT_VARIANTS_MATCH(graph, "conv*");
    }
}

TEST(columns_are_stored_densely_or_apart) {
    static const int64_t columns[] = {1, 2, 3, 5, 9, 13, 17, 21};
    for (size_t i = 0; i < 2 * ULNA_COUNT_OF(columns); i++) {
        ulna_graph *graph = new_graph();
        const ulna_shape shape = SHAPE(1, 6, 47, 18);
        ulna_tensor *x =
            i % 2 ? add_strided_input(graph, F32, shape) : add_input(graph, F32, shape);
        ulna_tensor *y = add_conv(x, ULNA_OP_CONV, SHAPE(columns[i / 2], 2, 3, 18),
                                  (ulna_window){.padding = ULNA_PADDING_SAME});
        y = i % 3 ? BINARY(PRELU, y, add_random(graph, F32, SHAPE(columns[i / 2])))
                  : UNARY(TANH, y);
        (i % 2 ? add_strided_output : add_output)(clamp_of(y, -0.5F, 3));
        ASSERT_VARIANTS_MATCH(graph, i % 2 ? "*slice conv* *concat" : "conv*");
    }
}

TEST(planes_are_read_in_bands_and_may_change_size) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 3, ULNA_UNKNOWN, ULNA_UNKNOWN));
    add_output(add_conv(TRANSPOSE(x, 0, 2, 3, 1), ULNA_OP_CONV, SHAPE(2, 3, 3, 3),
                        (ulna_window){{2, 2}, .padding = ULNA_PADDING_SAME}));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "conv_slim", SHAPE(2, 3, 1, 1), SHAPE(1, 3, 5, 2101),
                                  SHAPE(0, 3, 4, 4), SHAPE(2, 3, 90, 301));
}

TEST(transposed_windows_that_touch_are_one_gemm) {
    for (int trial = 0; trial < 12; trial++) {
        const int32_t down = 2 + trial % 2, across = 2 + trial % 3;
        const int64_t columns = 1 + trial / 6;
        ulna_graph *graph = new_graph();
        ulna_tensor *y =
            add_conv(add_input(graph, F32, SHAPE(2, 3, 31, 29)), ULNA_OP_CONV_TRANSPOSE,
                     SHAPE(columns, down, across, 29), (ulna_window){.strides = {down, across}});
        y = BINARY(PRELU, y, add_random(graph, F32, SHAPE(columns)));
        (trial % 4 ? add_output : add_strided_output)(y);
        ASSERT_VARIANTS_MATCH(graph, columns == 1 ? "conv_slim*" : "conv*");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_window_of_one_or_two_dimensions_is_taken),
        cmocka_unit_test(columns_are_stored_densely_or_apart),
        cmocka_unit_test(planes_are_read_in_bands_and_may_change_size),
        cmocka_unit_test(transposed_windows_that_touch_are_one_gemm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
