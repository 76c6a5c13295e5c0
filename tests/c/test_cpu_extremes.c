/* Fast kernels on the numbers that ordinary data lacks: NaN, infinities, the largest floats,
 * subnormals, signed zeros, and quantized sums beyond 2^24. Each result answers for itself, however
 * large its neighbours are.
 *
 * They run on cpu under each instruction set, or on the list that ULNA_TEST_BACKENDS names.
 */
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/kernel_set.h"
#include "base/numbers.h"
#include "graph/element.h"
#include "graph/shape.h"
#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

#define INT8 QUANTIZED(ULNA_INT8, 0.05F, -7)
#define EPSILON 1e-40

typedef struct expectation {
    double noise;        /* that a float may be off by, beyond its own last digits */
    bool signs_zeros;    /* a zero must have the reference's sign */
    bool has_subnormals; /* in the data, and not only in constants */
    const char *kernels; /* on x86's vectors, as in assert_kernels(), unless NULL */
    ulna_option option;  /* for a back end other than cpu */
} expectation;

static bool is_close(const ulna_value *actual, const ulna_value *expected, int64_t i,
                     const expectation *e) {
    const double got = ulna_value_get(actual, i), wanted = ulna_value_get(expected, i);
    if (!isfinite(wanted))
        return isnan(wanted) ? isnan(got) : got == wanted;
    if (expected->quant.count > 0)
        return fabs(got - wanted) <= 1.01 * expected->quant.scales[0];
    if (e->signs_zeros && wanted == 0 && got == 0)
        return !signbit(got) == !signbit(wanted);
    return fabs(got - wanted) <= 2e-5 * fabs(wanted) + e->noise + 2 * FLT_TRUE_MIN;
}

static void compare_run(const ulna_graph *graph, run_setup setup, runner expected,
                        const expectation *e, const char *kernels) {
    runner actual = open_runner(graph, setup);
    if (kernels)
        assert_kernels(actual.model, kernels);
    copy_inputs(actual, expected);
    run_once(actual);
    for (size_t n = 0; n < ulna_graph_output_count(graph); n++) {
        const ulna_value *got = ulna_session_output(actual.session, n);
        const ulna_value *wanted = ulna_session_output(expected.session, n);
        for (int64_t i = 0; i < ulna_shape_count(&wanted->shape); i++)
            if (!is_close(got, wanted, i, e))
                fail_test("element %" PRId64 " of output %zu %s is %.9g, not %.9g, on %s", i, n,
                          ulna_shape_text(&got->shape).text, ulna_value_get(got, i),
                          ulna_value_get(wanted, i),
                          getenv("ULNA_ISA") ? getenv("ULNA_ISA") : setup.backends);
    }
    close_runner(actual);
}

/* A graph's reference session, whose inputs are random until a test plants something in them. */
static runner begin(ulna_graph *graph) {
    runner expected = open_runner(graph, REFERENCE);
    for (size_t i = 0; i < ulna_graph_input_count(graph); i++)
        fill_random(ulna_session_input(expected.session, i));
    return expected;
}

static void plant(runner expected, size_t input, int64_t index, double number) {
    ulna_value_set(ulna_session_input(expected.session, input), index, number);
}

static void plant_all(runner expected, size_t input, real_list reals) {
    const ulna_value *value = ulna_session_input(expected.session, input);
    for (int64_t i = 0; i < ulna_shape_count(&value->shape); i++)
        ulna_value_set(value, i, reals.at[(size_t)i % reals.count]);
}

#define CHECK(graph, expected, ...) check(graph, expected, (expectation){__VA_ARGS__})
static void check(ulna_graph *graph, runner expected, expectation e) {
    run_once(expected);
    run_setup setup = {.backends = getenv("ULNA_TEST_BACKENDS"), .skip_passes = true};
    if (setup.backends) {
        setup.options[0] = e.option;
        compare_run(graph, setup, expected, &e, NULL);
    }
    for (size_t i = 0; !setup.backends && use_isa(i); i++) {
        if (ULNA_VECTORS_ALWAYS_FLUSH && e.has_subnormals && strcmp(use_isa(i), "portable") != 0)
            continue;
        compare_run(graph, (run_setup){"cpu", 1 + 2 * (i % 2), .skip_passes = true}, expected, &e,
                    strncmp(use_isa(i), "avx", 3) == 0 ? e.kernels : NULL);
    }
    close_runner(expected);
    ulna_graph_release(graph);
}

