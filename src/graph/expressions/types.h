/* Expressions for scalar constants and for changing a tensor's type. */
#ifndef ULNA_GRAPH_EXPRESSIONS_TYPES_H
#define ULNA_GRAPH_EXPRESSIONS_TYPES_H

#include "graph/builder.h"
#include "graph/match.h"

/* These two read a tensor that may be the NULL of a failed builder. */
static inline ulna_type type_of(const ulna_tensor *x) {
    return x ? x->type : ULNA_FLOAT32;
}

static inline int64_t count_of(const ulna_tensor *x) {
    return x ? ulna_shape_count(&x->shape) : 0;
}

/* An int64 scalar. */
static inline ulna_tensor *integer(ulna_builder *b, int64_t value) {
    return ulna_build_constant(b, ULNA_INT64, (ulna_shape){0}, &value);
}

/* A scalar of x's type, with no quantization. */
static inline ulna_tensor *number_like(ulna_builder *b, const ulna_tensor *x, double value) {
    return ulna_build_scalar(b, type_of(x), value);
}

/* `op` is CAST or CONVERT. Gives `x` itself if it has that type, unquantized. */
static inline ulna_tensor *change_type(ulna_builder *b, ulna_op op, ulna_tensor *x,
                                       ulna_type type) {
    if (b->status == ULNA_OK && x && x->type == type && x->quant.count == 0)
        return x;
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, type, NULL), op, NULL, x);
}

/* Casts the stored numbers, as C does. */
static inline ulna_tensor *cast(ulna_builder *b, ulna_tensor *x, ulna_type type) {
    return change_type(b, ULNA_OP_CAST, x, type);
}

/* Converts the real values, dequantizing them if need be. */
static inline ulna_tensor *convert(ulna_builder *b, ulna_tensor *x, ulna_type type) {
    return change_type(b, ULNA_OP_CONVERT, x, type);
}

/* The next three give NULL for an operand that is left out. */

static inline ulna_tensor *cast_like(ulna_builder *b, ulna_tensor *x, const ulna_tensor *like) {
    return x ? cast(b, x, type_of(like)) : NULL;
}

static inline ulna_tensor *convert_to_f32(ulna_builder *b, ulna_tensor *x) {
    return x ? convert(b, x, ULNA_FLOAT32) : NULL;
}

/* Casts f16 and bf16 to f32, and leaves other types as they are. */
static inline ulna_tensor *widen_16_bit_float(ulna_builder *b, ulna_tensor *x) {
    return ulna_is_16_bit_float(x) ? cast(b, x, ULNA_FLOAT32) : x;
}

/* The same bytes as another type. A narrower type adds a last axis, and a wider one consumes it.
 * `quant` may be NULL. */
static inline ulna_tensor *bitcast(ulna_builder *b, ulna_tensor *x, ulna_type type,
                                   const ulna_quant *quant) {
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, type, quant), ULNA_OP_BITCAST, NULL, x);
}

/* A bitcast to a type of the same width that costs nothing where it can: it gives `x` itself if
 * nothing changes, and shares the bytes of a constant. */
static inline ulna_tensor *relabel(ulna_builder *b, ulna_tensor *x, ulna_type type,
                                   const ulna_quant *quant) {
    if (b->status != ULNA_OK || (x->type == type && ulna_quant_equal(&x->quant, quant)))
        return x;
    if (!x->is_constant || ulna_type_bits(type) != ulna_type_bits(x->type))
        return bitcast(b, x, type, quant);
    ulna_tensor_desc desc = ulna_tensor_describe(x);
    desc.type = type;
    desc.quant = *quant;
    return ulna_build_view(b, x, desc);
}

#endif
