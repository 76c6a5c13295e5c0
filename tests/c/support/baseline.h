/* Comparing a compiled graph with its unoptimized reference, step by step.
 *
 * In a deep 8-bit network one rounding that falls the other way spreads, until the outputs say
 * little. So each tensor that a step makes is compared with the reference's and then replaced by
 * it, and every step answers for its own error alone.
 */
#ifndef ULNA_TESTS_SUPPORT_BASELINE_H
#define ULNA_TESTS_SUPPORT_BASELINE_H

#include "support/runs.h"

/* What a few elements of a float input hold, beside subnormals unless they are all ordinary. */
typedef enum input_kind {
    ORDINARY_INPUT,
    NONFINITE_INPUT, /* a NaN or infinities */
    HUGE_INPUT,      /* the largest floats */
} input_kind;

/* One run on the reference kernels, with every tensor of the main graph kept. */
typedef struct baseline {
    const ulna_graph *graph;
    runner run;
    ulna_value *tensors; /* by id */
    bool is_optimized;
    input_kind kind;
} baseline;

/* Runs on random inputs, with a shape for each in `shapes`.
 * Gives NULL if the graph does not work for those shapes. */
baseline *run_baseline(const ulna_graph *graph, const ulna_shape *shapes);
baseline *run_baseline_on(input_kind kind, const ulna_graph *graph, const ulna_shape *shapes);
/* The same run after the passes. It has every tensor of an optimized model, even those that the
 * passes made, so no rounding is left to grow from step to step. */
baseline *run_optimized_baseline(const baseline *plain);
bool rounds_anywhere(const ulna_graph *graph);
void release_baseline(baseline *expected);

/* Runs `actual`, which was compiled from the same graph, on the same inputs. */
void assert_follows_baseline(runner actual, const baseline *expected);

#endif
