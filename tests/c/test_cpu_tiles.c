/* Every tile of every multiplying kernel, and the 16-bit arithmetic that fast math allows. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/gemm/multiply.h"
#include "base/half.h"
#include "support/testing.h"
#include "support/variants.h"

enum {
    RUNS = 2,
    MOST_ROWS = 50, /* more than three of the highest tiles */
};

static void put_element(char *elements, int64_t index, ulna_gemm_type gemm_type, int value) {
    if (gemm_type == ULNA_GEMM_F32)
        ((float *)elements)[index] = (float)value;
    else if (gemm_type == ULNA_GEMM_INT8)
        elements[index] = (char)value;
    else
        ((uint16_t *)elements)[index] = gemm_type == ULNA_GEMM_INT16 ? (uint16_t)value
                                        : gemm_type == ULNA_GEMM_F16
                                            ? ulna_half_from_float((float)value)
                                            : ulna_bfloat_from_float((float)value);
}

/* Whole numbers so small that any kind of word gives exact sums, in any order. */
typedef struct operand {
    int *values;
    char *data; /* has no byte to spare, so that a sanitizer sees a stray load */
} operand;

static operand random_operand(ulna_gemm_type gemm_type, int64_t word_count, int lowest) {
    const int64_t count = word_count * ulna_k_group_length(gemm_type);
    operand x = {calloc((size_t)count, sizeof(int)), calloc((size_t)word_count, ULNA_K_GROUP_SIZE)};
    if (!x.values || !x.data)
        fail_test("out of memory");
    for (int64_t i = 0; i < count; i++) {
        x.values[i] = (int)random_between(lowest, 3);
        put_element(x.data, i, gemm_type, x.values[i]);
    }
    return x;
}

/* As in a window that strides and skips padding. The last of them is the operand's last. */
static void scatter_rows(int64_t *pixels, int64_t rows) {
    const int64_t step = random_between(1, 3), width = random_between(1, 20);
    const int64_t gap = random_between(0, 3);
    for (int64_t i = 0; i < rows; i++)
        pixels[i] = i * step + i / width * gap;
}

static void assert_gemm_is_exact(const ulna_gemm_kernels *kernels, ulna_gemm_type gemm_type,
                                 int64_t rows, int64_t vectors, int64_t run_k_groups) {
    int64_t pixels[MOST_ROWS];
    scatter_rows(pixels, rows);
    const int64_t columns = vectors * kernels->lanes, depth = RUNS * run_k_groups;
    const int64_t per_word = ulna_k_group_length(gemm_type);
    const ulna_type left_bytes = ULNA_LEFT_8BIT_TYPE;
    const bool is_unsigned = gemm_type == ULNA_GEMM_INT8 && left_bytes == ULNA_UINT8;
    operand left = random_operand(gemm_type, (pixels[rows - 1] + 1) * depth, is_unsigned ? 0 : -3);
    operand right = random_operand(gemm_type, depth * columns, -3);
    if (kernels->arrange)
        kernels->arrange(right.data, vectors, RUNS, run_k_groups);

    const bool are_integers = ulna_sums_are_integers(gemm_type);
    union {
        float real;
        int32_t integer;
    } start[ULNA_MAX_PANEL_COLUMNS], sums[MOST_ROWS][ULNA_MAX_PANEL_COLUMNS];
    for (int column = 0; column < columns; column++) {
        if (are_integers)
            start[column].integer = column;
        else
            start[column].real = (float)column;
    }
    kernels->multiply(&(ulna_gemm_job){
        .left = {left.data, pixels, depth * ULNA_K_GROUP_SIZE},
        .row_count = rows,
        .runs = (int64_t[RUNS]){0, run_k_groups * ULNA_K_GROUP_SIZE},
        .run_count = RUNS,
        .run_k_groups = run_k_groups,
        .panel = right.data,
        .upcoming = right.data,
        .vectors = vectors,
        .start = start,
        .output = {(char *)sums, ulna_even_pixels, sizeof sums[0]},
    });

    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t row = i / columns, column = i % columns;
        int64_t expected = column;
        for (int64_t k_group = 0; k_group < depth; k_group++)
            for (int64_t k = 0; k < per_word; k++)
                expected += left.values[(pixels[row] * depth + k_group) * per_word + k] *
                            right.values[(k_group * columns + column) * per_word + k];
        assert_true(expected ==
                    (are_integers ? (double)sums[row][column].integer : sums[row][column].real));
    }
    free(left.values);
    free(left.data);
    free(right.values);
    free(right.data);
}

