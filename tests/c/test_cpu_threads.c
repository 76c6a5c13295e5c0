/* How the cpu back end divides work: every kind of step on many threads, and the choice of a split.
 * Sizes are odd, so that the last part of each axis is short, and large enough that even AMX gains
 * from many threads. */
#include "backends/cpu/split.h"
#include "support/expressions.h"
#include "support/random.h"
#include "support/runs.h"
#include "support/testing.h"
#include "support/thread_counts.h"
#include "support/variants.h"

enum {
    MANY = 16 /* of 64 threads; the shapes that need all would make these tests slow */
};

#define INT8_DATA QUANTIZED(ULNA_INT8, 0.02F, -7)

static ulna_tensor *input_of(encoding form, ulna_shape shape) {
    return add_input(new_graph(), form, shape);
}

static void assert_divides(ulna_tensor *y, const char *kernels) {
    add_output(y);
    assert_thread_counts_agree(y->graph, kernels, MANY);
}

/* Of the input's type, and scaled so that the results are about as large as the inputs. */
static ulna_tensor *add_weights(const ulna_tensor *x, ulna_shape shape, int64_t depth) {
    const double reach = 2 / sqrt((double)depth);
    return random_for(x, x->quant.count ? PER_AXIS(ULNA_INT8, (float)reach / 127, 0) : F32, shape,
                      -reach, reach);
}

static ulna_tensor *conv_of(ulna_tensor *x, int64_t outputs, int64_t size, int32_t stride,
                            int32_t groups) {
    const int64_t channels = x->shape.dims[3] / groups;
    return NODE(
        x->graph, ULNA_OP_CONV,
        INPUTS(x, add_weights(x, SHAPE(outputs, size, size, channels), size * size * channels)),
        ATTRS(conv, {{stride, stride}, .padding = ULNA_PADDING_SAME}, .groups = groups),
        .result = encoding_of(x));
}

static ulna_tensor *depthwise_of(ulna_tensor *x, int64_t size, int32_t stride) {
    return conv_of(x, x->shape.dims[3], size, stride, (int32_t)x->shape.dims[3]);
}

TEST(convolutions_divide_by_images_groups_pixels_and_columns) {
    for (int i = 0; i < 2; i++) {
        const encoding form = i ? INT8_DATA : F32;
        assert_divides(conv_of(input_of(form, SHAPE(1, 7, 7, 700)), 1050, 1, 1, 1), "conv");
        assert_divides(conv_of(input_of(form, SHAPE(1, 29, 27, 70)), 470, 3, 2, 1), "conv");
        assert_divides(conv_of(input_of(form, SHAPE(3, 17, 19, 90)), 390, 2, 1, 3), "conv");
        assert_divides(conv_of(input_of(form, SHAPE(1, 2, 1501, 40)), 90, 2, 1, 1), "conv");
    }
}

TEST(convolutions_that_skip_zeros_or_have_gates_and_residuals_divide) {
    ulna_tensor *x = input_of(F32, SHAPE(2, 13, 11, 300));
    assert_divides(BINARY(ADD, conv_of(clamp_of(x, 0, 6), 300, 1, 1, 1), x), "* conv");
    x = input_of(F32, SHAPE(3, 7, 9, 300));
    x = BINARY(MUL, x, add_input(x->graph, F32, SHAPE(3, 1, 1, 300)));
    assert_divides(conv_of(x, 200, 1, 1, 1), "conv");
}

TEST(winograd_divides_by_tiles_and_columns) {
    assert_divides(conv_of(input_of(F32, SHAPE(1, 13, 15, 130)), 330, 3, 1, 1), "winograd*");
    assert_divides(conv_of(input_of(F32, SHAPE(3, 37, 35, 45)), 77, 3, 1, 1), "winograd4x4");
    /* With so few tiles there may be only a thread for each panel. */
    ulna_tensor *small = conv_of(input_of(F32, SHAPE(1, 7, 7, 200)), 330, 3, 1, 1);
    add_output(small);
    assert_thread_counts_agree(small->graph, "winograd*", 6);
    ulna_tensor *line = input_of(F32, SHAPE(2, 333, 120));
    assert_divides(NODE(line->graph, ULNA_OP_CONV,
                        INPUTS(line, add_random(line->graph, F32, SHAPE(150, 7, 120))),
                        ATTRS(conv, {.dilations = {3}, ULNA_PADDING_SAME})),
                   "winograd4");
    assert_divides(conv_of(input_of(INT8_DATA, SHAPE(1, 29, 27, 67)), 170, 3, 1, 1), "[cw]*");
}

