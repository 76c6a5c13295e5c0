/* A test for each variant in the kernel list, which is skipped if this machine cannot run it. An
 * argument, such as '*_avx2', names those to run. The other test_cpu_* programs try many more
 * shapes under each instruction set that the machine has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/gemm/multiply.h"
#include "base/float16.h"
#include "support/testing.h"
#include "support/workloads.h"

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
                                            ? ulna_f16_from_f32((float)value)
                                            : ulna_bf16_from_f32((float)value);
}

/* Whole numbers so small that every type gives exact sums, in any order. */
typedef struct operand {
    int *values;
    char *data; /* has no byte to spare, so that a sanitizer sees a stray load */
} operand;

static operand random_operand(ulna_gemm_type gemm_type, int64_t k_groups, int lowest) {
    const int64_t count = k_groups * ulna_k_group_length(gemm_type);
    operand x = {calloc((size_t)count, sizeof(int)),
                 calloc((size_t)k_groups, (size_t)ulna_lane_size(gemm_type))};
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
    const int64_t stride = random_between(1, 3), width = random_between(1, 20);
    const int64_t gap = random_between(0, 3);
    for (int64_t i = 0; i < rows; i++)
        pixels[i] = i * stride + i / width * gap;
}

static void assert_gemm_is_exact(const ulna_gemm_kernels *kernels, ulna_gemm_type gemm_type,
                                 int64_t rows, int64_t vectors, int64_t run_k_groups) {
    int64_t pixels[MOST_ROWS];
    scatter_rows(pixels, rows);
    const int64_t columns = vectors * kernels->lanes, depth = RUNS * run_k_groups;
    const int64_t kr = ulna_k_group_length(gemm_type);
    const ulna_type left_type = ULNA_LEFT_8BIT_TYPE;
    const bool is_unsigned = gemm_type == ULNA_GEMM_INT8 && left_type == ULNA_UINT8;
    operand left = random_operand(gemm_type, (pixels[rows - 1] + 1) * depth, is_unsigned ? 0 : -3);
    operand right = random_operand(gemm_type, depth * columns, -3);
    if (kernels->arrange)
        kernels->arrange(right.data, vectors, RUNS, run_k_groups);

    const int64_t size = ulna_lane_size(gemm_type);
    const ulna_value start = {
        .type = ulna_sums_are_integers(gemm_type) ? ULNA_INT32 : ulna_real_sum_type(gemm_type),
        .data = (int32_t[ULNA_MAX_PANEL_COLUMNS]){0}};
    const ulna_value sums = {.type = start.type,
                             .data = (int32_t[MOST_ROWS * ULNA_MAX_PANEL_COLUMNS]){0}};
    for (int column = 0; column < columns; column++)
        ulna_value_set(&start, column, column);
    kernels->multiply(&(ulna_gemm_job){
        .left = {left.data, pixels, depth * size},
        .row_count = rows,
        .runs = (int64_t[RUNS]){0, run_k_groups * size},
        .run_count = RUNS,
        .run_k_groups = run_k_groups,
        .panel = right.data,
        .upcoming = right.data,
        .vectors = vectors,
        .start = start.data,
        .output = {sums.data, ulna_even_pixels, columns * size},
    });

    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t row = i / columns, column = i % columns;
        int64_t expected = column;
        for (int64_t k_group = 0; k_group < depth; k_group++)
            for (int64_t k = 0; k < kr; k++)
                expected += left.values[(pixels[row] * depth + k_group) * kr + k] *
                            right.values[(k_group * columns + column) * kr + k];
        assert_true((double)expected == ulna_value_get(&sums, i));
    }
    free(left.values);
    free(left.data);
    free(right.values);
    free(right.data);
}

static void assert_tiles_are_exact(const ulna_gemm_kernels *kernels, ulna_gemm_type gemm_type) {
    for (int64_t vectors = 1; vectors <= kernels->panel_vectors; vectors++) {
        /* A run of 31 K groups goes through each of a tile's loops. */
        for (int64_t rows = 1; rows <= MOST_ROWS; rows++)
            assert_gemm_is_exact(kernels, gemm_type, rows, vectors, rows > 9 ? 7 : 31);
        for (int64_t run_k_groups = 1; run_k_groups <= 18; run_k_groups++)
            assert_gemm_is_exact(kernels, gemm_type, 9, vectors, run_k_groups);
        assert_gemm_is_exact(kernels, gemm_type, 9, vectors, 133);
        /* These are summed in two, four and six parts in f16, and in chunks with SME2. */
        for (int64_t run_k_groups = 301; run_k_groups < 1200; run_k_groups += 400)
            assert_gemm_is_exact(kernels, gemm_type, 5, vectors, run_k_groups);
    }
}

static void assert_tile_is_as_named(const ulna_kernel_variant *variant) {
    const ulna_gemm_kernels *kernels = variant->functions;
    char columns[24];
    snprintf(columns, sizeof columns, "x%d", (int)(kernels->panel_vectors * kernels->lanes));
    assert_string_equal(strchr(variant->tile, 'x'), columns);
    assert_in_range(kernels->panel_vectors * kernels->lanes, 1, ULNA_MAX_PANEL_COLUMNS);
}

static void agrees_with_the_reference(void **state) {
    const ulna_kernel_variant *variant = *state;
    /* These two hold on any machine: the operation has a workload, and dispatch can reach it. */
    const workload w = new_workload(variant);
    ulna_kernel_set kernels = ulna_kernels_for(variant->needs);
    assert_true(ulna_kernel_set_has(&kernels, variant));

    const bool can_run = use_variant(variant, &kernels);
    if (can_run)
        assert_matches_reference(w.graph, w.setup);
    ulna_graph_release(w.graph);
    /* The loops for one kind of core are right on any other. */
    const ulna_features instructions =
        variant->needs & ~(ULNA_FEATURE_IN_ORDER | ULNA_FEATURE_OUT_OF_ORDER);
    if (!can_run &&
        (instructions == variant->needs || ulna_processor_features(instructions) != instructions)) {
        assert_int_not_equal(ulna_processor_features(variant->needs), variant->needs);
        print_message("This machine lacks %s, so the kernel is not tested.\n", variant->isa);
        skip();
    }
    if (strcmp(variant->operation, "gemm") == 0) {
        assert_tile_is_as_named(variant);
        assert_tiles_are_exact(variant->functions, w.type);
    }
}

int main(int argc, char **argv) {
    struct CMUnitTest *tests = calloc(ulna_kernel_count, sizeof *tests);
    if (!tests)
        return EXIT_FAILURE;
    for (size_t i = 0; i < ulna_kernel_count; i++)
        tests[i] = (struct CMUnitTest){.name = ulna_kernel_list[i].name,
                                       .test_func = agrees_with_the_reference,
                                       .initial_state = (void *)&ulna_kernel_list[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests("kernels", tests, ulna_kernel_count, NULL, NULL);
    free(tests);
    return failures;
}
