/* The cpu back end's matmuls with weight-only quantization, against the reference. */
#include "base/numbers.h"
#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

enum {
    DEPTH = 203,
    COLUMNS = 327,
};

static ulna_tensor *add_matmul(ulna_graph *graph, encoding form, int64_t depth, int64_t columns,
                               ulna_matmul_attrs attrs) {
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, depth));
    ulna_tensor *weights =
        add_random(graph, form, attrs.transpose_b ? SHAPE(columns, depth) : SHAPE(depth, columns));
    return NODE(graph, ULNA_OP_MATMUL, INPUTS(x, weights, add_random(graph, F32, SHAPE(columns))),
                .attrs = &attrs, .attrs_size = sizeof attrs);
}

TEST(weights_of_4_8_and_16_bits_are_taken_either_way_round) {
    for (int transposed = 0; transposed < 2; transposed++) {
        const encoding forms[] = {
            PLAIN(ULNA_FLOAT16),
            PLAIN(ULNA_BFLOAT16),
            QUANTIZED(ULNA_UINT8, 0.003F, 117),
            PER_AXIS(ULNA_INT8, 0.002F, !transposed),
            PER_AXIS(ULNA_INT4, 0.03F, !transposed),
            PER_BLOCK(ULNA_INT8, 0.002F, transposed, 12),
            PER_BLOCK(ULNA_INT4, 0.03F, transposed, 32),
            {ULNA_UINT4, 0.03F, 7, true, transposed, 8},
        };
        for (size_t i = 0; i < ULNA_COUNT_OF(forms); i++) {
            ulna_graph *graph = new_graph();
            add_output(add_matmul(graph, forms[i], DEPTH, COLUMNS,
                                  (ulna_matmul_attrs){.transpose_b = transposed}));
            ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul_compressed", SHAPE(1, DEPTH),
                                          SHAPE(2, DEPTH), SHAPE(7, DEPTH));
        }
    }
}

TEST(a_deep_panel_is_expanded_in_parts) {
    ulna_graph *graph = new_graph();
    add_output(add_matmul(graph, PER_BLOCK(ULNA_INT4, 0.01F, 1, 64), 4096, 55,
                          (ulna_matmul_attrs){.transpose_b = true}));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul_compressed", SHAPE(1, 4096), SHAPE(3, 4096));
}

TEST(an_activation_and_a_residual_are_fused) {
    ulna_graph *graph = new_graph();
    ulna_tensor *y = add_matmul(graph, PLAIN(ULNA_FLOAT16), 256, 256, (ulna_matmul_attrs){0});
    add_output(BINARY(ADD, UNARY(SILU, y), y->producer->inputs[0]));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul_compressed", SHAPE(1, 256), SHAPE(59, 256));
}

TEST(results_may_be_quantized_on_their_way_out) {
    for (int i = 0; i < 2; i++) {
        ulna_graph *graph = new_graph();
        ulna_tensor *y =
            add_matmul(graph, PLAIN(ULNA_FLOAT16), DEPTH, COLUMNS, (ulna_matmul_attrs){0});
        add_output(converted(i ? UNARY(SILU, y) : y, QUANTIZED(ULNA_UINT8, 0.1F, 99)));
        ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul_compressed*", SHAPE(1, DEPTH),
                                      SHAPE(9, DEPTH));
    }
}

TEST(rows_may_be_rounded_over_their_range) {
    for (int range = ULNA_DYNAMIC_ROWS; range <= ULNA_DYNAMIC_TENSOR; range++) {
        ulna_graph *graph = new_graph();
        add_output(add_matmul(graph, PER_BLOCK(ULNA_INT4, 0.03F, 1, 32), DEPTH, COLUMNS,
                              (ulna_matmul_attrs){.transpose_b = true, .dynamic_range = range}));
        ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul_compressed", SHAPE(1, DEPTH), SHAPE(2, DEPTH),
                                      SHAPE(5, DEPTH));
    }
}

TEST(scales_that_split_a_k_group_are_applied_beforehand) {
    const encoding forms[] = {PER_BLOCK(ULNA_INT4, 0.03F, 0, 12), PER_AXIS(ULNA_INT8, 0.002F, 0),
                              PER_BLOCK(ULNA_INT8, 0.002F, 1, 32)};
    for (size_t i = 0; i < ULNA_COUNT_OF(forms); i++) {
        ulna_graph *graph = new_graph();
        add_output(add_matmul(graph, forms[i], DEPTH, COLUMNS, (ulna_matmul_attrs){0}));
        ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul", SHAPE(1, DEPTH));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_of_4_8_and_16_bits_are_taken_either_way_round),
        cmocka_unit_test(a_deep_panel_is_expanded_in_parts),
        cmocka_unit_test(an_activation_and_a_residual_are_fused),
        cmocka_unit_test(results_may_be_quantized_on_their_way_out),
        cmocka_unit_test(rows_may_be_rounded_over_their_range),
        cmocka_unit_test(scales_that_split_a_k_group_are_applied_beforehand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
