/* Every tile of every multiplying kernel, and the 16-bit arithmetic that fast math allows. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/products/multiply.h"
#include "base/half.h"
#include "support/testing.h"
#include "support/variants.h"

enum {
    RUNS = 2,
    MOST_ROWS = 50, /* more than three of the highest tiles */
};

static void put_element(char *elements, int64_t index, ulna_words words, int value) {
    if (words == ULNA_FLOATS)
        ((float *)elements)[index] = (float)value;
    else if (words == ULNA_BYTES)
        elements[index] = (char)value;
    else
        ((uint16_t *)elements)[index] = words == ULNA_SHORTS ? (uint16_t)value
                                        : words == ULNA_HALVES
                                            ? ulna_half_from_float((float)value)
                                            : ulna_bfloat_from_float((float)value);
}

/* Whole numbers so small that any kind of word gives exact sums, in any order. */
typedef struct operand {
    int *values;
    char *words; /* has no byte to spare, so that a sanitizer sees a stray load */
} operand;

static operand random_operand(ulna_words words, int64_t word_count, int lowest) {
    const int64_t count = word_count * ulna_elements_per_word(words);
    operand x = {calloc((size_t)count, sizeof(int)), calloc((size_t)word_count, ULNA_WORD_SIZE)};
    if (!x.values || !x.words)
        fail_test("out of memory");
    for (int64_t i = 0; i < count; i++) {
        x.values[i] = (int)random_between(lowest, 3);
        put_element(x.words, i, words, x.values[i]);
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

static void assert_product_is_exact(const ulna_multiply_kernels *kernels, ulna_words words,
                                    int64_t rows, int64_t vectors, int64_t run_words) {
    int64_t pixels[MOST_ROWS];
    scatter_rows(pixels, rows);
    const int64_t columns = vectors * kernels->lanes, depth = RUNS * run_words;
    const int64_t per_word = ulna_elements_per_word(words);
    const ulna_type left_bytes = ULNA_LEFT_BYTES;
    const bool is_unsigned = words == ULNA_BYTES && left_bytes == ULNA_UINT8;
    operand left = random_operand(words, (pixels[rows - 1] + 1) * depth, is_unsigned ? 0 : -3);
    operand right = random_operand(words, depth * columns, -3);
    if (kernels->arrange)
        kernels->arrange(right.words, vectors, RUNS, run_words);

    const bool are_integers = ulna_sums_are_integers(words);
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
    kernels->multiply(&(ulna_multiply_job){
        .left = {left.words, pixels, depth * ULNA_WORD_SIZE},
        .row_count = rows,
        .runs = (int64_t[RUNS]){0, run_words * ULNA_WORD_SIZE},
        .run_count = RUNS,
        .run_words = run_words,
        .panel = right.words,
        .upcoming = right.words,
        .vectors = vectors,
        .start = start,
        .output = {(char *)sums, ulna_even_pixels, sizeof sums[0]},
    });

    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t row = i / columns, column = i % columns;
        int64_t expected = column;
        for (int64_t word = 0; word < depth; word++)
            for (int64_t k = 0; k < per_word; k++)
                expected += left.values[(pixels[row] * depth + word) * per_word + k] *
                            right.values[(word * columns + column) * per_word + k];
        assert_true(expected ==
                    (are_integers ? (double)sums[row][column].integer : sums[row][column].real));
    }
    free(left.values);
    free(left.words);
    free(right.values);
    free(right.words);
}

static void assert_tiles_are_exact(const ulna_multiply_kernels *kernels, ulna_words words) {
    for (int64_t vectors = 1; vectors <= kernels->panel_vectors; vectors++) {
        /* A run of 15 words goes through each of a tile's loops. */
        for (int64_t rows = 1; rows <= MOST_ROWS; rows++)
            assert_product_is_exact(kernels, words, rows, vectors, 15);
        for (int64_t run_words = 1; run_words <= 18; run_words++)
            assert_product_is_exact(kernels, words, 9, vectors, run_words);
        assert_product_is_exact(kernels, words, 9, vectors, 133);
    }
}

TEST(tiles_of_every_shape_are_exact) {
    const ulna_multiply_kernels *tried[ULNA_WORDS_COUNT] = {NULL};
    for (size_t i = 0; use_isa(i); i++) {
        ulna_isa isa;
        assert_int_equal(ulna_isa_choose(&isa, NULL), ULNA_OK);
        for (ulna_words words = 0; words < ULNA_WORDS_COUNT; words++) {
            const ulna_multiply_kernels *kernels = ulna_product_kernels_for(isa, words).multiply;
            if (kernels && kernels != tried[words])
                assert_tiles_are_exact(kernels, words);
            tried[words] = kernels;
        }
    }
    assert_non_null(tried[ULNA_FLOATS]);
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
