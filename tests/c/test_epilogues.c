/* Each elementwise operation in the epilogue of each kind of convolution and matmul. The expected
 * results come from the same kernel alone, followed by the reference's elementwise kernels, so
 * operations with jumps can be compared too.
 *
 * They run on cpu under each instruction set, or on the back end that ULNA_TEST_BACKENDS names.
 */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "graph/shape.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

#define INT8 QUANTIZED(ULNA_INT8, 0.0131F, -7)
#define WIDE_INT8                                                                                  \
    QUANTIZED(ULNA_INT8, 0.125F, 5) /* dividing by it is exact, so ties are the same */
#define SAME .padding = ULNA_PADDING_SAME
#define KERNEL .name = "kernel"

/* Kernels. Most results are too large for the first cache, so that cpu runs them tile by tile. */

static encoding result_for(const ulna_tensor *x) {
    return x->quant.count ? WIDE_INT8 : F32;
}

static ulna_tensor *weights_for(const ulna_tensor *x, ulna_shape shape) {
    return add_random(x->graph, x->quant.count ? PER_AXIS(ULNA_INT8, 0.002F, 0) : F32, shape);
}

static ulna_tensor *convolve(ulna_op op, ulna_tensor *x, ulna_shape filters, int32_t groups,
                             ulna_window window) {
    return NODE(x->graph, op, KERNEL, INPUTS(x, weights_for(x, filters)),
                ATTRS(conv, .window = window, .groups = groups), .result = result_for(x));
}

static ulna_tensor *multiply(ulna_tensor *x, ulna_tensor *weights) {
    return NODE(x->graph, ULNA_OP_MATMUL, KERNEL, INPUTS(x, weights),
                ATTRS(matmul, .transpose_b = true), .result = result_for(x));
}

static ulna_tensor *grouped_conv(ulna_graph *graph, encoding form) {
    return convolve(ULNA_OP_CONV, add_input(graph, form, SHAPE(2, 17, 15, 16)), SHAPE(38, 2, 3, 8),
                    2, (ulna_window){SAME});
}

static ulna_tensor *winograd_conv(ulna_graph *graph, encoding form) {
    return convolve(ULNA_OP_CONV, add_input(graph, form, SHAPE(2, 15, 14, 48)), SHAPE(48, 3, 3, 48),
                    1, (ulna_window){SAME});
}

static ulna_tensor *depthwise_conv(ulna_graph *graph, encoding form) {
    return convolve(ULNA_OP_CONV, add_input(graph, form, SHAPE(1, 9, 11, 180)), SHAPE(180, 3, 3, 1),
                    180, (ulna_window){SAME});
}

static ulna_tensor *bottleneck(ulna_graph *graph, encoding form) {
    ulna_tensor *x = convolve(ULNA_OP_CONV, add_input(graph, form, SHAPE(1, 25, 23, 8)),
                              SHAPE(8, 3, 3, 1), 8, (ulna_window){SAME});
    return convolve(ULNA_OP_CONV, x, SHAPE(32, 1, 1, 8), 1, (ulna_window){SAME});
}

static ulna_tensor *planar_conv(ulna_graph *graph, encoding form) {
    return convolve(ULNA_OP_CONV, add_input(graph, form, SHAPE(2, 19, 128, 18)), SHAPE(1, 2, 3, 18),
                    1, (ulna_window){SAME});
}

static ulna_tensor *transposed_conv(ulna_graph *graph, encoding form) {
    return convolve(ULNA_OP_CONV_TRANSPOSE, add_input(graph, form, SHAPE(2, 7, 11, 8)),
                    SHAPE(20, 3, 3, 8), 1, (ulna_window){{2, 3}, SAME});
}

static ulna_tensor *matmul(ulna_graph *graph, encoding form) {
    ulna_tensor *x = add_input(graph, form, SHAPE(3, 5, 40));
    return multiply(x, weights_for(x, SHAPE(1101, 40)));
}

static ulna_tensor *weight_only_matmul(ulna_graph *graph, encoding form) {
    return multiply(add_input(graph, form, SHAPE(13, 208)),
                    add_random(graph, PER_AXIS(ULNA_INT8, 0.002F, 0), SHAPE(327, 208)));
}

static ulna_tensor *computed_matmul(ulna_graph *graph, encoding form) {
    return multiply(add_input(graph, form, SHAPE(2, 61, 12)),
                    add_input(graph, form, SHAPE(2, 139, 12)));
}

static ulna_tensor *computed_gemv(ulna_graph *graph, encoding form) {
    return multiply(add_input(graph, form, SHAPE(3, 1500, 8)),
                    add_input(graph, form, SHAPE(3, 1, 8)));
}