/* Functions */

#define EXTREMES                                                                                   \
    REALS(NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e20, -1e20, 1e4, -1e4, 0.0, -0.0, EPSILON, \
          -EPSILON, FLT_TRUE_MIN, FLT_MIN, 1e-20, -1e-20, 1, -1, 88.5, 88.8, -110, 20)

enum {
    EXTREME_COUNT = 23
};

static ulna_tensor *applied(ulna_unary_kind kind, ulna_tensor *x) {
    return NODE(x->graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, kind, 0.25F, 0.5F));
}

TEST(functions_hold_at_the_ends_of_their_range) {
    for (ulna_unary_kind kind = ULNA_UNARY_CLAMP; kind <= ULNA_UNARY_SOFTSIGN; kind++) {
        ulna_graph *graph = new_graph();
        add_output(applied(kind, add_input(graph, F32, SHAPE(EXTREME_COUNT))));
        runner expected = begin(graph);
        plant_all(expected, 0, EXTREMES);
        CHECK(graph, expected, .signs_zeros = true, .has_subnormals = true);
    }
}

/* Exporters spell GELU with these, and multiply what is left of the 1 by x. */
TEST(curves_saturate_exactly) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(4));
    add_output(BINARY(MUL, x, WITH(ADD, UNARY(TANH, x), 1)));
    add_output(BINARY(MUL, x, WITH(ADD, UNARY(ERF, x), 1)));
    add_output(BINARY(MUL, x, WITH(SUB, UNARY(SIGMOID, UNARY(NEG, x)), 1)));
    runner expected = begin(graph);
    plant_all(expected, 0, REALS(-20, -1e30, -FLT_MAX, -INFINITY));
    CHECK(graph, expected, .noise = 0);
}

TEST(every_pair_of_extremes_combines_as_on_the_reference) {
    const ulna_binary_kind kinds[] = {ULNA_BINARY_ADD,   ULNA_BINARY_MUL,  ULNA_BINARY_DIV,
                                      ULNA_BINARY_POW,   ULNA_BINARY_MIN,  ULNA_BINARY_MAX,
                                      ULNA_BINARY_PRELU, ULNA_BINARY_LESS, ULNA_BINARY_EQUAL};
    ulna_graph *graph = new_graph();
    ulna_tensor *a = add_input(graph, F32, SHAPE(EXTREME_COUNT, 1));
    ulna_tensor *b = add_input(graph, F32, SHAPE(EXTREME_COUNT));
    for (size_t i = 0; i < ULNA_COUNT_OF(kinds); i++)
        add_output(binary_of(kinds[i], a, b));
    add_output(WITH(POW, b, 3));
    add_output(rounded(b, PLAIN(ULNA_FLOAT16)));
    runner expected = begin(graph);
    plant_all(expected, 0, EXTREMES);
    plant_all(expected, 1, EXTREMES);
    CHECK(graph, expected, .signs_zeros = true, .has_subnormals = true);
}

TEST(activations_hold_after_a_gemm) {
    const ulna_unary_kind kinds[] = {
        ULNA_UNARY_CLAMP, ULNA_UNARY_LEAKY_RELU, ULNA_UNARY_HARD_SWISH, ULNA_UNARY_SIGMOID,
        ULNA_UNARY_SILU,  ULNA_UNARY_TANH,       ULNA_UNARY_GELU,       ULNA_UNARY_GELU_TANH};
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(EXTREME_COUNT, 1));
    for (size_t i = 0; i < ULNA_COUNT_OF(kinds); i++)
        add_output(
            applied(kinds[i], matmul_of(x, add_constant(graph, F32, SHAPE(1, 2), REALS(1, -1)))));
    runner expected = begin(graph);
    plant_all(expected, 0, EXTREMES);
    CHECK(graph, expected, .noise = 1e-30, .kernels = "matmul matmul * matmul");
}

TEST(exponentials_reach_the_subnormals) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(9, 9));
    add_output(UNARY(EXP, x));
    add_output(UNARY(SOFTPLUS, x));
    add_output(softmax_of(x, 1));
    add_output(softmax_of(TRANSPOSE(x, 1, 0), 0));
    runner expected = begin(graph);
    plant_all(expected, 0, REALS(0, -87, -88, -95, -103, -104, -105, -FLT_MAX, -INFINITY));
    CHECK(graph, expected, .has_subnormals = true);
}