TEST(bottlenecks_divide_by_images_rows_and_channels) {
    for (int i = 0; i < 4; i++) {
        const encoding form = i % 2 ? INT8_DATA : F32;
        const int32_t stride = 1 + i / 2;
        assert_divides(depthwise_of(input_of(form, SHAPE(2, 29, 27, 850)), 5, stride), "depthwise");
        ulna_tensor *x = conv_of(input_of(form, SHAPE(1 + i / 2, 15, 13, 70)), 850, 1, 1, 1);
        assert_divides(depthwise_of(x, 3, stride), "conv+depthwise");
        x = conv_of(input_of(form, SHAPE(2, 53, 47, 24)), 96, 1, 1, 1);
        assert_divides(conv_of(depthwise_of(x, 3, stride), 32, 1, 1, 1), "conv+depthwise+conv");
    }
}

TEST(planar_and_transposed_convolutions_divide) {
    assert_divides(conv_of(input_of(F32, SHAPE(2, 67, 131, 9)), 1, 5, 1, 1), "conv_slim");
    assert_divides(conv_of(input_of(F32, SHAPE(1, 3, 5003, 9)), 1, 5, 1, 1), "conv_slim");
    ulna_tensor *x = input_of(F32, SHAPE(1, 13, 15, 130));
    assert_divides(NODE(x->graph, ULNA_OP_CONV_TRANSPOSE,
                        INPUTS(x, add_weights(x, SHAPE(200, 3, 3, 130), 500)),
                        ATTRS(conv, {{2, 2}})),
                   "conv_transpose");
}

static ulna_tensor *dense_of(int64_t rows, encoding form, ulna_shape weights,
                             ulna_dynamic_range range) {
    ulna_tensor *x = input_of(F32, SHAPE(rows, weights.dims[1]));
    return NODE(x->graph, ULNA_OP_MATMUL, INPUTS(x, add_random(x->graph, form, weights)),
                ATTRS(matmul, .transpose_b = true, .dynamic_range = range));
}

TEST(matmuls_with_constant_weights_divide) {
    const encoding int4 = PER_BLOCK(ULNA_INT4, 0.03F, 1, 32), int8 = PER_AXIS(ULNA_INT8, 0.002F, 0);
    assert_divides(dense_of(1, F32, SHAPE(2001, 300), ULNA_DYNAMIC_NONE), "matmul");
    assert_divides(dense_of(2, int4, SHAPE(3001, 320), ULNA_DYNAMIC_NONE), "matmul_compressed");
    for (ulna_dynamic_range range = ULNA_DYNAMIC_NONE; range <= ULNA_DYNAMIC_TENSOR; range++) {
        assert_divides(dense_of(231, int8, SHAPE(303, 700), range), "matmul*");
        assert_divides(dense_of(131, int4, SHAPE(203, 704), range), "matmul_compressed");
    }
}

TEST(epilogues_follow_their_tiles) {
    ulna_tensor *results[] = {
        conv_of(input_of(F32, SHAPE(1, 13, 15, 300)), 330, 1, 1, 1),
        conv_of(input_of(F32, SHAPE(1, 29, 27, 67)), 130, 3, 1, 1),
        depthwise_of(input_of(F32, SHAPE(2, 15, 13, 650)), 5, 1),
        dense_of(331, PLAIN(ULNA_FLOAT16), SHAPE(203, 400), ULNA_DYNAMIC_NONE),
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(results); i++) {
        ulna_tensor *y = results[i];
        assert_divides(BINARY(MUL, UNARY(TANH, y), add_input(y->graph, F32, y->shape)), "*");
    }
}