static ulna_tensor *small_matmul(ulna_graph *graph, encoding form) {
    ulna_tensor *x = add_input(graph, form, SHAPE(3, 40));
    return multiply(x, weights_for(x, SHAPE(21, 40)));
}

typedef struct kernel {
    ulna_tensor *(*add)(ulna_graph *graph, encoding form);
    const char *name;  /* of its step on floats, on x86's vectors */
    bool is_cpus_only; /* other back ends would run it as one of the rest */
} kernel;

static const kernel kernels[] = {
    {grouped_conv, "conv", false},
    {winograd_conv, "winograd*", false},
    {depthwise_conv, "depthwise", false},
    {computed_matmul, "matmul_packing", false},
    {matmul, "matmul", false},
    {transposed_conv, "conv_transpose", true},
    {bottleneck, "depthwise+conv", true},
    {planar_conv, "conv*", true}, /* "conv_slim", unless it has a residual */
    {weight_only_matmul, "matmul_compressed", true},
    {computed_gemv, "matmul_*", true},
    {small_matmul, "matmul", true},
};

/* Checking */

static const char *other_backend(void) {
    return getenv("ULNA_TEST_BACKENDS");
}

static size_t count_steps(const ulna_model *model, const char *backend) {
    size_t count = 0;
    for (size_t i = 0; i < ulna_model_step_count(model); i++)
        count += strcmp(ulna_model_step(model, i)->backend, backend) == 0;
    return count;
}

static void compare(const ulna_graph *graph, const char *backend, size_t threads,
                    const char *name) {
    run_setup setup = {backend, threads, .skip_passes = true};
    if (other_backend())
        setup.options[0] = (ulna_option){"opencl.winograd", "1"};
    runner actual = open_runner(graph, setup);
    setup.backends = "reference";
    setup.pin = (ulna_pin){"kernel", backend};
    runner expected = open_runner(graph, setup);
    assert_int_equal(count_steps(actual.model, backend), count_steps(expected.model, backend));
    assert_runners_agree(actual, expected, 1e-5);
    if (name)
        assert_kernels(actual.model, name);
    close_runner(actual);
    close_runner(expected);
}

/* Checks the results, and that the nodes named "kernel" have taken in all others. */
static void check_fused(ulna_tensor *y, const char *name) {
    add_output(y);
    if (other_backend())
        compare(y->graph, other_backend(), 1, NULL);
    for (size_t i = 0; !other_backend() && use_isa(i); i++)
        compare(y->graph, "cpu", i % 2 ? 1 : 3, strncmp(use_isa(i), "avx", 3) ? NULL : name);
    ulna_graph_release(y->graph);
}

static void check_after_each_kernel(encoding form, ulna_tensor *(*epilogue)(ulna_tensor *, int),
                                    int variant) {
    for (const kernel *k = kernels; k < kernels + ULNA_COUNT_OF(kernels); k++)
        if (!k->is_cpus_only || !other_backend())
            check_fused(epilogue(k->add(new_graph(), form), variant), form.scale ? NULL : k->name);
}

/* Operands */

static ulna_tensor *whole_operand(const ulna_tensor *x, encoding form) {
    return add_input(x->graph, form, x->shape);
}

static ulna_tensor *channel_constant(const ulna_tensor *x) {
    return random_for(x, F32, SHAPE(ulna_shape_last(&x->shape)), 0.5, 1.5);
}

/* A scalar, a constant for each channel, a whole tensor, or an input that lacks one axis. */
static ulna_tensor *some_operand(const ulna_tensor *x, int choice) {
    ulna_shape shape = x->shape;
    shape.dims[choice / 4 % shape.rank] = 1;
    return choice % 4 == 0   ? scalar_for(x, 0.75)
           : choice % 4 == 1 ? channel_constant(x)
           : choice % 4 == 2 ? whole_operand(x, F32)
                             : add_input(x->graph, F32, shape);
}

/* Every operation. A few share each epilogue, as a back end may take a second to build a kernel. */

enum {
    UNARIES_EACH = 6,
    BINARIES_EACH = 4,
};

static ulna_tensor *as_number(ulna_tensor *x) {
    return x->type == ULNA_BOOL ? NODE(x->graph, ULNA_OP_CAST, INPUTS(x), .result = F32) : x;
}

static ulna_tensor *plus(ulna_tensor *sum, ulna_tensor *term) {
    return sum ? BINARY(ADD, sum, as_number(term)) : as_number(term);
}

