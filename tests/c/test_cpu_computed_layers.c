/* The cpu back end's convolutions and matmuls of computed weights, plain integers and f64, against
 * the reference. */
#include "base/numbers.h"
#include "support/testing.h"
#include "support/variants.h"

static ulna_tensor *binary(ulna_binary_kind kind, ulna_tensor *a, ulna_tensor *b) {
    return NODE(a->graph, ULNA_OP_BINARY, INPUTS(a, b), ATTRS(binary, kind));
}

static ulna_tensor *conv(ulna_tensor *x, ulna_tensor *weights, ulna_tensor *bias, int32_t groups) {
    return NODE(x->graph, ULNA_OP_CONV, INPUTS(x, weights, bias),
                ATTRS(conv, .window.padding = ULNA_PADDING_SAME_LOWER, .groups = groups));
}

TEST(computed_weights_and_biases_are_packed_in_each_run) {
    for (int trial = 0; trial < 18; trial++) {
        ulna_graph *graph = new_graph();
        const int32_t groups = (int32_t)random_between(1, 3);
        const int64_t inputs = random_between(1, 20), outputs = groups * random_between(1, 70);
        const int64_t size = trial % 2 ? 3 : 1;
        ulna_tensor *x = add_input(graph, F32, SHAPE(2, 5, 7, groups * inputs));
        ulna_tensor *weights = (trial % 3 == 0 ? add_random : add_input)(
            graph, F32, SHAPE(outputs, size, size, inputs));
        ulna_tensor *bias = (trial % 3 == 1 ? add_random : add_input)(graph, F32, SHAPE(outputs));
        ulna_tensor *y = conv(x, weights, bias, groups);
        add_output(trial % 4 ? y : binary(ULNA_BINARY_ADD, y, add_input(graph, F32, y->shape)));
        ASSERT_VARIANTS_MATCH(graph, "conv");
    }
}

static ulna_tensor *widened(ulna_tensor *x) {
    return NODE(x->graph, ULNA_OP_CAST, INPUTS(x), .result = I32);
}

typedef enum zero_point_kind {
    NO_ZERO_POINT,
    CONSTANT,
    COMPUTED
} zero_point_kind;

static ulna_tensor *add_centred(ulna_graph *graph, ulna_type type, ulna_shape shape,
                                zero_point_kind kind) {
    ulna_tensor *x = widened(add_input(graph, PLAIN(type), shape));
    if (kind == NO_ZERO_POINT)
        return x;
    return binary(ULNA_BINARY_SUB, x,
                  kind == CONSTANT ? add_constant(graph, I32, SCALAR, REALS(99))
                                   : widened(add_input(graph, PLAIN(type), SCALAR)));
}

/* They fit int8, or share a zero point, or need one for each filter. */
static ulna_tensor *add_folded_weights(ulna_graph *graph, ulna_shape shape, int64_t filter_stride,
                                       int64_t filters, int kind) {
    static double reals[1 << 14];
    const int64_t count = ulna_shape_count(&shape);
    assert_true(count <= (int64_t)ULNA_COUNT_OF(reals));
    for (int64_t i = 0; i < count; i++)
        reals[i] = (double)(random_between(0, 255) -
                            (kind == 0   ? 128
                             : kind == 1 ? 31
                                         : i / filter_stride % filters * 37 % 256));
    return add_constant(graph, I32, shape, (real_list){(size_t)count, reals});
}

