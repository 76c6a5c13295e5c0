/* Checking the cpu back end's kernels in every form that this machine can run. */
#ifndef ULNA_TESTS_SUPPORT_VARIANTS_H
#define ULNA_TESTS_SUPPORT_VARIANTS_H

#include "support/graphs.h"

/* Sets ULNA_ISA to one of the instruction sets that this machine has, and gives its name. After the
 * last it gives NULL, and lifts the cap. If ULNA_TEST_BEST_ISA is set, there is only the best. */
const char *use_isa(size_t index);
/* From now on this instruction set, and those after it, count as missing. */
void leave_out_isa(const char *name);

/* Compares the graph as it stands with the reference under each instruction set, at 1 and 3
 * threads, and releases it. `kernels` is as in assert_kernels(). Each of `shapes` is then given to
 * the first input in turn. */
void assert_variants_match(ulna_graph *graph, const char *kernels, const ulna_shape *shapes,
                           size_t shape_count);
#define ASSERT_VARIANTS_MATCH(graph, kernels) assert_variants_match(graph, kernels, NULL, 0)
#define ASSERT_RESIZED_VARIANTS_MATCH(graph, kernels, ...)                                         \
    assert_variants_match(graph, kernels, (ulna_shape[]){__VA_ARGS__},                             \
                          COUNT_ARGUMENTS(ulna_shape, __VA_ARGS__))

/* A slice of a wider input, and an output by way of a wider concatenation. If the rows are long
 * enough, the step between them works on views with a row stride. */
ulna_tensor *add_strided_input(ulna_graph *graph, encoding form, ulna_shape shape);
void add_strided_output(ulna_tensor *tensor);

/* These floats, from a "concat" step, so that what reads them is not worked out ahead of the run.
 */
ulna_tensor *add_given_floats(ulna_graph *graph, ulna_shape shape, real_list reals);
/* The same for random floats with a NaN and an infinity of each sign among them. */
ulna_tensor *add_special_floats(ulna_graph *graph, ulna_shape shape);

/* One of each kind of tensor that holds real numbers, most of which lie within 2 of zero. */
enum {
    REAL_FORM_COUNT = 5
};
encoding real_form(int index);

#endif