TEST(matmuls_of_two_activations_divide) {
    ulna_tensor *x = input_of(F32, SHAPE(2, 203, 150));
    assert_divides(matmul_of(x, add_input(x->graph, F32, SHAPE(2, 150, 131))), "matmul_packing");
    x = input_of(F32, SHAPE(11, 1, 130));
    assert_divides(matmul_of(x, add_input(x->graph, F32, SHAPE(11, 130, 515))), "matmul_*");
}

TEST(attention_divides_by_heads_and_queries) {
    const int64_t heads[] = {3, 37}, queries[] = {203, 1};
    for (int i = 0; i < 2; i++) {
        ulna_tensor *q = input_of(F32, SHAPE(1, heads[i], queries[i], 40));
        ulna_tensor *k = add_input(q->graph, F32, SHAPE(1, heads[i], 211, 40));
        assert_divides(
            NODE(q->graph, ULNA_OP_ATTENTION, INPUTS(q, k, k), ATTRS(attention, .scale = 0.2F)),
            "attention");
    }
}

TEST(pools_divide_by_rows_and_pixels) {
    for (int i = 0; i < 4; i++) {
        ulna_tensor *x =
            input_of(i % 2 ? INT8_DATA : F32, i / 2 ? SHAPE(1, 3, 1003, 70) : SHAPE(2, 37, 39, 70));
        for (int kind = 0; kind < 2; kind++)
            add_output(NODE(x->graph, ULNA_OP_POOL, INPUTS(x),
                            ATTRS(pool, kind, {3, 3}, {.padding = ULNA_PADDING_SAME})));
        assert_thread_counts_agree(x->graph, "*_pool *_pool", MANY);
    }
}

TEST(reductions_divide_by_chunks_and_channels) {
    assert_divides(REDUCE(MEAN, input_of(F32, SHAPE(1, 13, 15, 2503)), 1, 2), "reduce");
    assert_divides(REDUCE(MAX, input_of(INT8_DATA, SHAPE(2, 7, 7, 20003)), 1, 2), "reduce");
    assert_divides(REDUCE(SUM, input_of(F32, SHAPE(3, 160003)), 1), "reduce");
    ulna_tensor *x = input_of(F32, SHAPE(203, 1331));
    assert_divides(NODE(x->graph, ULNA_OP_ARG_REDUCE, INPUTS(x, INTEGERS(x->graph, 1))),
                   "arg_reduce");
}

TEST(convolutions_by_taps_divide_by_pieces) {
    ulna_tensor *x = input_of(F32, SHAPE(1, 2000, 8));
    assert_divides(NODE(x->graph, ULNA_OP_CONV_TRANSPOSE,
                        INPUTS(x, add_input(x->graph, F32, SHAPE(40, 5, 8))),
                        ATTRS(conv, .window.strides = {2})),
                   "conv_by_taps");
}

TEST(normalizations_divide_by_rows_or_columns) {
    for (int axis = 0; axis < 2; axis++) {
        const ulna_shape shape = axis ? SHAPE(203, 701) : SHAPE(67, 2003);
        assert_divides(softmax_of(input_of(F32, shape), axis), "softmax");
        assert_divides(softmax_of(input_of(PLAIN(ULNA_FLOAT16), shape), axis), "softmax");
        ulna_tensor *x = input_of(F32, shape),
                    *scale = add_random(x->graph, F32, SHAPE(shape.dims[0], 1));
        assert_divides(NODE(x->graph, ULNA_OP_NORMALIZE, INPUTS(x, scale),
                            ATTRS(normalize, 0, axis, axis, 0.01F)),
                       "normalize");
    }
    ulna_tensor *x = input_of(F32, SHAPE(203, 701));
    x = BINARY(ADD, x, add_input(x->graph, F32, x->shape));
    assert_divides(NODE(x->graph, ULNA_OP_NORMALIZE, INPUTS(x), ATTRS(normalize, 0, 1, 1, 0.01F)),
                   "add_normalize");
    x = input_of(F32, SHAPE(1, 29, 31, 50));
    assert_divides(NODE(x->graph, ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
                        ATTRS(local_response_norm, 5, false, 2, 0.7F, 0.75F)),
                   "local_response_norm");
}

