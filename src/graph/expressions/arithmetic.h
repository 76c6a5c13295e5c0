/* Expressions for elementwise operators, reductions and matmuls. */
#ifndef ULNA_GRAPH_EXPRESSIONS_ARITHMETIC_H
#define ULNA_GRAPH_EXPRESSIONS_ARITHMETIC_H

#include "graph/expressions/types.h"

/* One operand */

/* For the kinds that have parameters. */
static inline ulna_tensor *unary_with(ulna_builder *b, ulna_unary_kind kind, ulna_tensor *x,
                                      float alpha, float beta) {
    ulna_unary_attrs attrs = {kind, alpha, beta};
    return ULNA_BUILD(b, ULNA_OP_UNARY, &attrs, x);
}

static inline ulna_tensor *unary(ulna_builder *b, ulna_unary_kind kind, ulna_tensor *x) {
    return unary_with(b, kind, x, 0, 0);
}

static inline ulna_tensor *clamp(ulna_builder *b, ulna_tensor *x, float low, float high) {
    return unary_with(b, ULNA_UNARY_CLAMP, x, low, high);
}

/* scale * x + offset */
static inline ulna_tensor *linear(ulna_builder *b, ulna_tensor *x, float scale, float offset) {
    return unary_with(b, ULNA_UNARY_LINEAR, x, scale, offset);
}

/* Two operands, which broadcast */

static inline ulna_tensor *binary(ulna_builder *b, ulna_binary_kind kind, ulna_tensor *x,
                                  ulna_tensor *y) {
    return ULNA_BUILD(b, ULNA_OP_BINARY, &(ulna_binary_attrs){kind}, x, y);
}

static inline ulna_tensor *add(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_ADD, x, y);
}

/* Gives `x` if `y` is left out. */
static inline ulna_tensor *add_optional(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return y ? add(b, x, y) : x;
}

static inline ulna_tensor *subtract(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_SUB, x, y);
}

static inline ulna_tensor *multiply(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_MUL, x, y);
}

static inline ulna_tensor *divide(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_DIV, x, y);
}

static inline ulna_tensor *minimum(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_MIN, x, y);
}

static inline ulna_tensor *maximum(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_MAX, x, y);
}

static inline ulna_tensor *equal(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_EQUAL, x, y);
}

static inline ulna_tensor *less(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_LESS, x, y);
}

/* A tensor and a number, which takes the tensor's type and is the second operand */

static inline ulna_tensor *with_number(ulna_builder *b, ulna_binary_kind kind, ulna_tensor *x,
                                       double number) {
    return binary(b, kind, x, number_like(b, x, number));
}

static inline ulna_tensor *plus(ulna_builder *b, ulna_tensor *x, double term) {
    return term == 0 ? x : with_number(b, ULNA_BINARY_ADD, x, term);
}

static inline ulna_tensor *times(ulna_builder *b, ulna_tensor *x, double factor) {
    return factor == 1 ? x : with_number(b, ULNA_BINARY_MUL, x, factor);
}

/* Selection */

static inline ulna_tensor *choose(ulna_builder *b, ulna_tensor *condition, ulna_tensor *if_true,
                                  ulna_tensor *if_false) {
    return ULNA_BUILD(b, ULNA_OP_SELECT, NULL, condition, if_true, if_false);
}

static inline ulna_tensor *zero_unless(ulna_builder *b, ulna_tensor *condition, ulna_tensor *x) {
    return choose(b, condition, x, number_like(b, x, 0));
}

/* Sums */

/* Over all axes if `axes` is NULL. */
static inline ulna_tensor *reduce(ulna_builder *b, ulna_reduce_kind kind, ulna_tensor *x,
                                  ulna_tensor *axes, bool keep_dims) {
    ulna_reduce_attrs attrs = {kind, keep_dims};
    return ULNA_BUILD(b, ULNA_OP_REDUCE, &attrs, x, axes);
}

static inline ulna_tensor *reduce_axis(ulna_builder *b, ulna_reduce_kind kind, ulna_tensor *x,
                                       int64_t axis, bool keep_dims) {
    return reduce(b, kind, x, ULNA_INTEGERS(b, axis), keep_dims);
}

static inline ulna_tensor *matmul(ulna_builder *b, ulna_tensor *x, ulna_tensor *y,
                                  bool transpose_y) {
    return ULNA_BUILD(b, ULNA_OP_MATMUL, &(ulna_matmul_attrs){.transpose_b = transpose_y}, x, y);
}

#endif
