/* The opencl back end's kernels against the reference, on the default device.
 *
 * On a processor, sizes are arguments and tiles are few. Oclgrind passes for a GPU, so it gets
 * specialized programs and split reductions. Only an NVIDIA GPU reaches the tensor cores.
 * An argument is a pattern for the names of the tests to run.
 */
#include "checks.h"

/* Weights are OHWI, and quantized per column if x is. */
static ulna_tensor *convolve(ulna_op op, ulna_tensor *x, ulna_shape filters,
                             ulna_conv_attrs attrs) {
    bool is_quantized = x->quant.count > 0;
    int64_t groups = op == ULNA_OP_CONV_TRANSPOSE && attrs.groups ? attrs.groups : 1;
    ulna_tensor *w =
        add_random(x->graph, is_quantized ? PER_AXIS(ULNA_INT8, 0.006F, 0) : F32, filters);
    ulna_tensor *bias = add_random(x->graph, F32, SHAPE(filters.dims[0] * groups));
    return NODE(x->graph, op, INPUTS(x, w, bias), .attrs = &attrs, .attrs_size = sizeof attrs,
                .result = is_quantized ? WIDE_INT8 : (encoding){0});
}

#define CONV(x, filters, ...) convolve(ULNA_OP_CONV, x, filters, (ulna_conv_attrs){__VA_ARGS__})
#define DECONV(x, filters, ...)                                                                    \
    convolve(ULNA_OP_CONV_TRANSPOSE, x, filters, (ulna_conv_attrs){__VA_ARGS__})
#define SAME .window.padding = ULNA_PADDING_SAME

TEST(gemms_take_any_tile) {
    const char *tiles[] = {"1,1,1,1,1,1", "2,2,4,8,2,2", "4,1,2,2,8,1", "2,1,4,8,4,4"};
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++) {
        ulna_tensor *x = input(i % 2 ? INT8 : F32, SHAPE(2, 5, 4, 8));
        CHECK(CONV(x, SHAPE(i < 2 ? 36 : 7, 3, 3, 8), SAME), 1, OPTION("tile", tiles[i]));
    }
}

/* With fast math, an NVIDIA GPU runs these on tensor cores. */
TEST(gemms_take_any_staged_tile) {
    const char *tiles[] = {"2,1,4,8,1,1,2", "6,3,8,8,2,1,3", "4,1,4,16,2,4,4"};
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++) {
        for (int is_fast = 0; is_fast < 2; is_fast++) {
            ulna_tensor *x = UNARY(ABS, input(F32, SHAPE(2, 5, 6, i == 2 ? 3 : 8)));
            ulna_tensor *y = CONV(x, SHAPE(i == 0 ? 19 : 100, 3, 3, x->shape.dims[3]), SAME);
            CHECK(BINARY(ADD, y, add_input(y->graph, F32, y->shape)), 2, OPTION("tile", tiles[i]),
                  .fast_math = is_fast);
        }
    }
    CHECK(DECONV(input(INT8, SHAPE(2, 3, 4, 8)), SHAPE(4, 3, 3, 8), SAME, .window.strides = {2, 2}),
          1, OPTION("tile", tiles[0]));
    ulna_tensor *a = input(F32, SHAPE(2, 6, 21));
    CHECK(NODE(a->graph, ULNA_OP_MATMUL, INPUTS(a, add_input(a->graph, F32, SHAPE(2, 18, 6))),
               ATTRS(matmul, 1, 1)),
          1, OPTION("tile", tiles[0]));
}

TEST(gemms_slide_any_window) {
    CHECK(CONV(input(F32, SHAPE(1, 9, 8, 6)), SHAPE(6, 2, 3, 2), .groups = 3,
               .window = {{2, 1}, {1, 2}, .pads_before = {1, 0}, .pads_after = {2, 3}}),
          1, USUAL);
    CHECK(CONV(input(F32, SHAPE(1, 3, 4, 3, 5)), SHAPE(4, 2, 2, 2, 5), SAME), 1, USUAL);
    ulna_tensor *planes = TRANSPOSE(input(F32, SHAPE(2, 3, 7, 6)), 0, 2, 3, 1);
    CHECK(CONV(planes, SHAPE(8, 3, 3, 3), SAME, .window.strides = {2, 2}), 1, USUAL);
}

