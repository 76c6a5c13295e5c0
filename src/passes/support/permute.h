/* Making an operator work on transposed operands.
 *
 * Throughout, each of a node's tensors is its twin transposed by `order`.
 */
#ifndef ULNA_PASSES_SUPPORT_PERMUTE_H
#define ULNA_PASSES_SUPPORT_PERMUTE_H

#include "passes/support/transposes.h"

/* How many of a node's first inputs change layout with it, or 0 if it cannot change. One that is
 * optional may be NULL, and one that is broadcast may have a lower rank. */
size_t ulna_permuted_input_count(const ulna_node *node);
/* Can the node work on twins? Then its outputs are twins by `output_order`, which is `order`
 * unless the operator drops axes. */
bool ulna_can_permute(const ulna_node *node, ulna_permutation order,
                      ulna_permutation *output_order);
/* Replaces such a node by one that reads `inputs`, and transposes of its results. The caller has
 * put the twins in `inputs`, and left the other operands as they were. Gives the first output's
 * twin, or NULL. */
ulna_tensor *ulna_permute(ulna_rewriter *r, ulna_node *node, ulna_permutation order,
                          ulna_tensor **inputs);

#endif