TEST(rows_of_any_size_are_normalized) {
    const double sizes[] = {FLT_MAX, 1e20, 1, 1e-25, EPSILON, 0, INFINITY, NAN};
    const double row[] = {1, -0.5, 0.75, 0.875, 0};
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_COUNT_OF(sizes), ULNA_COUNT_OF(row)));
    ulna_tensor *turned = TRANSPOSE(x, 1, 0);
    for (int i = 0; i < 12; i++)
        add_output(NODE(
            graph, ULNA_OP_NORMALIZE, INPUTS(i % 2 ? x : turned),
            ATTRS(normalize, (ulna_normalize_kind)(i / 4), i % 2, i % 2, i / 2 % 2 ? 1e-5F : 0)));
    runner expected = begin(graph);
    for (size_t i = 0; i < ULNA_COUNT_OF(sizes) * ULNA_COUNT_OF(row); i++)
        plant(expected, 0, (int64_t)i, sizes[i / ULNA_COUNT_OF(row)] * row[i % ULNA_COUNT_OF(row)]);
    CHECK(graph, expected, .noise = 1e-37, .has_subnormals = true);
}

/* The small epsilon magnifies any error in their means a thousand times. */
TEST(constant_rows_are_centred_exactly) {
    const int64_t rows = 19, length = 1500;
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(rows, length));
    add_output(NODE(graph, ULNA_OP_NORMALIZE, INPUTS(x),
                    ATTRS(normalize, ULNA_NORMALIZE_STANDARD, 1, 1, 1e-6F)));
    add_output(NODE(graph, ULNA_OP_NORMALIZE, INPUTS(TRANSPOSE(x, 1, 0)),
                    ATTRS(normalize, ULNA_NORMALIZE_STANDARD, 0, 0, 1e-6F)));
    runner expected = begin(graph);
    for (int64_t row = 1; row < rows; row++) /* the first stays random */
        for (int64_t i = 0; i < length; i++)
            plant(expected, 0, row * length + i, 0.7 * pow(-3, (double)row - 9));
    CHECK(graph, expected, .noise = 1e-6);
}

TEST(pools_reductions_and_softmax_pass_extremes_on) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(EXTREME_COUNT, 3, 3, 2));
    for (ulna_reduce_kind kind = ULNA_REDUCE_SUM; kind <= ULNA_REDUCE_MIN; kind++) {
        add_output(reduction_of(kind, x, SHAPE(1, 2)));
        add_output(reduction_of(kind, x, SHAPE(3)));
    }
    for (int i = 0; i < 2; i++) {
        add_output(NODE(graph, ULNA_OP_POOL, INPUTS(x),
                        ATTRS(pool, i ? ULNA_POOL_MAX : ULNA_POOL_AVERAGE, {2, 2})));
        add_output(NODE(graph, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, 2, 1, i)));
        add_output(NODE(graph, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, 3, 2, i)));
    }
    runner expected = begin(graph);
    const real_list extremes = EXTREMES;
    for (int64_t i = 0; i < EXTREME_COUNT; i++)
        plant(expected, 0, i * 18 + i % 18, extremes.at[i]);
    CHECK(graph, expected, .noise = 1e-6);
}

/* Subnormals */

static ulna_tensor *filled(const ulna_tensor *x, ulna_shape shape, double number) {
    return random_for(x, F32, shape, number, number);
}

static ulna_tensor *convolved(ulna_tensor *x, ulna_tensor *weights, ulna_tensor *bias) {
    const int32_t groups = (int32_t)(x->shape.dims[3] / weights->shape.dims[3]);
    return NODE(x->graph, ULNA_OP_CONV, INPUTS(x, weights, bias),
                ATTRS(conv, .window.padding = ULNA_PADDING_SAME, .groups = groups));
}

TEST(an_epsilon_is_kept_on_every_thread) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(200000));
    add_output(UNARY(LOG, WITH(ADD, x, EPSILON)));
    add_output(BINARY(DIV, x, WITH(MAX, x, 1e-44)));
    runner expected = begin(graph);
    plant_all(expected, 0, REALS(0));
    CHECK(graph, expected, .noise = 0);
}

