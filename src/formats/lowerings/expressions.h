/* Short names for the nodes of lowerings that are long formulas. */
#ifndef ULNA_FORMATS_LOWERINGS_EXPRESSIONS_H
#define ULNA_FORMATS_LOWERINGS_EXPRESSIONS_H

#include "formats/expressions.h"
#include "formats/lowerings/lowering.h"

static inline ulna_tensor *minimum(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_MIN, x, y);
}

static inline ulna_tensor *maximum(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_MAX, x, y);
}

static inline ulna_tensor *equal(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_EQUAL, x, y);
}

static inline ulna_tensor *less(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_LESS, x, y);
}

/* scale * x + offset */
static inline ulna_tensor *linear(ulna_builder *b, ulna_tensor *x, float scale, float offset) {
    ulna_unary_attrs attrs = {ULNA_UNARY_LINEAR, scale, offset};
    return ULNA_BUILD(b, ULNA_OP_UNARY, &attrs, x);
}

/* An int64 scalar. */
static inline ulna_tensor *integer(ulna_builder *b, int64_t value) {
    return ulna_build_constant(b, ULNA_INT64, (ulna_shape){0}, &value);
}

/* The real numbers of `x`, as float32. An operand that is left out stays so. */
static inline ulna_tensor *as_real(ulna_builder *b, ulna_tensor *x) {
    return x ? ulna_build_convert(b, x, ULNA_FLOAT32) : NULL;
}

/* The same bytes as another type. A narrower one adds a last axis, and a wider one takes it. */
static inline ulna_tensor *reinterpret(ulna_builder *b, ulna_tensor *x, ulna_type type) {
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, type, NULL), ULNA_OP_BITCAST, NULL, x);
}

static inline ulna_tensor *flatten(ulna_builder *b, ulna_tensor *x) {
    return ulna_lowering_reshape(b, x, ULNA_INTEGERS(b, -1));
}

static inline ulna_tensor *gather(ulna_builder *b, ulna_tensor *x, ulna_tensor *indices,
                                  int32_t axis) {
    return ULNA_BUILD(b, ULNA_OP_GATHER, &(ulna_gather_attrs){.axis = axis}, x, indices);
}

/* x[..., first:end] */
static inline ulna_tensor *columns(ulna_builder *b, ulna_tensor *x, int64_t first, int64_t end) {
    return ULNA_BUILD(b, ULNA_OP_SLICE, NULL, x, ULNA_INTEGERS(b, first), ULNA_INTEGERS(b, end),
                      ULNA_INTEGERS(b, -1));
}

static inline ulna_tensor *concatenate(ulna_builder *b, ulna_tensor *x, ulna_tensor *y,
                                       int32_t axis) {
    return ULNA_BUILD(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){axis}, x, y);
}

static inline ulna_tensor *reduce(ulna_builder *b, ulna_reduce_kind kind, ulna_tensor *x,
                                  int64_t axis) {
    return ULNA_BUILD(b, ULNA_OP_REDUCE, &(ulna_reduce_attrs){.kind = kind}, x,
                      ULNA_INTEGERS(b, axis));
}

static inline ulna_tensor *scatter(ulna_builder *b, ulna_scatter_kind kind, ulna_tensor *x,
                                   ulna_tensor *indices, ulna_tensor *updates) {
    ulna_scatter_attrs attrs = {.kind = kind, .no_negatives = true};
    return ULNA_BUILD(b, ULNA_OP_SCATTER_ND, &attrs, x, indices, updates);
}

#endif
