/* Activations that are stored in float16, and the kernels that compute in it. The pass is called
 * here, so that the storage is tested on processors that would not ask for it too. */
#include "passes/passes.h"
#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

/* Each layer rounds its operands, which may be to the 8 bits of bf16, and then its sums. */
#define TOLERANCE (3 * 0x1p-8)

static ulna_tensor *convolved_by(ulna_tensor *x, ulna_op op, int64_t outputs, int64_t size,
                                 ulna_conv_attrs attrs) {
    ulna_graph *graph = x->graph;
    const ulna_shape filters = SHAPE(outputs, size, size, x->shape.dims[3] / attrs.groups);
    const double reach = 2 / sqrt((double)(size * size * filters.dims[3]));
    attrs.window.padding = ULNA_PADDING_SAME;
    return NODE(graph, op,
                INPUTS(x, random_for(x, F32, filters, -reach, reach),
                       add_random(graph, F32, SHAPE(outputs))),
                .attrs = &attrs, .attrs_size = sizeof attrs);
}

static ulna_tensor *convolved(ulna_tensor *x, int64_t outputs, int64_t size) {
    return convolved_by(x, ULNA_OP_CONV, outputs, size, (ulna_conv_attrs){.groups = 1});
}

static ulna_tensor *depthwise(ulna_tensor *x, int64_t size, int32_t stride) {
    const int64_t channels = x->shape.dims[3];
    return convolved_by(x, ULNA_OP_CONV, channels, size,
                        (ulna_conv_attrs){{{stride, stride}}, .groups = (int32_t)channels});
}

static ulna_tensor *new_image(int64_t height, int64_t width, int64_t channels) {
    return add_input(new_graph(), F32, SHAPE(1, height, width, channels));
}

static ulna_graph *narrowed(const ulna_graph *graph, int64_t least_count) {
    ulna_graph *copy;
    assert_int_equal(ulna_graph_clone(graph, &copy, NULL), ULNA_OK);
    assert_int_equal(ulna_run_narrowing(copy->module, least_count, NULL), ULNA_OK);
    return copy;
}

static bool becomes_f16(const ulna_tensor *tensor, int64_t least_count) {
    ulna_graph *copy = narrowed(tensor->graph, least_count);
    const bool is_f16 = copy->tensors[tensor->id]->type == ULNA_FLOAT16;
    ulna_graph_release(copy);
    return is_f16;
}

/* Makes `y` the output, compares the narrowed graph with the original, and releases that. */
static void assert_narrowing_agrees(ulna_tensor *y, const char *kernels) {
    add_output(y);
    ulna_graph *copy = narrowed(y->graph, 0);
    runner expected = open_runner(y->graph, REFERENCE);
    for (size_t i = 0; use_isa(i / 2); i++) {
        const run_setup setup = {
            .backends = "cpu", .threads = i % 2 ? 3 : 1, .skip_passes = true, .fast_math = i % 2};
        runner actual = open_runner(copy, setup);
        assert_kernels(actual.model, kernels);
        assert_runners_agree(actual, expected, TOLERANCE);
        close_runner(actual);
    }
    close_runner(expected);
    ulna_graph_release(copy);
    ulna_graph_release(y->graph);
}

TEST(what_meets_an_end_or_a_normalization_stays_in_f32) {
    ulna_tensor *x = new_image(4, 4, 8), *scaled = WITH(MUL, x, 2);
    ulna_tensor *hidden = UNARY(GELU, convolved(scaled, 8, 1));
    ulna_tensor *stream = convolved(hidden, 8, 1), *weights = softmax_of(WITH(ADD, stream, 1), 3);
    ulna_tensor *summed = convolved(weights, 8, 1),
                *masked = convolved(REDUCE(SUM, summed, 1), 8, 1);
    ulna_tensor *last = convolved(WITH(ADD, masked, -1e9), 8, 1);
    add_output(UNARY(TANH, last));
    assert_true(becomes_f16(hidden, 0));
    assert_false(becomes_f16(hidden, 4 * 4 * 8 + 1));
    const ulna_tensor *wide[] = {x, scaled, stream, weights, summed, masked, last};
    for (size_t i = 0; i < ULNA_COUNT_OF(wide); i++)
        assert_false(becomes_f16(wide[i], 0));
    ulna_graph_release(x->graph);
}

TEST(layers_take_any_width) {
    for (int trial = 0; trial < 16; trial++) {
        ulna_tensor *x =
            new_image(random_between(1, 7), random_between(1, 9), random_between(2, 9));
        x = clamp_of(convolved(x, random_between(2, 70), random_between(1, 2)), 0, 6);
        const int32_t stride = (int32_t)random_between(1, 2);
        x = convolved_by(x, trial % 4 ? ULNA_OP_CONV : ULNA_OP_CONV_TRANSPOSE,
                         random_between(2, 40), 2,
                         (ulna_conv_attrs){{{stride, stride}}, .groups = 1});
        assert_narrowing_agrees(convolved(x, 5, 1), "conv* conv* conv*");
    }
}

TEST(bottlenecks_take_any_window) {
    for (int trial = 0; trial < 12; trial++) {
        const int32_t stride = 1 + trial % 2;
        ulna_tensor *x =
            convolved(new_image(trial < 2 ? 41 : 3 + trial, trial < 2 ? 43 : 12 - trial, 3), 8, 1);
        ulna_tensor *y = clamp_of(convolved(x, random_between(9, 45), 1), 0, 6);
        y = depthwise(y, trial % 6 < 4 ? 3 : 5, stride);
        y = convolved(trial % 3 ? clamp_of(y, 0, 6) : UNARY(HARD_SWISH, y), 8, 1);
        y = stride == 1 ? BINARY(ADD, y, x) : y;
        assert_narrowing_agrees(convolved(y, 9, 1), "*conv+depthwise*");
    }
}