TEST(an_epsilon_is_kept_after_a_gemm) {
    const ulna_shape filters[] = {SHAPE(32, 1, 1, 32), SHAPE(32, 3, 3, 32), SHAPE(32, 3, 3, 1),
                                  SHAPE(2, 1, 1, 32)};
    for (size_t i = 0; i < ULNA_COUNT_OF(filters); i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_input(graph, F32, SHAPE(1, 16, 16, 32));
        ulna_tensor *w = add_random(graph, F32, filters[i]), *y = convolved(x, w, NULL);
        add_output(BINARY(ADD, y, add_input(graph, F32, y->shape)));
        add_output(BINARY(ADD, convolved(x, w, NULL), filled(x, y->shape, EPSILON)));
        add_output(UNARY(LOG, convolved(x, w, filled(x, SHAPE(filters[i].dims[0]), EPSILON))));
        add_output(clamp_of(convolved(x, w, NULL), (float)EPSILON, 1));
        runner expected = begin(graph);
        plant_all(expected, 0, REALS(0));
        plant_all(expected, 1, REALS(EPSILON));
        CHECK(graph, expected, .has_subnormals = true);
    }
}

/* Quantization */

TEST(a_quantized_zero_has_no_sign_and_a_nan_becomes_zero) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(8, 1));
    ulna_tensor *w = filled(x, SHAPE(1, 40), 1), *computed = add_input(graph, F32, w->shape);
    add_output(UNARY(RECIPROCAL, rounded(x, INT8)));
    add_output(UNARY(RECIPROCAL, rounded(matmul_of(x, w), INT8)));
    add_output(converted(x, INT8));
    add_output(converted(clamp_of(matmul_of(x, w), 0, 6), INT8));
    add_output(converted(clamp_of(matmul_of(x, w), 1, 6), INT8));
    add_output(converted(UNARY(SILU, matmul_of(x, w)), QUANTIZED(ULNA_INT16, 0.05F, 0)));
    add_output(converted(matmul_of(x, computed), INT8));
    runner expected = begin(graph);
    plant_all(expected, 0, REALS(-0.02, 0.02, -0.0, NAN, INFINITY, -INFINITY, FLT_MAX, 1));
    plant_all(expected, 1, REALS(1));
    CHECK(graph, expected, .signs_zeros = true);
}

TEST(a_nan_becomes_zero_in_a_dynamic_range) {
    for (ulna_dynamic_range range = ULNA_DYNAMIC_ROWS; range <= ULNA_DYNAMIC_TENSOR; range++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *w = add_random(graph, QUANTIZED(ULNA_INT8, 0.01F, 0), SHAPE(8, 20));
        add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(add_input(graph, F32, SHAPE(3, 8)), w),
                        ATTRS(matmul, .dynamic_range = range)));
        runner expected = begin(graph);
        plant(expected, 0, 2, NAN);
        plant(expected, 0, 20, range == ULNA_DYNAMIC_TENSOR ? 1 : INFINITY);
        CHECK(graph, expected, .noise = 1e-5);
    }
}

/* Columns of large numbers whose second half undoes the first, but for a little. A float sum
 * climbs far beyond 2^24 on the way. */
static real_list cancelling_columns(int64_t depth, int64_t columns, double largest) {
    double *reals = calloc((size_t)(depth * columns), sizeof *reals);
    assert_non_null(reals);
    for (int64_t i = 0; i < depth / 2 * columns; i++) {
        reals[i] = largest - (double)random_between(0, 4);
        reals[depth / 2 * columns + i] = -reals[i];
    }
    return (real_list){(size_t)(depth * columns), reals};
}

static void check_long_sums(ulna_type left, ulna_type right, int64_t depth, int64_t rows) {
    enum {
        COLUMNS = 19
    };
    const encoding x = QUANTIZED(left, 1, 0), w = QUANTIZED(right, 1, 0);
    const encoding y =
        QUANTIZED(left == ULNA_INT16 ? left : ULNA_UINT8, 1, left != ULNA_INT16 ? 128 : 0);
    real_list weights = cancelling_columns(depth, COLUMNS, (double)ulna_type_max(right));
    ulna_graph *graph = new_graph();
    ulna_tensor *a = add_input(graph, x, SHAPE(rows, depth));
    ulna_tensor *turned = add_input(graph, x, SHAPE(depth, rows));
    ulna_tensor *b = add_input(graph, w, SHAPE(depth, COLUMNS));
    add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(a, b), .result = y));
    add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(turned, TRANSPOSE(b, 1, 0)),
                    ATTRS(matmul, .transpose_a = true, .transpose_b = true), .result = y));
    if (right != ULNA_INT16)
        add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(a, add_constant(graph, w, b->shape, weights)),
                        .result = y));
    runner expected = begin(graph);
    for (size_t input = 0; input < 2; input++)
        plant_all(expected, input, REALS((double)ulna_type_max(left)));
    plant_all(expected, 2, weights);
    free((void *)weights.at);
    CHECK(graph, expected, .kernels = "matmul_packing *matmul_packing*",
          .option = {"opencl.tile", "4,1,2,2,8,1"});
}

