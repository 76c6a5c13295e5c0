/* Lets an ATTENTION read keys and values as they were before an exporter repeated them for each
 * head. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"

/* Matches an operand whose heads, at `axis`, were each repeated along a new axis after it, and
 * gives the tensor that has that axis of size 1. */
static ulna_tensor *before_repetition(const ulna_rewriter *r, const ulna_tensor *operand,
                                      int axis) {
    const ulna_tensor *repeated =
        ulna_is_reshape(operand->producer) ? operand->producer->inputs[0] : NULL;
    if (!ulna_made_by(repeated, ULNA_OP_BROADCAST) && !ulna_made_by(repeated, ULNA_OP_TILE))
        return NULL;
    ulna_tensor *source = repeated->producer->inputs[0];
    if (operand->shape.rank != 4 || repeated->shape.rank != 5 || source->shape.rank != 5 ||
        source->shape.dims[axis] <= 0 || source->shape.dims[axis + 1] != 1)
        return NULL;
    for (int i = 0; i < repeated->shape.rank; i++) {
        ulna_extent size = ulna_dimension(r, repeated, i);
        bool is_merged = i == axis || i == axis + 1;
        if ((i != axis + 1 && !ulna_extent_equal(size, ulna_dimension(r, source, i))) ||
            (!is_merged && !ulna_extent_equal(size, ulna_dimension(r, operand, i - (i > axis)))))
            return NULL;
    }
    return source;
}

/* Grouped-query attention comes with its keys and values repeated for each head of the queries. */
bool ulna_simplify_attention(ulna_rewriter *r, ulna_node *node) {
    if (node->op != ULNA_OP_ATTENTION)
        return false;
    const ulna_attention_attrs *attrs = node->attrs;
    int key_axis = attrs->tokens_first[1] ? 2 : 1;
    int value_axis = attrs->tokens_first[2] ? 2 : 1;
    ulna_tensor *k = before_repetition(r, node->inputs[1], key_axis);
    ulna_tensor *v = before_repetition(r, node->inputs[2], value_axis);
    if (!k || !v || k->shape.dims[key_axis] != v->shape.dims[value_axis])
        return false;
    ulna_tensor **inputs = ulna_copy_inputs(r, node);
    if (!inputs)
        return true;
    inputs[1] = squeeze(&r->b, k, key_axis + 1);
    inputs[2] = squeeze(&r->b, v, value_axis + 1);
    return ulna_replace_node(r, node, ULNA_OP_ATTENTION, attrs, inputs, node->input_count);
}
