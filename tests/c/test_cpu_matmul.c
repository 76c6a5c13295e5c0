/* The cpu back end's matmuls of two computed operands, against the reference. */
#include "base/numbers.h"
#include "support/testing.h"
#include "support/variants.h"

typedef struct forms {
    encoding a, b, y;
} forms;

static ulna_shape stack_of(ulna_shape batch, int64_t rows, int64_t columns, bool is_transposed) {
    batch.dims[batch.rank++] = is_transposed ? columns : rows;
    batch.dims[batch.rank++] = is_transposed ? rows : columns;
    return batch;
}

static void assert_matmul_matches(forms f, ulna_shape a, ulna_shape b, int transposes,
                                  int64_t biases) {
    ulna_graph *graph = new_graph();
    ulna_tensor *left = add_input(graph, f.a, a), *right = add_input(graph, f.b, b);
    encoding bias_form = f.a.scale != 0 ? QUANTIZED(ULNA_INT32, f.a.scale * f.b.scale, 0) : F32;
    ulna_tensor *bias = biases ? add_input(graph, bias_form, SHAPE(biases)) : NULL;
    add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(left, right, bias),
                    ATTRS(matmul, .transpose_a = transposes & 1, .transpose_b = transposes >> 1),
                    .result = f.y));
    ASSERT_VARIANTS_MATCH(graph, "matmul_*");
}

TEST(any_sizes_and_types_are_taken_either_way_round) {
    static const int64_t sizes[][3] = {{1, 1, 1},    {1, 37, 300}, {2, 64, 19}, {70, 33, 1},
                                       {13, 35, 83}, {110, 8, 64}, {5, 0, 7}};
    const forms all[] = {
        {F32, F32, F32},
        {real_form(1), real_form(1), QUANTIZED(ULNA_INT8, 0.13F, 5)},
        {real_form(2), real_form(2), QUANTIZED(ULNA_UINT8, 0.21F, 130)},
        {real_form(3), real_form(3), QUANTIZED(ULNA_INT16, 0.0013F, 0)},
        {F32, real_form(1), F32},
        {F32, real_form(4), F32},
    };
    for (size_t i = 0; i < 4 * ULNA_COUNT_OF(sizes) * ULNA_COUNT_OF(all); i++) {
        const int64_t *size = sizes[i / 4 % ULNA_COUNT_OF(sizes)];
        const ulna_shape none = {0};
        assert_matmul_matches(
            all[i / 4 / ULNA_COUNT_OF(sizes)], stack_of(none, size[0], size[1], i & 1),
            stack_of(none, size[1], size[2], i & 2), (int)i % 4, i % 3 ? 0 : size[2]);
    }
}

TEST(stacks_broadcast) {
    const ulna_shape batches[] = {{0}, SHAPE(3), SHAPE(2, 1), SHAPE(2, 3), SHAPE(1, 1, 1)};
    const size_t count = ULNA_COUNT_OF(batches);
    for (size_t i = 0; i < 2 * count * count; i++) {
        int transposes = (int)random_between(0, 3);
        assert_matmul_matches(
            (forms){F32, F32, F32}, stack_of(batches[i / 2 % count], 9, 11, transposes & 1),
            stack_of(batches[i / 2 / count], 11, i % 2 ? 21 : 1, transposes & 2), transposes, 0);
    }
}

TEST(an_operand_may_be_a_vector) {
    const forms floats = {F32, F32, F32};
    assert_matmul_matches(floats, SHAPE(23), SHAPE(23), 0, 0);
    assert_matmul_matches(floats, SHAPE(23), SHAPE(3, 23, 5), 0, 0);
    assert_matmul_matches(floats, SHAPE(3, 5, 23), SHAPE(23), 0, 0);
    assert_matmul_matches(floats, SHAPE(3, 23, 5), SHAPE(23), 3, 1);
}

TEST(threads_share_rows_and_shapes_may_change) {
    ulna_graph *graph = new_graph();
    ulna_tensor *a = add_input(graph, real_form(1), SHAPE(ULNA_UNKNOWN, 150));
    add_output(NODE(graph, ULNA_OP_MATMUL,
                    INPUTS(a, add_input(graph, real_form(1), SHAPE(150, 70))),
                    .result = QUANTIZED(ULNA_INT8, 0.3F, 0)));
    ASSERT_RESIZED_VARIANTS_MATCH(graph, "matmul_*", SHAPE(301, 150), SHAPE(0, 150), SHAPE(1, 150));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_sizes_and_types_are_taken_either_way_round),
        cmocka_unit_test(stacks_broadcast),
        cmocka_unit_test(an_operand_may_be_a_vector),
        cmocka_unit_test(threads_share_rows_and_shapes_may_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