TEST(quantized_sums_are_exact_however_large) {
    check_long_sums(ULNA_UINT8, ULNA_INT8, 6000, 3);
    check_long_sums(ULNA_UINT8, ULNA_INT8, 140000, 1);
    check_long_sums(ULNA_INT16, ULNA_INT8, 1402, 27);
    check_long_sums(ULNA_INT16, ULNA_INT16, 302, 2);
}

TEST(quantized_sums_are_exact_in_large_windows) {
    enum {
        SIDE = 48,
        CHANNELS = 2
    };
    const encoding int16 = QUANTIZED(ULNA_INT16, 1, 0);
    real_list weights = cancelling_columns(SIDE * SIDE, CHANNELS, INT8_MAX);
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, int16, SHAPE(1, SIDE + 1, SIDE, CHANNELS));
    ulna_tensor *w =
        add_constant(graph, QUANTIZED(ULNA_INT8, 1, 0), SHAPE(SIDE, SIDE, 1, CHANNELS), weights);
    free((void *)weights.at);
    add_output(NODE(graph, ULNA_OP_CONV, INPUTS(x, w), .result = int16,
                    ATTRS(conv, .weight_layout = ULNA_WEIGHTS_HWIO, .groups = CHANNELS)));
    add_output(NODE(graph, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, ULNA_POOL_AVERAGE, {SIDE, SIDE})));
    runner expected = begin(graph);
    plant_all(expected, 0, REALS(INT16_MAX, INT16_MAX - 4));
    CHECK(graph, expected, .noise = 0);
}

TEST(long_quantized_reductions_land_within_one_lsb) {
    enum {
        LENGTH = 1 << 17
    };
    const encoding int16 = QUANTIZED(ULNA_INT16, 0.0131F, 0);
    real_list values = cancelling_columns(LENGTH, 1, INT16_MAX * int16.scale);
    ulna_graph *graph = new_graph();
    for (ulna_reduce_kind kind = ULNA_REDUCE_SUM; kind <= ULNA_REDUCE_MEAN; kind++)
        add_output(reduction_of(kind, add_input(graph, int16, SHAPE(LENGTH)), SHAPE(0)));
    runner expected = begin(graph);
    plant_all(expected, 0, values);
    plant_all(expected, 1, REALS(401.3));
    free((void *)values.at);
    CHECK(graph, expected, .noise = 0);
}

/* GEMMs */

static ulna_tensor *weights_with(ulna_graph *graph, ulna_shape shape, int64_t index, double odd) {
    const int64_t count = ulna_shape_count(&shape);
    double *reals = calloc((size_t)count, sizeof *reals);
    assert_non_null(reals);
    /* Some are zero, as in a pruned network, and make a NaN of an infinity. */
    for (int64_t i = 0; i < count; i++)
        reals[i] = random_between(0, 7) ? (random_between(0, 1) - 0.5) * random_real(0.1, 0.4) : 0;
    reals[index] = odd;
    ulna_tensor *weights = add_constant(graph, F32, shape, (real_list){(size_t)count, reals});
    free(reals);
    return weights;
}