TEST(every_activation_rides_in_the_epilogue) {
    const ulna_unary_kind kinds[] = {
        ULNA_UNARY_LINEAR,     ULNA_UNARY_LEAKY_RELU, ULNA_UNARY_HARD_SIGMOID,
        ULNA_UNARY_HARD_SWISH, ULNA_UNARY_SIGMOID,    ULNA_UNARY_SILU,
        ULNA_UNARY_TANH,       ULNA_UNARY_GELU,       ULNA_UNARY_GELU_TANH};
    for (size_t i = 0; i < 2 * ULNA_COUNT_OF(kinds); i++) {
        ulna_tensor *x = convolved(new_image(3, 5, 9), 59, 1);
        ulna_tensor *y = NODE(x->graph, ULNA_OP_UNARY, INPUTS(convolved(x, 59, 1)),
                              ATTRS(unary, kinds[i / 2], 0.3F, 0.4F));
        assert_narrowing_agrees(convolved(i % 2 ? BINARY(ADD, y, x) : y, 9, 1), "conv conv conv");
    }
}

TEST(pools_chains_and_gates_keep_the_type) {
    ulna_tensor *x = convolved(new_image(9, 8, 5), 43, 1);
    ulna_graph *graph = x->graph;
    x = NODE(graph, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, .kind = ULNA_POOL_MAX, .size = {3, 2}));
    x = UNARY(SILU, BINARY(MUL, WITH(SUB, x, 0.5), add_random(graph, F32, SHAPE(43))));
    x = NODE(graph, ULNA_OP_CONCAT, INPUTS(x, BINARY(MUL, x, REDUCE(MEAN, x, 3))),
             ATTRS(concat, .axis = 3));
    ulna_tensor *gates = UNARY(SIGMOID, convolved(REDUCE(MEAN, x, 1, 2), 86, 1));
    assert_true(becomes_f16(x, 0));
    assert_narrowing_agrees(convolved(BINARY(MUL, x, gates), 9, 1),
                            "conv max_pool elementwise * conv conv");
}

TEST(winograd_reads_and_writes_f16) {
    for (int64_t side = 13; side <= 16; side++) {
        ulna_tensor *x = convolved(new_image(side, 14, 5), 44, 1);
        x = clamp_of(BINARY(ADD, convolved(x, 44, 3), x), 0, INFINITY);
        assert_narrowing_agrees(convolved(x, 9, 1), "conv [cw]* conv");
    }
}

static void assert_fast_math_agrees(ulna_tensor *y, double tolerance) {
    add_output(y);
    for (size_t i = 0; use_isa(i); i++)
        assert_matches_reference(y->graph, (run_setup){.backends = "cpu",
                                                       .skip_passes = true,
                                                       .fast_math = true,
                                                       .tolerance = tolerance});
    ulna_graph_release(y->graph);
}

/* The results fit in f16, but Winograd's transforms of them do not. */
TEST(winograd_steps_back_where_it_overflows) {
    assert_fast_math_agrees(convolved(WITH(MUL, new_image(16, 16, 40), 8000), 40, 3), TOLERANCE);
}

/* A single sum in f16 would stop at 2,048. */
TEST(long_sums_keep_their_small_terms) {
    ulna_graph *graph = new_graph();
    ulna_tensor *ones = WITH(ADD, WITH(MUL, add_input(graph, F32, SHAPE(5, 6000)), 0), 1);
    ulna_tensor *y = matmul_of(ones, random_for(ones, F32, SHAPE(6000, 40), 1, 1));
    assert_fast_math_agrees(BINARY(ADD, y, add_input(graph, F32, SHAPE(5, 40))), 2e-3);
}

TEST(weights_beyond_the_range_of_f16_are_not_rounded_to_it) {
    for (int i = 0; i < 2; i++) {
        ulna_tensor *x = WITH(MUL, add_input(new_graph(), F32, SHAPE(9, 40)), i ? 1e-6 : 1e6);
        const double reach = i ? 1e6 : 1e-6;
        assert_fast_math_agrees(matmul_of(x, random_for(x, F32, SHAPE(40, 40), -reach, reach)),
                                TOLERANCE);
    }
}

TEST(attention_steps_back_where_it_overflows) {
    for (int i = 0; i < 2; i++) {
        ulna_graph *graph = new_graph();
        const ulna_shape shape = SHAPE(1, 1, 37, 24);
        ulna_tensor *values = WITH(MUL, add_input(graph, F32, shape), i ? 1e6 : 1);
        assert_fast_math_agrees(
            NODE(graph, ULNA_OP_ATTENTION,
                 INPUTS(add_input(graph, F32, shape), add_input(graph, F32, shape), values),
                 ATTRS(attention, .scale = 0.5F)),
            TOLERANCE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_meets_an_end_or_a_normalization_stays_in_f32),
        cmocka_unit_test(layers_take_any_width),
        cmocka_unit_test(bottlenecks_take_any_window),
        cmocka_unit_test(every_activation_rides_in_the_epilogue),
        cmocka_unit_test(pools_chains_and_gates_keep_the_type),
        cmocka_unit_test(winograd_reads_and_writes_f16),
        cmocka_unit_test(winograd_steps_back_where_it_overflows),
        cmocka_unit_test(long_sums_keep_their_small_terms),
        cmocka_unit_test(weights_beyond_the_range_of_f16_are_not_rounded_to_it),
        cmocka_unit_test(attention_steps_back_where_it_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
