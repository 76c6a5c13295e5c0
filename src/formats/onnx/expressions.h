/* Short words for the nodes that composite operators are written in. Sizes are int64 vectors of one
 * element, which join into shapes. They are always computed, because the user may still change an
 * input's shape; the passes fold them. */
#ifndef ULNA_FORMATS_ONNX_EXPRESSIONS_H
#define ULNA_FORMATS_ONNX_EXPRESSIONS_H

#include "formats/expressions.h"

/* These two accept the NULL of a failed builder. */
static inline ulna_type type_of(const ulna_tensor *x) {
    return x ? x->type : ULNA_FLOAT32;
}

static inline int64_t count_of(const ulna_tensor *x) {
    return x ? ulna_shape_count(&x->shape) : 0;
}

/* Arithmetic */

static inline ulna_tensor *number_like(ulna_builder *b, const ulna_tensor *x, double value) {
    return ulna_build_scalar(b, type_of(x), value);
}

static inline ulna_tensor *cast_like(ulna_builder *b, ulna_tensor *x, const ulna_tensor *like) {
    return x ? ulna_build_cast(b, x, type_of(like)) : NULL;
}

/* The same bytes. `quant` may be NULL. */
static inline ulna_tensor *reinterpret(ulna_builder *b, ulna_tensor *x, ulna_type type,
                                       const ulna_quant *quant) {
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, type, quant), ULNA_OP_BITCAST, NULL, x);
}

/* In a type that is fit for intermediate results. */
static inline ulna_tensor *widened(ulna_builder *b, ulna_tensor *x) {
    bool is_narrow = ulna_type_is_float(type_of(x)) && type_of(x) != ULNA_FLOAT64;
    return ulna_build_cast(b, x, is_narrow ? ULNA_FLOAT32 : ULNA_FLOAT64);
}

/* Sums of 16-bit floats are taken in float32, as ONNX Runtime takes them. `x` may be NULL. */
static inline ulna_tensor *summand(ulna_builder *b, ulna_tensor *x) {
    bool is_half = type_of(x) == ULNA_FLOAT16 || type_of(x) == ULNA_BFLOAT16;
    return is_half ? ulna_build_cast(b, x, ULNA_FLOAT32) : x;
}

static inline ulna_tensor *add_optional(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return y ? add(b, x, y) : x;
}

/* x `kind` value */
static inline ulna_tensor *with_number(ulna_builder *b, ulna_tensor *x, ulna_binary_kind kind,
                                       double value) {
    return ulna_build_binary(b, kind, x, number_like(b, x, value));
}

static inline ulna_tensor *plus(ulna_builder *b, ulna_tensor *x, double term) {
    return term == 0 ? x : with_number(b, x, ULNA_BINARY_ADD, term);
}

static inline ulna_tensor *times(ulna_builder *b, ulna_tensor *x, double factor) {
    return factor == 1 ? x : with_number(b, x, ULNA_BINARY_MUL, factor);
}

static inline ulna_tensor *zero_unless(ulna_builder *b, ulna_tensor *condition, ulna_tensor *x) {
    return choose(b, condition, x, number_like(b, x, 0));
}

static inline ulna_tensor *reduce(ulna_builder *b, ulna_reduce_kind kind, ulna_tensor *x,
                                  ulna_tensor *axes, bool keep_dims) {
    ulna_reduce_attrs attrs = {kind, keep_dims};
    return ULNA_BUILD(b, ULNA_OP_REDUCE, &attrs, x, axes);
}

static inline ulna_tensor *matmul(ulna_builder *b, ulna_tensor *x, ulna_tensor *y,
                                  bool transpose_y) {
    return ULNA_BUILD(b, ULNA_OP_MATMUL, &(ulna_matmul_attrs){.transpose_b = transpose_y}, x, y);
}

/* Layout */

static inline ulna_tensor *reshape(ulna_builder *b, ulna_tensor *x, ulna_tensor *shape) {
    return ULNA_BUILD(b, ULNA_OP_RESHAPE, NULL, x, shape);
}

static inline ulna_tensor *as_vector(ulna_builder *b, ulna_tensor *x) {
    return x && x->shape.rank == 1 ? x : reshape(b, x, ULNA_INTEGERS(b, -1));
}

static inline ulna_tensor *as_scalar(ulna_builder *b, ulna_tensor *x) {
    return x && x->shape.rank == 0 ? x : reshape(b, x, ulna_build_integers(b, NULL, 0));
}

static inline ulna_tensor *unsqueeze(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return ULNA_BUILD(b, ULNA_OP_UNSQUEEZE, NULL, x, ULNA_INTEGERS(b, axis));
}

static inline ulna_tensor *squeeze(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return ULNA_BUILD(b, ULNA_OP_SQUEEZE, NULL, x, ULNA_INTEGERS(b, axis));
}

#define TRANSPOSE(b, x, ...)                                                                       \
    ULNA_BUILD(b, ULNA_OP_TRANSPOSE, NULL, x, ULNA_INTEGERS(b, __VA_ARGS__))
#define CONCAT(b, axis, ...) ULNA_BUILD(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){axis}, __VA_ARGS__)

static inline ulna_tensor *concat_list(ulna_builder *b, int32_t axis, ulna_tensor *const *parts,
                                       size_t count) {
    return ulna_build_node(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){axis}, parts, count,
                           (ulna_tensor *[]){NULL}, 1);
}

