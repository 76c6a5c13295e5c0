#include "support/testing.h"

GRAPH_TEST(reshape_fills_in_and_copies_sizes) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(2, 3));
    ASSERT_GIVES(SHAPE(3, 2), REALS(0, 1, 2, 3, 4, 5), graph, ULNA_OP_RESHAPE,
                 INPUTS(x, INTEGERS(graph, 3, -1)));
    ASSERT_INFERS(SHAPE(2, 1, 3), graph, ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, 0, 1, -1)),
                  ATTRS(reshape, .zero_copies = true));
    ASSERT_GIVES(SCALAR, REALS(7), graph, ULNA_OP_RESHAPE,
                 INPUTS(VECTOR(graph, F32, 7), add_counting(graph, I32, SHAPE(0))));
    ASSERT_GIVES(SHAPE(0, 4), NO_REALS, graph, ULNA_OP_RESHAPE,
                 INPUTS(add_counting(graph, F32, SHAPE(0, 2, 2)), INTEGERS(graph, 0, -1)));
    ASSERT_GIVES(SHAPE(0, 4), NO_REALS, graph, ULNA_OP_RESHAPE,
                 INPUTS(add_counting(graph, F32, SHAPE(0, 2, 2)), INTEGERS(graph, -1, 4)));
}

GRAPH_TEST(reshape_tells_what_it_can_of_dynamic_shapes) {
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 4, 6));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, 24), graph, ULNA_OP_RESHAPE,
                  INPUTS(x, INTEGERS(graph, 0, -1)), ATTRS(reshape, .zero_copies = true));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, 8), graph, ULNA_OP_RESHAPE,
                  INPUTS(x, INTEGERS(graph, -1, 8)));
    ASSERT_INFERS(SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN), graph, ULNA_OP_RESHAPE,
                  INPUTS(x, add_input(graph, I32, SHAPE(2))));
    ASSERT_INFERS(ANY_RANK, graph, ULNA_OP_RESHAPE,
                  INPUTS(x, add_input(graph, I32, SHAPE(ULNA_UNKNOWN))));
}

GRAPH_TEST(reshape_refuses_impossible_shapes) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(2, 3));
    ASSERT_REFUSED(graph, "[2,3] cannot become [4,?]", ULNA_OP_RESHAPE,
                   INPUTS(x, INTEGERS(graph, 4, -1)));
    ASSERT_REFUSED(graph, "cannot become", ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, 0, -1)));
    ASSERT_REFUSED(graph, "only one entry", ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, -1, -1)));
    ASSERT_REFUSED(graph, "negative", ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, -2, -3)));
    ASSERT_REFUSED(graph, "too many elements", ULNA_OP_RESHAPE,
                   INPUTS(x, INTEGERS(graph, INT64_MAX, INT64_MAX, 6)));
    ASSERT_REFUSED(graph, "no axis 2", ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, 0, 0, 0)),
                   ATTRS(reshape, .zero_copies = true));
    ASSERT_REFUSED(graph, "more than 8 axes", ULNA_OP_RESHAPE,
                   INPUTS(x, INTEGERS(graph, 1, 1, 1, 1, 1, 1, 1, 2, 3)));
    ASSERT_REFUSED(graph, "integer type", ULNA_OP_RESHAPE, INPUTS(x, VECTOR(graph, F32, 6)));
    ASSERT_REFUSED(graph, "only moves elements", ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, 6)),
                   .result = I32);
    ASSERT_REFUSED(
        graph, "per axis", ULNA_OP_RESHAPE,
        INPUTS(add_counting(graph, PER_AXIS(ULNA_INT8, 1, 0), SHAPE(2, 3)), INTEGERS(graph, 6)));
}