TEST(elementwise_steps_divide_by_rows_or_within_them) {
    for (int i = 0; i < 2; i++) {
        const ulna_shape shape = i ? SHAPE(5, 50021) : SHAPE(3001, 83);
        ulna_tensor *x = input_of(F32, shape);
        assert_divides(
            UNARY(TANH, BINARY(MUL, x, add_input(x->graph, F32, SHAPE(shape.dims[0], 1)))),
            "elementwise*");
        assert_divides(converted(input_of(INT8_DATA, shape), QUANTIZED(ULNA_UINT8, 0.03F, 9)),
                       "lookup");
        x = input_of(INT8_DATA, shape);
        assert_divides(NODE(x->graph, ULNA_OP_BINARY,
                            INPUTS(x, add_input(x->graph, INT8_DATA, shape)),
                            ATTRS(binary, ULNA_BINARY_ADD), .result = INT8_DATA),
                       "*");
    }
    ulna_tensor *x = input_of(I32, SHAPE(203, 331));
    assert_divides(NODE(x->graph, ULNA_OP_RESCALE,
                        INPUTS(x, INTEGERS(x->graph, 1 << 30), INTEGERS(x->graph, 31)),
                        .result = QUANTIZED(ULNA_INT8, 1, 0)),
                   "rescale");
}

TEST(movements_divide) {
    const ulna_shape image = SHAPE(1, 67, 71, 83);
    assert_divides(TRANSPOSE(input_of(F32, image), 0, 3, 1, 2), "transpose");
    assert_divides(TRANSPOSE(input_of(INT8_DATA, SHAPE(3, 70001)), 1, 0), "transpose");
    assert_divides(TRANSPOSE(input_of(F32, image), 0, 2, 1, 3), "transpose");
    ulna_tensor *x = input_of(F32, image);
    assert_divides(CONCAT(3, slice_of(x, 3, 1, 6), x), "*concat");
    x = input_of(F32, SHAPE(70001, 1));
    assert_divides(CONCAT(1, x, x, x), "concat_channels");
    x = input_of(F32, image);
    assert_divides(
        NODE(x->graph, ULNA_OP_PAD,
             INPUTS(x, add_integers(x->graph, SHAPE(4, 2), (int64_t[]){0, 0, 1, 2, 3, 1, 0, 0}))),
        "pad");

    int64_t indices[3001];
    for (size_t i = 0; i < ULNA_COUNT_OF(indices); i++)
        indices[i] = random_between(0, 66);
    x = input_of(F32, SHAPE(67, 83));
    assert_divides(NODE(x->graph, ULNA_OP_GATHER,
                        INPUTS(x, add_integers(x->graph, SHAPE(ULNA_COUNT_OF(indices)), indices))),
                   "gather");
    for (int kind = 0; kind < 2; kind++) {
        x = input_of(F32, SHAPE(1, 29, 31, 83));
        assert_divides(NODE(x->graph, ULNA_OP_RESIZE, INPUTS(x, INTEGERS(x->graph, 1, 67, 71, 83)),
                            ATTRS(resize, kind)),
                       "resize_*");
    }
}

TEST(transforms_divide_by_signals) {
    ulna_tensor *x = input_of(F32, SHAPE(331, 400, 1));
    assert_divides(NODE(x->graph, ULNA_OP_DFT, INPUTS(x), ATTRS(dft, .axis = 1)), "dft");
    x = input_of(F32, SHAPE(331, 259, 2));
    assert_divides(NODE(x->graph, ULNA_OP_MAGNITUDE, INPUTS(x)), "magnitude");
}

/* The choice of a split */

static ulna_grid_work gemm_work(int64_t rows, int64_t columns) {
    return (ulna_grid_work){.sheets = 1,
                            .rows = rows,
                            .columns = columns,
                            .usual_rows = rows,
                            .least_rows = 2,
                            .column_grain = 64,
                            .cell = 32,
                            .row = 256,
                            .column = 32,
                            .weights = 256,
                            .cached_columns = 128};
}