static int count_names(const char *const *names) {
    int count = 0;
    while (names[count])
        count++;
    return count;
}

/* All of them are tame between 0.1 and 0.9, but for one that needs more than 1. */
static ulna_tensor *unary_operations(ulna_tensor *x, int first) {
    ulna_tensor *sum = NULL, *tame = clamp_of(x, 0.1F, 0.9F);
    for (int kind = first; kind < first + UNARIES_EACH && ulna_unary_kind_names[kind]; kind++) {
        bool rounds = kind == ULNA_UNARY_FLOOR || kind == ULNA_UNARY_CEIL;
        ulna_tensor *operand = kind == ULNA_UNARY_NOT        ? WITH(LESS, tame, 0.5)
                               : kind == ULNA_UNARY_ACOSH    ? WITH(ADD, tame, 2)
                               : rounds || kind == first + 1 ? x
                                                             : tame;
        sum = plus(sum, NODE(x->graph, ULNA_OP_UNARY, INPUTS(operand),
                             ATTRS(unary, (ulna_unary_kind)kind, 0.3F, 0.6F)));
    }
    return sum;
}

static ulna_tensor *binary_operations(ulna_tensor *x, int first) {
    ulna_tensor *sum = NULL, *truth = NULL;
    for (int kind = first; kind < first + BINARIES_EACH && ulna_binary_kind_names[kind]; kind++) {
        if (kind == ULNA_BINARY_SHIFT_LEFT || kind == ULNA_BINARY_SHIFT_RIGHT ||
            (kind == ULNA_BINARY_FLOOR_DIV && other_backend()))
            continue;
        const bool divides = kind == ULNA_BINARY_DIV || kind == ULNA_BINARY_FLOOR_DIV;
        ulna_tensor *a = x, *b = divides ? channel_constant(x) : some_operand(x, kind);
        if (kind == ULNA_BINARY_POW)
            a = clamp_of(x, 0.5F, 2);
        if (kind >= ULNA_BINARY_AND && kind <= ULNA_BINARY_XOR) {
            a = truth = truth ? truth : WITH(LESS, x, 0.1);
            b = add_input(x->graph, PLAIN(ULNA_BOOL), x->shape);
        }
        sum = plus(sum, kind % 2 && !divides && kind != ULNA_BINARY_POW && kind != ULNA_BINARY_PRELU
                            ? binary_of((ulna_binary_kind)kind, b, a)
                            : binary_of((ulna_binary_kind)kind, a, b));
    }
    return sum ? sum : x;
}

TEST(every_unary_operation_follows_every_kernel) {
    for (int first = 0; first < count_names(ulna_unary_kind_names); first += UNARIES_EACH)
        check_after_each_kernel(F32, unary_operations, first);
}

TEST(every_binary_operation_follows_every_kernel) {
    for (int first = 0; first < count_names(ulna_binary_kind_names); first += BINARIES_EACH)
        check_after_each_kernel(F32, binary_operations, first);
}

/* Lists that start on a fast path, change type, or round in between. */
static ulna_tensor *mixed_list(ulna_tensor *x, int variant) {
    ulna_tensor *other = whole_operand(x, F32);
    switch (variant) {
    case 0: /* the residual is read again after the kernel has stored over its place */
        return BINARY(MUL, clamp_of(BINARY(ADD, x, other), 0, 6), other);
    case 1:
        return NODE(x->graph, ULNA_OP_SELECT,
                    INPUTS(BINARY(LESS, x, other), rounded(x, WIDE_INT8), channel_constant(x)));
    default:
        return converted(BINARY(MUL, UNARY(SILU, other), x), WIDE_INT8);
    }
}

TEST(lists_of_mixed_types_follow_every_kernel) {
    for (int variant = 0; variant < 3; variant++)
        check_after_each_kernel(F32, mixed_list, variant);
}

static ulna_tensor *quantized_list(ulna_tensor *x, int variant) {
    switch (variant) {
    case 0: /* a lookup table */
        return NODE(x->graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, ULNA_UNARY_TANH),
                    .result = INT8);
    case 1: /* a formula */
        return NODE(x->graph, ULNA_OP_BINARY, INPUTS(whole_operand(x, INT8), x),
                    ATTRS(binary, ULNA_BINARY_MUL), .result = WIDE_INT8);
    default: /* floats show whether the kernel's result was rounded */
        return BINARY(SUB, converted(x, F32), channel_constant(x));
    }
}

TEST(quantized_lists_follow_every_kernel) {
    for (int variant = 0; variant < 3; variant++)
        check_after_each_kernel(INT8, quantized_list, variant);
}