GRAPH_TEST(squeeze_and_unsqueeze_move_axes_of_one) {
    ulna_tensor *x = add_counting(graph, I32, SHAPE(1, 2, 1));
    ASSERT_GIVES(SHAPE(2), REALS(0, 1), graph, ULNA_OP_SQUEEZE, INPUTS(x));
    ASSERT_GIVES(SHAPE(1, 2), REALS(0, 1), graph, ULNA_OP_SQUEEZE, INPUTS(x, INTEGERS(graph, -1)));
    ASSERT_GIVES(SHAPE(1, 1, 2, 1, 1), REALS(0, 1), graph, ULNA_OP_UNSQUEEZE,
                 INPUTS(x, INTEGERS(graph, -1, 1)));
    ASSERT_INFERS(ANY_RANK, graph, ULNA_OP_SQUEEZE,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 1))));
    ASSERT_INFERS(SHAPE(3), graph, ULNA_OP_SQUEEZE,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 3)), INTEGERS(graph, 0)));
    ASSERT_REFUSED(graph, "not 1", ULNA_OP_SQUEEZE, INPUTS(x, INTEGERS(graph, 1)));
    ASSERT_REFUSED(graph, "twice", ULNA_OP_UNSQUEEZE, INPUTS(x, INTEGERS(graph, 0, -5)));
    ASSERT_REFUSED(graph, "out of range", ULNA_OP_UNSQUEEZE, INPUTS(x, INTEGERS(graph, INT64_MIN)));
    ASSERT_REFUSED(graph, "more than 8 axes", ULNA_OP_UNSQUEEZE,
                   INPUTS(x, INTEGERS(graph, 0, 1, 2, 3, 4, 5)));
}

GRAPH_TEST(transpose_moves_elements_of_every_width) {
    static const ulna_type types[] = {ULNA_INT4,    ULNA_UINT8, ULNA_FLOAT16,
                                      ULNA_FLOAT32, ULNA_INT64, ULNA_COMPLEX64};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        ASSERT_GIVES(
            SHAPE(3, 2), REALS(0, 3, 1, 4, 2, 5), graph, ULNA_OP_TRANSPOSE,
            INPUTS(add_counting(graph, PLAIN(types[i]), SHAPE(2, 3)), INTEGERS(graph, 1, 0)));
    ulna_tensor *cube = add_counting(graph, F32, SHAPE(2, 2, 2));
    ASSERT_GIVES(SHAPE(2, 2, 2), REALS(0, 2, 4, 6, 1, 3, 5, 7), graph, ULNA_OP_TRANSPOSE,
                 INPUTS(cube, INTEGERS(graph, -1, 0, 1)));
    ASSERT_REFUSED(graph, "twice", ULNA_OP_TRANSPOSE, INPUTS(cube, INTEGERS(graph, 0, 1, 1)));
    ASSERT_REFUSED(graph, "3 elements", ULNA_OP_TRANSPOSE, INPUTS(cube, INTEGERS(graph, 0, 1)));
}

GRAPH_TEST(concat_joins_and_requantizes) {
    ulna_tensor *a = add_counting(graph, F32, SHAPE(2, 1));
    ulna_tensor *b = add_counting(graph, F32, SHAPE(2, 2));
    ASSERT_GIVES(SHAPE(2, 3), REALS(0, 0, 1, 1, 2, 3), graph, ULNA_OP_CONCAT,
                 INPUTS(a, add_counting(graph, F32, SHAPE(2, 0)), b), ATTRS(concat, .axis = -1));
    ulna_tensor *fine = VECTOR(graph, QUANTIZED(ULNA_INT8, 0.25F, -3), 1.25, -0.75);
    ulna_tensor *coarse = VECTOR(graph, QUANTIZED(ULNA_INT8, 4, 10), 8, 400);
    ASSERT_GIVES(SHAPE(4), REALS(1, -1, 8, 127), graph, ULNA_OP_CONCAT, INPUTS(fine, coarse),
                 .result = QUANTIZED(ULNA_INT8, 1, 0));
    ASSERT_INFERS(SHAPE(2, ULNA_UNKNOWN), graph, ULNA_OP_CONCAT,
                  INPUTS(add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN)), a),
                  ATTRS(concat, .axis = 1));
    ASSERT_REFUSED(graph, "input 1 has the shape [2,2]", ULNA_OP_CONCAT, INPUTS(a, b));
    ASSERT_REFUSED(graph, "types differ", ULNA_OP_CONCAT,
                   INPUTS(a, add_counting(graph, I32, SHAPE(2, 1))));
    ASSERT_REFUSED(graph, "out of range", ULNA_OP_CONCAT, INPUTS(a),
                   ATTRS(concat, .axis = INT32_MIN));
}

