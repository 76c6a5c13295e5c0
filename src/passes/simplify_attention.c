/* Spares an ATTENTION the operands that exporters blow up for it. */
#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/match.h"

#define LONGEST_CHAIN 6

/* Matches an operand whose heads, at `axis`, were each repeated along a new axis after it, and
 * gives the tensor that has that axis of size 1. */
static ulna_tensor *before_repetition(const ulna_rewriter *r, const ulna_tensor *operand,
                                      int axis) {
    const ulna_tensor *wide =
        ulna_is_reshape(operand->producer) ? operand->producer->inputs[0] : NULL;
    if (!ulna_made_by(wide, ULNA_OP_BROADCAST) && !ulna_made_by(wide, ULNA_OP_TILE))
        return NULL;
    ulna_tensor *narrow = wide->producer->inputs[0];
    if (operand->shape.rank != 4 || wide->shape.rank != 5 || narrow->shape.rank != 5 ||
        narrow->shape.dims[axis] <= 0 || narrow->shape.dims[axis + 1] != 1)
        return NULL;
    for (int i = 0; i < wide->shape.rank; i++) {
        ulna_extent size = ulna_dimension(r, wide, i);
        bool is_merged = i == axis || i == axis + 1;
        if ((i != axis + 1 && !ulna_extent_equal(size, ulna_dimension(r, narrow, i))) ||
            (!is_merged && !ulna_extent_equal(size, ulna_dimension(r, operand, i - (i > axis)))))
            return NULL;
    }
    return narrow;
}

/* Grouped-query attention comes with its keys and values repeated for each head of the queries. */
static bool share_key_heads(ulna_rewriter *r, ulna_node *node) {
    const ulna_attention_attrs *attrs = node->attrs;
    int key_axis = attrs->tokens_first[1] ? 2 : 1;
    int value_axis = attrs->tokens_first[2] ? 2 : 1;
    ulna_tensor *k = before_repetition(r, node->inputs[1], key_axis);
    ulna_tensor *v = before_repetition(r, node->inputs[2], value_axis);
    if (!k || !v || k->shape.dims[key_axis] != v->shape.dims[value_axis])
        return false;
    k = ULNA_BUILD(&r->b, ULNA_OP_SQUEEZE, NULL, k, ULNA_INTEGERS(&r->b, key_axis + 1));
    v = ULNA_BUILD(&r->b, ULNA_OP_SQUEEZE, NULL, v, ULNA_INTEGERS(&r->b, value_axis + 1));
    return ULNA_REPLACE(r, node, ULNA_OP_ATTENTION, attrs, node->inputs[0], k, v, node->inputs[3]);
}

/* Has every element this value, whatever the tensor's shape turns out to be? */
static bool is_all(const ulna_tensor *tensor, double value, int steps) {
    const ulna_node *node = steps > 0 ? tensor->producer : NULL;
    if (node && (node->op == ULNA_OP_BROADCAST || ulna_is_movement(node)))
        return is_all(node->inputs[0], value, steps - 1);
    if (node && node->op == ULNA_OP_SELECT)
        return (is_all(node->inputs[0], 1, steps - 1) &&
                is_all(node->inputs[1], value, steps - 1)) ||
               (is_all(node->inputs[0], 0, steps - 1) && is_all(node->inputs[2], value, steps - 1));
    return ulna_is_filled_with(tensor, value);
}

bool ulna_simplify_attention(ulna_rewriter *r, ulna_node *node) {
    if (node->op != ULNA_OP_ATTENTION)
        return false;
    const ulna_tensor *mask = node->inputs[3];
    if (mask && is_all(mask, 0, LONGEST_CHAIN))
        return ulna_rewire(r, node, 3, NULL);
    if (ulna_made_by(mask, ULNA_OP_BROADCAST))
        return ulna_rewire(r, node, 3, mask->producer->inputs[0]);
    return share_key_heads(r, node);
}
