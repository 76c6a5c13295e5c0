/* Expressions for shape arithmetic. Dimensions are int64 vectors, which CONCAT() joins into shapes.
 * They are computed by nodes even where they are static, because the user may still change an
 * input's shape; the passes fold them. */
#ifndef ULNA_GRAPH_EXPRESSIONS_SHAPES_H
#define ULNA_GRAPH_EXPRESSIONS_SHAPES_H

#include "graph/expressions/arithmetic.h"
#include "graph/expressions/indexing.h"
#include "graph/expressions/layout.h"

static inline ulna_tensor *shape_of(ulna_builder *b, ulna_tensor *x) {
    return ULNA_BUILD(b, ULNA_OP_SHAPE, NULL, x);
}

static inline ulna_tensor *rank_of(ulna_builder *b, ulna_tensor *x) {
    if (x && x->shape.rank != ULNA_UNKNOWN)
        return ULNA_INTEGERS(b, x->shape.rank);
    return shape_of(b, shape_of(b, x));
}

static inline ulna_tensor *dimension(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return gather(b, shape_of(b, x), 0, ULNA_INTEGERS(b, axis));
}

/* Dimensions [first, end), which count as in a slice. */
static inline ulna_tensor *dimensions(ulna_builder *b, ulna_tensor *x, int64_t first, int64_t end) {
    return slice(b, shape_of(b, x), 0, first, end);
}

static inline ulna_tensor *dimension_product(ulna_builder *b, ulna_tensor *x, int64_t first,
                                             int64_t end) {
    ulna_tensor *factors = dimensions(b, x, first, end);
    int64_t count = count_of(factors);
    if (count <= 0)
        return reduce(b, ULNA_REDUCE_PRODUCT, factors, NULL, true);
    /* The passes can follow a dimension through a multiplication, but not through a reduction. */
    ulna_tensor *product = slice(b, factors, 0, 0, 1);
    for (int64_t i = 1; i < count; i++)
        product = multiply(b, product, slice(b, factors, 0, i, i + 1));
    return product;
}

/* Joins integer vectors or scalars of any type into one int64 vector. */
static inline ulna_tensor *join_integers(ulna_builder *b, ulna_tensor *const *parts, size_t count) {
    ulna_tensor *joined = NULL;
    for (size_t i = 0; i < count && b->status == ULNA_OK; i++) {
        ulna_tensor *part = cast(b, as_vector(b, parts[i]), ULNA_INT64);
        joined = joined ? CONCAT(b, 0, joined, part) : part;
    }
    return joined;
}

#define JOIN_INTEGERS(b, ...)                                                                      \
    join_integers(b, (ulna_tensor *[]){__VA_ARGS__},                                               \
                  sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *))

/* The int64 vector start, ..., end - 1, where `end` has one element. */
static inline ulna_tensor *integer_range(ulna_builder *b, int64_t start, ulna_tensor *end) {
    return ULNA_BUILD(b, ULNA_OP_RANGE, NULL, integer(b, start),
                      as_scalar(b, cast(b, end, ULNA_INT64)), integer(b, 1));
}

#endif
