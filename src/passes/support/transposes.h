/* Building transposes in a pass. */
#ifndef ULNA_PASSES_SUPPORT_TRANSPOSES_H
#define ULNA_PASSES_SUPPORT_TRANSPOSES_H

#include "graph/permutation.h"
#include "passes/support/rewriter.h"

ulna_tensor *ulna_build_permutation(ulna_rewriter *r, ulna_permutation order);
/* Gives `x` itself for the identity. */
ulna_tensor *ulna_build_transpose(ulna_rewriter *r, ulna_tensor *x, ulna_permutation order);
/* Replaces a node whose output is `x` transposed. */
bool ulna_replace_by_transpose(ulna_rewriter *r, ulna_node *node, ulna_tensor *x,
                               ulna_permutation order);
/* Records that `tensor` is `permuted` transposed by `order`, so that `ulna verify` can check
 * `permuted` against the original graph. */
void ulna_inherit_origin(ulna_tensor *permuted, const ulna_tensor *tensor, ulna_permutation order);

#endif
