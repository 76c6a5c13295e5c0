/* Testing the passes. */
#ifndef ULNA_TESTS_SUPPORT_REWRITES_H
#define ULNA_TESTS_SUPPORT_REWRITES_H

#include "support/expressions.h"
#include "support/runs.h"

#define DYNAMIC ULNA_UNKNOWN

/* The float32 input of a new graph. */
#define BEGIN(...) add_input(new_graph(), F32, SHAPE(__VA_ARGS__))
/* Another, in the graph of `x`. */
#define BESIDE(x, ...) add_input((x)->graph, F32, SHAPE(__VA_ARGS__))
#define WEIGHTS(x, ...) random_for(x, F32, SHAPE(__VA_ARGS__), -1, 1)

/* A CONV on two spatial axes, with random weights and no bias. The rest are fields of its window.
 */
#define CONV(x, channels, size, ...)                                                               \
    conv_of(x, channels, size, (ulna_window){.dilations = {1}, __VA_ARGS__}, ULNA_CHANNELS_LAST)
#define SAME .padding = ULNA_PADDING_SAME
/* The same in NCHW, keeping the image's size. */
#define NCHW_CONV(x, channels) conv_of(x, channels, 3, (ulna_window){SAME}, ULNA_CHANNELS_FIRST)
ulna_tensor *conv_of(ulna_tensor *x, int64_t channels, int64_t size, ulna_window window,
                     ulna_layout layout);
/* A MATMUL with random weights. */
ulna_tensor *dense_of(ulna_tensor *x, int64_t columns);
/* `amounts` has a pair for each axis. */
ulna_tensor *padded(ulna_tensor *x, ulna_shape amounts, double value);

/* Makes `y` an output, compiles its graph and releases it. The results must be those of the graph
 * as it stands. Dynamic dimensions are tried with two sizes, which depend only on the axis. */
runner optimize(ulna_tensor *y);
/* The operators of the main graph, by short_name_of(), in order and joined by spaces. */
void assert_operators(runner run, const char *expected);

/* These optimize, check the operators and close the runner. */
void assert_becomes(ulna_tensor *y, const char *operators);
void assert_stays(ulna_tensor *y);

/* The first node of that operator in the optimized graph. */
const ulna_node *find_node(runner run, ulna_op op);

#endif