/* `parts` start as NULL. Without `sizes` they are equal. Gives the first. */
static inline ulna_tensor *split(ulna_builder *b, ulna_tensor *x, int64_t axis, ulna_tensor *sizes,
                                 ulna_tensor **parts, size_t count) {
    ulna_tensor *inputs[] = {x, ULNA_INTEGERS(b, axis), sizes};
    return ulna_build_node(b, ULNA_OP_SPLIT, NULL, inputs, 3, parts, count);
}

static inline ulna_tensor *slice_between(ulna_builder *b, ulna_tensor *x, int64_t axis,
                                         ulna_tensor *start, ulna_tensor *end) {
    return ULNA_BUILD(b, ULNA_OP_SLICE, NULL, x, start, end, ULNA_INTEGERS(b, axis));
}

static inline ulna_tensor *slice(ulna_builder *b, ulna_tensor *x, int64_t axis, int64_t start,
                                 int64_t end) {
    return slice_between(b, x, axis, ULNA_INTEGERS(b, start), ULNA_INTEGERS(b, end));
}

static inline ulna_tensor *gather(ulna_builder *b, ulna_tensor *x, int32_t axis,
                                  ulna_tensor *indices) {
    return ULNA_BUILD(b, ULNA_OP_GATHER, &(ulna_gather_attrs){.axis = axis}, x, indices);
}

static inline ulna_tensor *gather_elements(ulna_builder *b, ulna_tensor *x, int32_t axis,
                                           ulna_tensor *indices) {
    return ULNA_BUILD(b, ULNA_OP_GATHER_ELEMENTS, &(ulna_gather_attrs){.axis = axis}, x, indices);
}

/* x[index] */
static inline ulna_tensor *element(ulna_builder *b, ulna_tensor *x, int64_t index) {
    return gather(b, x, 0, ulna_build_scalar(b, ULNA_INT64, (double)index));
}

static inline ulna_tensor *scatter(ulna_builder *b, ulna_scatter_kind kind, ulna_tensor *x,
                                   int32_t axis, ulna_tensor *indices, ulna_tensor *updates) {
    ulna_scatter_attrs attrs = {.kind = kind, .axis = axis};
    return ULNA_BUILD(b, ULNA_OP_SCATTER_ELEMENTS, &attrs, x, indices, updates);
}

static inline ulna_tensor *zeros(ulna_builder *b, ulna_type type, ulna_tensor *shape) {
    return broadcast(b, ulna_build_scalar(b, type, 0), shape);
}

/* Sizes */

static inline ulna_tensor *rank_of(ulna_builder *b, ulna_tensor *x) {
    if (x && x->shape.rank != ULNA_UNKNOWN)
        return ULNA_INTEGERS(b, x->shape.rank);
    return shape_of(b, shape_of(b, x));
}

static inline ulna_tensor *dimensions(ulna_builder *b, ulna_tensor *x, int64_t first, int64_t end) {
    return slice(b, shape_of(b, x), 0, first, end);
}

static inline ulna_tensor *dimension(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return gather(b, shape_of(b, x), 0, ULNA_INTEGERS(b, axis));
}

/* The product of dimensions [first, end), which count as in a slice. */
ulna_tensor *ulna_onnx_span(ulna_builder *b, ulna_tensor *x, int64_t first, int64_t end);
/* x as a matrix, whose columns start at `axis`. */
ulna_tensor *ulna_onnx_flatten(ulna_builder *b, ulna_tensor *x, int64_t axis);
/* The int64 vector start, ..., end - 1. */
ulna_tensor *ulna_onnx_range(ulna_builder *b, int64_t start, ulna_tensor *end);
/* A vector shaped to broadcast along `axis` of x. */
ulna_tensor *ulna_onnx_along(ulna_builder *b, ulna_tensor *vector, ulna_tensor *x, int64_t axis);
/* `defaults` with `values` at `axes`; or `values`, if `axes` is NULL. */
ulna_tensor *ulna_onnx_spread(ulna_builder *b, ulna_tensor *defaults, ulna_tensor *axes,
                              ulna_tensor *values);
/* Pads `axes`, or all if that is NULL, by vectors of amounts. `value` may be NULL. */
ulna_tensor *ulna_onnx_pad(ulna_builder *b, ulna_tensor *x, ulna_pad_mode mode, ulna_tensor *axes,
                           ulna_tensor *before, ulna_tensor *after, ulna_tensor *value);
/* Pads or crops the ends of some axes. */
ulna_tensor *ulna_onnx_fit(ulna_builder *b, ulna_tensor *x, ulna_tensor *axes, ulna_tensor *lengths,
                           ulna_tensor *value);
/* Each index of an axis, `count` times in a row. */
ulna_tensor *ulna_onnx_repeat(ulna_builder *b, ulna_tensor *x, int32_t axis, ulna_tensor *count);
/* Between [batch, tokens, heads * depth] and [batch, tokens, heads, depth]. */
ulna_tensor *ulna_onnx_split_heads(ulna_builder *b, ulna_tensor *x, int64_t heads);
ulna_tensor *ulna_onnx_join_heads(ulna_builder *b, ulna_tensor *x);

#endif