/* Whole blocks */

TEST(a_swiglu_block_is_its_matmuls_alone) {
    for (int variant = 0; variant < 4; variant++) {
        ulna_tensor *x = add_input(new_graph(), F32, SHAPE(37, 24));
        ulna_tensor *first = multiply(x, weights_for(x, SHAPE(200, 24)));
        ulna_tensor *second = multiply(x, weights_for(x, SHAPE(200, 24)));
        ulna_tensor *gate = variant % 2 ? first : second, *up = variant % 2 ? second : first;
        gate = variant < 2 ? UNARY(SILU, gate) : BINARY(MUL, gate, UNARY(SIGMOID, gate));
        check_fused(multiply(BINARY(MUL, gate, up), weights_for(x, SHAPE(24, 200))),
                    "matmul matmul matmul");
    }
}

TEST(a_side_branch_is_left_to_its_own_kernel) {
    ulna_tensor *x = add_input(new_graph(), F32, SHAPE(5, 8));
    ulna_tensor *a = multiply(x, weights_for(x, SHAPE(8, 8)));
    ulna_tensor *b = multiply(x, weights_for(x, SHAPE(8, 8)));
    add_output(BINARY(ADD, a, clamp_of(b, 0, 6)));
    const char *backend = other_backend() ? other_backend() : "cpu";
    runner run = open_runner(x->graph, (run_setup){backend, .skip_passes = true});
    for (size_t i = 0; i < ulna_model_step_count(run.model); i++)
        if (strcmp(ulna_model_step(run.model, i)->backend, backend) == 0)
            assert_int_equal(ulna_model_step(run.model, i)->node_count, 2);
    close_runner(run);
    ulna_graph_release(x->graph);
}

/* The rest is about cpu alone. */

TEST(a_dynamic_result_may_turn_out_to_be_broadcast) {
    for (int variant = 0; variant < 6 && !other_backend(); variant++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 8));
        ulna_tensor *other = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 1200));
        ulna_tensor *y = multiply(x, variant / 2 == 2 ? add_input(graph, F32, SHAPE(1200, 8))
                                                      : weights_for(x, SHAPE(1200, 8)));
        if (variant / 2 == 1)
            y = BINARY(PRELU, BINARY(ADD, y, other), channel_constant(y));
        add_output(BINARY(MUL, y, UNARY(SILU, other)));
        runner actual = open_runner(graph, (run_setup){"cpu", 3, .skip_passes = true});
        runner expected = open_runner(graph, REFERENCE);
        assert_int_equal(ulna_model_step_count(actual.model), 1);
        for (int stretched = 1; stretched >= 0; stretched--) {
            resize_input(actual, 0, SHAPE(stretched && variant % 2 ? 1 : 7, 8));
            resize_input(actual, 1, SHAPE(stretched && variant % 2 == 0 ? 1 : 7, 1200));
            assert_runners_agree(actual, expected, 1e-5);
        }
        close_runner(actual);
        close_runner(expected);
        ulna_graph_release(graph);
    }
}

TEST(operands_and_the_output_may_be_views) {
    for (const kernel *k = kernels; k < kernels + ULNA_COUNT_OF(kernels) && !other_backend(); k++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *y = k->add(graph, F32);
        add_strided_output(BINARY(SUB, add_strided_input(graph, F32, y->shape), y));
        assert_matches_reference(graph,
                                 (run_setup){"cpu", 3, .skip_passes = true, .tolerance = 1e-4});
        ulna_graph_release(graph);
    }
}

static ulna_tensor *logarithm_of_an_epsilon(ulna_tensor *x, int variant) {
    (void)variant;
    return UNARY(LOG, WITH(ADD, clamp_of(x, 0, 1), 1e-40));
}

TEST(subnormals_are_kept) {
    if (!other_backend())
        check_after_each_kernel(F32, logarithm_of_an_epsilon, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unary_operation_follows_every_kernel),
        cmocka_unit_test(every_binary_operation_follows_every_kernel),
        cmocka_unit_test(lists_of_mixed_types_follow_every_kernel),
        cmocka_unit_test(quantized_lists_follow_every_kernel),
        cmocka_unit_test(a_swiglu_block_is_its_matmuls_alone),
        cmocka_unit_test(a_side_branch_is_left_to_its_own_kernel),
        cmocka_unit_test(a_dynamic_result_may_turn_out_to_be_broadcast),
        cmocka_unit_test(operands_and_the_output_may_be_views),
        cmocka_unit_test(subnormals_are_kept),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