GRAPH_TEST(split_cuts_evenly_or_by_sizes) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(2, 5));
    const ulna_node *even =
        NODE(graph, ULNA_OP_SPLIT, INPUTS(x, INTEGERS(graph, 1)), .result_count = 2)->producer;
    assert_computes(even->outputs[0], SHAPE(2, 3), REALS(0, 1, 2, 5, 6, 7));
    assert_computes(even->outputs[1], SHAPE(2, 2), REALS(3, 4, 8, 9));
    const ulna_node *sized =
        NODE(graph, ULNA_OP_SPLIT, INPUTS(x, INTEGERS(graph, -1), INTEGERS(graph, 0, -1, 1)),
             .result_count = 3)
            ->producer;
    assert_computes(sized->outputs[0], SHAPE(2, 0), NO_REALS);
    assert_computes(sized->outputs[1], SHAPE(2, 4), REALS(0, 1, 2, 3, 5, 6, 7, 8));
    assert_computes(sized->outputs[2], SHAPE(2, 1), REALS(4, 9));
    ASSERT_REFUSED(graph, "add up to 4", ULNA_OP_SPLIT,
                   INPUTS(x, INTEGERS(graph, 1), INTEGERS(graph, 2, 2)), .result_count = 2);
    ASSERT_REFUSED(graph, "but for one -1", ULNA_OP_SPLIT,
                   INPUTS(x, INTEGERS(graph, 1), INTEGERS(graph, -1, -1)), .result_count = 2);
    ASSERT_REFUSED(graph, "overflows", ULNA_OP_SPLIT,
                   INPUTS(x, INTEGERS(graph, 1), INTEGERS(graph, INT64_MAX, 6)), .result_count = 2);
    ASSERT_REFUSED(graph, "4 equal parts", ULNA_OP_SPLIT, INPUTS(x, INTEGERS(graph, 1)),
                   .result_count = 4);
}

GRAPH_TEST(slice_follows_python) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(5));
    ASSERT_GIVES(SHAPE(2), REALS(2, 3), graph, ULNA_OP_SLICE,
                 INPUTS(x, INTEGERS(graph, -3), INTEGERS(graph, 4)));
    ASSERT_GIVES(SHAPE(3), REALS(0, 2, 4), graph, ULNA_OP_SLICE,
                 INPUTS(x, INTEGERS(graph, INT64_MIN), INTEGERS(graph, INT64_MAX), NULL,
                        INTEGERS(graph, 2)));
    ASSERT_GIVES(SHAPE(5), REALS(4, 3, 2, 1, 0), graph, ULNA_OP_SLICE,
                 INPUTS(x, INTEGERS(graph, INT64_MAX), INTEGERS(graph, INT64_MIN), NULL,
                        INTEGERS(graph, -1)));
    ASSERT_GIVES(
        SHAPE(1), REALS(3), graph, ULNA_OP_SLICE,
        INPUTS(x, INTEGERS(graph, 3), INTEGERS(graph, -6), NULL, INTEGERS(graph, INT64_MIN)));
    ASSERT_GIVES(SHAPE(0), NO_REALS, graph, ULNA_OP_SLICE,
                 INPUTS(x, INTEGERS(graph, 3), INTEGERS(graph, 1)));
    ASSERT_GIVES(SHAPE(2, 2), REALS(3, 1, 7, 5), graph, ULNA_OP_SLICE,
                 INPUTS(add_counting(graph, I32, SHAPE(2, 4)), INTEGERS(graph, -1),
                        INTEGERS(graph, 0), INTEGERS(graph, -1), INTEGERS(graph, -2)));
    ASSERT_INFERS(SHAPE(2, ULNA_UNKNOWN), graph, ULNA_OP_SLICE,
                  INPUTS(add_counting(graph, I32, SHAPE(2, 4)), add_input(graph, I32, SHAPE(1)),
                         INTEGERS(graph, 3), INTEGERS(graph, 1)));
    ASSERT_REFUSED(graph, "cannot be 0", ULNA_OP_SLICE,
                   INPUTS(x, INTEGERS(graph, 0), INTEGERS(graph, 1), NULL, INTEGERS(graph, 0)));
    ASSERT_REFUSED(graph, "2 axes are sliced", ULNA_OP_SLICE,
                   INPUTS(x, INTEGERS(graph, 0, 0), INTEGERS(graph, 1, 1)));
    ASSERT_REFUSED(graph, "the ends must have 1 element", ULNA_OP_SLICE,
                   INPUTS(x, INTEGERS(graph, 0), INTEGERS(graph, 1, 1)));
}