TEST(gemms_run_transposed_convolutions_by_phase) {
    CHECK(DECONV(input(INT8, SHAPE(2, 3, 4, 8)), SHAPE(4, 3, 3, 8), SAME, .window.strides = {2, 2}),
          1, USUAL);
    CHECK(DECONV(input(F32, SHAPE(1, 4, 3, 4)), SHAPE(3, 2, 3, 4), .groups = 2,
                 .window = {{3, 2}, {1, 2}, .pads_before = {-1, 3}}, .output_padding = {1, 1}),
          1, USUAL);
}

TEST(gemms_use_winograd) {
    ulna_tensor *x = input(F32, SHAPE(2, 5, 7, 4));
    ulna_tensor *y = UNARY(ABS, CONV(x, SHAPE(6, 3, 3, 4), SAME));
    add_output(y);
    runner run = open_runner(y->graph, (run_setup){"opencl", OPTION("winograd", "1")});
    assert_kernels(run.model, "* conv_winograd *");
    close_runner(run);
    CHECK(y, 1, OPTION("winograd", "1"));
}

static ulna_tensor *residual_block(encoding form) {
    ulna_tensor *x = input(form, SHAPE(1, 5, 6, 8));
    ulna_tensor *y = clamp_of(CONV(x, SHAPE(24, 1, 1, 8), SAME), 0, 6);
    y = UNARY(HARD_SWISH, CONV(y, SHAPE(24, 3, 3, 1), SAME, .groups = 24));
    y = RESHAPE(y, 1, 5, 6, 24);
    return clamp_of(BINARY(ADD, x, CONV(y, SHAPE(8, 1, 1, 24), SAME)), 0, INFINITY);
}

TEST(gemms_carry_epilogues) {
    CHECK(residual_block(F32), 3, USUAL);
    CHECK(residual_block(F32), 3, .fast_math = true);
    ulna_tensor *x = input(WIDE_INT8, SHAPE(1, 3, 3, 8));
    CHECK(clamp_of(BINARY(ADD, CONV(x, SHAPE(8, 1, 1, 8), SAME), x), -1, 5), 1, USUAL);
}

TEST(gemms_run_depthwise) {
    CHECK(CONV(input(INT8, SHAPE(2, 7, 9, 8)), SHAPE(8, 3, 5, 1), SAME, .groups = 8,
               .window.strides = {2, 2}),
          1, USUAL);
    CHECK(CONV(input(F32, SHAPE(1, 40, 23, 3)), SHAPE(6, 2, 3, 1), SAME, .groups = 3), 1, USUAL);
}

TEST(gemms_multiply_matrices) {
    ulna_tensor *a = input(F32, SHAPE(2, 3, 16));
    ulna_tensor *w = add_random(a->graph, PER_AXIS(ULNA_INT8, 0.01F, 0), SHAPE(10, 16));
    CHECK(NODE(a->graph, ULNA_OP_MATMUL, INPUTS(a, w), ATTRS(matmul, 0, 1, ULNA_DYNAMIC_ROWS)), 1,
          USUAL);
    a = input(F32, SHAPE(2, 1, 6, 5));
    ulna_tensor *b = add_input(a->graph, F32, SHAPE(3, 7, 6));
    CHECK(NODE(a->graph, ULNA_OP_MATMUL, INPUTS(a, b, add_input(a->graph, F32, SHAPE(7))),
               ATTRS(matmul, 1, 1)),
          1, USUAL);
}

static ulna_tensor *project(ulna_tensor *x, int64_t columns) {
    ulna_tensor *w = add_random(x->graph, F32, SHAPE(x->shape.dims[2], columns));
    return NODE(x->graph, ULNA_OP_MATMUL, INPUTS(x, w, add_random(x->graph, F32, SHAPE(columns))),
                ATTRS(matmul, 0));
}

