/* Expressions that read and write elements by index. */
#ifndef ULNA_GRAPH_EXPRESSIONS_INDEXING_H
#define ULNA_GRAPH_EXPRESSIONS_INDEXING_H

#include "graph/expressions/types.h"

/* Whole slices along an axis, as NumPy's take(). */
static inline ulna_tensor *gather(ulna_builder *b, ulna_tensor *x, int32_t axis,
                                  ulna_tensor *indices) {
    return ULNA_BUILD(b, ULNA_OP_GATHER, &(ulna_gather_attrs){.axis = axis}, x, indices);
}

/* x[index] */
static inline ulna_tensor *element(ulna_builder *b, ulna_tensor *x, int64_t index) {
    return gather(b, x, 0, integer(b, index));
}

/* One element for each index, as NumPy's take_along_axis(). */
static inline ulna_tensor *gather_elements(ulna_builder *b, ulna_tensor *x, int32_t axis,
                                           ulna_tensor *indices) {
    return ULNA_BUILD(b, ULNA_OP_GATHER_ELEMENTS, &(ulna_gather_attrs){.axis = axis}, x, indices);
}

/* The inverse of gather_elements(). */
static inline ulna_tensor *scatter_elements(ulna_builder *b, ulna_scatter_kind kind, ulna_tensor *x,
                                            int32_t axis, ulna_tensor *indices,
                                            ulna_tensor *updates) {
    ulna_scatter_attrs attrs = {.kind = kind, .axis = axis};
    return ULNA_BUILD(b, ULNA_OP_SCATTER_ELEMENTS, &attrs, x, indices, updates);
}

/* The last axis of `indices` holds coordinates along the leading axes of x. None may be negative.
 */
static inline ulna_tensor *scatter_nd(ulna_builder *b, ulna_scatter_kind kind, ulna_tensor *x,
                                      ulna_tensor *indices, ulna_tensor *updates) {
    ulna_scatter_attrs attrs = {.kind = kind, .no_negatives = true};
    return ULNA_BUILD(b, ULNA_OP_SCATTER_ND, &attrs, x, indices, updates);
}

#endif
