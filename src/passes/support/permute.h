/* Making an operator work on permuted operands. Throughout, each of a node's original tensors is
 * its permuted tensor transposed by `order`. */
#ifndef ULNA_PASSES_SUPPORT_PERMUTE_H
#define ULNA_PASSES_SUPPORT_PERMUTE_H

#include "passes/support/transposes.h"

/* How many of a node's first inputs change layout with it, or 0 if it cannot change. One that is
 * optional may be NULL, and one that is broadcast may have a lower rank. */
size_t ulna_permuted_input_count(const ulna_node *node);
/* Can the node work on permuted tensors? Its outputs are then permuted by `output_order`, which is
 * `order` unless the operator drops axes. */
bool ulna_can_permute(const ulna_node *node, ulna_permutation order,
                      ulna_permutation *output_order);
/* Replaces such a node by one that reads `inputs`, and transposes of its results. The caller has
 * put the permuted tensors in `inputs`, and left the other operands as they were. Gives the first
 * permuted output, or NULL. */
ulna_tensor *ulna_permute(ulna_rewriter *r, ulna_node *node, ulna_permutation order,
                          ulna_tensor **inputs);

#endif
