/* The cpu back end's Fourier transforms and magnitudes, against the reference. */
#include "base/numbers.h"
#include "support/testing.h"
#include "support/variants.h"

TEST(transforms_take_lengths_with_small_factors) {
    static const int64_t lengths[] = {1, 2, 6, 13, 64, 77, 400, 512};
    for (size_t i = 0; i < 4 * ULNA_COUNT_OF(lengths); i++) {
        ulna_graph *graph = new_graph();
        int64_t length = lengths[i / 4], parts = 1 + (int64_t)i % 2;
        ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, length, parts));
        add_output(
            NODE(graph, ULNA_OP_DFT, INPUTS(x), ATTRS(dft, .axis = 1, .one_sided = i / 2 % 2)));
        ASSERT_RESIZED_VARIANTS_MATCH(graph, "dft", SHAPE(1, length, parts),
                                      SHAPE(37, length, parts));
    }
}

TEST(a_large_prime_length_is_left_to_the_reference) {
    ulna_graph *graph = new_graph();
    add_output(NODE(graph, ULNA_OP_DFT, INPUTS(add_input(graph, F32, SHAPE(9, 34, 1))),
                    ATTRS(dft, .axis = 1)));
    ASSERT_VARIANTS_MATCH(graph, "reference:dft");
}

TEST(magnitudes_neither_overflow_nor_vanish) {
    static const double parts[] = {0, 1e-30, 1e30, 2e38, INFINITY, NAN};
    ulna_graph *graph = new_graph();
    add_output(NODE(graph, ULNA_OP_MAGNITUDE, INPUTS(add_input(graph, F32, SHAPE(99, 259, 2)))));
    for (size_t i = 0; i < ULNA_COUNT_OF(parts); i++)
        add_output(
            NODE(graph, ULNA_OP_MAGNITUDE,
                 INPUTS(add_given_floats(graph, SHAPE(1, 2), REALS(-parts[i], parts[i] / 3)))));
    ASSERT_VARIANTS_MATCH(graph, "magnitude concat magnitude *");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transforms_take_lengths_with_small_factors),
        cmocka_unit_test(a_large_prime_length_is_left_to_the_reference),
        cmocka_unit_test(magnitudes_neither_overflow_nor_vanish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