TEST(the_longer_side_is_cut_and_both_if_neither_is_enough) {
    ulna_grid_work work = gemm_work(8, 4096);
    ulna_split split = ulna_choose_split(&work, 8);
    assert_true(split.row_parts == 1 && split.column_parts % 8 == 0);
    work = gemm_work(4096, 64);
    split = ulna_choose_split(&work, 8);
    assert_true(split.row_parts % 8 == 0 && split.column_parts == 1);
    work = gemm_work(128, 256);
    split = ulna_choose_split(&work, 16);
    assert_true(split.row_parts % 4 == 0 && split.column_parts == 4);
}

enum {
    MOST_SHEETS = 2,
    MOST_ROWS = 100,
    MOST_GRAINS = 20,
};

typedef struct coverage {
    const ulna_grid_work *work;
    int64_t least_rows;
    uint8_t visits[MOST_SHEETS][MOST_ROWS][MOST_GRAINS];
} coverage;

static void cover(void *context, int64_t sheet, const ulna_block *block) {
    coverage *c = context;
    const int64_t grain = c->work->column_grain;
    assert_in_range(block->end_row - block->first_row, c->least_rows, c->work->usual_rows);
    assert_in_range(block->end_row, 1, c->work->rows);
    assert_in_range(block->end_column, block->first_column + 1, c->work->columns);
    assert_int_equal(block->first_column % grain, 0);
    assert_true(block->end_column % grain == 0 || block->end_column == c->work->columns);
    for (int64_t row = block->first_row; row < block->end_row; row++)
        for (int64_t column = block->first_column; column < block->end_column; column += grain)
            c->visits[sheet][row][column / grain]++;
}

TEST(the_blocks_of_a_split_cover_its_grid_once) {
    int staggered = 0;
    for (int trial = 0; trial < 3000; trial++) {
        ulna_grid_work work =
            gemm_work(random_between(1, MOST_ROWS), random_between(1, (int64_t)64 * MOST_GRAINS));
        work.sheets = trial % 4 ? 1 : MOST_SHEETS;
        work.row_grain = trial % 2 ? 6 : 0;
        work.lanes = trial % 11 ? 16 : 0;
        work.usual_rows = trial % 3 ? work.rows : random_between(1, work.rows);
        work.weights = trial % 5 ? 0 : work.weights;
        const ulna_split split = ulna_choose_split(&work, trial % 7 ? random_between(2, 64) : 1);
        const bool is_usual = !split.is_staggered && split.part_rows == work.usual_rows;
        coverage c = {&work, is_usual ? 1 : work.least_rows, {{{0}}}};
        for (int64_t task = 0; task < ulna_task_count(&split); task++)
            ulna_visit_blocks(&split, task, cover, &c);
        for (int64_t sheet = 0; sheet < work.sheets; sheet++)
            for (int64_t row = 0; row < work.rows; row++)
                for (int64_t column = 0; column < work.columns; column += 64)
                    assert_int_equal(c.visits[sheet][row][column / 64], 1);
        staggered += split.is_staggered;
    }
    assert_true(staggered > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_divide_by_images_groups_pixels_and_columns),
        cmocka_unit_test(convolutions_that_skip_zeros_or_have_gates_and_residuals_divide),
        cmocka_unit_test(winograd_divides_by_tiles_and_columns),
        cmocka_unit_test(bottlenecks_divide_by_images_rows_and_channels),
        cmocka_unit_test(planar_and_transposed_convolutions_divide),
        cmocka_unit_test(matmuls_with_constant_weights_divide),
        cmocka_unit_test(epilogues_follow_their_tiles),
        cmocka_unit_test(matmuls_of_two_activations_divide),
        cmocka_unit_test(attention_divides_by_heads_and_queries),
        cmocka_unit_test(pools_divide_by_rows_and_pixels),
        cmocka_unit_test(reductions_divide_by_chunks_and_channels),
        cmocka_unit_test(convolutions_by_taps_divide_by_pieces),
        cmocka_unit_test(normalizations_divide_by_rows_or_columns),
        cmocka_unit_test(elementwise_steps_divide_by_rows_or_within_them),
        cmocka_unit_test(movements_divide),
        cmocka_unit_test(transforms_divide_by_signals),
        cmocka_unit_test(the_longer_side_is_cut_and_both_if_neither_is_enough),
        cmocka_unit_test(the_blocks_of_a_split_cover_its_grid_once),
    };
    leave_out_isa("sme2"); /* which would need far larger layers */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
