/* Permutations of axes, in the sense of TRANSPOSE: axis i of the result is axis `axes[i]`. */
#ifndef ULNA_GRAPH_PERMUTATION_H
#define ULNA_GRAPH_PERMUTATION_H

#include "graph/graph.h"

typedef struct ulna_permutation {
    int rank;
    int axes[ULNA_MAX_RANK];
} ulna_permutation;

ulna_permutation ulna_permutation_identity(int rank);
/* The identity, but for axes `first` and `first + 1`. */
ulna_permutation ulna_permutation_swap(int rank, int first);
ulna_permutation ulna_permutation_inverse(ulna_permutation order);
/* What transposing by `first` and then by `second` comes to. */
ulna_permutation ulna_permutation_compose(ulna_permutation first, ulna_permutation second);
/* The order of the remaining axes, once a set of the result's axes is dropped on both sides. */
ulna_permutation ulna_permutation_without(ulna_permutation order, uint32_t dropped);
bool ulna_permutation_equal(ulna_permutation a, ulna_permutation b);
bool ulna_permutation_is_identity(ulna_permutation order);
/* False if transposing only moves axes of size 1. A shape of lower rank lacks leading axes. */
bool ulna_permutation_moves_data(ulna_permutation order, const ulna_shape *shape);

/* False unless a TRANSPOSE has a constant order, and its tensor at most one scale. */
bool ulna_read_permutation(const ulna_node *node, ulna_permutation *order);

/* Matches such a TRANSPOSE. `node` may be NULL. */
static inline bool ulna_match_transpose(const ulna_node *node, ulna_permutation *order) {
    return node && node->op == ULNA_OP_TRANSPOSE && ulna_read_permutation(node, order);
}

#endif