static void assert_padded(ulna_graph *graph, ulna_pad_mode mode, real_list expected) {
    ASSERT_GIVES(SHAPE(10), expected, graph, ULNA_OP_PAD,
                 INPUTS(VECTOR(graph, F32, 1, 2, 3), INTEGERS(graph, 5, 2)),
                 ATTRS(pad, .mode = mode));
}

GRAPH_TEST(pad_has_every_mode_of_numpy) {
    assert_padded(graph, ULNA_PAD_CONSTANT, REALS(0, 0, 0, 0, 0, 1, 2, 3, 0, 0));
    assert_padded(graph, ULNA_PAD_REFLECT, REALS(2, 1, 2, 3, 2, 1, 2, 3, 2, 1));
    assert_padded(graph, ULNA_PAD_SYMMETRIC, REALS(2, 3, 3, 2, 1, 1, 2, 3, 3, 2));
    assert_padded(graph, ULNA_PAD_EDGE, REALS(1, 1, 1, 1, 1, 1, 2, 3, 3, 3));
    assert_padded(graph, ULNA_PAD_WRAP, REALS(2, 3, 1, 2, 3, 1, 2, 3, 1, 2));
    ASSERT_GIVES(SHAPE(3, 4), REALS(3, 2, 3, 2, 1, 0, 1, 0, 3, 2, 3, 2), graph, ULNA_OP_PAD,
                 INPUTS(add_counting(graph, F32, SHAPE(2, 2)), INTEGERS(graph, 1, 0, 1, 1)),
                 ATTRS(pad, .mode = ULNA_PAD_REFLECT));
}

GRAPH_TEST(pad_crops_and_fills_with_real_numbers) {
    ulna_tensor *x = VECTOR(graph, QUANTIZED(ULNA_UINT8, 0.5F, 100), 1, 2, 3);
    ASSERT_GIVES(SHAPE(3), REALS(2, 3, 0), graph, ULNA_OP_PAD, INPUTS(x, INTEGERS(graph, -1, 1)));
    ASSERT_GIVES(SHAPE(4), REALS(-4, 1, 2, 3), graph, ULNA_OP_PAD,
                 INPUTS(x, INTEGERS(graph, 1, 0), NUMBER(graph, F32, -4)),
                 .result = QUANTIZED(ULNA_INT8, 1, 5));
    ASSERT_GIVES(
        SHAPE(2), REALS(9, 9), graph, ULNA_OP_PAD,
        INPUTS(add_counting(graph, I32, SHAPE(0)), INTEGERS(graph, 1, 1), NUMBER(graph, I32, 9)));
    ASSERT_REFUSED(graph, "too few to crop", ULNA_OP_PAD, INPUTS(x, INTEGERS(graph, -2, -2)));
    ASSERT_REFUSED(graph, "too few to crop", ULNA_OP_PAD,
                   INPUTS(x, INTEGERS(graph, INT64_MIN, INT64_MAX)));
    ASSERT_REFUSED(graph, "overflows", ULNA_OP_PAD, INPUTS(x, INTEGERS(graph, INT64_MAX, 1)));
    ASSERT_REFUSED(graph, "only a constant", ULNA_OP_PAD, INPUTS(x, INTEGERS(graph, -3, 1)),
                   ATTRS(pad, .mode = ULNA_PAD_EDGE));
    ASSERT_REFUSED(graph, "mode cannot be 5", ULNA_OP_PAD, INPUTS(x, INTEGERS(graph, 0, 0)),
                   ATTRS(pad, .mode = 5));
}