TEST(sums_of_plain_integers_are_exact) {
    for (int trial = 0; trial < 48; trial++) {
        ulna_graph *graph = new_graph();
        const bool is_conv = trial % 2;
        const int kind = trial / 6 % 4;
        const int64_t inputs = random_between(1, 5) * (trial % 5 ? 8 : 3),
                      outputs = random_between(1, 100);
        const ulna_type type = random_between(0, 1) ? ULNA_INT8 : ULNA_UINT8;
        const ulna_shape shape = is_conv ? SHAPE(outputs, 3, inputs) : SHAPE(inputs, outputs);
        ulna_tensor *x =
            add_centred(graph, type, SHAPE(2, random_between(1, 40), inputs), trial % 3);
        ulna_tensor *weights =
            kind == 3 ? add_centred(graph, ULNA_UINT8, shape, trial % 3)
                      : add_folded_weights(graph, shape, is_conv ? 3 * inputs : 1, outputs, kind);
        add_output(is_conv ? conv(x, weights, NULL, 1)
                           : NODE(graph, ULNA_OP_MATMUL, INPUTS(x, weights)));
        ASSERT_VARIANTS_MATCH(graph, is_conv ? "*conv" : "*matmul*");
    }
}

TEST(stacks_of_plain_integers_are_multiplied) {
    for (int trial = 0; trial < 18; trial++) {
        ulna_graph *graph = new_graph();
        const int64_t rows = random_between(1, 60), depth = random_between(1, 40),
                      columns = trial % 4 ? random_between(2, 70) : 1;
        const bool transposes_a = trial % 5 == 0, transposes_b = trial % 2;
        ulna_tensor *a =
            add_centred(graph, ULNA_UINT8,
                        transposes_a ? SHAPE(2, depth, rows) : SHAPE(2, rows, depth), trial % 3);
        ulna_tensor *b = add_centred(
            graph, ULNA_INT8, transposes_b ? SHAPE(2, columns, depth) : SHAPE(2, depth, columns),
            trial / 3 % 3);
        add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(a, b),
                        ATTRS(matmul, .transpose_a = transposes_a, .transpose_b = transposes_b)));
        ASSERT_VARIANTS_MATCH(graph, "*matmul_packing");
    }
}

TEST(layers_of_plain_integers_share_an_input) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_centred(graph, ULNA_UINT8, SHAPE(70, 64), COMPUTED);
    for (int kind = 0; kind < 2; kind++) {
        ulna_tensor *y = NODE(graph, ULNA_OP_MATMUL,
                              INPUTS(x, add_folded_weights(graph, SHAPE(64, 80), 1, 80, kind)));
        add_output(binary(ULNA_BINARY_ADD, y, add_random(graph, I32, SHAPE(80))));
    }
    ASSERT_VARIANTS_MATCH(graph, "*matmul*matmul*");
}

TEST(f64_matrices_are_multiplied) {
    const encoding f64 = PLAIN(ULNA_FLOAT64);
    for (int trial = 0; trial < 32; trial++) {
        ulna_graph *graph = new_graph();
        const bool transposes_a = trial % 2, transposes_b = trial / 2 % 2;
        const int64_t rows = random_between(1, trial % 3 ? 7 : 110), depth = trial % 11;
        const int64_t columns = trial % 7 ? random_between(2, 70) : 1, batch = random_between(1, 2);
        ulna_tensor *a =
            add_input(graph, f64, transposes_a ? SHAPE(2, depth, rows) : SHAPE(2, rows, depth));
        ulna_tensor *b = add_input(
            graph, f64, transposes_b ? SHAPE(batch, columns, depth) : SHAPE(batch, depth, columns));
        add_output(NODE(graph, ULNA_OP_MATMUL,
                        INPUTS(a, b, trial % 5 ? NULL : add_input(graph, f64, SHAPE(columns))),
                        ATTRS(matmul, .transpose_a = transposes_a, .transpose_b = transposes_b)));
        ASSERT_VARIANTS_MATCH(graph, "matmul_f64");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computed_weights_and_biases_are_packed_in_each_run),
        cmocka_unit_test(sums_of_plain_integers_are_exact),
        cmocka_unit_test(stacks_of_plain_integers_are_multiplied),
        cmocka_unit_test(layers_of_plain_integers_share_an_input),
        cmocka_unit_test(f64_matrices_are_multiplied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
