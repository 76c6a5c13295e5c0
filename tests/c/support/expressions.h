/* Writing nodes as expressions: BINARY(MUL, x, UNARY(SIGMOID, x)). Results are undeclared. */
#ifndef ULNA_TESTS_SUPPORT_EXPRESSIONS_H
#define ULNA_TESTS_SUPPORT_EXPRESSIONS_H

#include "support/graphs.h"

/* Constants, in the graph of `neighbour`. */

/* A scalar of the neighbour's type. */
ulna_tensor *scalar_for(const ulna_tensor *neighbour, double value);
/* Evenly spread from `low` to `high`. */
ulna_tensor *random_for(const ulna_tensor *neighbour, encoding form, ulna_shape shape, double low,
                        double high);
/* An int64 vector that holds the dimensions of `list`. */
ulna_tensor *list_for(const ulna_tensor *neighbour, ulna_shape list);

/* The type and quantization of a tensor that has at most one scale. */
encoding encoding_of(const ulna_tensor *tensor);

/* Arithmetic */

ulna_tensor *unary_of(ulna_unary_kind kind, ulna_tensor *x);
ulna_tensor *binary_of(ulna_binary_kind kind, ulna_tensor *a, ulna_tensor *b);
ulna_tensor *binary_with(ulna_binary_kind kind, ulna_tensor *x, double scalar);
/* Keeps the reduced axes. */
ulna_tensor *reduction_of(ulna_reduce_kind kind, ulna_tensor *x, ulna_shape axes);
#define UNARY(kind, x) unary_of(ULNA_UNARY_##kind, x)
#define BINARY(kind, a, b) binary_of(ULNA_BINARY_##kind, a, b)
#define WITH(kind, x, scalar) binary_with(ULNA_BINARY_##kind, x, scalar)
#define REDUCE(kind, x, ...) reduction_of(ULNA_REDUCE_##kind, x, SHAPE(__VA_ARGS__))

ulna_tensor *clamp_of(ulna_tensor *x, float low, float high);
ulna_tensor *matmul_of(ulna_tensor *a, ulna_tensor *b);
ulna_tensor *softmax_of(ulna_tensor *x, int axis);
ulna_tensor *converted(ulna_tensor *x, encoding form);
/* Quantizes floats, and dequantizes them again. */
ulna_tensor *rounded(ulna_tensor *x, encoding form);

/* Movement */

/* For an operator whose second input is a list of integers. A RESHAPE has `zero_copies`. */
ulna_tensor *moved(ulna_op op, ulna_tensor *x, ulna_shape list);
#define TRANSPOSE(x, ...) moved(ULNA_OP_TRANSPOSE, x, SHAPE(__VA_ARGS__))
#define RESHAPE(x, ...) moved(ULNA_OP_RESHAPE, x, SHAPE(__VA_ARGS__))
#define SQUEEZE(x, ...) moved(ULNA_OP_SQUEEZE, x, SHAPE(__VA_ARGS__))
#define UNSQUEEZE(x, ...) moved(ULNA_OP_UNSQUEEZE, x, SHAPE(__VA_ARGS__))

#define CONCAT(along, ...)                                                                         \
    add_to_inputs_graph(                                                                           \
        (node_spec){.op = ULNA_OP_CONCAT, INPUTS(__VA_ARGS__), ATTRS(concat, .axis = (along))})
ulna_tensor *add_to_inputs_graph(node_spec spec);

ulna_tensor *slice_of(ulna_tensor *x, int axis, int64_t start, int64_t end);
/* Gives the parts, which are equal. */
ulna_tensor **split_of(ulna_tensor *x, int axis, size_t count);

/* Shape arithmetic, as exporters write it. Sizes are vectors of one element. */

ulna_tensor *dimension_of(ulna_tensor *x, int axis);
#define SIZE(neighbour, size) list_for(neighbour, SHAPE(size))
#define RESHAPE_TO(x, ...) reshaped_to(x, CONCAT(0, __VA_ARGS__))
ulna_tensor *reshaped_to(ulna_tensor *x, ulna_tensor *shape);

#endif