TEST(gemms_of_one_input_share_a_launch) {
    ulna_tensor *x = input(F32, SHAPE(2, 3, 16));
    ulna_tensor *first = RESHAPE(project(x, 12), 6, 3, 4), *second = project(x, 12);
    ulna_tensor *narrow = project(x, 8), *third = project(x, 12);
    add_output(first);
    add_output(second);
    add_output(narrow);
    CHECK(third, 2, USUAL);
}

/* The norm has a step of its own, but on tensor cores. */
TEST(gemms_normalize_their_input) {
    for (int kind = ULNA_NORMALIZE_STANDARD; kind <= ULNA_NORMALIZE_RMS; kind++) {
        ulna_tensor *x = UNARY(ABS, input(F32, SHAPE(1, 37, 72)));
        ulna_graph *graph = x->graph;
        x = NODE(
            graph, ULNA_OP_NORMALIZE,
            INPUTS(x, add_random(graph, F32, SHAPE(72)), add_random(graph, F32, SHAPE(72))),
            ATTRS(normalize, .kind = kind, .first_axis = -1, .last_axis = -1, .epsilon = 1e-5F));
        ulna_tensor *y = project(x, 20);
        add_output(kind == ULNA_NORMALIZE_RMS ? project(x, 20) : y);
        add_output(kind == ULNA_NORMALIZE_RMS ? y : UNARY(GELU, y));
        runner actual = open_runner(graph, (run_setup){"opencl", .fast_math = true});
        runner expected = open_runner(graph, REFERENCE);
        assert_runners_agree(actual, expected, 4e-3);
        close_runner(actual);
        close_runner(expected);
        ulna_graph_release(graph);
    }
}

static ulna_tensor *pick(ulna_tensor *x, int32_t axis, int64_t index) {
    return NODE(x->graph, ULNA_OP_GATHER,
                INPUTS(x, add_integers(x->graph, (ulna_shape){0}, &index)),
                ATTRS(gather, .axis = axis));
}

TEST(attention_reads_heads_where_they_lie) {
    for (int is_fast = 0; is_fast < 2; is_fast++) {
        ulna_tensor *all = TRANSPOSE(input(F32, SHAPE(2, 37, 3, 2, 8)), 2, 0, 3, 1, 4);
        ulna_tensor *y = NODE(all->graph, ULNA_OP_ATTENTION,
                              INPUTS(pick(all, 0, 0), pick(all, 0, 1), pick(all, 0, -1)),
                              ATTRS(attention, .scale = 0.35F, .causal = true));
        CHECK(RESHAPE(TRANSPOSE(y, 2, 0, 1, 3), 74, 16), 1, .fast_math = is_fast);
    }
    /* No strides can describe these: the keys' depth is not contiguous, and the values' tokens
     * straddle the rows of a slice. */
    ulna_tensor *q = input(F32, SHAPE(1, 2, 3, 4));
    ulna_tensor *k = TRANSPOSE(add_input(q->graph, F32, SHAPE(1, 2, 4, 6)), 0, 1, 3, 2);
    ulna_tensor *v = RESHAPE(slice_of(add_input(q->graph, F32, SHAPE(8, 8)), 1, 1, 7), 1, 2, 6, 4);
    CHECK(NODE(q->graph, ULNA_OP_ATTENTION, INPUTS(q, k, v), ATTRS(attention, .scale = 1)), 1,
          USUAL);
}

TEST(attention_runs_over_blocks_of_keys) {
    const int64_t sizes[][4] = {{1, 300, 8, 72}, {19, 70, 40, 8}, {5, 9, 3, 270}};
    for (size_t i = 0; i < 2 * sizeof sizes / sizeof *sizes; i++) {
        const int64_t *s = sizes[i / 2];
        ulna_tensor *q = input(F32, SHAPE(1, 2, s[0], s[2]));
        ulna_tensor *k = add_input(q->graph, F32, SHAPE(1, 1, s[1], s[2]));
        ulna_tensor *v = add_input(q->graph, F32, SHAPE(1, 1, s[1], s[3]));
        CHECK(NODE(q->graph, ULNA_OP_ATTENTION, INPUTS(q, k, v), ATTRS(attention, .scale = 0.5F)),
              1, .fast_math = i % 2);
    }
}

