#include "passes/support/transposes.h"

ulna_tensor *ulna_build_permutation(ulna_rewriter *r, ulna_permutation order) {
    int64_t axes[ULNA_MAX_RANK] = {0};
    for (int i = 0; i < order.rank; i++)
        axes[i] = order.axes[i];
    return ulna_build_integers(&r->b, axes, (size_t)order.rank);
}

ulna_tensor *ulna_build_transpose(ulna_rewriter *r, ulna_tensor *x, ulna_permutation order) {
    if (ulna_permutation_is_identity(order))
        return x;
    return transpose(&r->b, x, ulna_build_permutation(r, order));
}

bool ulna_replace_by_transpose(ulna_rewriter *r, ulna_node *node, ulna_tensor *x,
                               ulna_permutation order) {
    if (r->b.status != ULNA_OK)
        return true;
    ulna_inherit_origin(x, node->outputs[0], order);
    if (ulna_permutation_is_identity(order))
        return ulna_bypass(r, node, x);
    r->b.before = node;
    return ULNA_REPLACE(r, node, ULNA_OP_TRANSPOSE, NULL, x, ulna_build_permutation(r, order));
}

void ulna_inherit_origin(ulna_tensor *permuted, const ulna_tensor *tensor, ulna_permutation order) {
    if (permuted->origin != ULNA_UNKNOWN || tensor->origin == ULNA_UNKNOWN)
        return;
    permuted->origin = tensor->origin;
    for (int i = 0; i < order.rank; i++)
        permuted->origin_order[order.axes[i]] = tensor->origin_order[i];
}