GRAPH_TEST(tile_and_broadcast_repeat) {
    ulna_tensor *column = add_counting(graph, I32, SHAPE(2, 1));
    ASSERT_GIVES(SHAPE(4, 3), REALS(0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1), graph, ULNA_OP_TILE,
                 INPUTS(column, INTEGERS(graph, 2, 3)));
    ASSERT_GIVES(SHAPE(0, 1), NO_REALS, graph, ULNA_OP_TILE, INPUTS(column, INTEGERS(graph, 0, 1)));
    ASSERT_GIVES(SHAPE(1, 2, 3), REALS(0, 0, 0, 1, 1, 1), graph, ULNA_OP_BROADCAST,
                 INPUTS(column, INTEGERS(graph, 1, 1, 3)));
    ASSERT_INFERS(SHAPE(2, ULNA_UNKNOWN), graph, ULNA_OP_BROADCAST,
                  INPUTS(column, add_input(graph, I64, SHAPE(2))));
    ASSERT_REFUSED(graph, "cannot be negative", ULNA_OP_TILE,
                   INPUTS(column, INTEGERS(graph, -1, 1)));
    ASSERT_REFUSED(graph, "overflows", ULNA_OP_TILE, INPUTS(column, INTEGERS(graph, INT64_MAX, 1)));
    ASSERT_REFUSED(graph, "do not broadcast", ULNA_OP_BROADCAST,
                   INPUTS(column, INTEGERS(graph, 3, 3)));
}

GRAPH_TEST(shape_and_range_make_vectors) {
    ASSERT_GIVES(SHAPE(3), REALS(2, 0, 5), graph, ULNA_OP_SHAPE,
                 INPUTS(add_input(graph, F32, SHAPE(2, 0, 5))));
    ASSERT_GIVES(SHAPE(0), NO_REALS, graph, ULNA_OP_SHAPE, INPUTS(NUMBER(graph, F32, 1)),
                 .result = I32);
    ASSERT_REFUSED(graph, "cannot hold 300", ULNA_OP_SHAPE,
                   INPUTS(add_input(graph, F32, SHAPE(300))), .result = PLAIN(ULNA_UINT8));
    ASSERT_GIVES(SHAPE(3), REALS(5, 2, -1), graph, ULNA_OP_RANGE,
                 INPUTS(INTEGERS(graph, 5), INTEGERS(graph, -2), INTEGERS(graph, -3)));
    ASSERT_GIVES(SHAPE(0), NO_REALS, graph, ULNA_OP_RANGE,
                 INPUTS(INTEGERS(graph, 5), INTEGERS(graph, 9), INTEGERS(graph, -1)));
    ASSERT_GIVES(SHAPE(3), REALS(0, 0.1, 0.2), graph, ULNA_OP_RANGE,
                 INPUTS(NUMBER(graph, F32, 0), NUMBER(graph, F32, 0.3), NUMBER(graph, F32, 0.1)));
    ASSERT_GIVES(
        SHAPE(3), REALS(-0x1p63, -1, 0x1p63), graph, ULNA_OP_RANGE,
        INPUTS(INTEGERS(graph, INT64_MIN), INTEGERS(graph, INT64_MAX), INTEGERS(graph, INT64_MAX)));
    ASSERT_REFUSED(graph, "cannot be 0", ULNA_OP_RANGE,
                   INPUTS(INTEGERS(graph, 0), INTEGERS(graph, 1), INTEGERS(graph, 0)));
    ASSERT_REFUSED(
        graph, "would have", ULNA_OP_RANGE,
        INPUTS(INTEGERS(graph, INT64_MIN), INTEGERS(graph, INT64_MAX), INTEGERS(graph, 1)));
    ASSERT_REFUSED(graph, "would have", ULNA_OP_RANGE,
                   INPUTS(NUMBER(graph, F32, 0), NUMBER(graph, F32, NAN), NUMBER(graph, F32, 1)));
}