TEST(attention_takes_a_bias) {
    ulna_tensor *q = input(F32, SHAPE(1, 2, 4, 8));
    ulna_tensor *k = add_input(q->graph, F32, SHAPE(1, 2, 3, 8));
    ulna_tensor *v = add_input(q->graph, F32, SHAPE(1, 3, 2, 4));
    ulna_tensor *mask = add_constant(q->graph, F32, SHAPE(2, 3),
                                     REALS(0, -INFINITY, 1, -INFINITY, -INFINITY, -INFINITY));
    CHECK(NODE(q->graph, ULNA_OP_ATTENTION, INPUTS(q, k, v, mask),
               ATTRS(attention, .scale = 0.35F, .tokens_first = {1, 0, 1, 1})),
          1, USUAL);
}

TEST(rows_are_reduced_and_normalized) {
    ulna_tensor *x = input(F32, SHAPE(3, 70, 5));
    add_output(REDUCE(MEAN, x, 0, 1));
    add_output(softmax_of(x, 1));
    CHECK(
        NODE(x->graph, ULNA_OP_NORMALIZE,
             INPUTS(x, add_random(x->graph, F32, SHAPE(5)), add_input(x->graph, F32, SHAPE(70, 1))),
             ATTRS(normalize, .first_axis = 1, .last_axis = 2, .epsilon = 1e-5F)),
        3, USUAL);
}

TEST(rows_are_held_while_they_are_normalized) {
    const int64_t lengths[] = {4, 100, 1540};
    for (int i = 0; i < 3; i++) {
        ulna_tensor *x = input(F32, SHAPE(3, lengths[i]));
        ulna_tensor *y = NODE(
            x->graph, ULNA_OP_NORMALIZE, INPUTS(x, add_random(x->graph, F32, SHAPE(lengths[i]))),
            ATTRS(normalize, .kind = i % 2, .first_axis = 1, .last_axis = 1, .epsilon = 1e-5F));
        CHECK(BINARY(ADD, y, x), 1, USUAL);
    }
}

TEST(rows_keep_nan) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_special_floats(graph, SHAPE(3, 43));
    add_output(REDUCE(MAX, x, 1));
    CHECK(NODE(graph, ULNA_OP_ARG_REDUCE, INPUTS(x, INTEGERS(graph, 1)), ATTRS(arg_reduce, true)),
          3, USUAL);
}

TEST(windows_pool) {
    ulna_tensor *x = input(INT8, SHAPE(1, 6, 7, 4));
    add_output(NODE(x->graph, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, ULNA_POOL_MAX, {3, 3}, SAME)));
    CHECK(NODE(x->graph, ULNA_OP_POOL, INPUTS(x),
               ATTRS(pool, ULNA_POOL_AVERAGE, {3, 2}, {{2, 2}, .pads_before = {1, 0}},
                     .ceil_mode = true, .count_padding = true)),
          2, USUAL);
}

/* As floats, the results have no LSB to spare. */
TEST(windows_round_their_ties_to_even) {
    ulna_tensor *x = input(INT8, SHAPE(1, 12, 9, 8));
    ulna_tensor *mean =
        NODE(x->graph, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, ULNA_POOL_AVERAGE, {3, 2}, SAME));
    CHECK(NODE(x->graph, ULNA_OP_CONVERT, INPUTS(mean), .result = F32), 1, USUAL);
}

TEST(elements_form_chains) {
    ulna_tensor *x = input(F32, SHAPE(3, 1, 8)), *other = add_input(x->graph, F32, SHAPE(5, 1));
    ulna_tensor *sum = rounded(UNARY(TANH, BINARY(SUB, other, x)), INT8);
    CHECK(NODE(x->graph, ULNA_OP_SELECT, INPUTS(WITH(LESS, sum, 0.1), x, other)), 1, USUAL);
}

