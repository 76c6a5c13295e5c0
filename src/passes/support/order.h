/* Permutations of axes, in the sense of TRANSPOSE: axis i of the result is axis `axes[i]`. */
#ifndef ULNA_PASSES_SUPPORT_ORDER_H
#define ULNA_PASSES_SUPPORT_ORDER_H

#include "passes/support/rewriter.h"

typedef struct ulna_order {
    int rank;
    int axes[ULNA_MAX_RANK];
} ulna_order;

ulna_order ulna_order_identity(int rank);
/* The identity, but for axes `first` and `first + 1`. */
ulna_order ulna_order_swap(int rank, int first);
ulna_order ulna_order_inverse(ulna_order order);
/* What transposing by `first` and then by `second` comes to. */
ulna_order ulna_order_compose(ulna_order first, ulna_order second);
/* The order of the remaining axes, once a set of the result's axes is dropped on both sides. */
ulna_order ulna_order_without(ulna_order order, uint32_t dropped);
bool ulna_order_equal(ulna_order a, ulna_order b);
bool ulna_order_is_identity(ulna_order order);
/* False if transposing only moves axes of size 1. A shape of lower rank lacks leading axes. */
bool ulna_order_moves_data(ulna_order order, const ulna_shape *shape);

/* False unless a TRANSPOSE has a constant order, and its tensor at most one scale. */
bool ulna_read_order(const ulna_node *node, ulna_order *order);

/* Matches such a TRANSPOSE. `node` may be NULL. */
static inline bool ulna_match_transpose(const ulna_node *node, ulna_order *order) {
    return node && node->op == ULNA_OP_TRANSPOSE && ulna_read_order(node, order);
}

ulna_tensor *ulna_build_order(ulna_rewriter *r, ulna_order order);
/* Gives `x` itself for the identity. */
ulna_tensor *ulna_build_transpose(ulna_rewriter *r, ulna_tensor *x, ulna_order order);
/* Replaces a node whose output is `x` transposed. */
bool ulna_replace_by_transpose(ulna_rewriter *r, ulna_node *node, ulna_tensor *x, ulna_order order);
/* Records that `tensor` is `twin` transposed by `order`, so that the twin can be verified. */
void ulna_inherit_origin(ulna_tensor *twin, const ulna_tensor *tensor, ulna_order order);

#endif