GRAPH_TEST(space_to_batch_and_back_pad_and_crop) {
    ulna_tensor *x =
        add_constant(graph, QUANTIZED(ULNA_INT8, 1, 7), SHAPE(1, 2, 3, 1), REALS(1, 2, 3, 4, 5, 6));
    ulna_tensor *block = INTEGERS(graph, 2, 2);
    ulna_tensor *margins = INTEGERS(graph, 0, 0, 1, 0);
    ulna_tensor *dealt = NODE(graph, ULNA_OP_SPACE_TO_BATCH, INPUTS(x, block, margins));
    assert_computes(dealt, SHAPE(4, 1, 2, 1), REALS(0, 2, 1, 3, 0, 5, 4, 6));
    ASSERT_GIVES(SHAPE(1, 2, 3, 1), REALS(1, 2, 3, 4, 5, 6), graph, ULNA_OP_BATCH_TO_SPACE,
                 INPUTS(dealt, block, margins));
    ASSERT_GIVES(
        SHAPE(4, 1), REALS(0, 2, 1, 3), graph, ULNA_OP_SPACE_TO_BATCH,
        INPUTS(add_counting(graph, F32, SHAPE(2, 2)), INTEGERS(graph, 2), INTEGERS(graph, 0, 0)));
    ASSERT_GIVES(
        SHAPE(2, 1, 2), REALS(0, 2, 1, 3), graph, ULNA_OP_SPACE_TO_BATCH,
        INPUTS(add_counting(graph, F32, SHAPE(1, 1, 4)), INTEGERS(graph, 2), INTEGERS(graph, 0, 0)),
        .layout = ULNA_CHANNELS_FIRST);
    ASSERT_REFUSED(graph, "multiple of 2", ULNA_OP_SPACE_TO_BATCH,
                   INPUTS(x, block, INTEGERS(graph, 0, 0, 0, 0)));
    ASSERT_REFUSED(graph, "at least 1", ULNA_OP_SPACE_TO_BATCH,
                   INPUTS(x, INTEGERS(graph, 0, 1), margins));
    ASSERT_REFUSED(graph, "too few to crop", ULNA_OP_BATCH_TO_SPACE,
                   INPUTS(dealt, block, INTEGERS(graph, 2, 1, 0, 0)));
}