TEST(elements_are_moved) {
    ulna_tensor *x = input(I32, SHAPE(2, 6, 4));
    ulna_tensor **halves = split_of(TRANSPOSE(x, 1, 0, 2), 0, 2);
    CHECK(CONCAT(-1, halves[1], slice_of(halves[0], 2, 1, 4)), 4, USUAL);
    ulna_tensor *a = input(INT8, SHAPE(2, 1, 4)),
                *b = add_input(a->graph, WIDE_INT8, SHAPE(2, 3, 4));
    CHECK(UNARY(ABS, CONCAT(1, b, a, a, b, a, b, b)), 1, USUAL);
}

TEST(elements_are_sampled) {
    ulna_tensor *x = input(F32, SHAPE(1, 3, 4, 4));
    ulna_tensor *pads = add_integers(x->graph, SHAPE(4, 2), (int64_t[]){0, 0, 2, -1, 0, 1, 1, 0});
    add_output(NODE(x->graph, ULNA_OP_PAD, INPUTS(x, pads, NUMBER(x->graph, F32, 2.5))));
    CHECK(NODE(x->graph, ULNA_OP_RESIZE, INPUTS(x, INTEGERS(x->graph, 1, 7, 3, 4)),
               ATTRS(resize, ULNA_RESIZE_LINEAR)),
          2, USUAL);
}

TEST(elements_are_gathered_or_the_run_fails) {
    ulna_tensor *indices = input(I64, SHAPE(2));
    ulna_graph *graph = indices->graph;
    add_output(NODE(graph, ULNA_OP_GATHER, INPUTS(add_counting(graph, F32, SHAPE(3, 2)), indices)));
    runner run = open_runner(graph, (run_setup){.backends = "opencl"});
    ulna_error error;
    feed_input(run, 0, SHAPE(2), REALS(0, 3));
    assert_fails(ulna_session_run(run.session, &error), &error, "is out of range");
    feed_input(run, 0, SHAPE(2), REALS(-1, 1));
    assert_value(run_once(run), SHAPE(2, 2), REALS(4, 5, 2, 3));
    close_runner(run);
    ulna_graph_release(graph);
}

TEST(shapes_change_between_runs) {
    ulna_tensor *x = input(F32, SHAPE(DYNAMIC, DYNAMIC, DYNAMIC, 4));
    add_output(REDUCE(SUM, CONV(x, SHAPE(4, 3, 3, 4), SAME), 1, 2));
    runner actual = open_runner(x->graph, (run_setup){.backends = "opencl"});
    runner expected = open_runner(x->graph, REFERENCE);
    const ulna_shape shapes[] = {SHAPE(2, 3, 4, 4), SHAPE(2, 0, 4, 4), SHAPE(2, 5, 3, 4)};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        resize_input(actual, 0, shapes[i]);
        assert_runners_agree(actual, expected, 1e-5);
    }
    close_runner(actual);
    close_runner(expected);
    ulna_graph_release(x->graph);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemms_take_any_tile),
        cmocka_unit_test(gemms_take_any_staged_tile),
        cmocka_unit_test(gemms_slide_any_window),
        cmocka_unit_test(gemms_run_transposed_convolutions_by_phase),
        cmocka_unit_test(gemms_use_winograd),
        cmocka_unit_test(gemms_carry_epilogues),
        cmocka_unit_test(gemms_run_depthwise),
        cmocka_unit_test(gemms_multiply_matrices),
        cmocka_unit_test(gemms_of_one_input_share_a_launch),
        cmocka_unit_test(gemms_normalize_their_input),
        cmocka_unit_test(attention_reads_heads_where_they_lie),
        cmocka_unit_test(attention_runs_over_blocks_of_keys),
        cmocka_unit_test(attention_takes_a_bias),
        cmocka_unit_test(rows_are_held_while_they_are_normalized),
        cmocka_unit_test(rows_are_reduced_and_normalized),
        cmocka_unit_test(rows_keep_nan),
        cmocka_unit_test(windows_pool),
        cmocka_unit_test(windows_round_their_ties_to_even),
        cmocka_unit_test(elements_form_chains),
        cmocka_unit_test(elements_are_moved),
        cmocka_unit_test(elements_are_sampled),
        cmocka_unit_test(elements_are_gathered_or_the_run_fails),
        cmocka_unit_test(shapes_change_between_runs),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