TEST(an_extreme_pixel_reaches_only_its_own_windows) {
    const double numbers[] = {NAN, INFINITY, -FLT_MAX, 1e30};
    const ulna_shape images[] = {SHAPE(1, 23, 22, 32), SHAPE(6, 6, 6, 128)};
    for (size_t i = 0; i < 2 * ULNA_COUNT_OF(numbers); i++) {
        const ulna_shape image = images[i % 2];
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_input(graph, F32, image);
        ulna_tensor *w = weights_with(graph, SHAPE(70, 3, 3, image.dims[3]), 0, 0);
        add_output(convolved(x, w, add_random(graph, F32, SHAPE(70))));
        runner expected = begin(graph);
        /* Five pixels apart, they take every place in a tile, and never share a window. */
        for (int64_t row = 0; row < image.dims[1]; row += 5)
            for (int64_t column = 0; column < image.dims[2]; column += 5)
                plant(expected, 0, (row * image.dims[2] + column) * image.dims[3] + row,
                      numbers[i / 2]);
        CHECK(graph, expected, .noise = 1e-4, .kernels = "winograd*",
              .option = {"opencl.winograd", "1"});
    }
}

TEST(an_infinite_weight_meets_every_zero) {
    const ulna_shape filters[] = {SHAPE(128, 1, 1, 68), SHAPE(70, 3, 3, 68), SHAPE(68, 3, 3, 1),
                                  SHAPE(2, 3, 3, 68)};
    for (size_t i = 0; i < 2 * ULNA_COUNT_OF(filters); i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = clamp_of(add_input(graph, F32, SHAPE(1, 12, 12, 68)), 0, 6);
        add_output(
            convolved(x, weights_with(graph, filters[i / 2], 1, i % 2 ? NAN : INFINITY), NULL));
        CHECK(graph, begin(graph), .noise = 1e-4,
              .option = {i % 2 ? "opencl.winograd" : "opencl.tile", i % 2 ? "1" : "2,2,4,8,2,2"});
    }
}

TEST(a_transposed_convolution_spreads_nothing_beyond_its_taps) {
    for (int i = 0; i < 3; i++) {
        const int32_t dilation = i == 1 ? 3 : 1;
        ulna_graph *graph = new_graph();
        ulna_tensor *w = weights_with(graph, SHAPE(40, 3, 3, 4), 5, i == 2 ? INFINITY : 1);
        add_output(NODE(graph, ULNA_OP_CONV_TRANSPOSE,
                        INPUTS(add_input(graph, F32, SHAPE(1, 5, 5, 4)), w),
                        ATTRS(conv, .window = {.strides = {2, 2}, .dilations = {dilation, 1}})));
        runner expected = begin(graph);
        plant(expected, 0, 6 * 4, NAN);
        CHECK(graph, expected, .noise = 1e-5);
    }
}

TEST(weight_only_matmuls_keep_an_infinity) {
    for (int i = 0; i < 2; i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *w =
            add_random(graph, QUANTIZED(i ? ULNA_UINT4 : ULNA_UINT8, 0.002F, 7), SHAPE(256, 256));
        add_output(matmul_of(add_input(graph, F32, SHAPE(2, 256)), w));
        runner expected = begin(graph);
        plant(expected, 0, 77, INFINITY);
        plant(expected, 0, 256 + 30, -1e30);
        CHECK(graph, expected, .noise = 1e-4, .kernels = "matmul_compressed");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_hold_at_the_ends_of_their_range),
        cmocka_unit_test(curves_saturate_exactly),
        cmocka_unit_test(every_pair_of_extremes_combines_as_on_the_reference),
        cmocka_unit_test(activations_hold_after_a_gemm),
        cmocka_unit_test(exponentials_reach_the_subnormals),
        cmocka_unit_test(rows_of_any_size_are_normalized),
        cmocka_unit_test(constant_rows_are_centred_exactly),
        cmocka_unit_test(pools_reductions_and_softmax_pass_extremes_on),
        cmocka_unit_test(an_epsilon_is_kept_on_every_thread),
        cmocka_unit_test(an_epsilon_is_kept_after_a_gemm),
        cmocka_unit_test(a_quantized_zero_has_no_sign_and_a_nan_becomes_zero),
        cmocka_unit_test(a_nan_becomes_zero_in_a_dynamic_range),
        cmocka_unit_test(quantized_sums_are_exact_however_large),
        cmocka_unit_test(quantized_sums_are_exact_in_large_windows),
        cmocka_unit_test(long_quantized_reductions_land_within_one_lsb),
        cmocka_unit_test(an_extreme_pixel_reaches_only_its_own_windows),
        cmocka_unit_test(an_infinite_weight_meets_every_zero),
        cmocka_unit_test(a_transposed_convolution_spreads_nothing_beyond_its_taps),
        cmocka_unit_test(weight_only_matmuls_keep_an_infinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