GRAPH_TEST(space_and_depth_trade_in_both_orders) {
    ulna_tensor *square = add_counting(graph, F32, SHAPE(1, 2, 2, 2));
    ulna_tensor *pixel = add_counting(graph, F32, SHAPE(1, 1, 1, 8));
    ASSERT_GIVES(SHAPE(1, 1, 2, 4), REALS(0, 1, 4, 5, 2, 3, 6, 7), graph, ULNA_OP_SPACE_TO_DEPTH,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 2, 4, 1))),
                 ATTRS(depth, .block_size = 2));
    ASSERT_GIVES(SHAPE(1, 1, 1, 8), REALS(0, 2, 4, 6, 1, 3, 5, 7), graph, ULNA_OP_SPACE_TO_DEPTH,
                 INPUTS(square), ATTRS(depth, .block_size = 2, .channel_major = true));
    ASSERT_GIVES(SHAPE(1, 2, 4, 1), REALS(0, 1, 4, 5, 2, 3, 6, 7), graph, ULNA_OP_DEPTH_TO_SPACE,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 1, 2, 4))),
                 ATTRS(depth, .block_size = 2));
    ASSERT_GIVES(SHAPE(1, 2, 2, 2), REALS(0, 4, 1, 5, 2, 6, 3, 7), graph, ULNA_OP_DEPTH_TO_SPACE,
                 INPUTS(pixel), ATTRS(depth, .block_size = 2, .channel_major = true));
    ASSERT_GIVES(SHAPE(1, 8, 1, 1), REALS(0, 4, 1, 5, 2, 6, 3, 7), graph, ULNA_OP_SPACE_TO_DEPTH,
                 INPUTS(square), ATTRS(depth, .block_size = 2), .layout = ULNA_CHANNELS_FIRST);
    ASSERT_REFUSED(graph, "at least 1", ULNA_OP_SPACE_TO_DEPTH, INPUTS(square));
    ASSERT_REFUSED(graph, "multiple of 9", ULNA_OP_DEPTH_TO_SPACE, INPUTS(pixel),
                   ATTRS(depth, .block_size = 3));
    ASSERT_REFUSED(graph, "multiple of", ULNA_OP_DEPTH_TO_SPACE, INPUTS(pixel),
                   ATTRS(depth, .block_size = INT32_MAX));
}

GRAPH_TEST(channel_shuffle_interleaves_groups) {
    ulna_tensor *x = add_counting(graph, F32, SHAPE(1, 6));
    ASSERT_GIVES(SHAPE(1, 6), REALS(0, 3, 1, 4, 2, 5), graph, ULNA_OP_CHANNEL_SHUFFLE, INPUTS(x),
                 ATTRS(channel_shuffle, .groups = 2));
    ASSERT_GIVES(SHAPE(1, 4, 1, 2), REALS(0, 1, 4, 5, 2, 3, 6, 7), graph, ULNA_OP_CHANNEL_SHUFFLE,
                 INPUTS(add_counting(graph, F32, SHAPE(1, 4, 1, 2))),
                 ATTRS(channel_shuffle, .groups = 2), .layout = ULNA_CHANNELS_FIRST);
    ASSERT_REFUSED(graph, "multiple of 4", ULNA_OP_CHANNEL_SHUFFLE, INPUTS(x),
                   ATTRS(channel_shuffle, .groups = 4));
    ASSERT_REFUSED(graph, "at least 1", ULNA_OP_CHANNEL_SHUFFLE, INPUTS(x),
                   ATTRS(channel_shuffle, .groups = -2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reshape_fills_in_and_copies_sizes),
        cmocka_unit_test(reshape_tells_what_it_can_of_dynamic_shapes),
        cmocka_unit_test(reshape_refuses_impossible_shapes),
        cmocka_unit_test(squeeze_and_unsqueeze_move_axes_of_one),
        cmocka_unit_test(transpose_moves_elements_of_every_width),
        cmocka_unit_test(concat_joins_and_requantizes),
        cmocka_unit_test(split_cuts_evenly_or_by_sizes),
        cmocka_unit_test(slice_follows_python),
        cmocka_unit_test(pad_has_every_mode_of_numpy),
        cmocka_unit_test(pad_crops_and_fills_with_real_numbers),
        cmocka_unit_test(tile_and_broadcast_repeat),
        cmocka_unit_test(shape_and_range_make_vectors),
        cmocka_unit_test(space_to_batch_and_back_pad_and_crop),
        cmocka_unit_test(space_and_depth_trade_in_both_orders),
        cmocka_unit_test(channel_shuffle_interleaves_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