static void assert_tiles_are_exact(const ulna_gemm_kernels *kernels, ulna_gemm_type gemm_type) {
    for (int64_t vectors = 1; vectors <= kernels->panel_vectors; vectors++) {
        /* A run of 15 words goes through each of a tile's loops. */
        for (int64_t rows = 1; rows <= MOST_ROWS; rows++)
            assert_gemm_is_exact(kernels, gemm_type, rows, vectors, 15);
        for (int64_t run_k_groups = 1; run_k_groups <= 18; run_k_groups++)
            assert_gemm_is_exact(kernels, gemm_type, 9, vectors, run_k_groups);
        assert_gemm_is_exact(kernels, gemm_type, 9, vectors, 133);
    }
}

TEST(tiles_of_every_shape_are_exact) {
    const ulna_gemm_kernels *tried[ULNA_GEMM_TYPE_COUNT] = {NULL};
    for (size_t i = 0; use_isa(i); i++) {
        ulna_isa isa;
        assert_int_equal(ulna_isa_choose(&isa, NULL), ULNA_OK);
        for (ulna_gemm_type gemm_type = 0; gemm_type < ULNA_GEMM_TYPE_COUNT; gemm_type++) {
            const ulna_gemm_kernels *kernels = ulna_gemm_config_for(isa, gemm_type).gemm;
            if (kernels && kernels != tried[gemm_type])
                assert_tiles_are_exact(kernels, gemm_type);
            tried[gemm_type] = kernels;
        }
    }
    assert_non_null(tried[ULNA_GEMM_F32]);
}

/* An expansion, a depthwise layer and a projection with a residual, then a deep strided one. */
static ulna_graph *new_network(encoding form) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, form, SHAPE(1, 9, 7, 22));
    ulna_tensor *y = NODE(graph, ULNA_OP_CONV,
                          INPUTS(x, add_random(graph, form, SHAPE(38, 1, 1, 22)),
                                 add_random(graph, form, SHAPE(38))));
    y = NODE(graph, ULNA_OP_CONV, INPUTS(y, add_random(graph, form, SHAPE(38, 3, 3, 1))),
             ATTRS(conv, .groups = 38, .window.padding = ULNA_PADDING_SAME));
    y = NODE(graph, ULNA_OP_CONV, INPUTS(y, add_random(graph, form, SHAPE(22, 1, 1, 38))));
    y = NODE(graph, ULNA_OP_BINARY, INPUTS(y, x), ATTRS(binary, .kind = ULNA_BINARY_ADD));
    add_output(NODE(graph, ULNA_OP_CONV, INPUTS(y, add_random(graph, form, SHAPE(13, 7, 7, 22))),
                    ATTRS(conv, .window = {.strides = {2, 2}, .padding = ULNA_PADDING_SAME})));
    return graph;
}

/* A bfloat has 8 bits of precision, and three layers round to them. */
TEST(fast_math_stays_within_the_precision_of_16_bits) {
    const run_setup setup = {.backends = "cpu",
                             .fast_math = true,
                             .tolerance = 3 * 0x1p-8,
                             .kernels = "*conv+depthwise* conv*"};
    for (int is_half = 0; is_half <= 1; is_half++) {
        ulna_graph *graph = new_network(is_half ? PLAIN(ULNA_FLOAT16) : F32);
        for (size_t i = 0; use_isa(i); i++)
            assert_matches_reference(graph, setup);
        ulna_graph_release(graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_of_every_shape_are_exact),
        cmocka_unit_test(fast_math_stays_within_the_precision_of_16_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
